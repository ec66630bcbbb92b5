package dev.sortie.chaos;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Does the damage, and mends it later. The seed fixes the kinds, targets and lengths of the faults;
 * what a run is doing when one strikes varies. Only a fault that hits something is counted.
 */
final class Faults {
  /** So that a run ends even on a machine where the faults leave it no time to work. */
  private static final int MOST_IN_A_RUN = 100;

  /** In a lab with many faults, some freezes outlast a step's heartbeat timeout. */
  private static final int LONG_FREEZE_MILLIS = 65_000;

  private static final int MANY = 50;

  private final Sortie sortie;
  private final ChaosCluster cluster;
  private final Random random;
  private final Tally tally;
  private final int most;

  Faults(Sortie sortie, ChaosCluster cluster, Random random, Tally tally, int most) {
    this.sortie = sortie;
    this.cluster = cluster;
    this.random = random;
    this.tally = tally;
    this.most = most;
  }

  Round round(boolean secondWorker) {
    return new Round(secondWorker);
  }

  /** The faults of one scenario. They overlap, though each target has only one at a time. */
  final class Round implements AutoCloseable {
    private final ScheduledExecutorService menders = Executors.newScheduledThreadPool(8);
    private final Map<String, CompletableFuture<?>> broken = new HashMap<>();
    private volatile Program second;

    private Round(boolean secondWorker) {
      second = secondWorker ? sortie.call("worker") : null;
    }

    /** Returns with all mended, when the run has ended or has had its faults. */
    void rageDuring(StoredRun run, BooleanSupplier calm) throws IOException, InterruptedException {
      int limit = Math.min(most, tally.faults() + MOST_IN_A_RUN);
      while (tally.faults() < limit) {
        await().atMost(Duration.ofMinutes(4)).until(() -> !calm.getAsBoolean() || run.hasEnded());
        Optional<ChaosCluster.Move> move = cluster.awaitMove(200 + random.nextInt(5000));
        if (run.hasEnded()) {
          break;
        }
        // Half outlast a short heartbeat timeout, and some the patience of a connection.
        int millis = random.nextInt(4) == 0 ? 12_000 + random.nextInt(4000) : random.nextInt(8000);
        boolean atSecond =
            second != null
                && move.map(it -> it.worker() == second.process().pid())
                    .orElse(random.nextBoolean());
        var faults = new ArrayList<>(ofWorker(atSecond, millis));
        if (move.isEmpty() || random.nextBoolean()) {
          faults.addAll(ofOthers(run, 1 + random.nextInt(ChaosCluster.NODES), millis));
        }
        Fault fault = faults.get(random.nextInt(faults.size()));
        if (strike(fault)) {
          tally.addFault(fault.kind());
          log(run, fault, move);
          move.ifPresent(it -> tally.add("faults at a " + it.name(), 1));
        }
      }
      broken.values().forEach(CompletableFuture::join);
    }

    private List<Fault> ofWorker(boolean atSecond, int millis) throws IOException {
      String worker = atSecond ? "second" : "worker_pid";
      long pid = pidOf(worker);
      int frozen = random.nextInt(10) == 0 && most >= MANY ? LONG_FREEZE_MILLIS : millis;
      return List.of(
          new Fault(
              "KILL_WORKER", worker, () -> send("KILL", pid), millis / 4, () -> restart(atSecond)),
          new Fault(
              "FREEZE_WORKER", worker, () -> send("STOP", pid), frozen, () -> send("CONT", pid)));
    }

    private List<Fault> ofOthers(StoredRun run, int node, int millis) throws IOException {
      Lab lab = cluster.lab();
      long pid = pidOf("server_pid");
      var faults = new ArrayList<>(cluster.faults(run, node, millis));
      faults.add(
          new Fault(
              "KILL_SERVER", "server", () -> send("KILL", pid), millis / 2, () -> restart(false)));
      faults.add(
          new Fault(
              "CUT_CABLE",
              "cable " + node,
              () -> lab.lab("cut", node).succeeds().exit() == 0,
              millis,
              () -> lab.lab("join", node).succeeds()));
      return faults;
    }

    private boolean strike(Fault fault) {
      CompletableFuture<?> earlier = broken.get(fault.target());
      if ((earlier != null && !earlier.isDone()) || !fault.strike().getAsBoolean()) {
        return false;
      }
      var later = CompletableFuture.delayedExecutor(fault.millis(), TimeUnit.MILLISECONDS, menders);
      broken.put(fault.target(), CompletableFuture.runAsync(fault.cure(), later));
      return true;
    }

    /** For whoever must find out why a run has failed. */
    private void log(StoredRun run, Fault fault, Optional<ChaosCluster.Move> move)
        throws IOException {
      Files.writeString(
          sortie.home().resolveSibling("faults.log"),
          "%s %s: %s of %s for %d ms%s%n"
              .formatted(
                  Instant.now(),
                  run.id(),
                  fault.kind(),
                  fault.target(),
                  fault.millis(),
                  move.map(it -> " at a " + it.name()).orElse("")),
          CREATE,
          APPEND);
    }

    /** From the engine's own file, since asking the CLI would take longer than most faults. */
    private long pidOf(String target) throws IOException {
      return target.equals("second")
          ? second.process().pid()
          : new ObjectMapper()
              .readTree(sortie.home().resolve("engine/engine.json").toFile())
              .get(target)
              .asLong();
    }

    private boolean send(String signal, long pid) {
      return Program.start("kill", "-" + signal, Long.toString(pid)).exit() == 0;
    }

    private void restart(boolean theSecond) {
      if (theSecond) {
        second = sortie.call("worker");
      } else {
        // It fails if the next fault kills the server while that starts; that fault's cure follows.
        sortie.call("server", "start").exit();
      }
    }

    @Override
    public void close() {
      broken.values().forEach(CompletableFuture::join);
      menders.shutdown();
      if (second != null) {
        second.process().destroyForcibly();
      }
    }
  }
}
