package dev.sortie.metrics;

import java.util.regex.Pattern;

/**
 * Removes what launchers and NCCL itself write into nccl-tests' output. A row is printed in three
 * pieces, so both can land inside it, glued to a cell.
 */
final class NcclNoise {
  private static final Pattern ENDS_IN_TAG = Pattern.compile(RankLines.TAG + " ?\\S*$");
  private static final Pattern SRUN_LABEL = Pattern.compile("^ *\\d+: ");
  private static final Pattern MESSAGE =
      Pattern.compile(":\\d+:\\d+ \\[-?\\d+\\] (?:\\S+ )?NCCL [A-Z]+|NCCL version ");

  /** What can end a piece: the root, a count of wrong values, an error, or a value of OSU's. */
  private static final Pattern LAST_CELL =
      Pattern.compile("N/A|-1|0(?:e\\+00|\\.\\d+)?|[1-9][\\d.]*(?:e[-+]\\d\\d)?");

  private NcclNoise() {}

  static String remove(String line) {
    String text = withoutMessage(SRUN_LABEL.matcher(line).replaceFirst(""));
    return RankLines.TAG.matcher(text).replaceAll(" ").strip();
  }

  private static String withoutMessage(String line) {
    var message = MESSAGE.matcher(line);
    if (!line.contains("NCCL ") || !message.find()) {
      return line;
    }
    String before = line.substring(0, message.start());
    if (message.group().startsWith("NCCL")) {
      return before;
    }
    // What is left ends in the name of the host that sent the message.
    var tag = ENDS_IN_TAG.matcher(before);
    if (tag.find()) {
      return before.substring(0, tag.start());
    }
    int word = before.lastIndexOf(' ') + 1;
    var cell = LAST_CELL.matcher(before).region(word, before.length());
    return before.substring(0, word > 0 && cell.lookingAt() ? cell.end() : word);
  }
}
