package dev.sortie.api;

/** What Sortie needs to know of a provider's machines. It never goes by the provider's name. */
public enum Capability {
  /** {@link Goal.Running#replace} is honoured, so a job may have {@code recover}. */
  REPLACE_NODE,
  /** {@link Goal.Stopped} is honoured, so a named cluster can be stopped and keep its disks. */
  STOP,
  /** At its deadline a named cluster is released, even though it could be stopped. */
  RELEASE_AT_DEADLINE,
  /** The release destroys the machines, so nothing on them needs cleaning up before it. */
  DISPOSABLE,
  /**
   * The machines are there with or without Sortie. A retry asks for them anew, a replacement that
   * does not answer is passed over for the next, and a replaced one is cleaned up if it comes back.
   */
  PERMANENT,
  /** {@link Provider#maintain} is called every five seconds while a run has the machines. */
  MAINTAINED,
  /** The machines' timers may give notice that a machine is about to be taken back. */
  PREEMPTIBLE,
  /** The machines cost money by the hour, and there is a {@link Provider#billing}. */
  BILLED,
  /**
   * A move towards {@link Goal.Running} may block for as long as a queue takes, and say why with
   * {@link ProviderContext#waitingFor}. That costs no events in the history. It is tried until it
   * returns, and the move that follows a {@link Progress.Planned} must not block.
   */
  QUEUED,
  /** Nobody is root on the machines, so a job may have no step that needs that. */
  UNPRIVILEGED,
  /** Each node is a container, so no step can pull or start another, or log in to it. */
  CONTAINER,
  /** Other runs use the machines meanwhile, so a job may have no step that acts on a whole one. */
  SHARED,
  /** The nodes are folders and processes on the worker's own machine. */
  WORKER_HOST
}
