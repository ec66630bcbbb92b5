package dev.sortie.bench;

import dev.sortie.rig.Program;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Times things in turns, so that a change in the machine's load meets them all. */
final class Race {
  /** Timed rounds. One more comes first, to warm up. */
  static final int ROUNDS = Integer.getInteger("bench.rounds", 5);

  private Race() {}

  /** Returns the seconds that count. */
  interface Entrant {
    double run() throws Exception;
  }

  /** From its start to its exit, which must be with status 0. */
  static double time(Supplier<Program> command) {
    long began = System.nanoTime();
    command.get().succeeds();
    return since(began);
  }

  static double since(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e9;
  }

  static double[] medians(Entrant... entrants) throws Exception {
    var seconds = new double[entrants.length][ROUNDS + 1];
    for (int round = 0; round <= ROUNDS; round++) {
      for (int i = 0; i < entrants.length; i++) {
        seconds[i][round] = entrants[i].run();
      }
    }
    return Stream.of(seconds)
        .mapToDouble(all -> median(Arrays.copyOfRange(all, 1, all.length)))
        .toArray();
  }

  static double median(double... values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }

  static void report(String work, double own, String peer, double theirs) {
    System.out.printf(
        "%s: %.2f s; %s: %.2f s; ratio %.2f%n", work, own, peer, theirs, own / theirs);
  }
}
