package dev.sortie.workflow;

import dev.sortie.job.ClusterSpec;
import dev.sortie.rules.internal.Budget;
import dev.sortie.run.AllocationHandle;
import dev.sortie.run.AllocationHandle.Rate;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Cost;
import dev.sortie.run.Estate;
import dev.sortie.run.Move;
import dev.sortie.run.NamedCluster.Holding;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Watch;
import dev.sortie.workflow.frozen.FormatOneEstates;
import dev.sortie.workflow.internal.NodeLoss;
import dev.sortie.workflow.internal.Provisioning;
import dev.sortie.workflow.internal.Scopes;
import dev.sortie.workflow.internal.Stubs;
import io.temporal.failure.ActivityFailure;
import io.temporal.workflow.Async;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.Promise;
import io.temporal.workflow.Workflow;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Drives any provider, one move at a time, so that each of its side effects is in the history
 * first.
 */
final class MachineProvisioning implements Provisioning {
  private final RunRef run;
  private final ClusterSpec spec;
  private final Supplier<@Nullable Instant> deadline;
  private final RunningCost cost = new RunningCost();
  private final List<ClusterNode> retired = new ArrayList<>();
  private @Nullable AllocationHandle allocation;
  private @Nullable Promise<Boolean> joining;
  private List<RunRecord.NodeRecord> nodes = List.of();

  MachineProvisioning(RunRef run, ClusterSpec spec, Supplier<@Nullable Instant> deadline) {
    this.run = run;
    this.spec = spec;
    this.deadline = deadline;
  }

  /** Takes over from a cluster workflow that has closed. */
  static MachineProvisioning of(Watch machines) {
    var provisioning = new MachineProvisioning(machines.run(), machines.spec(), machines::deadline);
    provisioning.allocation = machines.allocation();
    return provisioning;
  }

  @Override
  public void inherit(Estate estate) {
    AllocationHandle offered = FormatOneEstates.allocation(spec, estate);
    if (offered != null && (spec.name() != null || !offered.traits().permanent())) {
      allocation = offered;
    }
  }

  @Override
  public boolean moveIn(Estate estate) {
    AllocationHandle had = FormatOneEstates.allocation(spec, estate);
    var machines = new Watch(run, spec, had, List.of(), null);
    if (had == null
        || !had.traits().permanent()
        || had.traits().billed()
        || !Shortcuts.areTaken()) {
      return Stubs.tryingProvider().joinCluster(machines);
    }
    // Such machines are never asleep, and have no cost to be noted before a start.
    joining = Async.function(Stubs.tryingProvider()::joinCluster, machines);
    return false;
  }

  @Override
  public void acquire(@Nullable RunRef previous) {
    if (allocation == null) {
      allocation = Stubs.provider().planMachines(run, spec);
    }
    try {
      get(List.of(), "");
    } finally {
      Optional.ofNullable(joining).ifPresent(Promise::get);
    }
    greet(previous);
  }

  /** A new machine that is already gone has cost no work, so its exchange is not a recovery. */
  private void greet(@Nullable RunRef previous) {
    for (int exchanges = 0; ; exchanges++) {
      try {
        nodes = Stubs.provider().greetNodes(machines(), previous);
        return;
      } catch (ActivityFailure e) {
        if (exchanges == spec.recover() || traits().permanent()) {
          throw e;
        }
        get(List.of(NodeLoss.rankIn(e).orElseThrow(() -> e)), "");
      }
    }
  }

  @Override
  public void replace(List<Integer> ranks) {
    List<ClusterNode> lost =
        Stubs.provider()
            .giveUpNodes(
                run,
                spec.machines().areReplacedTogether()
                    ? IntStream.range(0, spec.count()).boxed().toList()
                    : ranks);
    if (traits().permanent()) {
      lost.forEach(this::takeSpare);
    } else {
      get(ranks, "");
      greet(null);
    }
  }

