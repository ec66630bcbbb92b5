package dev.sortie.workflow;

import dev.sortie.job.Action;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Reference;
import dev.sortie.job.Step;
import dev.sortie.rules.Gates;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRecord.NodeRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import io.temporal.workflow.Workflow;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The state of a run as users see it: what becomes {@code run.json}. */
final class Ledger {
  private final RunActivities store = Stubs.local();
  private final RunRef run;
  private final JobRequest request;
  private final Instant started;
  private final Map<String, StepRecord> steps = new LinkedHashMap<>();
  private final List<String> warnings = new ArrayList<>();
  private @Nullable Job job;
  private List<NodeRecord> nodes = List.of();
  private @Nullable Instant deadline;
  private @Nullable String halt;
  private long revision;
  private long saved = -1;

  Ledger(RunRef run, JobRequest request, Instant started) {
    this.run = run;
    this.request = request;
    this.started = started;
  }

  RunRef run() {
    return run;
  }

  void plan(Job planned) {
    job = planned;
    Duration limit = planned.cluster().maxDuration();
    // A named cluster has a deadline of its own, which comes with the lease.
    deadline = limit == null || planned.cluster().name() != null ? null : started.plus(limit);
    reset(planned.topLevel(), null);
  }

  /** Makes these steps, and all in them, pending. */
  void reset(List<Step> members, @Nullable String group) {
    for (Step step : members) {
      put(StepRecord.pending(step, group, ranks(step).size()));
      if (step.action() instanceof Action.Group inner) {
        reset(inner.steps(), step.id());
      }
    }
  }

  List<Integer> ranks(Step step) {
    return step.place().nodes().among(Objects.requireNonNull(job).cluster().groupByRank());
  }

  @Nullable Instant deadline() {
    return deadline;
  }

  void deadline(@Nullable Instant moved) {
    deadline = moved;
    revision++;
  }

  /** Why no step may go on, not even those of {@code when: always}; null while they may. */
  @Nullable String halt() {
    return halt;
  }

  void halt(String why) {
    halt = why;
  }

  void nodes(List<NodeRecord> ready) {
    nodes = ready;
    revision++;
  }

  List<NodeRecord> nodes() {
    return nodes;
  }

  StepRecord step(String id) {
    return Objects.requireNonNull(steps.get(id), id);
  }

  void put(StepRecord step) {
    steps.put(step.id(), step);
    revision++;
  }

  void update(Step step, UnaryOperator<StepRecord> change) {
    put(change.apply(step(step.id())));
  }

  void warn(List<String> more) {
    warnings.addAll(more);
    revision += more.size();
  }

  /** What a reference to an output, a metric or the run's id stands for, if it has been set. */
  Optional<String> value(Reference reference) {
    return switch (reference.kind()) {
      case RUN_ID -> Optional.of(run.id());
      case OUTPUT -> Optional.ofNullable(step(reference.step()).outputs().get(reference.name()));
      case METRIC ->
          Optional.ofNullable(step(reference.step()).metrics().get(reference.name()))
              .map(Gates::plain);
      case LOG -> Optional.empty();
    };
  }

  /** Writes the record if it has changed. */
  void save() {
    if (saved != revision) {
      saved = revision;
      Scopes.regardless(() -> store.save(snapshot()));
    }
  }

  /** The next step's start fails for the same reason, and the final record is insisted on. */
  void tryToSave() {
    try {
      save();
    } catch (RuntimeException e) {
      Workflow.getLogger(Ledger.class).warn(Scopes.reason(e));
    }
  }

  RunRecord snapshot() {
    return new RunRecord(
        RunRecord.FORMAT,
        run.id(),
        run.key(),
        revision,
        job == null ? "" : job.name(),
        Status.RUNNING,
        null,
        started,
        null,
        null,
        deadline,
        null,
        request,
        job == null ? request.params() : job.params(),
        nodes,
        List.of(),
        List.copyOf(warnings),
        List.copyOf(steps.values()));
  }
}
