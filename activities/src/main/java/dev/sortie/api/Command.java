package dev.sortie.api;

import java.time.Duration;
import java.util.Optional;

/** A command on a node. Its output reaches the store whether or not anyone waits for it. */
public interface Command {
  /**
   * Waits for its end and returns its exit status.
   *
   * @throws StepFailure if it has none: it timed out, was stopped, or went down with its node
   */
  int await() throws StepFailure;

  /** Waits for its end, and fails with its last lines unless it exited with 0. */
  void awaitSuccess() throws StepFailure;

  /** Waits for its end, but no longer than this. Returns whether it has ended. */
  default boolean endsWithin(Duration limit) {
    throw new UnsupportedOperationException();
  }

  /** Waits for this command or one of the others to end, and returns one that has. */
  Command awaitAny(Iterable<Command> others);

  /** Waits for its end and returns up to 1 MiB of its stdout, with secrets masked. */
  String stdout() throws StepFailure;

  /** Waits for its end and returns what it wrote to {@code $SORTIE_OUTPUT} under this name. */
  Optional<String> output(String name) throws StepFailure;

  /** Ends its whole process tree. Stopping what has ended does nothing. */
  void stop() throws StepFailure;
}
