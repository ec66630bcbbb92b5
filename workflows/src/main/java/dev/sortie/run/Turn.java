package dev.sortie.run;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Names one iteration of a {@code foreach}.
 *
 * @param sweep the step's id, behind the ids and numbers of the iterations around it: {@code a/3/b}
 * @param blob see {@link dev.sortie.job.Action.Sweep}
 * @param number from 1
 */
public record Turn(String sweep, String blob, int number) {
  /** What the names of the sweeps inside it start with. */
  public String path() {
    return sweep + "/" + number;
  }

  /** Its number, behind those of the iterations around it: {@code 3-2}. */
  public String numbers() {
    String[] parts = path().split("/", -1);
    return IntStream.range(0, parts.length / 2)
        .mapToObj(i -> parts[2 * i + 1])
        .collect(Collectors.joining("-"));
  }
}
