package dev.sortie.cli;

import java.io.IOException;

/** The programs that a command starts for the user. */
final class Children {
  private Children() {}

  /** Whether both stdin and stdout are one, as the launcher has found. */
  static boolean hasTerminal() {
    return Boolean.getBoolean("sortie.interactive");
  }

  /** Gives it this command's streams, and returns its exit status. */
  static int attach(ProcessBuilder program) throws IOException, InterruptedException {
    return start(program.inheritIO()).waitFor();
  }

  /** It is ended if this command is. */
  static Process start(ProcessBuilder program) throws IOException {
    Process process = program.start();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  process.descendants().forEach(ProcessHandle::destroy);
                  process.destroy();
                }));
    return process;
  }
}
