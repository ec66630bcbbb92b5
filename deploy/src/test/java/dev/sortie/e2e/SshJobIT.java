package dev.sortie.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import dev.sortie.rig.SshUser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whole runs on hosts with odd shells and a strict sshd. */
class SshJobIT {
  private static final String HOST = Lab.address(1);
  private static final List<String> SHELLS = List.of("bash", "zsh", "fish", "tcsh", "dash");

  @TempDir static Path folder;
  @AutoClose private static Lab lab;
  @AutoClose private static Sortie sortie;

  @BeforeAll
  static void boot() {
    Needs.tools("zsh", "fish", "tcsh", "dash");
    lab = new Lab(1);
    sortie = Sortie.shared(folder);
    sortie.call("server", "start").succeeds();
  }

  @Test
  void commandsGetTheEnvironmentOfEveryLoginShellAndNoneOfItsChatter() {
    lab.root(
        1,
        """
        printf 'Authorised use only' >/etc/ssh/banner
        /usr/sbin/sshd -p 2201 -o Banner=/etc/ssh/banner
        chatter='printf "no final newline"; sh -c "printf grumble >&2"'
        uid=1600
        for shell in %s; do
          home=/home/$shell
          echo "$shell:*:$((++uid)):1500::$home:$(command -v $shell)" >>/etc/passwd
          mkdir -p $home/.config/fish
          cp -r ~ubuntu/.ssh $home
          cd $home
          echo "$chatter" | tee .bashrc .zshenv .tcshrc .config/fish/config.fish .profile .zprofile .login
          case $shell in
            fish) echo 'status is-login; and set -x FROM_LOGIN fish' >>.config/fish/config.fish ;;
            tcsh) echo 'setenv FROM_LOGIN tcsh' >>.login ;;
            zsh) echo 'export FROM_LOGIN=zsh' >>.zprofile ;;
            *) echo "export FROM_LOGIN=$shell" >>.profile ;;
          esac
          chown -R $uid $home
        done
        """
            .formatted(String.join(" ", SHELLS)));
    sortie.write("shells/data.txt", "uploaded");
    Path job =
        sortie.write(
            "shells/job.yaml",
            """
            cluster:
              provider: ssh
              hosts: [%s]
              key: %s
            upload: data.txt
            env: {ODD: "it's! $(a) `b` \\\\\\\\ \\"c\\"\\né"}
            steps:
              - id: show
                run: printf '%%s|' "$FROM_LOGIN" "$(<data.txt)" "$ODD" "${BASH_VERSION:+bash}"
            """
                .formatted(
                    SHELLS.stream().map(user -> user + "@" + HOST + ":2201").collect(joining(", ")),
                    lab.key()));
    var run = sortie.call("run", job, "--id", "shells").succeeds();
    for (int rank = 0; rank < SHELLS.size(); rank++) {
      assertThat(run.err())
          .contains(
              "show[%d] | %s|uploaded|it's! $(a) `b` \\\\ \"c\"\n"
                  .formatted(rank, SHELLS.get(rank)),
              "show[%d] | é|bash|\n".formatted(rank));
    }
    assertThat(run.err()).doesNotContain("newline", "grumble", "Authorised");
  }

  @Test
  void thirtyStepsRunAtOnceUnderMaxSessionsAndACancelGetsThrough() {
    lab.root(1, "/usr/sbin/sshd -p 2202 -o MaxSessions=2");
    // None gets past its first line before all have begun. Half of them then end.
    String steps =
        IntStream.rangeClosed(1, 30)
            .mapToObj(
                """
                  - id: s%1$d
                    needs: []
                    run: |
                      touch here-%1$d; until set -- here-* && (($# == 30)); do sleep 1; done
                      ((%1$d > 15)) || exec sleep 4321
                """
                    ::formatted)
            .collect(joining());
    Path job = sortie.write("wide.yaml", clusterOnPort(2202) + "steps:\n" + steps);
    sortie.call("run", job, "--id", "wide", "--detach").succeeds();
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(1))
        .until(() -> sleepers().equals("15"));
    await()
        .atMost(Duration.ofMinutes(3))
        .untilAsserted(
            () -> {
              var status = sortie.status("wide");
              assertThat(count(status, "succeeded")).as("%s", status).isEqualTo(15);
            });
    assertThat(count(sortie.call("cancel", "wide", "--json").json(), "cancelled")).isEqualTo(15);
    assertThat(sleepers()).isEqualTo("0");
  }

  @Test
  void runUsesTheConfigurationAndAgentOfTheShellThatSubmittedIt() throws IOException {
    try (var user = new SshUser(folder.resolve("colleague"))) {
      user.addToAgent(lab.key());
      user.write(
          "config",
          "Host gpu\n HostName localhost\n ProxyJump %s\nHost *\n User ubuntu\n".formatted(HOST));
      Path job =
          sortie.write(
              "alias.yaml",
              """
              cluster: {provider: ssh, hosts: [gpu]}
              steps: [{run: 'echo "$(hostname) at $SORTIE_HEAD_IP"'}]
              """);
      user.variables().put("SORTIE_HOME", sortie.home().toString());
      var command = List.of(Program.PROJECT.resolve("sortie").toString(), "run", job.toString());
      assertThat(new Program(command, user.variables()).succeeds().err())
          .contains("node1 at " + HOST);
      assertThat(Files.readAllLines(user.file("known_hosts"))).hasSize(2);
    }
  }

  @Test
  void wrongUserFailsAtOnceWhereAHostThatIsNotUpIsWaitedFor() {
    String steps = "steps: [{run: hostname}]\n";
    String wrong = lab.cluster().replace("user: ubuntu", "user: ec2-user");
    String down = clusterOnPort(9);
    var refused =
        sortie.call("run", sortie.write("wrong.yaml", wrong + "  connect_timeout: 1h\n" + steps));
    var absent =
        sortie.call("run", sortie.write("down.yaml", down + "  connect_timeout: 2s\n" + steps));
    assertThat(refused.exits(1).err())
        .contains("refused the login as \"ec2-user\"")
        .doesNotContain("waiting for a connection");
    assertThat(absent.exits(1).err())
        .contains("waiting for a connection", "could not be reached for 2s", "Connection refused");
  }

  @Test
  void slotsMistakenForAPortGetAHint() {
    String job = clusterOnPort(8) + "  connect_timeout: 1s\nsteps: [{run: 'true'}]";
    assertThat(sortie.run("slots", job).exits(1).err()).contains("after the colon is a port");
  }

  private static String clusterOnPort(int port) {
    return lab.cluster().replace(HOST, HOST + ":" + port);
  }

  private static long count(JsonNode run, String status) {
    return run.get("steps").findValuesAsText("status").stream().filter(status::equals).count();
  }

  private static String sleepers() {
    return lab.root(1, "pgrep -fxc 'sleep 4321' || true");
  }
}
