package dev.sortie.workflow;

import static dev.sortie.workflow.internal.Scopes.tell;

import dev.sortie.job.ClusterSpec;
import dev.sortie.rules.internal.Budget;
import dev.sortie.run.Estate;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.run.Watch;
import dev.sortie.workflow.frozen.FormatOneProvisioning;
import dev.sortie.workflow.internal.Provisioning;
import dev.sortie.workflow.internal.Scopes;
import dev.sortie.workflow.internal.Stubs;
import io.temporal.api.common.v1.WorkflowExecution;
import io.temporal.failure.ActivityFailure;
import io.temporal.failure.TemporalFailure;
import io.temporal.workflow.Async;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInit;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The workflow that gets a run's machines and gives them back. Every path through {@link #own} ends
 * in a release or a hand-over: to a retry, or to the keeper of a named cluster.
 */
public final class ClusterOwner implements ClusterWorkflow {
  private final RunRef run;
  private final JobWorkflow parent;
  private final Queue<String> heirs = new ArrayDeque<>();
  private final Queue<List<Integer>> lost = new ArrayDeque<>();
  private @Nullable Order order;
  private @Nullable Provisioning supply;
  private @Nullable NamedClusterLease lease;
  private @Nullable Background watch;
  private @Nullable RunRecord outcome;
  private @Nullable Estate inherited;
  private @Nullable Instant deadline;
  private @Nullable Instant watchedBudgetDeadline;
  private String overdueError = OVERDUE;
  private boolean extended;
  private boolean releaseAsked;

  @WorkflowInit
  public ClusterOwner(RunRecord first) {
    run = first.ref();
    var execution =
        WorkflowExecution.newBuilder()
            .setWorkflowId(run.id())
            .setRunId(Workflow.getInfo().getParentRunId().orElse(""));
    parent = Workflow.newExternalWorkflowStub(JobWorkflow.class, execution.build());
  }

  @Override
  public RunRecord own(RunRecord first) {
    CancellationScope asked = CancellationScope.current();
    Scopes.detached(
        () -> {
          var serving = background(this::serve);
          Supplier<Boolean> over = () -> outcome != null || asked.isCancelRequested();
          Workflow.await(() -> order != null || over.get());
          boolean overdue =
              !awaitInTime(over, null, () -> tell(() -> parent.deadlineMoved(deadline)));
          if (overdue) {
            overdueError = Objects.equals(earliestDeadline(), deadline) ? OVERDUE : OVER_BUDGET;
            tell(() -> parent.clusterFailed(overdueError));
            Duration more = Optional.ofNullable(order).map(Order::timeToStop).orElse(Duration.ZERO);
            Workflow.await(ClusterSpec.DEADLINE_GRACE.plus(more), over);
          }
          serving.stop();
          stopWatching();
          outcome = windUp(first, overdue);
          bequeath();
          releaseLateInheritance();
        });
    return Objects.requireNonNull(outcome);
  }

  /** Temporal would hide what the thread throws in its promise, and the run would wait for ever. */
  private Background background(Runnable work) {
    return new Background(
        () -> {
          try {
            work.run();
          } catch (TemporalFailure e) {
            if (!CancellationScope.current().isCancelRequested()) {
              failRun("the machines can no longer be looked after: " + Scopes.reason(e), e);
            }
          } catch (RuntimeException e) {
            failRun("%s: %s. The worker's log has the details.".formatted(BUG, e), e);
          }
        });
  }

  private void failRun(String error, RuntimeException cause) {
    Workflow.getLogger(ClusterOwner.class).error("run " + run.id() + ": " + error, cause);
    if (ClosedWorkflows.areHandled()) {
      Scopes.detached(() -> tell(() -> parent.clusterFailed(error)));
    }
  }

  /** Waits for the condition or the given time. Returns false if the deadline came first. */
  private boolean awaitInTime(
      Supplier<Boolean> condition, @Nullable Instant until, Runnable onExtension) {
    while (!condition.get()) {
      var limit = earliest(earliestDeadline(), until);
      Supplier<Boolean> news = () -> condition.get() || extended || hasBudgetDeadlineMoved();
      if (hasBudgetDeadlineMoved()) {
        watchedBudgetDeadline = budgetDeadline();
        if (watch != null) {
          watchAnew();
        }
      } else if (extended) {
        extended = false;
        if (watch != null) {
          watchAnew();
        }
        onExtension.run();
      } else if (limit.isEmpty()) {
        Workflow.await(news);
      } else if (limit.get().isAfter(Scopes.now())) {
        Workflow.await(Duration.between(Scopes.now(), limit.get()), news);
      } else {
        return limit.get().equals(until);
      }
    }
    return true;
  }

  /** Of {@code max_duration} and {@code budget}. The nodes' timers get this one. */
  private @Nullable Instant earliestDeadline() {
    return earliest(deadline, budgetDeadline()).orElse(null);
  }

