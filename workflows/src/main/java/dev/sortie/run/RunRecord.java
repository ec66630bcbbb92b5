package dev.sortie.run;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.sortie.job.JobRequest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The record of a run, as {@code run.json} has it.
 *
 * @param revision grows with each change, so that a worker that wakes late cannot put an old one
 *     back
 * @param heldUntil set while the machines are kept after a failure
 * @param cost on EC2, once the machines are released
 * @param warnings what went wrong without changing the status, such as an undo that failed
 * @param steps in the workflows a sweep is one of them; for users, each of its iterations is
 * @param sweeps those that {@code steps} has the iterations of
 * @param runs of a matrix run, its children; in the workflows, without their steps
 * @param provenance what produced its figures, once it has ended
 * @param figures once it has ended
 * @param omitted set in a summary, which stands in for a record that is too large for Temporal:
 *     says where the rest is
 * @param phase while it runs. The workflows leave it null, and the store adds it for users
 * @param waitingFor a sentence, while it is queued or waits for a login
 * @param removed when its logs, artifacts and checkpoints were removed
 * @param cause of a run that has failed
 * @param replacedNodes the bad nodes that {@code recover} has replaced
 * @param newBaselines sentences that say which figures have no history to be compared with, and why
 * @param launch where its machines were launched. The store adds it for users
 */
