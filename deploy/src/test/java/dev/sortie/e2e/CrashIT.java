package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.Lab;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The engine dies under a run. {@code ChaosIT} does the same at random moments. */
class CrashIT {
  private static final String TRAINING =
      """
      steps:
        - id: train
          gang: true
          silence: 20s
          run: |
            echo started >>~/"$SORTIE_RUN_ID.starts"
            until [ -e ~/"$SORTIE_RUN_ID.enough" ]; do echo "line $((++lines))"; sleep 0.1; done
            echo "$lines" >~/"$SORTIE_RUN_ID.lines"
      """;

  @TempDir static Path folder;
  @AutoClose static Lab lab;
  @AutoClose static Sortie sortie;

  @BeforeAll
  static void start() {
    lab = new Lab(2);
    sortie = Sortie.shared(folder);
  }

  @Test
  void newWorkerGoesOnCountingTheSilence() {
    String job = "steps: [{id: hung, silence: 1h, run: 'echo last words; sleep 3000'}]";
    sortie.run("silent", lab.cluster() + job, "--detach").succeeds();
    sortie.awaitLog("silent", "hung[0] | last words");
    sortie.awaitLog("silent", "hung[1] | last words");

    sortie.kill("worker_pid");
    for (int node = 1; node <= 2; node++) {
      lab.root(node, "find ~ubuntu -path '*/hung.*' -type f -exec touch -d '2 hours ago' {} +");
    }
    sortie.call("server", "start").succeeds();

    assertThat(sortie.call("wait", "silent").exits(1).toString())
        .contains("no node printed anything for 1h");
  }

  @Test
  void killedWorkerAndServerNeitherRepeatTheCommandNorLoseALine() {
    sortie.run("crash", lab.cluster() + TRAINING, "--detach").succeeds();
    sortie.awaitLog("crash", "train[1] | line 3");

    sortie.kill("worker_pid");
    sortie.call("server", "start").succeeds();
    int stored = (int) sortie.raw("crash", "train", 1).lines().count();
    sortie.awaitLog("crash", "train[1] | line " + (stored + 10));
    assertThat(sortie.temporal("workflow", "describe", "-w", "crash").succeeds().out())
        .as("the step has not waited for its timeout")
        .contains("its worker has died");

    sortie.kill("server_pid");
    await("the outage")
        .during(Duration.ofSeconds(30))
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofSeconds(2))
        .until(() -> !lab.root(1, "pgrep -u ubuntu -f enter.sh").isEmpty());
    lab.root(1, "touch ~ubuntu/crash.enough");
    lab.root(2, "touch ~ubuntu/crash.enough");
    var run = sortie.call("wait", "crash", "--json").succeeds().json();

    assertThat(step(run, "train").get("attempts").asInt()).isEqualTo(1);
    for (int rank = 0; rank < 2; rank++) {
      assertThat(lab.root(rank + 1, "cat ~ubuntu/crash.starts")).isEqualTo("started");
      int lines = Integer.parseInt(lab.root(rank + 1, "cat ~ubuntu/crash.lines"));
      assertThat(sortie.raw("crash", "train", rank))
          .isEqualTo(
              IntStream.rangeClosed(1, lines)
                  .mapToObj(line -> "line " + line + "\n")
                  .collect(Collectors.joining()));
    }
  }

  @Test
  @Quick
  void attachedRunRestartsWhatDiesUnderIt() {
    var run = sortie.run("attached", lab.cluster() + TRAINING);
    run.awaitErr("train[0] | line 1");

    sortie.kill("worker_pid", "server_pid");
    lab.root(1, "touch ~ubuntu/attached.enough");
    lab.root(2, "touch ~ubuntu/attached.enough");

    String last = "train[0] | line ";
    assertThat(run.succeeds().err())
        .contains(last + lab.root(1, "cat ~ubuntu/attached.lines") + "\n")
        .containsOnlyOnce(last + "1\n");
  }
}
