<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.sortie</groupId>
    <artifactId>sortie</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>sortie-worker</artifactId>
  <description>Wires workflows and activities to Temporal.</description>

  <dependencies>
    <dependency>
      <groupId>dev.sortie</groupId>
      <artifactId>sortie-activities</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The version of the micrometer-core that Temporal's SDK brings. -->
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <version>1.9.9</version>
    </dependency>
    <dependency>
      <groupId>io.temporal</groupId>
      <artifactId>temporal-envconfig</artifactId>
      <version>${temporal.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.temporal</groupId>
      <artifactId>temporal-testing</artifactId>
      <version>${temporal.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Tests of workflows mostly wait. -->
          <forkCount>4</forkCount>
          <systemPropertyVariables>
            <!-- It warns in each test that the time-skipping server takes no worker heartbeats. -->
            <org.slf4j.simpleLogger.log.io.temporal.internal.worker.HeartbeatManager>error</org.slf4j.simpleLogger.log.io.temporal.internal.worker.HeartbeatManager>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
