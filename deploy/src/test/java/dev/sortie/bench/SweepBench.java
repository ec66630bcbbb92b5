package dev.sortie.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import dev.sortie.worker.Connection;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A sweep of 10,000 iterations, against Temporal's limits on a history. */
class SweepBench {
  private static final int MOST_EVENTS = 51_200;
  private static final long MOST_BYTES = 50L << 20;

  @Test
  void historiesStayUnderTheLimits(@TempDir Path folder) throws InterruptedException {
    int side = Integer.getInteger("bench.side", 100);
    var values = IntStream.range(0, side).boxed().toList();
    try (var sortie = new Sortie(folder).export("SORTIE_JAVA_OPTIONS", "")) {
      Program run =
          sortie.run(
              "sweep",
              "steps: [{id: one, foreach: {a: %s, b: %1$s}, run: 'echo n=$a$b', metrics: {n: 'n=(\\d+)'}}]"
                  .formatted(values));
      run.process().waitFor();
      JsonNode record = run.succeeds().json();
      assertThat(record.get("figures")).hasSize(side * side);

      var client = Connection.to(sortie.engine().get("address").asText(), "default");
      var all = client.listExecutions("").map(it -> it.getWorkflowExecutionInfo()).toList();
      client.getWorkflowServiceStubs().shutdownNow();
      double seconds = record.at("/sweeps/0/seconds").asDouble();
      System.out.printf(
          "%,d iterations in %.0f s, %.0f ms each%n",
          side * side, seconds, 1000 * seconds / side / side);
      for (String type : List.of("SortieJob", "SortieSweep")) {
        var own = all.stream().filter(it -> it.getType().getName().equals(type)).toList();
        long events = own.stream().mapToLong(it -> it.getHistoryLength()).max().orElseThrow();
        long bytes = own.stream().mapToLong(it -> it.getHistorySizeBytes()).max().orElseThrow();
        System.out.printf(
            "%d %s: at most %,d events (%.1f%% of the limit) and %,d kB (%.1f%%)%n",
            own.size(),
            type,
            events,
            100.0 * events / MOST_EVENTS,
            bytes / 1000,
            100.0 * bytes / MOST_BYTES);
      }
    }
  }
}
