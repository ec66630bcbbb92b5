package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.KubernetesLab;
import dev.sortie.rig.LabBucket;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manifests of {@code deploy/kubernetes}, applied with the commands of the manual. */
class TeamKubernetesIT {
  private static final String IMAGE = "registry.example.com/sortie:1";

  /** Temporal and moto are on the lab's controller. */
  private static final String SETTINGS =
      """
      TEMPORAL_ADDRESS=10.77.0.1:17233
      SORTIE_STORE=s3://data/store
      SORTIE_STORE_KEY=the same on every worker, and long enough
      AWS_REGION=us-east-1
      AWS_ENDPOINT_URL=http://10.77.0.1:5090
      AWS_ACCESS_KEY_ID=testing
      AWS_SECRET_ACCESS_KEY=testing
      AWS_EC2_METADATA_DISABLED=true
      SORTIE_ALLOW=provider:kubernetes
      SORTIE_JAVA_OPTIONS=%s
      # Where no class archive can be made, which takes longer than it would save here.
      XDG_CACHE_HOME=/dev/null
      """
          .formatted(Sortie.JAVA_OPTIONS);

  /** The lab has no storage class. */
  private static final String VOLUME =
      """
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: disk}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 20Gi}
        local: {path: /var/lib/docker/volume}
        nodeAffinity:
          required:
            nodeSelectorTerms: [matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node1]}]]
      """;

  private static final String JOB =
      """
      cluster: {provider: kubernetes, image: "%s", count: 2%s}
      steps:
        - id: train
          run: |
            [[ ! -e /var/run/secrets && -z ${SORTIE_STORE_KEY-} ]]
            echo "began as $(id -u)"
            until [ -e /sortie/go ]; do sleep 0.2; done
            echo ended
      """;

  @TempDir Path folder;
  @AutoClose private final KubernetesLab cluster = new KubernetesLab(1);
  private final List<Program> started = new ArrayList<>();

  @AfterEach
  void stop() {
    for (Program program : started) {
      program.process().descendants().forEach(ProcessHandle::destroyForcibly);
      program.process().destroyForcibly();
    }
  }

  @Test
  void runnersJobGetsItsPodsByTheServiceAccountAndOutlastsTheWorkers() throws IOException {
    Needs.tools("temporal");
    // The engine that this JVM's tests share may have the usual port.
    started.add(shell("temporal server start-dev --headless --ip 0.0.0.0 --port 17233"));
    try (var bucket = new LabBucket(cluster.lab(), 0)) {
      deploy();
      Sortie ann =
          new Sortie(folder.resolve("ann"))
              .export("SORTIE_URL", "http://localhost:8480")
              .export("SORTIE_TOKEN", shell(step(5)).succeeds().out().strip());
      Program forward = forward();

      assertThat(
              ann.run("refused", JOB.formatted(IMAGE, ", pod: {serviceAccountName: sortie}")).err())
          .contains("a runner: pod.");
      ann.run("first", JOB.formatted(IMAGE, ""), "--detach").succeeds();
      ann.awaitLog("first", "began as 10001");

      forward.process().descendants().forEach(ProcessHandle::destroyForcibly);
      shell(
              """
              old=$(kubectl -n sortie get pods -l app.kubernetes.io/name=sortie -o name)
              echo CHANGED=yes >>~/sortie-team/worker.env
              kubectl apply -k ~/sortie-team
              kubectl -n sortie wait --for delete --timeout 2m $old
              kubectl -n sortie rollout status deployment --timeout 2m
              kubectl -n sortie exec deployment/sortie-server -- sortie exec first -- touch /sortie/go
              """)
          .succeeds();
      forward();

      JsonNode run = ann.call("wait", "first", "--json").succeeds().json();
      assertThat(run.get("user").asText()).isEqualTo("ann");
      assertThat(Sortie.step(run, "train").get("attempts").asInt()).isEqualTo(1);
      assertThat(ann.raw("first", "train", 1)).isEqualTo("began as 10001\nended\n");
      // It would say so if SQLite could not unpack its library on the read-only root.
      assertThat(ann.call("ls").succeeds().err()).isEmpty();
      assertThat(cluster.all("jobs")).isEmpty();
      assertThat(cluster.all("pods"))
          .extracting(pod -> pod.at("/status/containerStatuses/0/restartCount").asText())
          .containsExactly("0", "0", "0");
    }
  }

  private void deploy() throws IOException {
    // What deploy/Dockerfile makes, without a Docker engine or a registry.
    shell(
            """
            mkdir -p ~/image/{etc,opt,usr/local/bin}
            echo sortie:x:10001:10001::/var/lib/sortie:/bin/bash >~/image/etc/passwd
            mkdir ~/image/opt/sortie
            cp -r deploy/target/sortie/{bin,lib} ~/image/opt/sortie/
            ln -s /opt/sortie/bin/sortie %2$s/bin/java %3$s/bin/kubectl ~/image/usr/local/bin/
            LAB_IMAGE_USER=10001 dev/lab image %1$s ~/image %3$s/bin/kubectl /usr/bin/ssh /usr/lib/{locale/C.utf8,*/libpthread.so.0} \\
              $(find %2$s/{bin/java,conf,lib} -xtype f)
            rm -r ~/image
            dev/lab root 1 mkdir /var/lib/docker/volume
            kubectl create -f - <<<'%4$s'
            """
                .formatted(
                    IMAGE, System.getProperty("java.home"), Needs.framework("kubernetes"), VOLUME))
        .succeeds();
    shell(step(2)).succeeds();
    Files.writeString(folder.resolve("sortie-team/worker.env"), SETTINGS);
    String restrict =
        "kubectl label namespace sortie pod-security.kubernetes.io/enforce=restricted\n";
    shell(
            "trap 'kubectl -n sortie get events; kubectl -n sortie logs -l app.kubernetes.io/name' ERR; set -E\n"
                + step(4).strip().replace("kubectl apply", restrict + "kubectl apply")
                + " --timeout 2m")
        .succeeds();
  }

  private Program forward() throws IOException {
    Program forward = shell(step(6));
    started.add(forward);
    forward.awaitUntil(() -> forward.outSoFar().contains("Forwarding from"));
    return forward;
  }

  /** As the cluster's admin. */
  private Program shell(String script) {
    return cluster
        .lab()
        .shell("HOME='%s'; kubectl() { dev/lab kubectl \"$@\"; }\n%s".formatted(folder, script));
  }

  private static String step(int number) throws IOException {
    return Pattern.compile("(?s)## Kubernetes\n.*?\n%s\\. .*?```sh\n(.*?)```".formatted(number))
        .matcher(Files.readString(Program.PROJECT.resolve("docs/team.md")))
        .results()
        .findFirst()
        .orElseThrow()
        .group(1);
  }
}
