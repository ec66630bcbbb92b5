package dev.sortie.rules.internal;

import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Job;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * What a run may spend on its machines.
 *
 * @param timeToStop see {@link Job#timeToStop}
 */
public record Budget(double dollars, Duration timeToStop) {
  private static final Duration LONGEST = Duration.ofDays(3650);

  public static Optional<Budget> of(Job job) {
    return job.cluster().machines().spendingLimit().map(it -> new Budget(it, job.timeToStop()));
  }

  /** The time from a deadline until the nodes power off, which the budget must pay for too. */
  public Duration reserve() {
    return timeToStop.plus(ClusterSpec.DEADLINE_GRACE);
  }

  /**
   * When a run that has spent so much by this time must begin to stop. Empty while nothing bills.
   */
  public Optional<Instant> deadline(double spent, Instant at, double dollarsPerHour) {
    if (dollarsPerHour <= 0) {
      return Optional.empty();
    }
    double millis =
        Math.min((dollars - spent) / dollarsPerHour * 3_600_000, (double) LONGEST.toMillis());
    return Optional.of(at.plusMillis((long) millis).minus(reserve()));
  }
}
