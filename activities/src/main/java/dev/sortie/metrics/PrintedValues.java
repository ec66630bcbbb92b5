package dev.sortie.metrics;

import dev.sortie.api.StepFailure;
import dev.sortie.job.Metric;
import dev.sortie.job.Step;
import dev.sortie.metrics.LogScanner.Piece;
import dev.sortie.settings.Scalars;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.ObjDoubleConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds every value of a step's metrics in one log as it grows, where {@link Measure} finds one
 * figure in a log that is whole. It is not for users.
 *
 * <p>It never fails: what would fail the step's measuring only ends that pattern's or parser's
 * values.
 */
public final class PrintedValues {
  private static final Pattern NOT_FINITE = Pattern.compile("(?i)[-+]?(nan|inf(inity)?)");
  private static final Map<String, String> PARSED_UNITS =
      Map.of("busbw", "GB/s", "latency", "us", "bandwidth", "MB/s");

  private final List<Search> searches;
  private final ObjDoubleConsumer<String> values;
  private final RankLines rankLines = new RankLines(this::search);
  private final LogScanner scanner = new LogScanner(this::take);
  private @Nullable Parser parser;

  /** The receiver gets a metric's name and value, which is NaN for a printed nan or inf. */
  public PrintedValues(Step.Results results, ObjDoubleConsumer<String> values) {
    this.values = values;
    searches = Search.ofAll(results);
    try {
      parser = results.parser() == null ? null : Parsers.start(results.parser());
    } catch (StepFailure ofALaterRelease) {
      parser = null;
    }
  }

  public static boolean anyIn(Step.Results results) {
    return results.parser() != null
        || results.metrics().values().stream().anyMatch(metric -> metric.pattern() != null);
  }

  public static String unit(Step.Results results, String name) {
    Metric metric = results.metrics().get(name);
    return metric != null && (metric.pattern() != null || !metric.unit().isEmpty())
        ? metric.unit()
        : PARSED_UNITS.getOrDefault(name, Parsers.unit(results.parser(), name));
  }

  /** Takes the next line, without its end. */
  public void accept(String line) {
    try {
      for (int i = 0; i < line.length(); i++) {
        scanner.accept(line.charAt(i));
      }
      scanner.accept('\n');
    } catch (IOException | StepFailure e) {
      throw new AssertionError("the listeners keep their failures", e);
    }
  }

  private void take(Piece piece) throws IOException, StepFailure {
    parse(piece, true);
    rankLines.accept(piece);
  }

  private void search(Piece piece) {
    parse(piece, false);
    for (var each = searches.iterator(); each.hasNext(); ) {
      Search search = each.next();
      try {
        search.find(piece, text -> found(search.name(), text));
      } catch (IOException | StepFailure e) {
        each.remove();
      }
    }
  }

  private void parse(Piece piece, boolean tagged) {
    try {
      if (parser != null && parser.readsTags() == tagged && piece.first()) {
        parser.progress(piece.text()).forEach(values::accept);
      }
    } catch (StepFailure e) {
      parser = null;
    }
  }

  private void found(String metric, String text) {
    try {
      values.accept(metric, Scalars.number(text));
    } catch (IllegalArgumentException e) {
      if (NOT_FINITE.matcher(text).lookingAt()) {
        values.accept(metric, Double.NaN);
      }
    }
  }
}
