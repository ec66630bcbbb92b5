package dev.sortie.results;

import static java.util.stream.Collectors.joining;

import dev.sortie.rules.Gates;
import dev.sortie.run.Figure;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Writes figures as CSV that a spreadsheet reads as text and numbers, and never as formulas. */
public final class Csv {
  private static final Pattern NUMBER = Pattern.compile("[-+]?\\d+(\\.\\d+)?([eE][-+]?\\d+)?");
  private static final Pattern FORMULA = Pattern.compile("(?s)(\\s*[-+=@＝＋－＠]|[\\t\\r]).*");
  private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",;\\t\\r\\n]");

  private Csv() {}

  /** A row for each figure, and a column for each var, param and fact that any of them has. */
  public static String of(List<Result> results) {
    var vars = new LinkedHashSet<String>();
    var params = new LinkedHashSet<String>();
    var facts = new LinkedHashSet<String>();
    for (Result run : results) {
      run.figures().forEach(figure -> vars.addAll(figure.vars().keySet()));
      params.addAll(run.params().keySet());
      facts.addAll(run.provenance().keySet());
    }
    var text = new StringBuilder();
    text.append("run,started,status,step,metric,value,unit,baseline,regressed")
        .append(cells(vars.stream().map(name -> "vars." + name)))
        .append(cells(params.stream().map(name -> "params." + name)))
        .append(cells(facts.stream()))
        .append("\r\n");
    for (Result run : results) {
      String start = cell(run.id()) + "," + run.started() + "," + run.status().word();
      String end = values(params, run.params()) + values(facts, run.provenance()) + "\r\n";
      for (Figure figure : run.figures()) {
        String baseline = figure.baseline() == null ? "" : Gates.plain(figure.baseline());
        text.append(start)
            .append(
                cells(
                    Stream.of(
                        figure.step(),
                        figure.metric(),
                        Gates.plain(figure.value()),
                        figure.unit(),
                        baseline,
                        String.valueOf(figure.regressed()))))
            .append(values(vars, figure.vars()))
            .append(end);
      }
    }
    return text.toString();
  }

  static String cell(String text) {
    String safe =
        FORMULA.matcher(text).matches() && !NUMBER.matcher(text).matches() ? "'" + text : text;
    return NEEDS_QUOTES.matcher(safe).find() ? '"' + safe.replace("\"", "\"\"") + '"' : safe;
  }

  private static String values(Set<String> names, Map<String, String> values) {
    return cells(names.stream().map(name -> values.getOrDefault(name, "")));
  }

  private static String cells(Stream<String> texts) {
    return texts.map(text -> "," + cell(text)).collect(joining());
  }
}
