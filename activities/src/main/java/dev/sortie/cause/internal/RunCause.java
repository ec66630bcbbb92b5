package dev.sortie.cause.internal;

import dev.sortie.run.Cause;
import dev.sortie.run.Cause.Kind;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRecord.Verdict;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import dev.sortie.store.RunFolder;
import dev.sortie.store.StoreFailure;
import dev.sortie.workflow.ClusterWorkflow;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a failed run its cause: that of the step or the activity whose error is the run's. */
public final class RunCause {
  private final RunFolder folder;
  private final RunRecord run;
  private final String error;

  /** Innermost last, where groups and sweeps have passed a step's error on. */
  private final List<StepRecord> failed;

  private RunCause(RunFolder folder, RunRecord run) {
    this.folder = folder;
    this.run = run;
    error = Objects.requireNonNullElse(run.error(), "");
    failed =
        Stream.concat(run.sweeps().stream(), run.steps().stream())
            .filter(
                it ->
                    it.status() == Status.FAILED
                        && it.error() != null
                        && error.endsWith(it.error()))
            .toList();
  }

  /** For a whole record. */
  public static RunRecord addTo(RunRecord run, RunFolder folder) {
    if (run.status() != Status.FAILED) {
      return run;
    }
    var finder = new RunCause(folder, run);
    try {
      return finder.withBadNode(finder.withProvidersWord(finder.find()));
    } catch (StoreFailure e) {
      if (e.mayPass()) {
        throw e;
      }
      return run.withCause(
          finder.ofStep().orElse(Causes.stating(Kind.INTERNAL, null, finder.error)));
    }
  }

  private Cause find() {
    if (error.equals(ClusterWorkflow.OVERDUE)) {
      return Causes.stating(Kind.DEADLINE, null, error);
    }
    if (error.equals(ClusterWorkflow.OVER_BUDGET)) {
      return Causes.of(
          Kind.DEADLINE, null, List.of(error), "Raise `budget`, or take cheaper machines.");
    }
    if (error.contains(ClusterWorkflow.BUG)) {
      return Causes.in(step(), Causes.stating(Kind.INTERNAL, null, error));
    }
    return ofChild()
        .or(() -> new FailureNotes(folder).explaining(error).map(this::inItsStep))
        .or(this::ofStep)
        .or(() -> Optional.ofNullable(run.cause()))
        .orElseGet(() -> Causes.in(step(), Causes.stating(kindWithoutNote(), null, error)));
  }

  private Optional<Cause> ofChild() {
    for (RunRecord child : run.runs()) {
      Cause cause = child.cause();
      if (cause != null) {
        var evidence = new ArrayList<>(List.of("in run " + child.id()));
        evidence.addAll(cause.evidence());
        return Optional.of(
            Causes.in(
                cause.step(), Causes.of(cause.kind(), cause.rank(), evidence, cause.remedy())));
      }
    }
    return Optional.empty();
  }

  private Optional<Cause> ofStep() {
    return failed.stream()
        .map(StepRecord::cause)
        .filter(Objects::nonNull)
        .reduce((outer, inner) -> inner);
  }

  private Cause inItsStep(Cause cause) {
    return cause.step() == null ? Causes.in(step(), cause) : cause;
  }

  /** For what a workflow has decided by itself. */
  private Kind kindWithoutNote() {
    if (!failed.isEmpty()) {
      // A group that has failed with no member's error has run out of time.
      String last = step();
      return run.steps().stream().anyMatch(it -> Objects.equals(it.group(), last))
          ? Kind.DEADLINE
          : Kind.PROGRAM;
    }
    if (run.job().isEmpty() || !run.runs().isEmpty()) {
      return Kind.PROGRAM;
    }
    // A named cluster that has other machines than the job asks for refuses it by name.
    String name = folder.hasJob() ? folder.job().cluster().name() : null;
    return name != null && run.nodes().isEmpty() && error.contains('"' + name + '"')
        ? Kind.PROGRAM
        : Kind.INTERNAL;
  }

  /** A provider often learns of a loss later than the nodes' peers do. */
  private Cause withProvidersWord(Cause cause) {
    Integer rank = cause.rank();
    List<ClusterNode> nodes = cause.kind() == Kind.NODE_LOST ? folder.nodes() : List.of();
    return rank != null && rank < nodes.size()
        ? Losses.explain(folder, nodes.get(rank), cause)
        : cause;
  }

  /** The note is for readers, who get a node's reasons from the store if it has any there. */
  private RunRecord withBadNode(Cause cause) {
    Integer rank = cause.rank();
    var nodes = new ArrayList<>(run.nodes());
    if (rank != null
        && rank < nodes.size()
        && !nodes.get(rank).isBad()
        && (Losses.isOfMachine(cause) || cause.kind() == Kind.GPU_FAULT)) {
      RunRecord.NodeRecord node = nodes.get(rank);
      String source = Objects.requireNonNullElse(cause.step(), "run");
      String reason =
          cause.kind().word() + cause.evidence().stream().findFirst().map(": "::concat).orElse("");
      folder
          .nodeNotes()
          .add(
              "cause", source, List.of(node.judged(Verdict.BAD, List.of(reason), Map.of())), false);
      nodes.set(rank, node.judged(Verdict.BAD, List.of(source + ": " + reason), node.facts()));
    }
    return run.withNodes(List.copyOf(nodes), run.replacedNodes()).withCause(cause);
  }

  private @Nullable String step() {
    return failed.isEmpty() ? null : failed.get(failed.size() - 1).id();
  }
}
