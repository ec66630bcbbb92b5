package dev.sortie.chaos;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/**
 * The jobs that run under faults, and what each must have done. A command is written as {@code
 * STEP.SERIAL.KEY LINES}.
 */
final class Scenarios {
  static final int FIRST_RECOVERY = 2;

  /** Over two seconds on the long line, in which a fault is likely. */
  private static final int PAYLOAD_BYTES = 32 << 20;

  private static final List<String> LASTING =
      List.of("lasting.1.first 10", "lasting.1.second 10", "lasting.1.undo 5");

  /** What {@code steps.yaml} starts on every node, beside those. */
  private static final List<String> STEPS =
      List.of(
          "prepare.1.unless 3",
          "prepare.1.run 10",
          "prepare.1.until 3",
          "long.1.run 200",
          "gang.1.run 10",
          "gang.2.run 40",
          "flaky.1.run 10",
          "inner.1.first 10",
          "inner.1.second 10",
          "inner.1.undo 5",
          "check.1.run 5",
          "inner.2.first 10",
          "inner.2.second 10",
          "inner.2.undo 5",
          "check.2.run 5",
          "swept.1.run 11",
          "swept.2.run 12",
          "swept.3.run 13",
          "last.1.run 20");

  private final Sortie sortie;
  private final ChaosCluster cluster;
  private final Faults faults;
  private final Audit audit;
  private final Path payload;

  Scenarios(Sortie sortie, ChaosCluster cluster, Faults faults, Audit audit) throws IOException {
    this.sortie = sortie;
    this.cluster = cluster;
    this.faults = faults;
    this.audit = audit;
    Counted.installIn(sortie.home());
    payload = sortie.write("count.sh", Counted.resource("count.sh")).resolveSibling("payload");
  }

  /** Returns the name of the one whose turn it was. A recovery has a turn for each kind of loss. */
  String play(int turn, String id, boolean secondWorker) throws IOException, InterruptedException {
    var bytes = new byte[PAYLOAD_BYTES];
    new Random(turn).nextBytes(bytes);
    Files.write(payload, bytes);
    try (var round = faults.round(secondWorker)) {
      int place = turn % (FIRST_RECOVERY + cluster.losses().size());
      String name =
          switch (place) {
            case 0 -> steps(round, id);
            case 1 -> namedCluster(round, id);
            default -> recovery(round, id, cluster.losses().get(place - FIRST_RECOVERY));
          };
      audit.checkNothingIsLeft();
      cluster.freeDisks();
      FileUtils.deleteDirectory(audit.fetched().toFile());
      return name;
    }
  }

  private String steps(Faults.Round round, String id) throws IOException, InterruptedException {
    assertThat(run(round, id, cluster.block() + Counted.resource("steps.yaml")).get("warnings"))
        .isEmpty();
    List<String> nodes = new StoredRun(sortie, id).addresses();
    var starts = new HashMap<String, List<String>>();
    for (int rank = 0; rank < ChaosCluster.NODES; rank++) {
      var expected = new ArrayList<>(STEPS);
      expected.addAll(LASTING);
      if (rank == 1) {
        expected.add("flaky.2.run 10");
      }
      starts.put(nodes.get(rank), expected);
      audit.checkLogs(id, rank, expected);
      audit.checkArtifact(id, "last", rank, "result", sortie.write("result", "42\n"));
    }
    audit.checkStarts(id, starts);
    checkCopies(id, 0, 3);
    return "steps";
  }

  /** The second run finds the setup done, and must get the payload that has changed. */
  private String namedCluster(Faults.Round round, String id)
      throws IOException, InterruptedException {
    String job = cluster.block() + Counted.resource("named.yaml");
    List<String> runs = List.of(id + "a", id + "b");
    for (String run : runs) {
      Files.writeString(payload, run, APPEND);
      assertThat(run(round, run, job).get("warnings")).isEmpty();
      checkCopies(run, 1);
    }
    sortie.call("down", "dev").succeeds();
    List<String> nodes = new StoredRun(sortie, runs.get(0)).addresses();
    var work = List.of("work.1.run 40");
    var first = Stream.concat(LASTING.stream(), work.stream()).toList();
    var beforeDown = first.stream().filter(it -> !it.contains("undo")).toList();
    var started = cluster.isDisposable() ? beforeDown : first;
    audit.checkStarts(runs.get(0), nodes.stream().collect(toMap(it -> it, it -> started)));
    audit.checkStarts(runs.get(1), nodes.stream().collect(toMap(it -> it, it -> work)));
    for (int rank = 0; rank < ChaosCluster.NODES; rank++) {
      audit.checkLogs(runs.get(0), rank, beforeDown);
      audit.checkLogs(runs.get(1), rank, work);
      if (cluster.isDisposable()) {
        Files.delete(
            cluster.homes().get(nodes.get(rank)).resolve("left-%s-lasting".formatted(runs.get(0))));
      }
    }
    return "named cluster";
  }

  /** The machine of rank 1 is lost in the middle of a step, and another takes its rank. */
  private String recovery(Faults.Round round, String id, ChaosCluster.Loss loss)
      throws IOException, InterruptedException {
    var run = new StoredRun(sortie, id);
    var training =
        CompletableFuture.supplyAsync(
            () ->
                await()
                    .atMost(Duration.ofMinutes(10))
                    .until(run::addresses, nodes -> areTraining(id, nodes)));
    var repair = training.thenApply(nodes -> cluster.inflict(loss, nodes.get(1)));
    // A new worker counts `lost_after` anew, so the faults soon pause until the loss is found.
    var soonAfter =
        repair.thenRunAsync(() -> {}, CompletableFuture.delayedExecutor(15, TimeUnit.SECONDS));
    sortie.run(id, cluster.block() + Counted.resource("recovery.yaml"), "--detach").succeeds();
    round.rageDuring(run, () -> soonAfter.isDone() && !run.hasGivenUpANode());
    JsonNode record = audit.fetchSucceeded(id);
    List<String> nodes = training.join();
    assertThat(record.get("warnings")).allMatch(it -> it.asText().contains(nodes.get(1)));
    assertThat(Sortie.step(record, "train").get("attempts").asInt()).isOne();
    var survivors = List.of("prepare.1.run 10", "train.1.run 10", "train.2.run 30");
    var spare = List.of("prepare.2.run 10", "train.2.run 30");
    audit.checkStarts(
        id,
        Map.of(
            nodes.get(0), survivors,
            nodes.get(1), survivors.subList(0, 2),
            nodes.get(2), survivors,
            run.addresses().get(1), spare));
    audit.checkLogs(id, 0, survivors);
    audit.checkLogs(id, 1, spare);
    audit.checkLogs(id, 2, survivors);
    checkCopies(id, 1);
    repair.join().run();
    return "recovery from " + loss;
  }

  private boolean areTraining(String id, List<String> nodes) {
    return !nodes.isEmpty()
        && nodes.stream()
            .map(cluster.homes()::get)
            .allMatch(home -> Files.exists(home.resolve("at-" + id)));
  }

  private JsonNode run(Faults.Round round, String id, String job)
      throws IOException, InterruptedException {
    sortie.run(id, job, "--detach").succeeds();
    round.rageDuring(new StoredRun(sortie, id), () -> false);
    return audit.fetchSucceeded(id);
  }

  /**
   * Each job's step {@code copy} checks the payload on every node, and these ranks send it back.
   */
  private void checkCopies(String id, int... ranks) throws IOException {
    for (int rank : ranks) {
      audit.checkArtifact(id, "copy", rank, "copy", payload);
    }
    audit.checkHashes(id, "copy", payload);
  }
}
