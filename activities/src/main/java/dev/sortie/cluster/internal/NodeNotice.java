package dev.sortie.cluster.internal;

import dev.sortie.shell.internal.ShellFiles;

/** For a provider's script that stays on a node, and hears first when the node is taken back. */
public final class NodeNotice {
  public static final String FUNCTIONS = ShellFiles.withoutComments(NodeNotice.class, "notice.sh");

  private NodeNotice() {}
}
