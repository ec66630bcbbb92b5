package dev.sortie.temporal.internal;

import dev.sortie.job.JobRequest;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.store.internal.BareRecords;
import dev.sortie.workflow.JobWorkflow;
import dev.sortie.workflow.internal.RescueWorkflow;
import io.temporal.api.enums.v1.WorkflowExecutionStatus;
import io.temporal.api.enums.v1.WorkflowIdReusePolicy;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.api.workflow.v1.WorkflowExecutionInfo;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowExecutionAlreadyStarted;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Starts the workflow that takes over from one that could not go on: a rescue for a run, and a new
 * keeper for a named cluster. Any number of workers and clients may do so at once, since Temporal
 * lets only one of them have the workflow id.
 */
public final class Rescuer {
  private final Executions executions;

  public Rescuer(WorkflowClient client) {
    executions = new Executions(client);
  }

  /** Returns whether the latest workflow with this id is open, or one that does its duty. */
  public boolean takeOver(String workflowId) {
    return executions.latest(workflowId).filter(this::takeOver).isPresent();
  }

  /** The same, for a workflow that is the latest with its id, or is a job's. */
  public boolean takeOver(WorkflowExecutionInfo workflow) {
    if (Executions.isOpen(workflow)) {
      return true;
    }
    try {
      return switch (workflow.getType().getName()) {
        case Executions.JOB -> rescueJob(workflow);
        case Executions.CLUSTER -> rescueCluster(workflow);
        case Executions.KEEPER -> restartKeeper(workflow);
        default -> false;
      };
    } catch (WorkflowExecutionAlreadyStarted e) {
      return executions
          .latest(e.getExecution().getWorkflowId())
          .filter(Executions::isOpen)
          .isPresent();
    }
  }

  /** Its cluster workflow ends the run, unless the job never got as far as starting one. */
  private boolean rescueJob(WorkflowExecutionInfo job) {
    // That is how a run with a failed step ends.
    if (job.getStatus() == WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_FAILED) {
      return false;
    }
    Optional<String> reason = executions.failure(job);
    Optional<RunRecord> first = reason.flatMap(it -> firstRecord(job));
    if (first.isEmpty()) {
      return false;
    }
    var cluster = executions.latest(first.get().ref().clusterWorkflowId());
    if (cluster.isPresent()) {
      return takeOver(cluster.get());
    }
    // Temporal forgets a closed workflow after some time.
    if (executions
        .history(job)
        .anyMatch(HistoryEvent::hasChildWorkflowExecutionStartedEventAttributes)) {
      return false;
    }
    String execution = job.getExecution().getRunId();
    start(
        new RescueWorkflow.Task(
            first.get(),
            execution,
            reason.orElseThrow(),
            null,
            false,
            false,
            false,
            false,
            List.of()));
    return true;
  }

  private Optional<RunRecord> firstRecord(WorkflowExecutionInfo job) {
    HistoryEvent event = executions.history(job).findFirst().orElseThrow();
    var start = event.getWorkflowExecutionStartedEventAttributes();
    Instant started = Executions.time(event);
    String key = RunRef.key(started, start.getOriginalExecutionRunId());
    return Executions.argument(start.getInput(), 0, JobRequest.class)
        .map(
            asked ->
                BareRecords.unprepared(
                    job.getExecution().getWorkflowId(),
                    key,
                    started,
                    // Such a run only borrows its variables, which must outlast it.
                    asked.frozen() != null && asked.environment() != null
                        ? asked.withEnvironment("run-" + key)
                        : asked));
  }

  private boolean rescueCluster(WorkflowExecutionInfo cluster) {
    Optional<RescueWorkflow.Task> task =
        executions
            .failure(cluster)
            .flatMap(reason -> new ClusterHistory(executions.history(cluster)).task(reason));
    task.ifPresent(this::start);
    return task.isPresent();
  }

  private boolean restartKeeper(WorkflowExecutionInfo keeper) {
    if (executions.failure(keeper).isEmpty()) {
      return false;
    }
    var history = new KeeperHistory(executions.history(keeper));
    Optional<NamedCluster> cluster =
        history.cluster(holder -> takeOver(holder.run().clusterWorkflowId()));
    if (cluster.isEmpty()) {
      return false;
    }
    WorkflowStub next = successor(Executions.KEEPER, keeper.getExecution().getWorkflowId());
    history
        .down()
        .ifPresentOrElse(
            down ->
                next.signalWithStart(
                    "down", new Object[] {down.stop(), down.asked()}, new Object[] {cluster.get()}),
            () -> next.start(cluster.get()));
    return true;
  }

  private void start(RescueWorkflow.Task task) {
    successor("SortieRescue", task.first().ref().clusterWorkflowId()).start(task);
  }

  /** The policy refuses a second successor even after the first has completed. */
  private WorkflowStub successor(String type, String workflowId) {
    return executions
        .client()
        .newUntypedWorkflowStub(
            type,
            WorkflowOptions.newBuilder()
                .setWorkflowId(workflowId)
                .setTaskQueue(JobWorkflow.TASK_QUEUE)
                .setWorkflowIdReusePolicy(
                    WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY)
                .build());
  }
}
