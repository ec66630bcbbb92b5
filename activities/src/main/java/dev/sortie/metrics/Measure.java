package dev.sortie.metrics;

import dev.sortie.api.StepFailure;
import dev.sortie.job.Step;
import dev.sortie.run.Figures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;

/** Extracts a step's metrics and tables from its logs. */
public final class Measure {
  private Measure() {}

  /**
   * Reads one node's logs in order. A metric that is not found is absent, and so is all that a
   * parser gives where its tool has left no trace. A log that does not exist is empty.
   *
   * @throws StepFailure if a value that is taken is not a finite number, or a table is broken
   */
  public static Figures of(Step.Results results, List<Path> logs) throws StepFailure {
    List<Search> searches = Search.ofAll(results);
    Optional<Parser> parser = Optional.empty();
    if (results.parser() != null) {
      parser = Optional.of(Parsers.start(results.parser()));
    }
    if (searches.isEmpty() && parser.isEmpty()) {
      return Figures.NONE;
    }
    try {
      scan(logs, parser, searches);
      Figures parsed = parser.isPresent() ? parser.get().finish() : Figures.NONE;
      var metrics = new LinkedHashMap<>(parsed.metrics());
      for (Search search : searches) {
        search.result().ifPresent(value -> metrics.put(search.name(), value));
      }
      return new Figures(Collections.unmodifiableMap(metrics), parsed.tables());
    } catch (IOException e) {
      throw new StepFailure("cannot take metrics from the log: " + e);
    } finally {
      searches.forEach(Search::close);
    }
  }

  private static void scan(List<Path> logs, Optional<Parser> parser, List<Search> searches)
      throws IOException, StepFailure {
    boolean readsTags = parser.isPresent() && parser.get().readsTags();
    var lines =
        new RankLines(
            piece -> {
              if (parser.isPresent() && !readsTags && piece.first()) {
                parser.get().accept(piece.text());
              }
              for (Search search : searches) {
                search.accept(piece);
              }
            });
    for (Path log : logs) {
      if (Files.notExists(log)) {
        continue;
      }
      LogScanner.scan(
          log,
          piece -> {
            if (readsTags && piece.first()) {
              parser.get().accept(piece.text());
            }
            if (!readsTags || !searches.isEmpty()) {
              lines.accept(piece);
            }
          });
      lines.flush();
    }
  }
}
