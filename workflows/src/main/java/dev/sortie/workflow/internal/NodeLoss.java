package dev.sortie.workflow.internal;

import io.temporal.failure.ActivityFailure;
import io.temporal.failure.ApplicationFailure;
import java.util.Optional;

/** Tells a workflow which node's loss has failed an activity that is not a step's attempt. */
public final class NodeLoss {
  private static final String TYPE = "NodeLost";

  private NodeLoss() {}

  /** For the activity to throw. */
  public static ApplicationFailure failure(int rank, String message) {
    return ApplicationFailure.newNonRetryableFailure(message, TYPE, rank);
  }

  /** Empty if the activity has failed for another reason. */
  public static Optional<Integer> rankIn(ActivityFailure failure) {
    return failure.getCause() instanceof ApplicationFailure cause && TYPE.equals(cause.getType())
        ? Optional.of(cause.getDetails().get(Integer.class))
        : Optional.empty();
  }
}
