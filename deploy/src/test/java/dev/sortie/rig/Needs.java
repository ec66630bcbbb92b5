package dev.sortie.rig;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** What a test needs of the machine. Without it the test skips, saying why, but in CI it fails. */
public final class Needs {
  private Needs() {}

  public static void tools(String... names) {
    for (String name : names) {
      that(
          Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
              .anyMatch(folder -> Files.isExecutable(Path.of(folder, name))),
          name + " on the PATH");
    }
  }

  /** The folder of a conda environment that {@code dev/install-tools} makes for lab nodes. */
  public static String framework(String name) {
    Path prefix = Path.of("/opt/sortie-dev", name);
    that(Files.exists(prefix.resolve("complete")), name + " from dev/install-tools, run as root");
    return prefix.toString();
  }

  public static void that(boolean present, String what) {
    if (!present && System.getenv("CI") != null) {
      throw new AssertionError("CI must provide " + what);
    }
    assumeTrue(present, "needs " + what);
  }
}
