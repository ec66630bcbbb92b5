package dev.sortie.engine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * The file {@code private}. It exists while the user wants a private engine, and says how that went
 * for the last server. It is not in {@code engine.json}, where a field that it does not know would
 * stop an earlier Sortie. Calls that change it need the engine's lock.
 */
record Privacy(Path file) {
  boolean isWanted() {
    return Files.exists(file);
  }

  /** The server that runs then counts as not yet tried. */
  void want() throws IOException {
    write("");
  }

  void giveUp() throws IOException {
    Files.deleteIfExists(file);
  }

  void note(long serverPid, boolean enclosed) throws IOException {
    write(serverPid + (enclosed ? " enclosed" : " open"));
  }

  boolean encloses(long serverPid) {
    return isWanted() && EngineFiles.read(file).equals(serverPid + " enclosed");
  }

  /** True for a server from before the wish, or one that an earlier Sortie has started. */
  boolean isUntriedFor(long serverPid) {
    return isWanted() && !EngineFiles.read(file).startsWith(serverPid + " ");
  }

  private void write(String text) throws IOException {
    Path draft = Files.writeString(file.resolveSibling("private.new"), text);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