  /** It moves whenever the machines' rate does. */
  private @Nullable Instant budgetDeadline() {
    Provisioning machines = supply;
    if (machines == null || order == null) {
      return null;
    }
    Duration timeToStop = Objects.requireNonNullElse(order.timeToStop(), Duration.ZERO);
    return order
        .spec()
        .machines()
        .spendingLimit()
        .flatMap(dollars -> machines.deadlineUnder(new Budget(dollars, timeToStop)))
        .orElse(null);
  }

  private boolean hasBudgetDeadlineMoved() {
    return !Objects.equals(watchedBudgetDeadline, budgetDeadline());
  }

  private static Optional<Instant> earliest(@Nullable Instant one, @Nullable Instant other) {
    return Stream.of(one, other).filter(Objects::nonNull).min(Comparator.naturalOrder());
  }

  private void serve() {
    Workflow.await(() -> order != null);
    Order wanted = Objects.requireNonNull(order);
    String name = wanted.spec().name();
    if (name == null) {
      deliver(
          () -> {
            awaitHandOver(wanted.previous());
            provide(wanted.spec()).acquire(wanted.previous());
          },
          parent::clusterFailed);
    } else {
      String execution = Workflow.getInfo().getParentRunId().orElse("");
      var turn =
          new NamedClusterLease(
              name, new NamedCluster.Tenant(run, execution, wanted.spec(), wanted.replace()));
      lease = turn;
      deliver(
          () -> {
            turn.await();
            Provisioning machines = provide(wanted.spec());
            deadline = turn.moveIn(machines);
            extended = deadline != null;
            machines.acquire(null);
          },
          error -> parent.clusterFailed(error + turn.advice(error)));
    }
    while (true) {
      Workflow.await(() -> !lost.isEmpty());
      replaceLost(Objects.requireNonNull(supply));
    }
  }

  /** The watch of a provider with a queue may queue too, which must not go on beside this. */
  private void replaceLost(Provisioning machines) {
    boolean queued = machines.traits().queued();
    if (queued) {
      stopWatching();
    }
    deliver(() -> machines.replace(lost.remove()), parent::replacementFailed);
    if (queued && watch == null) {
      watchAnew();
    }
  }

  /**
   * The version is settled only now, since a run of format 1 that has waited for its machines may
   * get them from a run of today's.
   */
  private Provisioning provide(ClusterSpec spec) {
    Provisioning machines =
        Workflow.getVersion("provider-api", Workflow.DEFAULT_VERSION, 1) == 1
            ? new MachineProvisioning(run, spec, this::earliestDeadline)
            : new FormatOneProvisioning(run, spec, () -> deadline);
    Optional.ofNullable(inherited).ifPresent(machines::inherit);
    supply = machines;
    return machines;
  }

  private void deliver(Runnable getting, Consumer<String> onFailure) {
    try {
      getting.run();
      watchAnew();
      Provisioning machines = Objects.requireNonNull(supply);
      Runnable ready = () -> tell(() -> parent.clusterReady(machines.nodes()));
      NamedClusterLease turn = lease;
      if (turn != null && Shortcuts.areTaken()) {
        var told = Async.procedure(ready::run);
        turn.report(machines, deadline);
        told.get();
      } else {
        Optional.ofNullable(turn).ifPresent(it -> it.report(machines, deadline));
        ready.run();
      }
    } catch (TemporalFailure e) {
      if (Scopes.isCancel(e)) {
        throw e;
      }
      tell(() -> onFailure.accept(Scopes.reason(e)));
    }
  }

  private void watchAnew() {
    stopWatching();
    if (supply != null && supply.needsWatching()) {
      Watch machines = supply.machines();
      watch = background(() -> Stubs.watching().watch(machines));
    }
  }

  /** A watch may start an instance, so it must have ended before the release. */
  private void stopWatching() {
    for (Background old = watch; old != null; old = watch) {
      old.stop();
      if (old.equals(watch)) {
        watch = null;
      }
    }
  }

  /**
   * The previous owner answers at once if it holds the machines, else when it has released them.
   */
  private void awaitHandOver(@Nullable RunRef previous) {
    if (previous == null) {
      return;
    }
    ClusterWorkflow earlier = owner(previous.clusterWorkflowId());
    var asked = Workflow.<Boolean>newPromise();
    Scopes.detached(() -> asked.complete(tell(() -> earlier.handOver(run.clusterWorkflowId()))));
    if (!asked.get()) {
      return;
    }
    if (Workflow.getVersion("cancel-hand-over", Workflow.DEFAULT_VERSION, 1) != 1) {
      Scopes.detached(() -> Workflow.await(() -> inherited != null));
      return;
    }
    // One that has been terminated would never answer. The signal only asks whether it is there.
    Duration pause = Duration.ofSeconds(30);
    while (!Workflow.await(pause, () -> inherited != null)
        && tell(() -> earlier.queued(run.id()))) {
      pause = pause.multipliedBy(2);
    }
  }

  /**
   * Machines may be handed over after the wait for them was cancelled. Temporal lets no workflow
   * close over a signal that it has not seen, so they are either released here or stay the
   * sender's.
   */
  private void releaseLateInheritance() {
    if (supply == null && order != null && inherited != null) {
      provide(order.spec()).release(false);
    }
  }

