package dev.sortie.cluster.internal;

import dev.sortie.api.Script;

/** For a provider's script that stays on a node, and hears first when the node is taken back. */
public final class NodeNotice {
  private NodeNotice() {}

  /** The text of {@code notice.sh}. */
  public static String functions() {
    return Script.resource(NodeNotice.class, "notice.sh").text();
  }
}
