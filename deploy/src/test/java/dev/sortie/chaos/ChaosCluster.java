package dev.sortie.chaos;

import dev.sortie.rig.Lab;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What differs between the kinds of cluster that the scenarios run on. */
interface ChaosCluster extends AutoCloseable {
  int NODES = 4;

  /** How a run can lose a machine for good. */
  enum Loss {
    EVICTION,
    DELETION,
    POWER_CUT
  }

  /** A worker has begun to make or remove machines. */
  record Move(String name, long worker) {}

  Lab lab();

  void logIn(Sortie user) throws IOException;

  /** A job's {@code cluster} block, with no {@code count}. */
  String block();

  /** The faults that only this kind has. Some are for this node, and some last this long. */
  List<Fault> faults(StoredRun run, int node, int millis);

  /** Waits for the next fault: at least this long, unless a move begins. */
  Optional<Move> awaitMove(int millis) throws InterruptedException;

  /** Whether {@code down} destroys the machines, and so runs no clean-up action on them. */
  boolean isDisposable();

  List<Loss> losses();

  /** Returns what puts the lab right once the run has ended. */
  Runnable inflict(Loss loss, String address);

  /** The home folder of each machine there has been, by its address. */
  Map<String, Path> homes();

  void checkNothingIsLeft();

  /** The nodes' disks are in memory. */
  void freeDisks();

  @Override
  void close() throws IOException;
}
