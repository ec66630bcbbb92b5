package dev.sortie.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;

/** Compares what the nodes counted, and what the store has, with what a scenario expects. */
record Audit(Sortie sortie, ChaosCluster cluster, Tally tally) {
  Path fetched() {
    return sortie.home().resolveSibling("fetched");
  }

  /** Comes before a run's other checks. Returns its record. */
  JsonNode fetchSucceeded(String run) {
    JsonNode record = sortie.call("wait", run, "--json").succeeds().json();
    sortie.call("fetch", run, fetched().resolve(run)).succeeds();
    tally.add("runs", 1);
    return record;
  }

  /** By the machines' addresses. No other machine may have started anything. */
  void checkStarts(String run, Map<String, List<String>> commands) throws IOException {
    var homes = new TreeMap<>(cluster.homes());
    homes.values().removeIf(home -> !Files.exists(home.resolve("starts-" + run)));
    assertThat(homes).as("the machines of %s", run).containsOnlyKeys(commands.keySet());
    for (var machine : commands.entrySet()) {
      assertThat(Files.readAllLines(homes.get(machine.getKey()).resolve("starts-" + run)))
          .as("the starts of %s on %s", run, machine.getKey())
          .containsExactlyInAnyOrderElementsOf(machine.getValue());
      tally.add("commands started once", machine.getValue().size());
    }
  }

  void checkLogs(String run, int rank, List<String> commands) throws IOException {
    for (String command : commands) {
      String[] parts = command.split("[. ]", -1);
      String key = parts[2].equals("undo") ? "undo.undo" : parts[2];
      var numbers = IntStream.rangeClosed(1, Integer.parseInt(parts[3])).boxed().toList();
      for (String stream : List.of("stdout", "stderr")) {
        Path log =
            fetched()
                .resolve(
                    "%s/logs/%s/node-%d/%s-%s.%s"
                        .formatted(run, parts[0], rank, parts[1], key, stream));
        assertThat(Files.readAllLines(log))
            .as(log.toString())
            .isEqualTo(numbers.stream().map(number -> stream + " " + number).toList());
        tally.add("lines stored once", numbers.size());
      }
    }
  }

  /** With nothing beside it, such as the draft of a broken transfer. */
  void checkArtifact(String run, String step, int rank, String name, Path same) throws IOException {
    Path folder = fetched().resolve("%s/artifacts/%s/node-%d".formatted(run, step, rank));
    assertThat(folder.toFile().list()).as(folder.toString()).containsExactly(name);
    assertThat(Files.mismatch(folder.resolve(name), same))
        .as("the first wrong byte in %s", folder)
        .isEqualTo(-1);
    tally.add("artifacts whole", 1);
  }

  /** The step has printed this file's hash on each of its nodes. */
  void checkHashes(String run, String step, Path file) throws IOException {
    String hash = DigestUtils.sha256Hex(Files.readAllBytes(file));
    try (var nodes = Files.list(fetched().resolve(run + "/logs/" + step))) {
      for (Path node : nodes.toList()) {
        assertThat(node.resolve("1-run.stdout")).content().startsWith(hash);
        tally.add("uploads whole", 1);
      }
    }
  }

  void checkNothingIsLeft() {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () ->
                assertThat(
                        sortie
                            .temporal("workflow", "count", "-q", "ExecutionStatus='Running'")
                            .out())
                    .isEqualToIgnoringWhitespace("Total: 0"));
    cluster.checkNothingIsLeft();
    assertThat(sortie.home().resolve("environments")).isEmptyDirectory();
  }
}
