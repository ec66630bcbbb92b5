package dev.sortie.api;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Gets a run's machines and gives them back.
 *
 * <p>Any call may be repeated with the same arguments, also by another worker, may lose its answer,
 * and may be interrupted. So whatever must be remembered goes into the {@link Allocation}. Any
 * exception means "try again". While machines are being got, that is done 12 times, and not at all
 * after a {@link ProviderFailure}. A stop or a release is tried until it returns.
 */
public interface Provider {
  /** Checks the settings and chooses names. It changes nothing. */
  Allocation plan() throws ProviderFailure, IOException, InterruptedException;

  /**
   * Makes one move towards the goal. It makes only what this allocation already records. To make
   * anything else, it first returns that in {@link Progress.Planned}. Every side effect is thus in
   * the history before it happens, and a release always knows what to look for.
   */
  Progress advance(Allocation allocation, Goal goal)
      throws ProviderFailure, IOException, InterruptedException;

  /** The machines by rank, once {@link Goal.Running} is reached. */
  List<Machine> machines(Allocation allocation)
      throws ProviderFailure, IOException, InterruptedException;

  /** How many GPUs the run has on a machine, where the provider has granted it a number. */
  default OptionalInt grantedGpus(Allocation allocation, Machine machine) {
    return OptionalInt.empty();
  }

  /** The way to a machine. Nothing is dialled before it is used. */
  Transport transport(Machine machine);

  /**
   * How the machines stand, by rank; none before any has been chosen. It changes nothing. The
   * default suits machines that are always there.
   */
  default List<NodeState> observe(Allocation allocation)
      throws ProviderFailure, IOException, InterruptedException {
    return machines(allocation).stream().<NodeState>map(NodeState.Up::new).toList();
  }

  /**
   * Like {@link #observe}, but it may also keep the machines alive, and leave out those that it has
   * no news of. See {@link Capability#MAINTAINED}.
   */
  default List<NodeState> maintain(Allocation allocation, Optional<Instant> deadline)
      throws ProviderFailure, IOException, InterruptedException {
    return observe(allocation);
  }

  /** Says that the machines are still wanted: each minute of a run, and when the deadline moves. */
  default void renew(Allocation allocation, Optional<Instant> deadline)
      throws ProviderFailure, IOException, InterruptedException {}

  /** Present where the machines power themselves off when no worker comes back. */
  default Optional<ShutdownTimer> timer(Allocation allocation) {
    return Optional.empty();
  }

  /** Present with {@link Capability#BILLED}. */
  default Optional<Billing> billing(Allocation allocation) {
    return Optional.empty();
  }

  /** For {@code sortie doctor}: what would stop this plan. It changes nothing. */
  default List<Diagnosis> check(Allocation plan)
      throws ProviderFailure, IOException, InterruptedException {
    return List.of();
  }

  /** How many machines the settings select; see {@link ProviderType#needsCounting}. */
  default int count() throws ProviderFailure, IOException, InterruptedException {
    throw new ProviderFailure("the provider cannot count its machines. Set the cluster's `count`.");
  }
}
