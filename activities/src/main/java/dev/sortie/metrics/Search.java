package dev.sortie.metrics;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import dev.sortie.api.StepFailure;
import dev.sortie.job.Metric.Take;
import dev.sortie.job.Step;
import dev.sortie.settings.Scalars;
import java.io.IOException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** The search for one metric's pattern. */
final class Search implements AutoCloseable {
  private record Match(String value, String line) {}

  private final String name;
  private final Pattern pattern;
  private final Take take;
  private final DoubleSummaryStatistics summary = new DoubleSummaryStatistics();
  private final Median median = new Median();
  private @Nullable Match chosen;

  /** Where in the next piece of a long line the search goes on. */
  private int resume;

  Search(String name, String pattern, Take take) {
    this.name = name;
    this.pattern = Pattern.compile(pattern);
    this.take = take;
  }

  /** One for each metric that has a pattern. */
  static List<Search> ofAll(Step.Results results) {
    var searches = new ArrayList<Search>();
    results
        .metrics()
        .forEach(
            (name, metric) -> {
              if (metric.pattern() != null) {
                searches.add(new Search(name, metric.pattern(), metric.take()));
              }
            });
    return searches;
  }

  String name() {
    return name;
  }

  /** Takes what a pattern's last group has matched. */
  interface Finds {
    void accept(String value) throws IOException, StepFailure;
  }

  void accept(LogScanner.Piece piece) throws IOException, StepFailure {
    find(piece, value -> add(new Match(value, piece.text())));
  }

  /** Passes the matches on, and keeps none. */
  void find(LogScanner.Piece piece, Finds finds) throws IOException, StepFailure {
    String text = piece.text();
    int shift = text.length() - LogScanner.OVERLAP;
    // The next piece starts one character before what is left to it, so that ^ cannot match there.
    int limit = piece.last() ? text.length() : shift + 1;
    int from = piece.first() ? 0 : resume;
    Matcher matcher = pattern.matcher(MeteredText.of(text));
    try {
      while (from < limit && !isSettled() && matcher.find(from) && matcher.start() < limit) {
        boolean mayBeCut = !piece.last() && matcher.end(matcher.groupCount()) == text.length();
        if (mayBeCut) {
          break;
        }
        from = Math.max(matcher.end(), matcher.start() + 1);
        String value = matcher.end() > matcher.start() ? matcher.group(matcher.groupCount()) : null;
        if (value != null) {
          finds.accept(value);
        }
      }
    } catch (MeteredText.Exhausted e) {
      throw new StepFailure(
          ("metric \"%s\": its pattern reads the rest of a long line again for every match."
                  + " Write it without \".*\"")
              .formatted(name));
    } catch (StackOverflowError e) {
      // RE2/J recurses once for each optional part in a row, with counted repeats written out.
      throw new StepFailure(
          "metric \"%s\": its pattern has too many optional parts. Use * in place of {N}"
              .formatted(name));
    }
    resume = Math.max(from, limit) - shift;
  }

  OptionalDouble result() throws IOException, StepFailure {
    if (chosen != null) {
      return OptionalDouble.of(number(chosen));
    }
    if (summary.getCount() == 0) {
      return OptionalDouble.empty();
    }
    double value =
        switch (take) {
          case MIN -> summary.getMin();
          case MAX -> summary.getMax();
          case MEAN -> summary.getAverage();
          case MEDIAN -> median.value();
          default -> summary.getSum();
        };
    if (!Double.isFinite(value)) {
      throw new StepFailure("metric \"%s\" adds up to more than a number holds".formatted(name));
    }
    return OptionalDouble.of(value);
  }

  @Override
  public void close() {
    median.close();
  }

  private boolean isSettled() {
    return take == Take.FIRST && chosen != null;
  }

  private void add(Match match) throws IOException, StepFailure {
    if (take == Take.FIRST || take == Take.LAST) {
      chosen = match;
      return;
    }
    double value = number(match);
    summary.accept(value);
    if (take == Take.MEDIAN) {
      median.add(value);
    }
  }

  private double number(Match match) throws StepFailure {
    try {
      return Scalars.number(match.value);
    } catch (IllegalArgumentException e) {
      throw new StepFailure(
          "metric \"%s\" is %s, which is not a finite number, in the line: %s"
              .formatted(name, Scalars.quote(match.value), Lines.shorten(match.line.strip())));
    }
  }
}
