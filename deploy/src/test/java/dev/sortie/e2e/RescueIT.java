package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.MockEc2;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * A run whose workflow cannot go on ends as failed, with nothing left. The server allows a history
 * only 1 MB, and the watchdog waits a second.
 */
class RescueIT {
  private static final String LOCAL = "cluster: {provider: local}\n";
  private static final String EC2 = "cluster: {provider: ec2, instance_type: g4dn.xlarge%s}\n";
  private static final String STEP = "steps: [{id: work, run: 'echo began; sleep %d'%s}]\n";

  @TempDir static Path folder;
  @AutoClose static MockEc2 aws;
  @AutoClose static Sortie sortie;

  @BeforeAll
  static void start() throws IOException {
    aws = MockEc2.start(3, false);
    sortie = aws.as("user", new Sortie(folder));
    Path wrapper =
        sortie.write(
            "bin/temporal",
            """
            #!/bin/bash
            [[ $1 != server ]] || set -- "$@" --dynamic-config-value limit.historySize.error=1000000
            PATH=${PATH#*:} exec temporal "$@"
            """);
    sortie.write("ballast.json", '"' + "x".repeat(1_100_000) + '"');
    assertThat(wrapper.toFile().setExecutable(true)).isTrue();
    sortie.export("PATH", wrapper.getParent() + ":" + System.getenv("PATH"));
    sortie.export("SORTIE_STUCK_AFTER", "1s").call("server", "start").succeeds();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void stuckClusterWorkflowReleasesItsInstance() {
    Program run = begin("stuck", EC2.formatted("") + STEP.formatted(7301, ""));
    assertThat(aws.states("stuck")).containsExactly("running");

    signalNull(workflow("SortieCluster", "stuck"), "acquire");

    assertFailed(run, 7301, "cluster workflow was stuck for 1s", "NullPointerException");
    assertThat(aws.leftOf("stuck")).isEmpty();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void stuckJobWorkflowFails() {
    Program run = begin("job", LOCAL + STEP.formatted(7307, ""));

    // The second has it save a record that has null for its nodes.
    signalNull("job", "clusterReady");
    signalNull("job", "deadlineMoved");

    assertFailed(run, 7307, "the run's workflow was stuck for 1s", "NullPointerException");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void runWhoseHistoriesPassTheLimitReleasesItsInstance() {
    Program run = begin("both", EC2.formatted("") + STEP.formatted(7302, ""));

    overfill(workflow("SortieCluster", "both"), "both");

    assertFailed(run, 7302, "Temporal has terminated the run's cluster workflow", "exceeds limit");
    assertThat(aws.leftOf("both")).isEmpty();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void jobWorkflowWhoseHistoryPassesTheLimitFails() {
    Program run = begin("long", LOCAL + STEP.formatted(7303, ""));

    overfill("long");

    assertFailed(run, 7303, "Temporal has terminated the run's workflow", "exceeds limit");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void sweepWhoseHistoryPassesTheLimitFailsItsRun() {
    Program run = begin("sweep", LOCAL + STEP.formatted(7304, ", foreach: {n: [1, 2]}"));

    overfill(workflow("SortieSweep", "sweep"));

    assertFailed(run, 7304, "Temporal has terminated the sweep's workflow", "exceeds limit");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void runThatReachesItsWorkflowTimeoutFails() {
    Path job = sortie.write("timed.yaml", LOCAL + STEP.formatted(7305, ""));
    String start =
        "workflow start --type SortieJob -t sortie -w timed --execution-timeout 5s -i {\"job\":\"%s\"}";
    sortie.temporal(start.formatted(job).split(" ", -1)).succeeds();

    Program wait = sortie.call("wait", "timed", "--json");

    // On a busy machine the time is up before the job has been read, and the exit status is 2.
    await().atMost(Duration.ofMinutes(2)).until(() -> !wait.process().isAlive());
    assertThat(wait.process().exitValue()).isNotZero();
    assertEnded(sortie.status("timed"), 7305, "has reached the timeout that it was started with");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void stuckKeeperIsStartedAgainWithWhatItWasToldMeanwhile() {
    Program run = begin("kept", EC2.formatted(", name: box") + STEP.formatted(7306, ""));

    signalNull("cluster:box", "request");
    sortie.call("down", "box").succeeds();

    assertThat(run.exits(1).json().get("status").asText()).isEqualTo("cancelled");
    assertThat(aws.leftOf("kept")).isEmpty();
    assertThat(aws.leftOf("cluster:box")).isEmpty();
    assertThat(sortie.home().resolve("environments/cluster-box")).doesNotExist();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void clusterWorkflowThatAUserTerminatesIsNotRescued() {
    String steps = "steps: [run: 'echo began; until [ -e %s ]; do sleep 0.1; done']\n";
    Program run = begin("user", LOCAL + steps.formatted(folder.resolve("gate")));

    sortie.temporal("workflow", "terminate", "-w", workflow("SortieCluster", "user")).succeeds();
    sortie.write("gate", "");

    assertThat(run.succeeds().json().get("warnings").toString()).contains("sortie gc");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void patienceThatIsNoDurationIsRefused() {
    var shell = new Sortie(folder.resolve("other")).export("SORTIE_STUCK_AFTER", "soon");

    assertThat(shell.call("server", "start").exits(1).err())
        .contains("SORTIE_STUCK_AFTER must be a duration such as 10m or 2h, not \"soon\"");
  }

  private static Program begin(String id, String job) {
    Program run = sortie.run(id, job);
    run.awaitUntil(() -> run.errSoFar().contains("began"));
    return run;
  }

  private static String workflow(String type, String run) {
    String query = "WorkflowType = '%s' AND WorkflowId STARTS_WITH '%s/'".formatted(type, run);
    return await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> sortie.temporal("workflow", "list", "-q", query, "-o", "json").json(),
            list -> !list.isEmpty())
        .at("/0/execution/workflowId")
        .asText();
  }

  private static void signalNull(String workflow, String signal) {
    sortie
        .temporal("workflow", "signal", "-w", workflow, "--name", signal, "--input", "null")
        .succeeds();
  }

  /** The server checks the size at the next change, which the signal itself brings about. */
  private static void overfill(String... workflows) {
    String input = folder.resolve("ballast.json").toString();
    for (String id : workflows) {
      sortie
          .temporal("workflow", "signal", "-w", id, "--name", "ballast", "--input-file", input)
          .succeeds();
    }
  }

  private static void assertFailed(Program run, int sleep, String... reason) {
    assertEnded(run.exits(1).json(), sleep, reason);
  }

  private static void assertEnded(JsonNode record, int sleep, String... reason) {
    assertThat(record.get("status").asText()).isEqualTo("failed");
    assertThat(record.get("error").asText()).contains(reason);
    assertThat(record.get("steps").findValuesAsText("status")).doesNotContain("pending", "running");
    assertThat(Program.start("pgrep", "-fx", "sleep " + sleep).exits(1).out()).isEmpty();
    String variables = record.at("/request/environment").asText();
    Path stored = sortie.home().resolve("environments").resolve(variables);
    await().untilAsserted(() -> assertThat(stored).doesNotExist());
  }
}
