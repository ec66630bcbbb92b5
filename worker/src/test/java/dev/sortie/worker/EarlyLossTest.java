package dev.sortie.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.run.RunRecord;
import dev.sortie.run.StepRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nodes that are lost before they have run a step. */
@Timeout(120)
class EarlyLossTest {
  @AutoClose private final SkippingTime temporal = new SkippingTime();
  private final FakeWorld world = temporal.world;

  private RunRecord run(String clusterKeys) throws IOException {
    Path job =
        Files.writeString(
            temporal.folder.resolve("job.yaml"),
            SkippingTime.job(clusterKeys, "upload: job.yaml\nsteps: [{id: train, run: x}]"));
    return temporal.run("run", job);
  }

  private List<String> work() {
    return world.calls.stream().filter(it -> it.matches("greet|sendFiles|train")).toList();
  }

  @Test
  void machineThatIsGoneBeforeItAnswersCostsNoRecovery() throws IOException {
    world.failures.putAll(Map.of("node under greet", 1, "node under train", 1));

    assertThat(run("recover: 1").nodes().get(0).identity()).isEqualTo("i-3");
    assertThat(work())
        .containsExactly("greet", "greet", "sendFiles", "train", "greet", "sendFiles", "train");
  }

  @Test
  void replacementThatIsLostDuringItsUploadIsReplacedInTurn() throws IOException {
    world.failures.put("node under sendFiles", 2);

    RunRecord record = run("recover: 2");

    assertThat(work())
        .containsExactly("greet", "sendFiles", "greet", "sendFiles", "greet", "sendFiles", "train");
    assertThat(record.warnings()).hasSize(2).allMatch(it -> it.contains("lost, and replaced"));
  }

  @ParameterizedTest
  @CsvSource({"greet, 0", "greet, 2", "sendFiles, 0", "sendFiles, 2"})
  void recoverLimitsTheMachinesThatAreTried(String call, int recover) {
    world.failures.put("node under " + call, 9);

    assertThatThrownBy(() -> run("recover: " + recover)).cause().hasMessageContaining("is gone");
    assertThat(world.placements).hasSize(1 + recover);
  }

  @Test
  void uploadThatFailsForAnotherReasonReplacesNothing() {
    world.failures.put("upload", 1);

    assertThatThrownBy(() -> run("recover: 1")).cause().hasMessageContaining("no upload");
    assertThat(world.placements).hasSize(1);
  }

  @Test
  void stepThatWasDoneOnTheLostNodeIsNotTakenAsDoneOnAnother() {
    world.failures.put("node under sendFiles", 1);
    world.recalled =
        job -> List.of(StepRecord.pending(job.steps().get(0), null, 1).keptFromRun("up"));

    assertThatThrownBy(() -> run("name: box, recover: 1")).cause().hasMessageContaining("is gone");
    assertThat(world.placements).hasSize(1);
  }
}
