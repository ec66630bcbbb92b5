package dev.sortie.run;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt went.
 *
 * @param nodes those that failed come first, in the order in which they did. Empty if nothing was
 *     begun because a node turned out to have rebooted
 * @param boots the new boot id of each node that has rebooted, by rank
 * @param finding why the step will miss a gate, where its type has looked into that
 */
public record AttemptResult(
    List<NodeResult> nodes, Map<Integer, String> boots, @Nullable Finding finding) {
  public AttemptResult(List<NodeResult> nodes, Map<Integer, String> boots) {
    this(nodes, boots, null);
  }

  /** The culprits are the ranks of the nodes that are better replaced. */
  public record Finding(List<Integer> culprits, String text) {}
}
