package dev.sortie.worker;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.run.AttemptResult;
import dev.sortie.run.Figures;
import dev.sortie.run.NodeResult;
import dev.sortie.run.NodeResult.Outcome;
import dev.sortie.run.RunRecord;
import dev.sortie.run.StepCall;
import io.temporal.api.history.v1.HistoryEvent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What the histories of a run's workflows grow with, and what they do not. */
@Timeout(180)
class PayloadSizeTest {
  /** Has each thing that a step can put into a history. */
  private static final String ROUND =
      """
        - {id: make-N, run: x, metrics: {rate: {pattern: 'rate (\\d+)', min: 1}}}
        - id: group-N
          if: ${{ steps.make-N.outputs.text }}
          steps:
            - id: flaky-N
              run: x
              env: {TEXT: '${{ steps.make-N.outputs.text }}'}
              attempts: 2
              artifacts: [model.pt]
        - {id: sweep-N, run: x, foreach: {n: [a, b]}, env: {TEXT: '${{ steps.make-N.outputs.text }}'}}
      """;

  @AutoClose private final SkippingTime temporal = new SkippingTime();

  /** In bytes: the largest of a type's histories, and the largest of their events. */
  private record Size(int history, int event) {}

  @Test
  void nothingGrowsWithOutputs() throws IOException {
    Map<String, Size> small = measure(8, 3, 10);
    Map<String, Size> large = measure(8, 3, 60_000);

    assertThat(large)
        .containsOnlyKeys("SortieJob", "SortieCluster", "SortieSweep")
        .allSatisfy(
            (type, size) -> {
              assertThat(size.history).as(type).isLessThan(small.get(type).history + 5000);
              assertThat(size.event).as(type).isLessThan(small.get(type).event + 500);
            });
  }

  @Test
  void furtherStepsCostNoMoreOn1024NodesThanOnEight() throws IOException {
    Map<String, Size> few = measure(8, 1, 10);
    Map<String, Size> many = measure(8, 6, 10);
    Map<String, Size> wideAndFew = measure(1024, 1, 10);
    Map<String, Size> wideAndMany = measure(1024, 6, 10);

    assertThat(wideAndMany)
        .containsOnlyKeys("SortieJob", "SortieCluster", "SortieSweep")
        .allSatisfy(
            (type, size) -> {
              assertThat(size.history - wideAndFew.get(type).history)
                  .as(type)
                  .isLessThan(many.get(type).history - few.get(type).history + 5000);
              assertThat(size.event).as(type).isLessThan(wideAndFew.get(type).event + 500);
              assertThat(size.event).as(type).isLessThan(1024 * 200);
            });
  }

  /** By the type of workflow. The run's result is left out: it has a limit of its own. */
  private Map<String, Size> measure(int nodes, int rounds, int outputBytes) throws IOException {
    String id = "run-%04d-%d-%05d".formatted(nodes, rounds, outputBytes);
    String steps =
        IntStream.range(0, rounds).mapToObj(n -> ROUND.replace("-N", "-" + n)).collect(joining());
    Path job =
        Files.writeString(
            temporal.folder.resolve("job.yaml"),
            SkippingTime.job("count: " + nodes, "steps:\n" + steps));
    temporal.world.attempts = call -> attempt(call, outputBytes);

    RunRecord record = temporal.run(id, job);

    assertThat(record.steps().get(0).outputs().get("text")).hasSize(outputBytes);
    assertThat(record.steps().get(0).nodeMetrics()).hasSize(nodes);
    var sizes = new HashMap<String, Size>();
    addSizes(id, sizes);
    return sizes;
  }

  private void addSizes(String workflowId, Map<String, Size> sizes) {
    List<HistoryEvent> events = temporal.client().fetchHistory(workflowId).getEvents();
    String type =
        events.get(0).getWorkflowExecutionStartedEventAttributes().getWorkflowType().getName();
    var bytes =
        events.stream()
            .filter(event -> !(type.equals("SortieJob") && isResult(event)))
            .mapToInt(HistoryEvent::getSerializedSize)
            .summaryStatistics();
    sizes.merge(
        type,
        new Size((int) bytes.getSum(), bytes.getMax()),
        (a, b) -> new Size(Math.max(a.history, b.history), Math.max(a.event, b.event)));
    events.stream()
        .filter(HistoryEvent::hasChildWorkflowExecutionStartedEventAttributes)
        .map(it -> it.getChildWorkflowExecutionStartedEventAttributes().getWorkflowExecution())
        .forEach(child -> addSizes(child.getWorkflowId(), sizes));
  }

  private static boolean isResult(HistoryEvent event) {
    return event.hasWorkflowExecutionCompletedEventAttributes()
        || event.getMarkerRecordedEventAttributes().toString().contains("LoadRecord");
  }

  /** All nodes reboot in the first step, and all fail the first attempt at each flaky one. */
  private static AttemptResult attempt(StepCall call, int outputBytes) {
    boolean fails = call.step().startsWith("flaky") && call.attempt() == 1;
    return new AttemptResult(
        call.ranks().stream()
            .map(
                rank ->
                    fails
                        ? NodeResult.of(rank, Outcome.FAILED, "its last lines ".repeat(50))
                        : new NodeResult(
                            rank,
                            Outcome.SUCCEEDED,
                            "",
                            rank == 0 ? Map.of("text", "x".repeat(outputBytes)) : Map.of(),
                            new Figures(Map.of("rate", rank + 1.0), Map.of())))
            .toList(),
        call.ranks().stream()
            .filter(rank -> call.step().equals("make-0"))
            .collect(toMap(rank -> rank, rank -> new UUID(1, rank).toString())));
  }
}
