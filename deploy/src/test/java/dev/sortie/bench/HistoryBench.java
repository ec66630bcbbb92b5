package dev.sortie.bench;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.results.Judge;
import dev.sortie.results.internal.Verdicts;
import dev.sortie.rig.Sortie;
import dev.sortie.run.AttemptResult;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Figures;
import dev.sortie.run.Json;
import dev.sortie.run.Machine;
import dev.sortie.run.NodeRegression;
import dev.sortie.run.NodeResult;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.StepCall;
import dev.sortie.run.internal.Gathering;
import dev.sortie.run.internal.StoredNodes;
import dev.sortie.session.Session;
import dev.sortie.store.Home;
import dev.sortie.store.RunFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What a worker does at the end of a step, and of a run, of 1,024 nodes and 50 metrics, in this
 * JVM. The runs are copies of a real one, with more nodes and seeded values.
 */
class HistoryBench {
  private static final int NODES = 1024;
  private static final int METRICS = 50;
  private static final int RUNS = 60;
  private static final int SLOW_RANK = 700;

  private final Random random = new Random(1);

  @Test
  void verdictsAndComparisonAreTimed(@TempDir Path folder) throws IOException {
    try (var sortie = new Sortie(folder)) {
      String metrics =
          IntStream.range(0, METRICS)
              .mapToObj(
                  it ->
                      "metric_%s: {pattern: '(\\d+)', better: higher, outlier: 10%%}".formatted(it))
              .collect(joining(", "));
      String job = "name: fleet\nsteps: [{id: burn, run: echo 650, verdict: true, metrics: {%s}}]";
      var model = (ObjectNode) sortie.run("model", job.formatted(metrics)).succeeds().json();
      ObjectNode earlier = model.deepCopy();
      for (int i = 0; i < RUNS; i++) {
        Instant started = Instant.parse("2020-01-01T00:00:00Z").plus(Duration.ofDays(i));
        String key = RunRef.key(started, "%08x".formatted(i));
        Path run = sortie.home().resolve("store/runs/run-" + i).resolve(key);
        grow(earlier.put("id", "run-" + i).put("key", key), 1);
        Files.writeString(Files.createDirectories(run).resolve("run.json"), earlier.toString());
      }
      System.out.printf("%s runs of %.1f MB%n", RUNS, earlier.toString().length() / 1e6);
      // As their ends would have.
      sortie.call("results", "fleet", "--last", "1").succeeds();

      RunRecord run = Json.MAPPER.treeToValue(grow(model, 0.8), RunRecord.class);
      Home home = Home.of(Map.of("SORTIE_HOME", sortie.home().toString()));
      Supplier<List<Integer>> verdicts = verdicts(home.store().folder(run.ref()), run);
      for (int i = 1; i <= 3; i++) {
        assertThat(timed("verdicts " + i, verdicts)).containsExactly(SLOW_RANK);
        var judge = new Judge(new Session(home, run.ref(), Map.of()));
        assertThat(timed("comparison " + i, () -> judge.conclude(run)).nodeRegressions())
            .map(NodeRegression::rank)
            .hasSize(METRICS)
            .containsOnly(SLOW_RANK);
      }
    }
  }

  /** Stores the nodes' results as an attempt does, and holds them to the step's gates. */
  private static Supplier<List<Integer>> verdicts(RunFolder folder, RunRecord run) {
    List<Integer> ranks = IntStream.range(0, NODES).boxed().toList();
    Machine machine = folder.nodes().get(0).machine();
    folder.save(ranks.stream().map(rank -> ClusterNode.absent(rank, "", machine)).toList());
    var values = run.steps().get(0).nodeMetrics();
    var results =
        ranks.stream()
            .map(
                rank ->
                    new NodeResult(
                        rank,
                        NodeResult.Outcome.SUCCEEDED,
                        "",
                        Map.of(),
                        new Figures(values.get(rank), Map.of())))
            .toList();
    var call =
        new StepCall(
            run.ref(), "burn", 2, 1, ranks, "", Map.of(), Map.of(), false, false, null, null,
            Map.of(), null, null);
    return () -> {
      var stored =
          new StoredNodes(
              folder.results().slim(new AttemptResult(results, Map.of()), false).results(), ranks);
      var wanted = folder.job().allSteps().get(0).results();
      return new Verdicts(folder)
          .gather(
              new Gathering(
                  call, "burn", wanted, List.of(), List.of(stored), ranks, null, true, List.of()))
          .bad();
    };
  }

  private static <T> T timed(String what, Supplier<T> work) {
    long began = System.nanoTime();
    Duration before = ResultsBench.cpu();
    T result = work.get();
    System.out.printf(
        "%s: %.2f s, %.2f s of CPU%n",
        what, (System.nanoTime() - began) / 1e9, ResultsBench.cpu().minus(before).toMillis() / 1e3);
    return result;
  }

  /** Gives it all the nodes, with noise of 1%. */
  private ObjectNode grow(ObjectNode record, double ofSlowRank) {
    ((ObjectNode) record.get("provenance")).put("nodes", Integer.toString(NODES));
    var step = ((ObjectNode) record.at("/steps/0")).put("node_count", NODES);
    var values = step.putObject("node_metrics");
    var nodes = record.putArray("nodes");
    for (int rank = 0; rank < NODES; rank++) {
      String name = "gpu" + rank;
      nodes
          .addObject()
          .put("rank", rank)
          .put("address", name)
          .put("identity", name)
          .put("group", "")
          .put("instance_type", "");
      var own = values.putObject(Integer.toString(rank));
      for (int metric = 0; metric < METRICS; metric++) {
        double value = (650 + 6.5 * random.nextGaussian()) * (rank == SLOW_RANK ? ofSlowRank : 1);
        own.put("metric_" + metric, Math.round(value * 100) / 100.0);
      }
    }
    return record;
  }
}
