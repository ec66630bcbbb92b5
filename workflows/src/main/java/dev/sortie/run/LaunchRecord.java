package dev.sortie.run;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where a run's launched machines are, and on what terms. After a recovery it is of the new ones.
 *
 * @param spotNodes how many of them are spot instances
 * @param dollarsPerHour of them all; null if a price is not known
 * @param budget in dollars; null where the job sets none
 * @param budgetDeadline when the budget ends the run, at this price
 */
public record LaunchRecord(
    String region,
    String zone,
    int spotNodes,
    @Nullable Double dollarsPerHour,
    @Nullable Double budget,
    @Nullable Instant budgetDeadline) {}