  /** Asks again for as long as the provider has another machine for this rank. */
  private void takeSpare(ClusterNode lost) {
    for (String why = ""; ; ) {
      get(List.of(lost.rank()), why);
      try {
        nodes = Stubs.provider().greetNodes(machines(), null);
        retired.add(lost);
        return;
      } catch (ActivityFailure e) {
        if (Scopes.isCancel(e)) {
          throw e;
        }
        why = ". The last one tried: " + Scopes.reason(e);
      }
    }
  }

  private void get(List<Integer> ranks, String afterCause) {
    var replace = new ArrayList<>(ranks);
    Instant since = Scopes.now();
    Move last =
        pursue(
            machines -> {
              Instant began = Scopes.now();
              Rate before = Objects.requireNonNull(allocation).rate();
              Move move =
                  (traits().queued() ? Stubs.queuedProvider() : Stubs.provider())
                      .getMachines(machines, List.copyOf(replace), since);
              replace.clear();
              Rate rate = move.allocation().rate();
              if (move.outcome() == Move.Outcome.REACHED || !rate.equals(before)) {
                cost.change(rate, rate.machines() < before.machines() ? Scopes.now() : began);
              }
              return move;
            });
    if (last.outcome() == Move.Outcome.FAILED) {
      throw Scopes.failure(last.texts().get(0) + afterCause);
    }
  }

  @Override
  public Holding stop(Holding holding, boolean all, Consumer<String> warnings) {
    pursue(machines -> Stubs.insistingProvider().stopMachines(machines, all))
        .texts()
        .forEach(warnings);
    return new Holding(spec, estate(), holding.nodes(), holding.run(), null, true);
  }

  @Override
  public List<String> release(boolean failed) {
    if (allocation == null) {
      return List.of();
    }
    var warnings = new ArrayList<String>();
    try {
      if (traits().timed() && !traits().disposable()) {
        Stubs.tryingProvider().disarmTimers(machines());
      }
    } catch (ActivityFailure e) {
      warnings.add("the nodes' timers could not be removed: " + Scopes.reason(e));
    }
    warnings.addAll(
        pursue(machines -> Stubs.insistingProvider().releaseMachines(machines, failed)).texts());
    disown();
    return warnings;
  }

  /** Makes moves until one reaches the goal or fails. */
  private Move pursue(Function<Watch, Move> call) {
    for (boolean planned = false; ; ) {
      CancellationScope.throwCanceled();
      Watch machines = machines();
      allocation = Objects.requireNonNull(allocation).awaitingAnswer();
      // Were a planned move cancelled halfway, nobody would know what it had made.
      Move move = planned ? detached(() -> call.apply(machines)) : call.apply(machines);
      allocation = move.allocation();
      planned = move.outcome() == Move.Outcome.PLANNED;
      if (move.outcome() == Move.Outcome.WAITING) {
        Scopes.pause(move.pause(), move.texts().get(0));
      } else if (!planned) {
        CancellationScope.throwCanceled();
        return move;
      }
    }
  }

  private static Move detached(Supplier<Move> call) {
    var result = Workflow.<Move>newPromise();
    Scopes.detached(() -> result.complete(call.get()));
    return result.get();
  }

  @Override
  public void disown() {
    cost.change(Rate.NONE, Scopes.now());
    allocation = null;
  }

  @Override
  public List<RunRecord.NodeRecord> nodes() {
    return nodes;
  }

  @Override
  public Watch machines() {
    return new Watch(run, spec, allocation, List.copyOf(retired), deadline.get());
  }

  @Override
  public Estate estate() {
    return Estate.of(allocation);
  }

  @Override
  public Holding holding(@Nullable Instant until) {
    return new Holding(spec, estate(), List.of(), run, until, false);
  }

  @Override
  public AllocationHandle.Traits traits() {
    return Objects.requireNonNull(allocation).traits();
  }

  @Override
  public boolean needsWatching() {
    return allocation != null
        && !nodes.isEmpty()
        && (traits().maintained() || traits().timed() || traits().billed() || !retired.isEmpty());
  }

  @Override
  public boolean passesToRetry() {
    return !traits().permanent();
  }

  @Override
  public @Nullable Cost cost() {
    return cost.total();
  }

  @Override
  public Optional<Instant> deadlineUnder(Budget budget) {
    return cost.deadlineUnder(budget);
  }
}
