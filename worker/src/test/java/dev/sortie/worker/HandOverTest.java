package dev.sortie.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sortie.job.ClusterSpec;
import dev.sortie.job.JobRequest;
import dev.sortie.run.Estate;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.store.internal.BareRecords;
import dev.sortie.workflow.ClusterWorkflow;
import dev.sortie.workflow.JobWorkflow;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
import io.temporal.failure.CanceledFailure;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * A retry's cluster workflow asks the earlier run's for its machines. The test plays both job
 * workflows, so the earlier run answers only once the test has ended it.
 */
@Timeout(60)
class HandOverTest {
  private static final RunRecord EARLIER = record("earlier");
  private static final RunRecord RETRY = record("retry");

  @AutoClose private final SkippingTime temporal = new SkippingTime();
  private final FakeWorld world = temporal.world;
  private final ClusterSpec spec = world.prepare(RETRY.ref(), RETRY.request()).job().cluster();
  private ClusterWorkflow earlier;
  private ClusterWorkflow retry;

  private void startBoth() {
    earlier = start(EARLIER, null);
    eventually(() -> count("greet") == 1);
    retry = start(RETRY, EARLIER.ref());
    // The timer starts once the earlier run has been asked.
    eventually(
        () ->
            temporal
                .client()
                .streamHistory(RETRY.ref().clusterWorkflowId())
                .anyMatch(event -> event.hasTimerStartedEventAttributes()));
  }

  @Test
  void cancelledRetryStopsWaitingAndLeavesTheMachinesToTheirOwner() {
    startBoth();
    WorkflowStub.fromTyped(retry).cancel();

    // To ask for its result would skip time, at worst until the earlier workflow has timed out.
    eventually(
        () ->
            temporal
                .client()
                .fetchHistory(RETRY.ref().clusterWorkflowId())
                .getLastEvent()
                .hasWorkflowExecutionCanceledEventAttributes());
    assertThat(world.last.status()).isEqualTo(Status.CANCELLED);
    assertThat(count("release")).isZero();

    earlier.end(failed(EARLIER));
    result(earlier);
    assertThat(count("release")).isOne();
    assertThat(count("launch")).isOne();
  }

  @Test
  void machinesThatArriveAfterTheCancelAreReleasedOnce() {
    startBoth();
    world.failures.put("finish", Integer.MAX_VALUE);
    WorkflowStub.fromTyped(retry).cancel();
    eventually(() -> count("finish") > 0);

    var provider = new FakeProviding(world, temporal.keeping, InstantSource.system());
    retry.inherit(Estate.of(provider.planMachines(EARLIER.ref(), spec)));
    world.failures.remove("finish");

    assertThatThrownBy(() -> result(retry)).hasCauseInstanceOf(CanceledFailure.class);
    assertThat(count("release")).isOne();
  }

  @Test
  void retryGetsItsOwnMachinesWhenTheEarlierRunIsTerminated() {
    startBoth();
    temporal.awaitIdle(EARLIER.ref().clusterWorkflowId());
    WorkflowStub.fromTyped(earlier).terminate("by a user");

    // Its deadline ends it.
    result(retry);

    assertThat(count("launch")).isEqualTo(2);
    assertThat(count("greet")).isEqualTo(2);
  }

  @Test
  void permanentMachinesAreReleasedBeforeTheRetryAsksForThemAnew() {
    world.failures.put("permanent machines", 1);
    startBoth();

    earlier.end(failed(EARLIER));

    eventually(() -> count("greet") == 2);
    assertThat(world.calls)
        .filteredOn(it -> it.matches("claim|release"))
        .containsExactly("claim", "release", "claim");
  }

  private ClusterWorkflow start(RunRecord run, RunRef previous) {
    var owner =
        temporal
            .client()
            .newWorkflowStub(
                ClusterWorkflow.class,
                WorkflowOptions.newBuilder()
                    .setTaskQueue(JobWorkflow.TASK_QUEUE)
                    .setWorkflowId(run.ref().clusterWorkflowId())
                    .build());
    WorkflowClient.start(owner::own, run);
    Instant deadline = previous == null ? null : Instant.now().plus(Duration.ofHours(1));
    owner.acquire(new ClusterWorkflow.Order(spec, previous, deadline, false));
    return owner;
  }

  private int count(String call) {
    return Collections.frequency(world.calls, call);
  }

  private static RunRecord result(ClusterWorkflow owner) {
    return WorkflowStub.fromTyped(owner).getResult(RunRecord.class);
  }

  private static RunRecord failed(RunRecord run) {
    return run.endedAs(Status.FAILED, "a step failed", Instant.now());
  }

  private static RunRecord record(String id) {
    String job = SkippingTime.job("hold_on_failure: 1h", "steps: [run: x]");
    var request = new JobRequest(null, job, Map.of(), null, null, null);
    return BareRecords.of(
        id, "key-of-" + id, 0, "job", Status.RUNNING, Instant.EPOCH, null, request);
  }

  private static void eventually(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(30)).until(condition);
  }
}
