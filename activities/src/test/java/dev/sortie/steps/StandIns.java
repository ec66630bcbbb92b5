package dev.sortie.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sortie.api.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Collectors;

/** Runs a step's script on this machine, with some tools replaced by shell of the test's own. */
public final class StandIns {
  private final Path root;

  public record Result(int exit, String output) {}

  /** The stand-ins get the folder as {@code $ROOT}. */
  public StandIns(Path root) throws IOException {
    this.root = root;
    Files.createDirectories(root.resolve("bin"));
    Files.createFile(root.resolve("calls"));
    tool("sudo", "shift; exec \"$@\"");
  }

  public void tool(String name, String body) throws IOException {
    Path file = root.resolve("bin").resolve(name);
    Files.writeString(file, "#!/bin/bash\necho \"${0##*/} $*\" >>\"$ROOT/calls\"\n" + body);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  /** The calls of one stand-in so far, with the root left out of their paths. */
  public List<String> calls(String name) throws IOException {
    return Files.readAllLines(root.resolve("calls")).stream()
        .filter(call -> call.startsWith(name + " "))
        .map(call -> call.replace(root.toString(), ""))
        .toList();
  }

  public void need(String tools) throws IOException, InterruptedException {
    boolean present = run(Script.of("type -P " + tools)).exit() == 0;
    assumeTrue(present || System.getenv("CI") != null, "needs " + tools);
  }

  public Result run(Script script) throws IOException, InterruptedException {
    var text = new StringBuilder();
    script.variables().forEach((name, value) -> text.append(name + "=" + quote(value) + "\n"));
    script
        .arrays()
        .forEach(
            (name, values) ->
                text.append(
                    values.stream()
                        .map(StandIns::quote)
                        .collect(Collectors.joining(" ", name + "=(", ")\n"))));
    var builder = new ProcessBuilder("bash", "-eo", "pipefail", "-c", text + script.text());
    builder.environment().put("ROOT", root.toString());
    builder.environment().put("SORTIE_OUTPUT", root.resolve("output").toString());
    builder.environment().put("PATH", root + "/bin:/usr/bin:/bin:/usr/sbin:/sbin");
    Process process = builder.directory(root.toFile()).redirectErrorStream(true).start();
    process.getOutputStream().close();
    var output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Result(process.waitFor(), output.replace(root.toString(), ""));
  }

  private static String quote(String value) {
    return "'" + value.replace("'", "'\\''") + "'";
  }
}
