package dev.sortie.worker;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sortie.run.AttemptResult;
import dev.sortie.run.Figures;
import dev.sortie.run.Json;
import dev.sortie.run.NodeResult;
import dev.sortie.run.NodeResult.Outcome;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import dev.sortie.run.StepCall;
import dev.sortie.run.StepRecord;
import io.temporal.client.WorkflowFailedException;
import io.temporal.client.WorkflowStub;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How workflows go by results that only the store has, and what users get of those. */
@Timeout(120)
class StoredResultsTest {
  @AutoClose private final SkippingTime temporal = new SkippingTime();
  private final FakeWorld world = temporal.world;

  @Test
  void resultsOfSeveralAttemptsAreTakenTogetherInTheResultAndTheQuery() {
    world.attempts =
        call ->
            call.attempt() == 1
                ? result(NodeResult.of(0, Outcome.FAILED, "no"), gives(1, "early", 1))
                : result(gives(0, "late", 2));

    WorkflowStub run = start("count: 2", "steps: [{id: one, run: x, attempts: 2}]");

    RunRecord record = run.getResult(RunRecord.class);
    assertThat(record.steps().get(0).outputs()).containsExactly(Map.entry("text", "late"));
    assertThat(record.steps().get(0).nodeMetrics())
        .isEqualTo(Map.of(0, Map.of("rate", 2.0), 1, Map.of("rate", 1.0)));
    assertThat(Json.MAPPER.valueToTree(record).toString()).doesNotContain("results", "omitted");
    assertThat(run.query("status", RunRecord.class)).isEqualTo(record);
  }

  @Test
  void gateNamesTheNodeThatMissedIt() {
    world.attempts = call -> result(gives(0, "", 9), gives(1, "", 2));

    assertThatThrownBy(
            () -> run("count: 2", "steps: [{run: x, metrics: {rate: {pattern: '(.)', min: 5}}}]"))
        .cause()
        .hasMessageContainingAll("node 1", "rate is 2, below its min of 5");
  }

  @Test
  void conditionsAndReferencesReadTheStore() {
    world.attempts = call -> result(gives(0, "yes", 0));
    String steps =
        """
        steps:
          - {id: one, run: x}
          - {id: wanted, run: x, if: '${{ steps.one.outputs.text }}'}
          - {id: unwanted, run: x, if: '${{ steps.one.outputs.other }}'}
          - {id: needy, run: x, env: {A: '${{ steps.one.outputs.other }}'}}
        """;

    assertThatThrownBy(() -> run("", steps))
        .cause()
        .hasMessageContaining("needs ${{ steps.one.outputs.other }}, which step \"one\" did not");
    assertThat(world.last.steps())
        .map(StepRecord::status)
        .containsExactly(Status.SUCCEEDED, Status.SUCCEEDED, Status.SKIPPED, Status.FAILED);
  }

  @Test
  void recordThatIsTooLargeComesAsASummaryThatSaysWhereTheRestIs() {
    world.attempts = call -> result(gives(0, "x".repeat(1_000_000), 1));

    WorkflowStub run = start("", plainSteps(2));

    RunRecord record = run.getResult(RunRecord.class);
    assertThat(record.status()).isEqualTo(Status.SUCCEEDED);
    assertThat(record.steps()).isEmpty();
    assertThat(record.omitted()).contains("sortie status run --json");
    assertThat(run.query("status", RunRecord.class)).isEqualTo(record);
    assertThat(world.store.whole(record).steps())
        .map(step -> step.outputs().get("text").length())
        .containsExactly(1_000_000, 1_000_000);
  }

