package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Many commands at once, where nothing has been prepared for them. */
class ColdStartIT {
  private static final int AT_ONCE = 10;

  @TempDir Path folder;

  @Test
  void tenRunsOnAColdEngineAllRunAndLeaveNoSecret() {
    try (var sortie = new Sortie(folder)) {
      sortie.export("AWS_ACCESS_KEY_ID", "dummy").export("AWS_SECRET_ACCESS_KEY", "hunter2");
      Path job = sortie.write("job.yaml", "steps: [{run: echo}]");

      var runs = IntStream.range(0, AT_ONCE).mapToObj(i -> sortie.call("run", job)).toList();

      for (Program run : runs) {
        assertThat(run.succeeds().err()).doesNotContain("DEADLINE", "Exception", "credentials");
      }
      assertThat(sortie.call("ls", "--json").succeeds().json()).hasSize(AT_ONCE);
      sortie.awaitNoStoredVariables();
    }
  }

  /** The stand-in for Java is slow to tell its version, as Java is on a busy machine. */
  @Test
  @Quick
  void onlyOneOfTenCommandsHasAClassArchiveMade() throws IOException {
    Path launcher = Files.createDirectories(folder.resolve("sortie/bin")).resolve("sortie");
    Files.copy(Program.PROJECT.resolve("deploy/bin/sortie"), launcher);
    Files.createDirectories(folder.resolve("sortie/lib"));
    Path made = folder.resolve("made");
    Path java = Files.createDirectories(folder.resolve("jdk/bin")).resolve("java");
    Files.writeString(
        java,
        """
        #!/bin/bash
        for word; do
          case $word in
            -version) sleep 0.5 ;;
            -XX:ArchiveClassesAtExit=*) echo "$word" >>"$MADE" && touch "${word#*=}" ;;
          esac
        done
        """);
    Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
    var variables =
        Map.of(
            "JAVA_HOME", folder.resolve("jdk").toString(),
            "XDG_CACHE_HOME", folder.resolve("cache").toString(),
            "MADE", made.toString());

    IntStream.range(0, AT_ONCE)
        .mapToObj(i -> new Program(List.of("bash", launcher.toString(), "ls"), variables))
        .toList()
        .forEach(Program::succeeds);

    Awaitility.await()
        .untilAsserted(
            () -> assertThat(folder.resolve("cache/sortie")).isDirectoryContaining("glob:**.jsa"));
    assertThat(Files.readAllLines(made)).hasSize(1);
  }
}
