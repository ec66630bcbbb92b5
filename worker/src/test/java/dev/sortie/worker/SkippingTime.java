package dev.sortie.worker;

import dev.sortie.job.JobRequest;
import dev.sortie.run.RunRecord;
import dev.sortie.store.Store;
import dev.sortie.temporal.RescueAdapter;
import dev.sortie.temporal.ResultAdapter;
import dev.sortie.workflow.ClusterActivities;
import dev.sortie.workflow.ClusterOwner;
import dev.sortie.workflow.JobRun;
import dev.sortie.workflow.JobWorkflow;
import dev.sortie.workflow.Keeper;
import dev.sortie.workflow.Rescue;
import dev.sortie.workflow.SweepRun;
import io.temporal.api.enums.v1.IndexedValueType;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowClientOptions;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
import io.temporal.testing.TestEnvironmentOptions;
import io.temporal.testing.TestWorkflowEnvironment;
import io.temporal.worker.WorkerFactoryOptions;
import io.temporal.worker.WorkerOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.assertj.core.util.Files;
import org.awaitility.Awaitility;

/**
 * The real workflows on fake activities, in Temporal's time-skipping environment. Time is skipped
 * only while a test waits for a workflow's result.
 */
final class SkippingTime implements AutoCloseable {
  final Path folder = Files.newTemporaryFolder().toPath();
  final FakeWorld world = new FakeWorld(new Store(folder));
  private final ResultAdapter results = new ResultAdapter(world.store);
  final FakeDisplay display = new FakeDisplay();
  final FakeKeeping keeping = new FakeKeeping(world);

  private final ClockStop clockStop = new ClockStop();
  private final TestWorkflowEnvironment temporal =
      TestWorkflowEnvironment.newInstance(
          TestEnvironmentOptions.newBuilder()
              .setWorkerFactoryOptions(
                  WorkerFactoryOptions.newBuilder()
                      .setWorkerInterceptors(
                          clockStop, new UncancelledWatch(), new StatusQuery(results))
                      .build())
              .setWorkflowClientOptions(
                  WorkflowClientOptions.newBuilder().setDataConverter(Connection.CONVERTER).build())
              .build());

  SkippingTime() {
    var patient = WorkerOptions.newBuilder().setDefaultDeadlockDetectionTimeout(60_000).build();
    var runs = temporal.newWorker(JobWorkflow.TASK_QUEUE, patient);
    runs.registerWorkflowImplementationTypes(
        JobRun.class, ClusterOwner.class, Keeper.class, SweepRun.class, Rescue.class);
    runs.registerActivitiesImplementations(world, world.steps(), results, display);
    temporal
        .newWorker(ClusterActivities.TASK_QUEUE)
        .registerActivitiesImplementations(
            world,
            keeping,
            new RescueAdapter(client()),
            new FakeProviding(
                world, keeping, () -> Instant.ofEpochMilli(temporal.currentTimeMillis())));
    temporal.start();
  }

  /** The test server has only the search attributes that it is given. */
  void addSearchAttribute(String name) {
    temporal.registerSearchAttribute(name, IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD);
    display.attributes.add(name);
  }

  /** A job whose cluster is one instance to launch, with these further keys. */
  static String job(String clusterKeys, String rest) {
    return "cluster: {provider: ec2, instance_type: m5.large, %s}\n%s".formatted(clusterKeys, rest);
  }

  RunRecord run(String id, String yaml) {
    return resultOf(id, () -> start(id, yaml));
  }

  RunRecord run(String id, Path job) {
    return resultOf(
        id, () -> start(id, new JobRequest(job.toString(), null, Map.of(), null, null, null)));
  }

  /** No time is skipped after the run has ended. */
  private RunRecord resultOf(String id, Supplier<WorkflowStub> start) {
    return clockStop.atEndOf(
        id, temporal.getWorkflowServiceStubs(), () -> start.get().getResult(RunRecord.class));
  }

  WorkflowStub start(String id, String yaml) {
    return start(id, yaml, false);
  }

  WorkflowStub start(String id, String yaml, boolean replace) {
    return start(
        id,
        new JobRequest(null, yaml, Map.of(), null, null, null, null, List.of(), false, replace));
  }

  WorkflowStub start(String id, JobRequest request) {
    WorkflowStub run =
        client()
            .newUntypedWorkflowStub(
                "SortieJob",
                WorkflowOptions.newBuilder()
                    .setTaskQueue(JobWorkflow.TASK_QUEUE)
                    .setWorkflowId(id)
                    .build());
    run.start(request);
    return run;
  }

  /** Returns when it ended. The test server's sleep hangs once a child has outlived its parent. */
  Instant awaitEnd(String workflowId) {
    WorkflowStub workflow = client().newUntypedWorkflowStub(workflowId);
    workflow.getResult(Object.class);
    return workflow.describe().getCloseTime();
  }

  /** Time is never skipped again once a workflow has been terminated with a task under way. */
  void awaitIdle(String workflowId) {
    WorkflowStub workflow = client().newUntypedWorkflowStub(workflowId);
    Awaitility.await()
        .atMost(Duration.ofSeconds(30))
        .until(
            () -> {
              var last = client().fetchHistory(workflowId).getLastEvent();
              return (last.hasWorkflowTaskCompletedEventAttributes()
                      || last.hasTimerStartedEventAttributes())
                  && workflow.describe().getRawDescription().getPendingActivitiesCount() == 0
                  && last.equals(client().fetchHistory(workflowId).getLastEvent());
            });
  }

  WorkflowClient client() {
    return temporal.getWorkflowClient();
  }

  @Override
  public void close() {
    temporal.close();
    Files.delete(folder.toFile());
  }
}
