package dev.sortie.run;

import org.jspecify.annotations.Nullable;

/**
 * One way to get nodes with some GPUs from a cloud.
 *
 * @param gpus of each node, as a job may write them
 * @param market {@code spot} or {@code on_demand}
 * @param dollarsPerHour of all {@code count} nodes; null if the price is not known
 * @param spotScore AWS's spot placement score of the zone, from 1 to 10; null if it is not known
 * @param reservedNodes how many nodes the account's open reservations there have room for
 * @param quotaNodes how many more nodes the account's quota allows; null if that is not known
 */
public record GpuOffer(
    String region,
    String zone,
    String instanceType,
    String gpus,
    String market,
    int count,
    @Nullable Double dollarsPerHour,
    @Nullable Integer spotScore,
    int reservedNodes,
    @Nullable Integer quotaNodes) {
  public static final String SPOT = "spot";
  public static final String ON_DEMAND = "on_demand";
}
