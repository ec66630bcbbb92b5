package dev.sortie.workflow;

import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Step;
import dev.sortie.run.Cause;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.run.internal.PartialRecords;
import dev.sortie.workflow.internal.RunAttributes;
import dev.sortie.workflow.internal.Scopes;
import dev.sortie.workflow.internal.Stubs;
import io.temporal.api.enums.v1.ParentClosePolicy;
import io.temporal.failure.ActivityFailure;
import io.temporal.failure.ApplicationFailure;
import io.temporal.failure.CanceledFailure;
import io.temporal.failure.TemporalFailure;
import io.temporal.workflow.Async;
import io.temporal.workflow.ChildWorkflowOptions;
import io.temporal.workflow.Promise;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInit;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The workflow of one run: it reads the job, asks for the machines, runs the steps, and hands the
 * outcome to the cluster workflow.
 */
public final class JobRun implements JobWorkflow {
  private static final String ENDED_FROM_OUTSIDE = "the cluster workflow was ended from outside";

  private final RunActivities activities = Stubs.run();
  private final JobRequest request;
  private final RunState state;
  private @Nullable StepScheduler scheduler;
  private final ClusterWorkflow cluster;
  private String failureType = WRONG_JOB;
  private final NodeRecovery recovery;
  private @Nullable TemporalFailure failure;
  private @Nullable Cause cause;
  private @Nullable RunRecord settled;

  @WorkflowInit
  public JobRun(JobRequest asked) {
    if (asked == null) {
      throw ApplicationFailure.newNonRetryableFailure(
          "SortieJob needs an input such as {\"job\": \"/path/to/job.yaml\"}", WRONG_JOB);
    }
    var info = Workflow.getInfo();
    var started = Instant.ofEpochMilli(info.getRunStartedTimestampMillis());
    String key = RunRef.key(started, info.getOriginalExecutionRunId());
    boolean borrows = asked.frozen() != null && asked.environment() != null;
    request = borrows ? asked.withEnvironment("run-" + key) : asked;
    state =
        new RunState(
            new RunRef(info.getWorkflowId(), key, request.environment()), request, started);
    cluster =
        Workflow.newChildWorkflowStub(
            ClusterWorkflow.class,
            ChildWorkflowOptions.newBuilder()
                .setWorkflowId(state.run().clusterWorkflowId())
                .setStaticSummary("machines of " + state.run().id())
                .setParentClosePolicy(ParentClosePolicy.PARENT_CLOSE_POLICY_REQUEST_CANCEL)
                .build());
    recovery = new NodeRecovery(cluster, state);
  }

  @Override
  public RunRecord run(JobRequest asked) {
    state.keepFirstDetails();
    String lender = asked.environment();
    if (lender != null && !lender.equals(request.environment())) {
      Scopes.detached(() -> Stubs.local().borrowEnvironment(state.run(), lender));
    }
    // Detached, since a cancel must not take the machines from under the `when: always` steps.
    var owner = Workflow.<RunRecord>newPromise();
    Scopes.detached(
        () -> {
          owner.completeFrom(Async.function(cluster::own, state.snapshot()));
          if (!Shortcuts.areTaken()) {
            Workflow.getWorkflowExecution(cluster).get();
          }
        });
    var unused =
        owner.exceptionally(
            ended -> {
              recovery.failed(ENDED_FROM_OUTSIDE);
              return null;
            });
    RunRecord whole = outcomeOf(owner);
    RunRecord outcome = state.forPayload(whole);
    state.show(whole);
    RunAttributes.setAtEnd(whole);
    Scopes.detached(() -> settle(outcome, owner));

    RunRecord record = Objects.requireNonNull(settled);
    state.show(record);
    return switch (record.status()) {
      case SUCCEEDED -> result(record);
      case CANCELLED -> throw new CanceledFailure("cancelled");
      default -> throw ApplicationFailure.newNonRetryableFailure(record.error(), failureType);
    };
  }

  private RunRecord result(RunRecord record) {
    int bytes = request.parent() == null ? PartialRecords.FOR_USERS : PartialRecords.FOR_A_MATRIX;
    if (record.omitted() == null && record.steps().stream().allMatch(it -> it.results() == null)) {
      return PartialRecords.within(bytes, record);
    }
    var loaded = Workflow.<RunRecord>newPromise();
    Scopes.detached(() -> loaded.complete(Stubs.results().loadRecord(record, bytes)));
    return loaded.get();
  }

  private RunRecord outcomeOf(Promise<RunRecord> owner) {
    state.haltingOnBug(
        () -> {
          try {
            work(owner);
          } catch (TemporalFailure e) {
            failure = e;
          }
        });
    RunRecord last = cause == null ? state.snapshot() : state.snapshot().withCause(cause);
    if (state.bug() != null) {
      failureType = RUN_FAILED;
      return last.endedAs(Status.FAILED, state.bug(), Scopes.now());
    }
    if (failure == null) {
      return last.endedAs(Status.SUCCEEDED, null, Scopes.now());
    }
    return Scopes.isCancel(failure)
        ? last.endedAs(Status.CANCELLED, null, Scopes.now())
        : last.endedAs(Status.FAILED, Scopes.reason(failure), Scopes.now());
  }

