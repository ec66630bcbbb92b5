package dev.sortie.command;

import java.io.IOException;
import java.util.Objects;

/**
 * Carries a lost connection past {@link Caller}, which would count it against the node. The next
 * call has all of the patience again.
 */
final class BrokenTransfer extends RuntimeException {
  private static final long serialVersionUID = 1;

  BrokenTransfer(IOException cause) {
    super(cause);
  }

  /** An interrupt is no break to go on from. */
  void checkInterrupt() {
    Threads.checkInterrupt((IOException) Objects.requireNonNull(getCause()));
  }
}