  @Test
  void longRecordIsSavedByItsChangesAndEndsAsASummaryOfItsFailures() {
    world.failures.put("step-3", 1);

    assertThatThrownBy(() -> run("", plainSteps(300))).isInstanceOf(WorkflowFailedException.class);

    assertThat(world.wholeSaves).hasValue(1);
    assertThat(world.last.steps()).map(StepRecord::id).containsExactly("step-3");
    RunRecord whole = world.store.whole(world.last);
    assertThat(whole.omitted()).isNull();
    assertThat(whole.nodes()).hasSize(1);
    assertThat(whole.steps())
        .hasSize(300)
        .map(StepRecord::status)
        .startsWith(Status.SUCCEEDED, Status.SUCCEEDED, Status.FAILED, Status.SKIPPED);
  }

  @Test
  void longRecordOfARunThatFailsBeforeItsStepsHasItsNodes() throws IOException {
    world.failures.put("upload", 1);
    Path file =
        Files.writeString(
            temporal.folder.resolve("job.yaml"),
            SkippingTime.job("", "upload: [job.yaml]\n" + plainSteps(300)));

    assertThatThrownBy(() -> temporal.run("run", file)).cause().hasMessageContaining("no upload");
    assertThat(world.last.omitted()).isNotNull();
    assertThat(world.store.whole(world.last).nodes()).hasSize(1);
  }

  @Test
  void progressThatTheStoreHasDamagedIsSavedWholeAgain() {
    world.attempts =
        call -> {
          if (call.step().equals("step-2")) {
            emptyProgress(call);
          }
          return result(NodeResult.of(0, Outcome.SUCCEEDED, ""));
        };

    RunRecord record = run("", plainSteps(3));

    assertThat(world.wholeSaves).hasValue(2);
    assertThat(world.store.folder(record.ref()).record().orElseThrow().steps())
        .isEqualTo(record.steps());
  }

  /** The workflow knows no node 7, and so trips when it names the culprit. */
  @ParameterizedTest
  @ValueSource(strings = {"", "foreach: {n: [a, b]}", "background: true"})
  void bugInAStepsThreadHaltsTheRunAndIsOwnedUpTo(String keys) {
    world.attempts =
        call -> {
          world.calls.add(call.step());
          if (call.step().equals("two")) {
            await().forever().until(() -> world.last != null);
          } else if (call.phase() != null) {
            // The test server refuses to cancel an activity that has not begun, or is over.
            await().forever().until(() -> world.calls.contains("two"));
          } else if (keys.startsWith("background")) {
            return result(NodeResult.of(0, Outcome.SUCCEEDED, ""));
          }
          return result(NodeResult.of(7, Outcome.FAILED, ""));
        };
    String steps =
        """
        steps:
          - {id: one, run: x, continue_on_error: true, %s}
          - {id: two, run: x}
          - {id: after, run: x, when: always}
        """;

    assertThatThrownBy(() -> run("", steps.formatted(keys)))
        .cause()
        .hasMessageContainingAll("a bug in Sortie itself", "IndexOutOfBoundsException");
    assertThat(world.calls).doesNotContain("after").endsWith("release", "finish");
    assertThat(world.last.status()).isEqualTo(Status.FAILED);
  }

  private void emptyProgress(StepCall call) {
    try {
      Files.writeString(
          temporal.folder.resolve("runs/run/" + call.run().key() + "/progress.json"), "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String plainSteps(int count) {
    return IntStream.rangeClosed(1, count)
        .mapToObj("{id: step-%d, run: x}"::formatted)
        .collect(joining(", ", "steps: [", "]"));
  }

  private static NodeResult gives(int rank, String text, double rate) {
    return new NodeResult(
        rank,
        Outcome.SUCCEEDED,
        "",
        Map.of("text", text),
        new Figures(Map.of("rate", rate), Map.of()));
  }

  private static AttemptResult result(NodeResult... nodes) {
    return new AttemptResult(List.of(nodes), Map.of());
  }

  private WorkflowStub start(String clusterKeys, String steps) {
    return temporal.start("run", SkippingTime.job(clusterKeys, steps));
  }

  private RunRecord run(String clusterKeys, String steps) {
    return start(clusterKeys, steps).getResult(RunRecord.class);
  }
}
