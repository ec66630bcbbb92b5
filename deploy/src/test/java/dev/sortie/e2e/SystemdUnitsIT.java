package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.Lab;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The units of {@code deploy/systemd}, set up on a node with the commands of the manual. */
class SystemdUnitsIT {
  /** The store is a moto on the node's own loopback. */
  private static final String AWS =
      """
      AWS_ENDPOINT_URL=http://127.0.0.1:5000
      AWS_ACCESS_KEY_ID=testing
      AWS_SECRET_ACCESS_KEY=testing
      AWS_EC2_METADATA_DISABLED=true
      SORTIE_JAVA_OPTIONS="%s"
      """
          .formatted(Sortie.JAVA_OPTIONS);

  private static final String JOB =
      """
      cluster: {provider: local}
      steps:
        - run: echo "began as $(id -un)" | tee -a tally; until [ -e /run/go ]; do sleep 0.1; done
        - run: echo "the tally has $(wc -l <tally) line"
      """;

  @AutoClose private final Lab lab = new Lab(1, Lab.Init.SYSTEMD);

  @Test
  void runOutlastsAKillOfTheWorkerAndOfTemporal() throws IOException {
    install();
    lab.root(1, "cd /opt/sortie\n" + commandsOfTheManual());
    awaitSuccess("curl --fail --silent 127.0.0.1:9464/healthz");
    String token =
        lab.root(1, "runuser -u sortie -- /usr/local/bin/sortie token create ann --role viewer");

    Program run =
        lab.lab(
            "root",
            1,
            "bash",
            "-ec",
            "set -a; . /etc/sortie/worker.env; cd /tmp; echo \"$0\" >job.yaml; /usr/local/bin/sortie run job.yaml 2>&1",
            JOB);
    run.awaitUntil(() -> run.outSoFar().contains("began as sortie"));
    lab.root(1, "systemctl kill --kill-who=main --signal=KILL sortie-worker sortie-temporal");
    lab.root(1, "touch /run/go");

    assertThat(run.succeeds().out()).contains("the tally has 1 line");
    assertThat(lab.root(1, "systemctl show --value -p NRestarts sortie-temporal")).isEqualTo("1");
    awaitSuccess(
        "curl --fail --silent --oauth2-bearer %s 127.0.0.1:8480/api/v1/runs | grep '\"user\":\"root\"'"
            .formatted(token));
    assertThat(lab.root(1, "systemctl is-enabled sortie-{worker,temporal,server}").lines())
        .containsOnly("enabled");
    String stop =
        "systemctl stop sortie-{worker,server}; systemctl show --value -p Result sortie-{worker,server}";
    assertThat(lab.root(1, stop)).isEqualToIgnoringWhitespace("success success");
  }

  private void install() {
    Needs.tools("temporal", "moto_server", "curl");
    String script =
        """
        on_node() { dev/lab root 1 bash -ec "$1"; }
        on_node 'mkdir /opt/sortie'
        tar -c deploy/{systemd,worker.env.example,target/sortie/{bin,lib}} | on_node 'tar -C /opt/sortie -x'
        on_node 'cat >/usr/local/bin/temporal; chmod 755 /usr/local/bin/temporal' <"$(type -P temporal)"
        on_node "systemd-run $(realpath "$(type -P moto_server)") --host 127.0.0.1 --port 5000"
        """;
    lab.shell(script).succeeds();
    lab.root(
        1,
        """
        ln -s /opt/sortie/deploy/target/sortie/bin/sortie /usr/local/bin/
        echo '%s' >>/opt/sortie/deploy/worker.env.example
        """
            .formatted(AWS));
    awaitSuccess("curl --fail --silent -X PUT 127.0.0.1:5000/sortie-my-team");
  }

  private static String commandsOfTheManual() throws IOException {
    String page = Files.readString(Program.PROJECT.resolve("docs/team.md"));
    return Pattern.compile("(?s)## systemd\n.*?```sh\n(.*?)```")
        .matcher(page)
        .results()
        .findFirst()
        .orElseThrow()
        .group(1);
  }

  private void awaitSuccess(String script) {
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofMillis(500))
        .untilAsserted(
            () ->
                lab.lab("root", 1, "sh", "-c", script + " || { journalctl -n 30; false; }")
                    .succeeds());
  }
}