  private RunRecord windUp(RunRecord first, boolean overdue) {
    var warnings = new ArrayList<>(cleanUp());
    Duration hold =
        order == null || lease != null || !hasNodes() || overdue
            ? Duration.ZERO
            : order.spec().holdOnFailure();
    boolean failed = outcome == null ? overdue : outcome.status() == Status.FAILED;
    if (outcome != null && failed && !hold.isZero()) {
      return hold(outcome, Scopes.now().plus(hold), warnings);
    }
    warnings.addAll(giveBack(failed));
    RunRecord record =
        settled(
            outcome == null ? abandoned(first, overdue) : outcome, Scopes.now(), null, warnings);
    RunRecord stored = tryToStore(record);
    if (stored == null) {
      tell(() -> parent.clusterSettled(record));
      Stubs.insisting().finish(record);
    }
    return Objects.requireNonNullElse(stored, record);
  }

  private RunRecord hold(RunRecord failed, Instant until, List<String> warnings) {
    Instant at = Scopes.now();
    Runnable publish =
        () -> {
          Instant end = earliest(earliestDeadline(), until).orElseThrow();
          outcome = settled(Objects.requireNonNullElse(outcome, failed), at, end, warnings);
          tryToStore(outcome);
        };
    publish.run();
    tell(() -> parent.clusterSettled(Objects.requireNonNull(outcome)));
    watchAnew();
    awaitInTime(() -> releaseAsked || !heirs.isEmpty(), until, publish);
    stopWatching();
    if (Objects.requireNonNull(supply).passesToRetry()) {
      bequeath();
    }
    List<String> left = giveBack(!releaseAsked);
    RunRecord record = settled(Objects.requireNonNull(outcome), at, null, left);
    Stubs.insisting().finish(record);
    return record;
  }

  private RunRecord settled(
      RunRecord record, Instant at, @Nullable Instant held, List<String> warnings) {
    return record.settled(
        at, held, warnings, deadline, supply == null || held != null ? null : supply.cost());
  }

  private boolean hasNodes() {
    return supply != null && !supply.nodes().isEmpty();
  }

  private List<String> cleanUp() {
    try {
      return hasNodes()
          ? Stubs.trying().cleanUp(Objects.requireNonNull(supply).machines())
          : List.of();
    } catch (ActivityFailure e) {
      return List.of("the nodes could not be cleaned up: " + Scopes.reason(e));
    }
  }

  private List<String> giveBack(boolean failed) {
    if (supply != null
        && lease != null
        && lease.hasNoNews(supply, deadline)
        && Shortcuts.areTaken()) {
      if (lease.vacate(true)) {
        supply.disown();
      }
      return supply.release(failed);
    }
    if (supply != null && lease != null) {
      lease.handBack(supply, deadline);
    }
    List<String> warnings = supply == null ? List.of() : supply.release(failed);
    if (lease != null) {
      lease.vacate(hasNodes());
    }
    return warnings;
  }

  private void bequeath() {
    while (!heirs.isEmpty()) {
      Estate estate = supply == null ? Estate.NOTHING : supply.estate();
      if (tell(() -> owner(heirs.remove()).inherit(estate)) && supply != null) {
        supply.disown();
      }
    }
  }

  private RunRecord abandoned(RunRecord first, boolean overdue) {
    RunRecord last = Stubs.insisting().recall(first);
    if (overdue) {
      return last.endedAs(Status.FAILED, overdueError, Scopes.now());
    }
    return last.status() == Status.FAILED
        ? last
        : last.endedAs(Status.CANCELLED, "the workflow was terminated", Scopes.now());
  }

  /** Returns it with its regressions; null if the store would not take it. */
  private static @Nullable RunRecord tryToStore(RunRecord record) {
    try {
      List<String> regressions = Stubs.trying().finish(record);
      return regressions == null ? record : record.judged(Map.of(), List.of(), regressions);
    } catch (ActivityFailure e) {
      return null;
    }
  }

  private static ClusterWorkflow owner(String workflowId) {
    return Workflow.newExternalWorkflowStub(ClusterWorkflow.class, workflowId);
  }

  @Override
  public void acquire(Order wanted) {
    order = wanted;
    deadline = wanted.deadline();
  }

  @Override
  public void replace(List<Integer> ranks) {
    lost.add(ranks);
  }

  @Override
  public void end(RunRecord record) {
    outcome = record;
  }

  @Override
  public void extend(Instant later) {
    if (deadline != null && later != null && later.isAfter(deadline)) {
      deadline = later;
      extended = true;
    }
  }

  @Override
  public void release() {
    releaseAsked = true;
  }

  @Override
  public void handOver(String workflowId) {
    heirs.add(workflowId);
  }

  @Override
  public void inherit(Estate estate) {
    inherited = estate;
  }

  @Override
  public void grant(NamedCluster.@Nullable Holding holding) {
    Optional.ofNullable(lease).ifPresent(turn -> turn.grant(holding));
  }

  @Override
  public void queued(String holder) {
    Optional.ofNullable(lease).ifPresent(turn -> turn.queued(holder));
  }
}
