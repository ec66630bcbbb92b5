package dev.sortie;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.yaml.snakeyaml.Yaml;

/** Temporal asks for no login, so nothing in {@code deploy/} may open it to the network. */
class DeploymentTest {
  @Test
  void composePublishesOnTheLoopbackAlone() throws IOException {
    Object file = new Yaml().load(Files.readString(Path.of("compose.yaml")));
    JsonNode compose = new ObjectMapper().valueToTree(file);

    assertThat(compose.findValues("ports").stream().flatMap(JsonNode::valueStream))
        .isNotEmpty()
        .allMatch(port -> port.asText().startsWith("127.0.0.1:"));
    assertThat(compose.findValues("network_mode")).isEmpty();
  }

  @Test
  void manifestsPublishNothingOutsideTheCluster() throws IOException {
    var objects = new ObjectMapper().createArrayNode();
    Object kustomization =
        new Yaml().load(Files.readString(Path.of("kubernetes/kustomization.yaml")));
    for (JsonNode name : new ObjectMapper().valueToTree(kustomization).get("resources")) {
      for (Object object :
          new Yaml().loadAll(Files.readString(Path.of("kubernetes", name.asText())))) {
        objects.add(new ObjectMapper().<JsonNode>valueToTree(object));
      }
    }

    assertThat(objects.findValuesAsText("kind")).contains("Service").doesNotContain("Ingress");
    assertThat(objects.findValuesAsText("type")).doesNotContain("NodePort", "LoadBalancer");
    assertThat(objects.toString()).doesNotContain("hostPort", "hostNetwork", "externalIPs");
  }

  @Test
  void unitsListenOnTheLoopbackAlone() {
    assertThat(Path.of("systemd/sortie-worker.service")).content().contains("--listen 127.0.0.1:");
    assertThat(Path.of("systemd/sortie-server.service")).content().contains("--listen 127.0.0.1:");
    assertThat(Path.of("systemd/sortie-temporal.service")).content().contains("--ip 127.0.0.1 ");
  }
}
