package dev.sortie.metrics;

import dev.sortie.api.StepFailure;
import dev.sortie.metrics.LogScanner.Listener;
import dev.sortie.metrics.LogScanner.Piece;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Gives each rank's lines whole, with one tag before each. Open MPI 4's {@code --tag-output} tags
 * whatever it has just read from a rank, so a line that was written in parts has tags inside it,
 * and other ranks' parts between its own.
 */
final class RankLines implements Listener {
  static final Pattern TAG = Pattern.compile("\\[[^\\[\\]\\s]*,\\d+\\] ?<std(?:out|err)>:");

  /** Past this many characters, the lines that have begun are given as they stand. */
  private static final int MOST_HELD = 4 * 1024 * 1024;

  private final Listener next;
  private final Map<String, StringBuilder> begun = new LinkedHashMap<>();
  private int held;

  RankLines(Listener next) {
    this.next = next;
  }

  @Override
  public void accept(Piece piece) throws IOException, StepFailure {
    String text = piece.text();
    var tags = TAG.matcher(text);
    if (!piece.first() || !piece.last() || !tags.lookingAt()) {
      next.accept(piece);
      return;
    }
    for (boolean more = true; more; ) {
      String tag = tags.group();
      int from = tags.end();
      more = tags.find();
      int to = more ? tags.start() : text.length();
      held += to - from + (begun.containsKey(tag) ? 0 : tag.length());
      StringBuilder line = begun.computeIfAbsent(tag, key -> new StringBuilder(tag));
      line.append(text, from, to);
      if (!more) {
        // The line's end is that of the rank that wrote last.
        begun.remove(tag);
        give(line);
      }
    }
    if (held > MOST_HELD) {
      flush();
    }
  }

  /** Gives the lines that no rank has ended. */
  void flush() throws IOException, StepFailure {
    for (StringBuilder line : begun.values()) {
      give(line);
    }
    begun.clear();
  }

  private void give(StringBuilder line) throws IOException, StepFailure {
    held -= line.length();
    next.accept(new Piece(line.toString(), true, true));
  }
}
