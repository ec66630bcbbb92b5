package dev.sortie.workflow.internal;

import dev.sortie.rules.internal.Budget;
import dev.sortie.run.AllocationHandle;
import dev.sortie.run.Cost;
import dev.sortie.run.Estate;
import dev.sortie.run.NamedCluster.Holding;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Watch;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a workflow gets a run's machines, replaces them and gives them back. */
public interface Provisioning {
  /** Takes over the machines of an earlier run, and the duty to release them. */
  void inherit(Estate estate);

  /** Before a named cluster is inherited. Returns whether any of its machines is powered off. */
  boolean moveIn(Estate estate);

  /** Returns when every node has answered. */
  void acquire(@Nullable RunRef previous);

  void replace(List<Integer> ranks);

  /** Stops a named cluster; with {@code all}, even machines that were running when it came up. */
  Holding stop(Holding holding, boolean all, Consumer<String> warnings);

  /** Returns warnings. */
  List<String> release(boolean failed);

  /** The machines are no longer this run's concern. */
  void disown();

  /** Empty until they have all answered. */
  List<RunRecord.NodeRecord> nodes();

  Watch machines();

  Estate estate();

  /** What a named cluster's keeper is told. */
  Holding holding(@Nullable Instant deadline);

  AllocationHandle.Traits traits();

  boolean needsWatching();

  /** If not, held machines are released before a retry asks for its own. */
  boolean passesToRetry();

  /** Of the machines that have been given up; null if none was billed. */
  @Nullable Cost cost();

  /** When the run must begin to stop, at the machines' present rate. Empty while none is billed. */
  default Optional<Instant> deadlineUnder(Budget budget) {
    return Optional.empty();
  }
}
