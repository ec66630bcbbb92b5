package dev.sortie.command;

import dev.sortie.api.StepFailure;

/** A failure on one node, and when it happened, which may be well before it was noticed. */
public final class NodeFailure extends StepFailure {
  private static final long serialVersionUID = 1;

  private final long nanoTime;
  private final boolean loss;

  public NodeFailure(int rank, String message, long nanoTime) {
    this(rank, message, nanoTime, false);
  }

  NodeFailure(int rank, String message, long nanoTime, boolean loss) {
    super(rank, message);
    this.nanoTime = nanoTime;
    this.loss = loss;
  }

  /** The failure of a node that has just been given up. */
  public static NodeFailure loss(int rank, String message) {
    return new NodeFailure(rank, message, System.nanoTime(), true);
  }

  /** Whether the node has been given up. */
  public boolean isLoss() {
    return loss;
  }

  /** On the scale of {@link System#nanoTime}. */
  public long nanoTime() {
    return nanoTime;
  }
}
