package dev.sortie.run;

import dev.sortie.job.ClusterSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Asks for a sweep's iterations from one on, for as long as they fit one history.
 *
 * @param group the id of the group that the sweep is a member of
 * @param outside the steps that the iterations refer to
 * @param mayRecover whether a lost node would be replaced
 */
public record SweepCall(
    RunRef run,
    ClusterSpec spec,
    List<RunRecord.NodeRecord> nodes,
    Turn from,
    int count,
    @Nullable String group,
    List<StepRecord> outside,
    FleetState fleet,
    boolean mayRecover,
    Pace pace) {
  /** What a run knows of its nodes; see {@code Fleet}. */
  public record FleetState(
      Map<String, Integer> serials,
      Map<Integer, String> boots,
      List<Integer> lost,
      List<Integer> slow) {}

  /** How long the iterations that have run have taken. */
  public record Pace(Duration spent, int done) {
    public Pace after(Duration one) {
      return new Pace(spent.plus(one), done + 1);
    }
  }

  /**
   * How far it got.
   *
   * @param next the first iteration that has yet to succeed, or to fail with the sweep going on
   * @param error why that one has failed; null if it was cancelled or has not begun
   */
  public record Result(
      int next, @Nullable String error, FleetState fleet, Pace pace, List<String> warnings) {}
}
