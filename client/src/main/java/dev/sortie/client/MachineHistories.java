package dev.sortie.client;

import dev.sortie.results.NodeVerdict;
import dev.sortie.results.internal.NodeSeries;
import dev.sortie.results.internal.RunFindings;
import dev.sortie.results.internal.RunIndex;
import dev.sortie.results.internal.RunLabels;
import dev.sortie.run.RunRecord;
import dev.sortie.store.RunFolder;
import dev.sortie.store.StoreFailure;
import dev.sortie.store.internal.DamagedRuns;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Finds the last runs that say something about single machines, and sorts that by machine. */
final class MachineHistories {
  /** After every run's key. */
  private static final String END = "~";

  private final ClientContext context;
  private final int last;
  private final Map<String, Optional<Run>> read = new HashMap<>();
  private final Map<String, Run> chosen = new TreeMap<>();

  /** Keeps less than the record, which may be large. */
  private record Run(
      String key, String job, List<NodeSeries> series, List<MachineHistory.Entry> entries) {}

  MachineHistories(ClientContext context, int last) {
    this.context = context;
    this.last = last;
  }

  List<MachineHistory> read() {
    context.index(this::choose);
    var byMachine = new TreeMap<String, List<MachineHistory.Entry>>();
    for (Run run : chosen.values()) {
      for (MachineHistory.Entry entry : run.entries()) {
        byMachine.computeIfAbsent(entry.node().identity(), key -> new ArrayList<>()).add(entry);
      }
    }
    return byMachine.entrySet().stream()
        .map(it -> MachineHistory.of(it.getKey(), it.getValue()))
        .toList();
  }

  /**
   * A record does not show that its run has judged nodes if they all passed and printed no figure.
   * So the last runs are read as well, and those of the jobs that have found bad nodes.
   */
  private RunIndex choose(RunIndex index) {
    for (NodeSeries series : NodeSeries.values()) {
      take(
          index.inAnySeries(List.of(series.key()), END, last),
          run -> run.series().contains(series));
    }
    Set<String> judging = new HashSet<>();
    chosen.values().stream()
        .filter(run -> run.series().contains(NodeSeries.BAD_NODES))
        .forEach(run -> judging.add(run.job()));
    take(index.find(new RunLabels.Wanted(List.of(), List.of(), END), last), run -> true);
    take(
        judging.stream()
            .map(job -> new RunLabels.Wanted(List.of(), List.of(RunLabels.tag("job", job)), END))
            .flatMap(wanted -> index.find(wanted, last).stream())
            .sorted(Comparator.comparing(RunFolder::key).reversed())
            .limit(last)
            .toList(),
        run -> true);
    return index;
  }

  /** Without an index, the candidates are all runs. */
  private void take(List<RunFolder> candidates, Predicate<Run> wanted) {
    List<RunFolder> fresh = candidates.stream().filter(it -> !read.containsKey(it.key())).toList();
    List<Optional<Run>> runs = context.store().runDirectory().each(fresh, this::summarise);
    for (int i = 0; i < fresh.size(); i++) {
      read.put(fresh.get(i).key(), runs.get(i));
    }
    candidates.stream()
        .flatMap(it -> read.getOrDefault(it.key(), Optional.empty()).stream())
        .filter(wanted)
        .limit(last)
        .forEach(run -> chosen.put(run.key(), run));
  }

  private Optional<Run> summarise(RunFolder folder) {
    try {
      return folder
          .finalRecord(RunRecord.class)
          .map(
              run ->
                  new Run(
                      run.key(),
                      run.job(),
                      NodeSeries.of(run),
                      entries(new RunFindings(run, folder))));
    } catch (StoreFailure e) {
      DamagedRuns.leaveOut(e, context::notice);
      return Optional.empty();
    }
  }

  /** What a retry has kept was measured by the run before it. */
  private static List<MachineHistory.Entry> entries(RunFindings findings) {
    RunRecord run = findings.run();
    return findings.verdicts(findings.spreads(step -> step.keptFrom() == null)).stream()
        .filter(
            node ->
                node.verdict() != NodeVerdict.Kind.UNCHECKED
                    || node.cause() != null
                    || !node.figures().isEmpty())
        .map(
            node ->
                new MachineHistory.Entry(run.id(), run.job(), run.status(), run.started(), node))
        .toList();
  }
}
