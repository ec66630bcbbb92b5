package dev.sortie.store.internal;

import dev.sortie.store.StoreFailure;
import java.util.function.Consumer;

/** One damaged run must not hide the others from a list. */
public final class DamagedRuns {
  private DamagedRuns() {}

  /** Says that a run is left out. A failure that may pass is no damage, and is thrown again. */
  public static void leaveOut(StoreFailure failure, Consumer<String> notices) {
    if (failure.mayPass()) {
      throw failure;
    }
    notices.accept("Left out a run: " + failure.getMessage());
  }
}
