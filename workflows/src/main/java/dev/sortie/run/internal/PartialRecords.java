package dev.sortie.run.internal;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.sortie.run.Json;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Leaves out of a run's record what the store has already, and puts the two together again. */
public final class PartialRecords {
  /** In bytes, for a record that passes between workflows and activities. */
  public static final int BETWEEN_WORKFLOWS = 64_000;

  /** For a query's answer and a run's result. Temporal refuses a payload of 2 MiB. */
  public static final int FOR_USERS = 1_900_000;

  /** For the result of a run in a matrix, whose parent's history has those of all. */
  public static final int FOR_A_MATRIX = 32_000;

  private static final int MOST_ENTRIES = 10;

  private PartialRecords() {}

  /** The record if its JSON has at most this many bytes, else its summary. */
  public static RunRecord within(int bytes, RunRecord record) {
    return fits(bytes, record) ? record : summary(record, step -> false);
  }

  public static boolean fits(int bytes, RunRecord record) {
    try {
      return Json.MAPPER.writeValueAsBytes(record).length <= bytes;
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * Has no nodes, a few warnings, and a few of the steps and children: first those that the store
   * may lack, then those that have failed.
   */
  public static RunRecord summary(RunRecord record, Predicate<StepRecord> unsaved) {
    var steps =
        Stream.concat(
            record.steps().stream().filter(unsaved),
            record.outline().steps().stream().filter(step -> step.status() == Status.FAILED));
    var runs = record.runs().stream().filter(run -> run.status() == Status.FAILED);
    List<String> warnings = record.warnings();
    return with(
        record
            .judged(record.provenance(), List.of(), few(record.regressions().stream()))
            .withNodes(List.of(), few(record.replacedNodes().stream()))
            .withHistory(
                few(record.nodeRegressions().stream()), few(record.newBaselines().stream())),
        List.of(),
        warnings.subList(Math.max(0, warnings.size() - 2 * MOST_ENTRIES), warnings.size()),
        few(steps.distinct()),
        few(runs.map(run -> summary(run, step -> false))),
        "This is a summary, since the record is too large for Temporal. For all steps, nodes and warnings: sortie status %s --json"
            .formatted(record.id()));
  }

  /** The record with only these of its nodes, warnings and steps. */
  public static RunRecord changes(
      RunRecord record,
      List<RunRecord.NodeRecord> nodes,
      List<String> warnings,
      List<StepRecord> steps) {
    return with(record, nodes, warnings, steps, record.runs(), null);
  }

  /** A summary or some changes, with all that they leave out taken from the stored record. */
  public static RunRecord merge(RunRecord stored, RunRecord part) {
    RunRecord outline = stored.outline();
    var end = part.ended();
    return with(
        part,
        part.nodes().isEmpty() ? stored.nodes() : part.nodes(),
        Stream.concat(stored.warnings().stream(), part.warnings().stream()).distinct().toList(),
        replacing(outline.steps(), part.steps(), StepRecord::id).stream()
            .map(step -> end == null ? step : step.closed(end))
            .toList(),
        replacing(outline.runs(), part.runs(), RunRecord::id),
        null);
  }

  private static <T> List<T> replacing(List<T> all, List<T> newer, Function<T, String> id) {
    var byId = new LinkedHashMap<String, T>();
    Stream.concat(all.stream(), newer.stream()).forEach(entry -> byId.put(id.apply(entry), entry));
    return List.copyOf(byId.values());
  }

  private static <T> List<T> few(Stream<T> entries) {
    return entries.limit(MOST_ENTRIES).toList();
  }

  private static RunRecord with(
      RunRecord record,
      List<RunRecord.NodeRecord> nodes,
      List<String> warnings,
      List<StepRecord> steps,
      List<RunRecord> runs,
      @Nullable String omitted) {
    return new RunRecord(
        record.format(),
        record.id(),
        record.key(),
        record.revision(),
        record.job(),
        record.status(),
        record.error(),
        record.started(),
        record.ended(),
        record.heldUntil(),
        record.deadline(),
        record.cost(),
        record.request(),
        record.params(),
        nodes,
        record.regressions(),
        warnings,
        steps,
        record.vars(),
        List.of(),
        runs,
        record.provenance(),
        record.figures(),
        omitted,
        record.phase(),
        record.waitingFor(),
        record.removed(),
        record.cause(),
        record.replacedNodes(),
        record.nodeRegressions(),
        record.newBaselines(),
        record.launch());
  }
}
