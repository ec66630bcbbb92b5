package dev.sortie.command;

import java.io.IOException;

/**
 * Carries a lost connection past {@link Caller}, which would count it against the node. The next
 * call has all of the patience again.
 */
final class BrokenTransfer extends RuntimeException {
  private static final long serialVersionUID = 1;

  private BrokenTransfer(IOException cause) {
    super(cause);
  }

  /** Lets go instead if the cause is an interrupt, which is no break to go on from. */
  static BrokenTransfer of(IOException cause) {
    Threads.checkInterrupt(cause);
    return new BrokenTransfer(cause);
  }
}