@JsonPropertyOrder({"format", "id", "key", "revision", "job", "status", "cause", "error"})
public record RunRecord(
    int format,
    String id,
    String key,
    long revision,
    String job,
    Status status,
    @Nullable String error,
    Instant started,
    @Nullable Instant ended,
    @Nullable Instant heldUntil,
    @Nullable Instant deadline,
    @Nullable Cost cost,
    JobRequest request,
    Map<String, String> params,
    List<NodeRecord> nodes,
    List<String> regressions,
    List<String> warnings,
    List<StepRecord> steps,
    Map<String, String> vars,
    List<StepRecord> sweeps,
    List<RunRecord> runs,
    Map<String, String> provenance,
    List<Figure> figures,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String omitted,
    @Nullable Phase phase,
    @Nullable String waitingFor,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Instant removed,
    @Nullable Cause cause,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<NodeRecord> replacedNodes,
    List<NodeRegression> nodeRegressions,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> newBaselines,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable LaunchRecord launch) {
  public static final int FORMAT = 1;

  public RunRecord {
    vars = vars == null ? Map.of() : vars;
    sweeps = sweeps == null ? List.of() : sweeps;
    runs = runs == null ? List.of() : runs;
    provenance = provenance == null ? Map.of() : provenance;
    figures = figures == null ? List.of() : figures;
    replacedNodes = replacedNodes == null ? List.of() : replacedNodes;
    nodeRegressions = nodeRegressions == null ? List.of() : nodeRegressions;
    newBaselines = newBaselines == null ? List.of() : newBaselines;
  }

  /** For one that is no summary. */
  public RunRecord(
      int format,
      String id,
      String key,
      long revision,
      String job,
      Status status,
      @Nullable String error,
      Instant started,
      @Nullable Instant ended,
      @Nullable Instant heldUntil,
      @Nullable Instant deadline,
      @Nullable Cost cost,
      JobRequest request,
      Map<String, String> params,
      List<NodeRecord> nodes,
      List<String> regressions,
      List<String> warnings,
      List<StepRecord> steps,
      Map<String, String> vars,
      List<StepRecord> sweeps,
      List<RunRecord> runs,
      Map<String, String> provenance,
      List<Figure> figures) {
    this(
        format,
        id,
        key,
        revision,
        job,
        status,
        error,
        started,
        ended,
        heldUntil,
        deadline,
        cost,
        request,
        params,
        nodes,
        regressions,
        warnings,
        steps,
        vars,
        sweeps,
        runs,
        provenance,
        figures,
        null,
        null,
        null,
        null,
        null,
        List.of(),
        List.of(),
        List.of(),
        null);
  }

  /** As the workflows begin it. */
  public RunRecord(
      int format,
      String id,
      String key,
      long revision,
      String job,
      Status status,
      @Nullable String error,
      Instant started,
      @Nullable Instant ended,
      @Nullable Instant heldUntil,
      @Nullable Instant deadline,
      @Nullable Cost cost,
      JobRequest request,
      Map<String, String> params,
      List<NodeRecord> nodes,
      List<String> regressions,
      List<String> warnings,
      List<StepRecord> steps) {
    this(
        format,
        id,
        key,
        revision,
        job,
        status,
        error,
        started,
        ended,
        heldUntil,
        deadline,
        cost,
        request,
        params,
        nodes,
        regressions,
        warnings,
        steps,
        request == null ? Map.of() : request.vars(),
        List.of(),
        List.of(),
        Map.of(),
        List.of());
  }

  /**
   * A node as users see it; {@code group} and {@code instanceType} may be empty.
   *
   * @param reasons why it is bad, each led by the step's id. The store adds them for users
   * @param facts what steps have found out about it, such as serial numbers. Likewise
   */
  public record NodeRecord(
      int rank,
      String address,
      String identity,
      String group,
      String instanceType,
      Verdict verdict,
      List<String> reasons,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> facts) {
    public NodeRecord {
      verdict = verdict == null ? Verdict.HEALTHY : verdict;
      reasons = reasons == null ? List.of() : reasons;
      facts = facts == null ? Map.of() : facts;
    }

    public NodeRecord(
        int rank, String address, String identity, String group, String instanceType) {
      this(rank, address, identity, group, instanceType, Verdict.HEALTHY, List.of(), Map.of());
    }

    public boolean isBad() {
      return verdict == Verdict.BAD;
    }

    public NodeRecord judged(Verdict now, List<String> why, Map<String, String> found) {
      return new NodeRecord(rank, address, identity, group, instanceType, now, why, found);
    }
  }

  /** A node is healthy until it is marked bad. */
  public enum Verdict {
    HEALTHY,
    BAD
  }

  /** Who has started it. Null for a run of an earlier release, or one from Temporal's own tools. */
  @JsonProperty(access = JsonProperty.Access.READ_ONLY)
  public @Nullable String user() {
    return request == null ? null : request.user();
  }

  /** Whether it has yet to give its machines back. */
  public boolean hasMachines() {
    return !status.ended() || heldUntil != null;
  }

  /** Whether any of its nodes is marked bad, or any of a child's. */
  public boolean hasBadNodes() {
    return nodes.stream().anyMatch(NodeRecord::isBad)
        || runs.stream().anyMatch(RunRecord::hasBadNodes);
  }

  public RunRef ref() {
    return new RunRef(id, key, request.environment());
  }

  /** The final form: no step is left pending or running. */
  public RunRecord endedAs(Status outcome, @Nullable String why, Instant at) {
    var draft = new RunDraft(this);
    draft.revision++;
    draft.status = outcome;
    draft.error = why;
    draft.ended = at;
    draft.steps = steps.stream().map(step -> step.closed(at)).toList();
    draft.phase = null;
    draft.waitingFor = null;
    return draft.record();
  }

  /** With what became of the machines. */
  public RunRecord settled(
      Instant at,
      @Nullable Instant held,
      List<String> moreWarnings,
      @Nullable Instant lastDeadline,
      @Nullable Cost total) {
    var draft = new RunDraft(warned(moreWarnings));
    draft.revision++;
    draft.ended = at;
    draft.heldUntil = held;
    draft.deadline = lastDeadline;
    draft.cost = total;
    draft.phase = null;
    draft.waitingFor = null;
    return draft.record();
  }

  public RunRecord warned(String warning) {
    return warned(List.of(warning));
  }

  /** With those of these warnings that it lacks. */
  public RunRecord warned(List<String> more) {
    var draft = new RunDraft(this);
    draft.warnings = Stream.concat(warnings.stream(), more.stream()).distinct().toList();
    return draft.record();
  }

  public RunRecord withParts(
      List<StepRecord> otherSteps, List<StepRecord> otherSweeps, List<RunRecord> children) {
    var draft = new RunDraft(this);
    draft.steps = otherSteps;
    draft.sweeps = otherSweeps;
    draft.runs = children;
    return draft.record();
  }

  public RunRecord withNodes(List<NodeRecord> present, List<NodeRecord> replaced) {
    var draft = new RunDraft(this);
    draft.nodes = present;
    draft.replacedNodes = replaced;
    return draft.record();
  }

  public RunRecord withCause(Cause found) {
    var draft = new RunDraft(this);
    draft.cause = found;
    return draft.record();
  }

  public RunRecord withLaunch(LaunchRecord noted) {
    var draft = new RunDraft(this);
    draft.launch = noted;
    return draft.record();
  }

  public RunRecord inPhase(Phase present, @Nullable String reason) {
    var draft = new RunDraft(this);
    draft.phase = present;
    draft.waitingFor = reason;
    return draft.record();
  }

  public RunRecord judged(Map<String, String> origin, List<Figure> measured, List<String> worse) {
    var draft = new RunDraft(this);
    draft.provenance = origin;
    draft.figures = measured;
    draft.regressions = worse;
    return draft.record();
  }

  public RunRecord withHistory(List<NodeRegression> worse, List<String> restarted) {
    var draft = new RunDraft(this);
    draft.nodeRegressions = worse;
    draft.newBaselines = restarted;
    return draft.record();
  }

  /** With each sweep as one step again, and its children without their steps. */
  public RunRecord outline() {
    var whole = new HashMap<String, StepRecord>();
    sweeps.forEach(sweep -> whole.put(sweep.id(), sweep));
    var outer = new ArrayList<StepRecord>();
    for (StepRecord step : steps) {
      StepRecord sweep = whole.remove(step.id());
      if (sweep != null
          || step.iteration() == null
          || (step.isSweep() && step.vars().equals(vars))) {
        outer.add(sweep == null ? step : sweep);
      }
    }
    return withParts(outer, List.of(), runs.stream().map(RunRecord::stub).toList());
  }

  /** As a matrix run's workflow keeps it. */
  public RunRecord stub() {
    return withParts(List.of(), List.of(), List.of())
        .judged(Map.of(), List.of(), List.of())
        .withHistory(List.of(), List.of());
  }
}
