package dev.sortie.shell.internal;

import dev.sortie.api.Script;

/** Reads the shell files that lie beside a class. */
public final class ShellFiles {
  private ShellFiles() {}

  /** Their text, one after the other, with no empty line and no line that is only a comment. */
  public static String withoutComments(Class<?> owner, String... names) {
    return Script.resource(owner, names).text().replaceAll("(?m)^ *(#.*)?\n", "");
  }
}
