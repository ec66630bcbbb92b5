package dev.sortie.workflow;

import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Iteration;
import dev.sortie.job.Step;
import dev.sortie.run.Progress;
import dev.sortie.run.StepRecord;
import dev.sortie.run.SweepCall;
import dev.sortie.run.Turn;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The state of a sweep's current iteration, beside that of the steps outside that it refers to. */
final class IterationLedger extends Ledger {
  private final RunActivities store = Stubs.local();
  private final SweepCall call;
  private Turn turn;
  private @Nullable Iteration iteration;

  IterationLedger(SweepCall call) {
    super(call.run());
    this.call = call;
    turn = call.from();
    nodes(call.nodes());
    call.outside().forEach(this::put);
  }

  /**
   * Moves on, and returns the iteration's step; null if a run that this one retries has done it.
   */
  @Nullable Step begin(int number, SweepCall.Pace pace) {
    tryToSave();
    turn = new Turn(turn.sweep(), turn.blob(), number);
    iteration = null;
    String progress =
        Progress.of(number, call.count(), pace.spent(), pace.done(), call.count() - number + 1);
    iteration = store.beginIteration(run(), turn, progress);
    if (iteration == null) {
      return null;
    }
    reset(List.of(iteration.step()), call.group());
    return iteration.step();
  }

  @Override
  ClusterSpec spec() {
    return call.spec();
  }

  @Override
  Turn turn() {
    return turn;
  }

  @Override
  StepRecord pending(Step step, @Nullable String group) {
    var round = new StepRecord.Round(turn.number(), call.count());
    return StepRecord.pending(
        step, group, ranks(step).size(), Objects.requireNonNull(iteration).vars(), round);
  }

  @Override
  void write() {
    if (iteration != null) {
      var own = iteration.step().withMembers().map(step -> step(step.id())).toList();
      store.saveIteration(run(), turn, Scopes.now(), own);
    }
  }
}
