package dev.sortie.cause.internal;

import dev.sortie.api.NodeState;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.command.Commands;
import dev.sortie.command.Threads;
import dev.sortie.job.ClusterSpec;
import dev.sortie.run.Cause;
import dev.sortie.run.Cause.Kind;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import dev.sortie.session.internal.AllocatedMachines;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Standing;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** Adds to the loss of a node what its provider has said of the machine. */
public final class Losses {
  private Losses() {}

  /** After a run that has lost a node, and before the release. */
  public static void askProvider(AllocatedMachines machines) {
    RunFolder folder = machines.session().folder();
    try {
      if (folder.record().stream()
          .flatMap(run -> run.steps().stream())
          .anyMatch(step -> step.status() == Status.FAILED && isLoss(step))) {
        machines.observe().stream()
            .filter(NodeState.Down.class::isInstance)
            .forEach(state -> folder.save(state.identity(), Standing.of(state)));
      }
    } catch (ClusterFailure | RuntimeException e) {
      Threads.checkInterrupt();
      LoggerFactory.getLogger(Losses.class).warn("cannot ask about a lost node: {}", e.toString());
    }
  }

  /** A sweep's record has no cause of its own. */
  private static boolean isLoss(StepRecord step) {
    return step.isSweep() || (step.cause() != null && step.cause().kind() == Kind.NODE_LOST);
  }

  /** Empty unless the error says that the node had a notice. */
  public static Optional<Cause> takenBack(int rank, String error) {
    List<String> evidence = error.lines().limit(1).toList();
    if (error.contains(ClusterSpec.TIME_IS_UP)) {
      return Optional.of(
          Causes.of(
              Kind.DEADLINE,
              rank,
              evidence,
              "Raise `time_limit`. With a `checkpoint` that it saves in time, a step goes on in a new allocation."));
    }
    if (error.contains(Commands.PREEMPTED)) {
      return Optional.of(
          Causes.of(
              Kind.PREEMPTED,
              rank,
              evidence,
              "Set `recover` and a `checkpoint`, or use a partition that is not pre-empted."));
    }
    if (error.contains(Commands.TERMINATED)) {
      return Optional.of(Causes.of(Kind.NODE_LOST, rank, evidence));
    }
    return Optional.of(Causes.of(Kind.PREEMPTED, rank, evidence))
        .filter(it -> error.contains(Commands.TAKEN_BACK));
  }

  /** Whether a machine is lost, and not only a pod on it. */
  static boolean isOfMachine(Cause cause) {
    return cause.kind() == Kind.NODE_LOST
        && cause.evidence().stream().noneMatch(line -> line.contains("its pod "));
  }

  static Cause explain(RunFolder folder, ClusterNode node, Cause loss) {
    Optional<String> reason = folder.standing(node.machine().identity()).map(Standing::gone);
    if (reason.isEmpty()) {
      return loss;
    }
    var evidence = new ArrayList<>(loss.evidence());
    if (evidence.stream().noneMatch(line -> line.contains(reason.get()))) {
      evidence.add(reason.get());
    }
    Optional<Rule> rule =
        Rule.matching(Rule.Origin.PROVIDER, reason.get())
            .filter(
                it ->
                    it.kind() == Kind.PREEMPTED
                        || it.kind() == Kind.OUT_OF_MEMORY
                        || it.kind() == Kind.NODE_LOST);
    return Causes.in(
        loss.step(),
        Causes.of(
            rule.map(Rule::kind).orElse(Kind.NODE_LOST),
            loss.rank(),
            evidence,
            rule.map(Rule::remedy).orElse(null)));
  }
}
