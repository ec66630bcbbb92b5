package dev.sortie.job;

import java.util.List;

/**
 * A job's {@code notify}.
 *
 * @param webhook a URL, or the name of a variable that holds one
 */
public record Notify(String webhook, List<On> on) {
  /** What is worth a message. */
  public enum On {
    FAILURE,
    REGRESSION,
    SUCCESS
  }
}
