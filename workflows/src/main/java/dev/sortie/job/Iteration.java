package dev.sortie.job;

import java.util.Map;
import java.util.stream.Collectors;

/** One round of a {@code foreach}: its step as it reads with these vars. It has the same id. */
public record Iteration(Map<String, String> vars, Step step) {
  /** Such as {@code size=2, rate=1gbit}. Of a file's keys, only its name is worth showing. */
  public static String label(Map<String, String> vars) {
    boolean ofFile = vars.containsKey("file") && vars.containsKey("dir");
    return vars.entrySet().stream()
        .takeWhile(it -> !ofFile || !it.getKey().equals("dir"))
        .map(it -> it.getKey() + "=" + it.getValue())
        .collect(Collectors.joining(", "));
  }
}