  private void work(Promise<RunRecord> owner) {
    var prepared = activities.prepare(state.run(), request);
    // Before the run has a record, which only that workflow would end after a terminate.
    Workflow.getWorkflowExecution(cluster).get();
    Job job = prepared.job();
    failureType = RUN_FAILED;
    state.plan(prepared);
    RunAttributes.setAtStart(job, request);
    if (prepared.matrix() != null) {
      new MatrixRunner(state, request, prepared.matrix()).run();
      return;
    }

    state.save();

    boolean named = job.cluster().name() != null;
    cluster.acquire(
        new ClusterWorkflow.Order(
            job.cluster(),
            prepared.previous(),
            state.deadline(),
            request.replace(),
            job.timeToStop()));
    Workflow.await(() -> !state.nodes().isEmpty() || state.halt() != null || owner.isCompleted());
    if (state.nodes().isEmpty()) {
      throw Scopes.failure(Objects.requireNonNullElse(state.halt(), ENDED_FROM_OUTSIDE));
    }
    state.show(state.snapshot());
    var tracker = new NodeTracker(state, recovery);
    List<Integer> absent =
        state.nodes().stream()
            .filter(RunRecord.NodeRecord::isBad)
            .map(RunRecord.NodeRecord::rank)
            .toList();
    List<Integer> present =
        IntStream.range(0, job.cluster().count())
            .boxed()
            .filter(rank -> !absent.contains(rank))
            .toList();
    if (!absent.isEmpty()) {
      doWithout(absent, tracker);
    }
    if (prepared.previous() != null) {
      activities.findKeptSteps(state.run(), prepared.previous()).forEach(state::put);
    }
    if (named) {
      // Waited for, since it changes what the clean-up will keep.
      Scopes.detached(() -> activities.recallSetup(state.run()).forEach(state::put));
    }
    if (!job.upload().isEmpty()) {
      // A replacement would lack what an earlier run's steps have left on the lost node.
      if (prepared.previous() != null
          || state.snapshot().steps().stream().anyMatch(it -> it.keptFrom() != null)) {
        activities.sendFiles(state.run(), present);
      } else {
        recovery.sendFiles(present);
      }
    }
    var setupIds =
        job.setup().stream().flatMap(Step::withMembers).map(Step::id).collect(Collectors.toSet());
    var steps = new StepScheduler(state, tracker, job.part(), setupIds, () -> {});
    scheduler = steps;
    try {
      steps.runJob(job);
    } finally {
      if (named) {
        Scopes.detached(() -> remember(steps.done(), tracker));
      }
    }
  }

  /** For the hosts that have not answered, in a cluster with {@code min_count}. */
  private void doWithout(List<Integer> absent, NodeTracker tracker) {
    state.health().markAbsent(absent);
    tracker.markBad(absent, tracker.epoch());
    // No step has run yet that these nodes have missed.
    tracker.unprepared().clear();
    if (!state.health().hasEnough()) {
      String why = state.health().shortage();
      cause =
          new Cause(
              Cause.Kind.NODE_LOST,
              absent.size() == 1 ? absent.get(0) : null,
              null,
              List.of(why),
              "Bring the hosts back, or lower `min_count`.");
      throw Scopes.failure(why);
    }
  }

  /**
   * A later run must not skip a step that has marked a node bad, since it would not know of that.
   */
  private List<String> lasting(List<String> done) {
    var judging =
        state.job().topLevel().stream()
            .filter(step -> step.asWritten().anyMatch(it -> it.results().verdict()))
            .map(Step::id)
            .toList();
    return state.health().bad().isEmpty()
        ? done
        : done.stream().filter(id -> !judging.contains(id)).toList();
  }

  private void remember(List<String> done, NodeTracker tracker) {
    boolean prepared = tracker.unprepared().isEmpty() && !tracker.anyLost();
    try {
      activities.rememberSetup(
          state.forPayload(state.snapshot()),
          prepared ? lasting(done) : List.of(),
          tracker.boots());
    } catch (ActivityFailure e) {
      state.warn(
          List.of("setup will be repeated, since it could not be recorded: " + Scopes.reason(e)));
    }
  }

  private void settle(RunRecord outcome, Promise<RunRecord> owner) {
    Scopes.tell(() -> cluster.end(outcome));
    Workflow.await(() -> settled != null || owner.isCompleted());
    if (settled == null && owner.getFailure() == null) {
      settled = owner.get();
    }
    ClosedWorkflows.awaitRescue(outcome, () -> settled != null);
    if (settled == null) {
      var warning =
          "the cluster workflow was terminated, so the machines may still be running. See `sortie gc`.";
      settled = outcome.settled(Scopes.now(), null, List.of(warning), state.deadline(), null);
      Stubs.insisting().finish(settled);
    }
  }

  @Override
  public RunRecord status() {
    return settled == null ? state.snapshot() : settled;
  }

  @Override
  public void clusterReady(List<RunRecord.NodeRecord> nodes) {
    state.nodes(nodes);
    recovery.delivered();
  }

  @Override
  public void clusterFailed(String error) {
    state.halt(error);
  }

  @Override
  public void replacementFailed(String error) {
    recovery.failed(error);
  }

  @Override
  public void deadlineMoved(@Nullable Instant deadline) {
    state.deadline(deadline);
    state.tryToSave();
  }

  @Override
  public void clusterSettled(RunRecord record) {
    settled = record;
  }

  @Override
  public void restoreSetup(String sweep, Map<Integer, String> boots) {
    Optional.ofNullable(scheduler).ifPresent(it -> it.restoreFor(sweep, boots));
  }
}
