package dev.sortie.results;

import dev.sortie.run.Phase;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A run as a list shows it.
 *
 * @param held whether its machines are kept after a failure
 * @param nodes how many it has had
 * @param phase as in {@link RunRecord}, and so is {@code waitingFor}
 * @param badNodes whether any of its nodes is marked bad
 */
public record RunSummary(
    String id,
    String key,
    String job,
    Status status,
    boolean regressed,
    boolean held,
    Instant started,
    @Nullable Instant ended,
    int nodes,
    @Nullable Phase phase,
    @Nullable String waitingFor,
    boolean badNodes) {
  public static RunSummary of(RunRecord run) {
    return new RunSummary(
        run.id(),
        run.key(),
        run.job(),
        run.status(),
        run.regressions() != null && !run.regressions().isEmpty(),
        run.heldUntil() != null,
        run.started(),
        run.ended(),
        run.nodes().size(),
        run.phase(),
        run.waitingFor(),
        run.hasBadNodes());
  }

  /** Its status, or that it has succeeded with bad nodes or else with a regression. */
  public String outcome() {
    if (status != Status.SUCCEEDED) {
      return status.word();
    }
    return badNodes ? "bad-nodes" : regressed ? "regressed" : status.word();
  }

  /** Whether it has yet to give its machines back. */
  public boolean hasMachines() {
    return !status.ended() || held;
  }
}
