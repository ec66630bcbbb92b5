package dev.sortie.run;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A copy of a {@link RunRecord} whose changeable parts can be set one by one. */
final class RunDraft {
  private final RunRecord original;
  long revision;
  Status status;
  @Nullable String error;
  @Nullable Instant ended;
  @Nullable Instant heldUntil;
  @Nullable Instant deadline;
  @Nullable Cost cost;
  List<RunRecord.NodeRecord> nodes;
  List<String> regressions;
  List<String> warnings;
  List<StepRecord> steps;
  List<StepRecord> sweeps;
  List<RunRecord> runs;
  Map<String, String> provenance;
  List<Figure> figures;
  @Nullable Phase phase;
  @Nullable String waitingFor;
  @Nullable Cause cause;
  List<RunRecord.NodeRecord> replacedNodes;
  List<NodeRegression> nodeRegressions;
  List<String> newBaselines;
  @Nullable LaunchRecord launch;

  RunDraft(RunRecord original) {
    this.original = original;
    revision = original.revision();
    status = original.status();
    error = original.error();
    ended = original.ended();
    heldUntil = original.heldUntil();
    deadline = original.deadline();
    cost = original.cost();
    nodes = original.nodes();
    regressions = original.regressions();
    warnings = original.warnings();
    steps = original.steps();
    sweeps = original.sweeps();
    runs = original.runs();
    provenance = original.provenance();
    figures = original.figures();
    phase = original.phase();
    waitingFor = original.waitingFor();
    cause = original.cause();
    replacedNodes = original.replacedNodes();
    nodeRegressions = original.nodeRegressions();
    newBaselines = original.newBaselines();
    launch = original.launch();
  }

  RunRecord record() {
    return new RunRecord(
        original.format(),
        original.id(),
        original.key(),
        revision,
        original.job(),
        status,
        error,
        original.started(),
        ended,
        heldUntil,
        deadline,
        cost,
        original.request(),
        original.params(),
        nodes,
        regressions,
        warnings,
        steps,
        original.vars(),
        sweeps,
        runs,
        provenance,
        figures,
        original.omitted(),
        phase,
        waitingFor,
        original.removed(),
        cause,
        replacedNodes,
        nodeRegressions,
        newBaselines,
        launch);
  }
}
