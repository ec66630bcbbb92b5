package dev.sortie.cluster.ec2;

import dev.sortie.cluster.ec2.internal.CapacitySearch;
import dev.sortie.cluster.ec2.internal.SpendingLimits;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.job.Checkpoint;
import dev.sortie.job.Job;
import dev.sortie.job.Machines;
import dev.sortie.job.Step;
import dev.sortie.rules.internal.Budget;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Answers from the run's job and its cost so far. The store is read only where the job needs it.
 */
record StoredRunFacts(Machines.Ec2 machines, RunContext context)
    implements CapacitySearch.RunFacts {
  @Override
  public SpendingLimits limits(Instant now) {
    if (machines.budget() == null) {
      return new SpendingLimits(machines, Optional.empty(), 0, now);
    }
    double spent =
        context
            .home()
            .store()
            .folder(context.run())
            .costNote()
            .map(note -> note.until(now).dollars())
            .orElse(0.0);
    return new SpendingLimits(machines, Budget.of(context.job().get()), spent, now);
  }

  /**
   * Copies on peers would go with the nodes, a named cluster's disks are meant to last, and a run
   * with {@code min_count} would rather go on with the nodes that it has.
   */
  @Override
  public boolean survivesAMove() {
    Job job = context.job().get();
    List<Checkpoint> checkpoints =
        job.topLevel().stream()
            .flatMap(Step::asWritten)
            .map(Step::checkpoint)
            .filter(Objects::nonNull)
            .toList();
    return job.cluster().name() == null
        && job.cluster().minCount() == null
        && !checkpoints.isEmpty()
        && checkpoints.stream().noneMatch(it -> it.to().equals(Checkpoint.PEER));
  }
}
