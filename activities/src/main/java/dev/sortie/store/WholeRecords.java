package dev.sortie.store;

import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import dev.sortie.run.Yield;
import dev.sortie.run.internal.PartialRecords;
import dev.sortie.run.internal.ResultHandle;
import dev.sortie.store.internal.RunPhases;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** Adds to a record the parts that the store keeps in files of their own. */
public record WholeRecords(Store store) {
  /** With every step and its results, but each sweep still as one step. Takes a summary too. */
  public RunRecord withResults(RunRecord record) {
    RunRecord all = withAllSteps(record);
    RunFolder folder = store.folder(all.ref());
    // The facts alone are not worth a reading at each look at a run in progress.
    if (all.status().ended() || all.hasBadNodes()) {
      all = folder.nodeNotes().addTo(all);
    }
    return all.withParts(folder.results().whole(all.steps()), all.sweeps(), all.runs());
  }

  /** For a summary, the record that it stands for, as far as the store has that. */
  public RunRecord withAllSteps(RunRecord record) {
    return record.omitted() == null
        ? record
        : store
            .folder(record.ref())
            .record()
            .map(stored -> PartialRecords.merge(stored, record))
            .orElse(record);
  }

  /**
   * As {@link #withResults} if that has at most this many bytes and can be read, else its summary.
   */
  public RunRecord within(int bytes, RunRecord record) {
    RunRecord all = record;
    try {
      all = withAllSteps(record);
      if (all.steps().stream()
              .flatMap(step -> Stream.ofNullable(step.results()))
              .mapToLong(ResultHandle::bytes)
              .sum()
          <= bytes) {
        RunRecord whole = withResults(all);
        if (PartialRecords.fits(bytes, whole)) {
          return whole;
        }
      }
    } catch (StoreFailure e) {
      LoggerFactory.getLogger(WholeRecords.class)
          .warn("answering with a summary: {}", e.getMessage());
    }
    return withoutHandles(PartialRecords.summary(all, step -> false));
  }

  /** For users, where the results cannot be had or would not fit. */
  public static RunRecord withoutHandles(RunRecord record) {
    return record.withParts(
        record.steps().stream()
            .map(step -> step.results() == null ? step : step.with(Yield.NONE))
            .toList(),
        record.sweeps(),
        record.runs());
  }

  RunRecord of(RunRecord given) {
    RunRecord record = withLaunch(new RunPhases(store).addTo(withResults(given)));
    RunRecord outline = record.outline();
    Instant end = record.ended();
    List<StepRecord> steps =
        store.folder(record.ref()).iterations().expand(outline.steps()).stream()
            .map(step -> end == null ? step : step.closed(end))
            .toList();
    var shown =
        new HashSet<>(steps.stream().filter(StepRecord::isSweep).map(StepRecord::id).toList());
    return record.withParts(
        store.folder(record.ref()).checkpoints().addTo(steps),
        outline.steps().stream()
            .filter(step -> step.isSweep() && !shown.contains(step.id()))
            .toList(),
        record.runs().stream().map(child -> child(record, child)).toList());
  }

  /** The final record has it already, and only instances have a type. */
  private RunRecord withLaunch(RunRecord run) {
    return run.launch() != null || run.nodes().stream().allMatch(it -> it.instanceType().isEmpty())
        ? run
        : store.folder(run.ref()).launch().map(run::withLaunch).orElse(run);
  }

  private RunRecord child(RunRecord parent, RunRecord child) {
    Optional<RunRecord> stored =
        child.status() == Status.PENDING
            ? Optional.empty()
            : store.folderOfChild(parent, child).flatMap(RunFolder::record);
    if (stored.isPresent()) {
      return stored.get().status().ended() ? stored.get() : of(stored.get());
    }
    Instant end = parent.ended();
    return end == null || child.status().ended()
        ? child
        : child.endedAs(Status.CANCELLED, null, end);
  }
}
