package dev.sortie.cli;

import dev.sortie.metrics.Lines;
import dev.sortie.results.Changes;
import dev.sortie.results.Result;
import dev.sortie.run.Figure;
import dev.sortie.run.RunRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "compare",
    description = "Show how two runs' figures differ, and what else has changed.")
final class CompareCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "BEFORE", description = "A run's id.")
  String before;

  @Parameters(index = "1", paramLabel = "AFTER", description = "Another's.")
  String after;

  @Override
  public Integer call() throws IOException {
    Site site = Site.here();
    RunRecord one = RunHandle.stored(site, before).ended();
    RunRecord other = RunHandle.stored(site, after).ended();
    Map<List<Object>, Figure> then = figures(one);
    Map<List<Object>, Figure> now = figures(other);
    var lines = new ArrayList<String>();
    now.forEach(
        (key, figure) -> {
          Figure earlier = then.remove(key);
          lines.add(
              earlier == null
                  ? only(figure, after)
                  : Changes.source(figure)
                      + ": "
                      + Changes.of(
                          figure.metric(), earlier.value(), figure.value(), figure.unit()));
        });
    then.values().forEach(figure -> lines.add(only(figure, before)));
    if (lines.isEmpty()) {
      lines.add("Neither run has a metric.");
    }
    var changes =
        Stream.of(
                Changes.of(
                    Map.of("job", one.job(), "status", one.status().word()),
                    Map.of("job", other.job(), "status", other.status().word()),
                    name -> name),
                Changes.of(one.vars(), other.vars(), name -> "var " + name),
                Changes.of(one.params(), other.params(), name -> "param " + name),
                Changes.of(provenance(one), provenance(other), Changes::fact))
            .flatMap(List::stream)
            .toList();
    lines.add(
        changes.isEmpty()
            ? "Nothing else that Sortie records has changed."
            : "Changed: " + String.join("; ", changes));
    lines.forEach(line -> System.out.println(Lines.plain(line)));
    return 0;
  }

  /** A run's own vars are no part of the key, so that two runs of one matrix can be compared. */
  private static Map<List<Object>, Figure> figures(RunRecord run) {
    var figures = new LinkedHashMap<List<Object>, Figure>();
    for (RunRecord part : run.runs().isEmpty() ? List.of(run) : run.runs()) {
      for (Figure figure : Result.of(part).figures()) {
        var vars = new HashMap<>(figure.vars());
        vars.keySet().removeAll(run.vars().keySet());
        figures.put(List.of(figure.step(), vars, figure.metric()), figure);
      }
    }
    return figures;
  }

  private static Map<String, String> provenance(RunRecord run) {
    var all = new LinkedHashMap<>(run.provenance());
    run.runs()
        .forEach(
            child ->
                child
                    .provenance()
                    .forEach(
                        (name, value) ->
                            all.merge(
                                name,
                                value,
                                (known, more) ->
                                    known.contains(more) ? known : known + ", " + more)));
    return all;
  }

  private static String only(Figure figure, String run) {
    return "%s: %s %s, only in %s"
        .formatted(
            Changes.source(figure),
            figure.metric(),
            (Changes.number(figure.value(), 3) + " " + figure.unit()).strip(),
            run);
  }
}
