package dev.sortie.bench;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code results} and {@code report} over 5,000 stored runs, which are copies of a real one. */
class ResultsBench {
  private static final int RUNS = 5000;
  private static final int TIMES = 5;

  @Test
  void commandsAreTimed(@TempDir Path folder) throws IOException {
    try (var sortie = new Sortie(folder).export("SORTIE_JAVA_OPTIONS", "")) {
      String rows =
          IntStream.range(3, 34)
              .mapToObj(power -> (1L << power) + " 1 float sum -1 1.0 1.0 41.2 0 1.0 1.0 41.1 0\n")
              .collect(joining());
      sortie.write(
          "nccl.log",
          "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
              + rows
              + "# Out of bounds values : 0 OK\n# Avg bus bandwidth : 20\n");
      String job =
          "name: nightly\nupload: nccl.log\nsteps: [{run: cat nccl.log, parse: nccl-tests, metrics: {busbw_peak: {better: higher}}}]";
      sortie.run("model", job).succeeds();
      ObjectNode record = (ObjectNode) sortie.run("model", job).succeeds().json();
      var random = new Random(1);
      for (int i = 0; i < RUNS; i++) {
        String key = "2020%04d-000000000-%08x".formatted(i, i);
        record
            .put("id", "run-" + i)
            .put("key", key)
            .put(
                "started",
                Instant.parse("2020-01-01T00:00:00Z").plus(Duration.ofHours(6L * i)).toString());
        ((ObjectNode) record.at("/figures/0")).put("value", 41.2 + random.nextGaussian());
        Path run =
            Files.createDirectories(sortie.home().resolve("store/runs/run-" + i).resolve(key));
        Files.writeString(run.resolve("run.json"), record.toString());
      }

      Path page = folder.resolve("report.html");
      time(sortie, "results", "nightly");
      assertThat(time(sortie, "results", "nightly", "--csv").lines()).hasSize(1 + 2 * (RUNS + 2));
      time(sortie, "results", "nightly", "--json");
      time(sortie, "report", "nightly", "--out", page.toString());
      assertThat(page).content().contains(RUNS + 2 + " runs");
    }
  }

  private static String time(Sortie sortie, String... words) {
    var seconds = new double[TIMES];
    String out = "";
    for (int i = 0; i < TIMES; i++) {
      long began = System.nanoTime();
      Program call = sortie.call((Object[]) words).succeeds();
      seconds[i] = (System.nanoTime() - began) / 1e9;
      out = call.out();
    }
    Arrays.sort(seconds);
    System.out.printf(
        "%s: median of %d, %.2f s%n",
        String.join(" ", Arrays.copyOf(words, Math.min(3, words.length))),
        TIMES,
        seconds[TIMES / 2]);
    return out;
  }
}
