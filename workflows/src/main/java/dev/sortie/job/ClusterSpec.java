package dev.sortie.job;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The machines that a job asks for.
 *
 * @param groups sizes by name, in rank order; empty, or summing to {@code count}
 * @param holdOnFailure zero where the machines are released at once
 * @param recover how often lost nodes may be replaced
 * @param name set for a cluster that is kept from one run to the next
 * @param dir where Sortie keeps its folders on a node; null for the usual place
 * @param work null where the job does not say
 * @param network the job's {@code interface}; null for the one that Sortie logs in by
 * @param minCount how many nodes must be healthy; null where the job does not say
 */
public record ClusterSpec(
    Machines machines,
    int count,
    Map<String, Integer> groups,
    Duration lostAfter,
    Duration holdOnFailure,
    @Nullable Duration maxDuration,
    int recover,
    @Nullable String name,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String dir,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Work work,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String network,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Integer minCount) {
  public static final String NAME = "[A-Za-z0-9][\\w-]{0,62}";

  /** Why a node is lost, in a way that costs a job with a checkpoint no recovery. Follows "It". */
  public static final String TIME_IS_UP = "has reached the time limit of its allocation";

  public static final Duration DEFAULT_LOST_AFTER = Duration.ofMinutes(10);

  /** How long after its deadline a run may take to fetch its files, before its nodes power off. */
  public static final Duration DEADLINE_GRACE = Duration.ofMinutes(1);

  /** Whether nodes that share a file system also share their work folder. */
  public enum Work {
    SHARED,
    PER_NODE
  }

  /** For one with the usual folders and network. */
  public ClusterSpec(
      Machines machines,
      int count,
      Map<String, Integer> groups,
      Duration lostAfter,
      Duration holdOnFailure,
      @Nullable Duration maxDuration,
      int recover,
      @Nullable String name) {
    this(
        machines,
        count,
        groups,
        lostAfter,
        holdOnFailure,
        maxDuration,
        recover,
        name,
        null,
        null,
        null,
        null);
  }

  /** For one without a name. */
  public ClusterSpec(
      Machines machines,
      int count,
      Map<String, Integer> groups,
      Duration lostAfter,
      Duration holdOnFailure,
      @Nullable Duration maxDuration,
      int recover) {
    this(machines, count, groups, lostAfter, holdOnFailure, maxDuration, recover, null);
  }

  public ClusterSpec named(@Nullable String other) {
    return with(machines, other);
  }

  public ClusterSpec on(Machines others) {
    return with(others, name);
  }

  private ClusterSpec with(Machines otherMachines, @Nullable String otherName) {
    return new ClusterSpec(
        otherMachines,
        count,
        groups,
        lostAfter,
        holdOnFailure,
        maxDuration,
        recover,
        otherName,
        dir,
        work,
        network,
        minCount);
  }

  public boolean hasSameMachines(ClusterSpec other) {
    return machines.isSameAs(other.machines)
        && groupByRank().equals(other.groupByRank())
        && hasSameFolders(other);
  }

  public boolean hasSameFolders(ClusterSpec other) {
    return Objects.equals(dir, other.dir)
        && (work == Work.PER_NODE) == (other.work == Work.PER_NODE);
  }

  /**
   * Whether they can be stopped and started again, which EC2 refuses for spot instances.
   *
   * @deprecated knows only the providers of format 1. Ask for the provider's capabilities.
   */
  @Deprecated
  public boolean canStop() {
    return !(machines instanceof Machines.Ec2 ec2)
        || ec2.pools().stream().allMatch(pool -> pool.spot() == Pool.Spot.FALSE);
  }

  /** Each node's group; the empty name where the cluster has no groups. */
  public List<String> groupByRank() {
    return groups.isEmpty()
        ? Collections.nCopies(count, "")
        : groups.entrySet().stream()
            .flatMap(group -> Collections.nCopies(group.getValue(), group.getKey()).stream())
            .toList();
  }
}
