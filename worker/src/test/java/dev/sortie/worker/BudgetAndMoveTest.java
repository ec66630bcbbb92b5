package dev.sortie.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.run.AttemptResult;
import dev.sortie.run.NodeResult;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** An instance of the fake world costs $2 an hour. */
@Timeout(120)
class BudgetAndMoveTest {
  private static final String ENDLESS =
      "steps: [{id: train, run: x, attempts: 2, retry_delay: 99h%s}]";

  @AutoClose private final SkippingTime temporal = new SkippingTime();
  private final FakeWorld world = temporal.world;

  @Test
  void budgetEndsTheRunInTimeForTheGraceAndTheCopy() {
    world.failures.put("train", 1);

    assertFails(
        "count: 2, budget: 20, max_duration: 9h",
        ENDLESS.formatted(", checkpoint: c, stop_grace: 24m"),
        "its budget");

    // Five hours, less the grace, five minutes for the copy, and the timer's minute.
    assertThat(world.last.cost().dollars()).isBetween(17.99, 18.1);
    assertThat(Duration.between(world.last.started(), world.watches.get(0).deadline()))
        .isBetween(Duration.ofMinutes(270), Duration.ofMinutes(271));
  }

  @Test
  void earlierMaxDurationIsNamedAsTheCause() {
    world.failures.put("train", 1);

    assertFails("budget: 20, max_duration: 2h", ENDLESS.formatted(""), "max_duration");

    assertThat(world.last.cost().dollars()).isBetween(3.99, 4.1);
  }

  @Test
  void waitForAReplacementWithNoMachinesSpendsNothing() {
    world.attempts =
        call -> {
          boolean first = call.serial() == 1;
          world.failures.put("launch", first ? 40 : 0);
          return new AttemptResult(
              List.of(
                  NodeResult.of(
                      0, first ? NodeResult.Outcome.LOST : NodeResult.Outcome.SUCCEEDED, "")),
              Map.of());
        };

    RunRecord run =
        temporal.run(
            "run",
            SkippingTime.job("budget: 0.5, recover: 1, capacity_wait: 2h", "steps: [{run: x}]"));

    assertThat(run.status()).isEqualTo(Status.SUCCEEDED);
    assertThat(Duration.between(run.started(), run.ended()))
        .as("the budget is for 15 minutes")
        .isGreaterThan(Duration.ofMinutes(30));
    assertThat(world.watches.get(world.watches.size() - 1).deadline()).isAfter(run.ended());
  }

  @Test
  void budgetEndsAHold() {
    world.failures.put("train", 1);

    assertFails("budget: 6, hold_on_failure: 12h", "steps: [{id: train, run: x}]", "exit status 1");
    temporal.awaitEnd(world.last.ref().clusterWorkflowId());

    assertThat(world.last.cost().dollars()).isBetween(5.9, 6.0);
  }

  @Test
  void clusterThatMovesRepeatsSetupOnEveryNode() {
    var prepared = new CopyOnWriteArrayList<List<Integer>>();
    world.attempts =
        call -> {
          boolean loses = call.step().equals("train") && call.serial() == 1;
          world.failures.put("launch", loses ? 2 : 0);
          if (call.step().equals("prepare")) {
            prepared.add(call.ranks());
          }
          return new AttemptResult(
              call.ranks().stream()
                  .map(
                      rank ->
                          NodeResult.of(
                              rank,
                              loses && rank == 1
                                  ? NodeResult.Outcome.LOST
                                  : NodeResult.Outcome.SUCCEEDED,
                              ""))
                  .toList(),
              Map.of());
        };

    RunRecord run =
        temporal.run(
            "run",
            "cluster: {provider: ec2, gpus: 1, count: 2, recover: 1}\nsetup: [{id: prepare, run: x}]\nsteps: [{id: train, run: x}]");

    assertThat(world.placements)
        .map(it -> it.choice().zone().name() + it.ranks())
        .containsExactly("a[0, 1]", "a[1]", "a[0, 1]", "b[0, 1]");
    assertThat(prepared).containsExactly(List.of(0, 1), List.of(0, 1));
    assertThat(run.warnings())
        .singleElement()
        .asString()
        .contains("node 1", "the whole cluster moved");
  }

  private void assertFails(String keys, String steps, String error) {
    assertThatThrownBy(() -> temporal.run("run", SkippingTime.job(keys, steps)))
        .cause()
        .hasMessageContaining(error);
  }
}
