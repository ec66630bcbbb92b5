package dev.sortie.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;

/** A program that a test has started. The accessors for its results wait for its end. */
public final class Program {
  /** The root of the checkout. */
  public static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();

  static {
    // Awaitility's own ten seconds are a few calls of Sortie on busy cores.
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
  }

  private final List<String> command;
  private final Path stdout;
  private final Path stderr;
  private final Process process;

  public Program(List<String> command, Map<String, String> variables) {
    this.command = command;
    try {
      stdout = scratch();
      stderr = scratch();
      var builder = new ProcessBuilder(command).directory(PROJECT.toFile());
      builder.environment().putAll(variables);
      process = builder.redirectOutput(stdout.toFile()).redirectError(stderr.toFile()).start();
      process.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Program start(String... command) {
    return new Program(List.of(command), Map.of());
  }

  public Process process() {
    return process;
  }

  public int exit() {
    try {
      if (!process.waitFor(5, TimeUnit.MINUTES)) {
        process.destroyForcibly();
        throw new AssertionError("did not end: " + this);
      }
      return process.exitValue();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Fails the test, with all that was printed, unless it ends with this status. */
  public Program exits(int status) {
    assertThat(exit()).as(this::toString).isEqualTo(status);
    return this;
  }

  public Program succeeds() {
    return exits(0);
  }

  public String out() {
    return text(outFile());
  }

  public Path outFile() {
    exit();
    return stdout;
  }

  public String err() {
    exit();
    return errSoFar();
  }

  public String outSoFar() {
    return text(stdout);
  }

  public String errSoFar() {
    return text(stderr);
  }

  /** Waits for the condition, but no longer than the program lasts. */
  public void awaitUntil(Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofMinutes(4))
        .pollInterval(Duration.ofMillis(300))
        .failFast(
            () -> assertThat(process.isAlive() || condition.call()).as(this::toString).isTrue())
        .untilAsserted(() -> assertThat(condition.call()).as(this::toString).isTrue());
  }

  public void awaitErr(String text) {
    awaitUntil(() -> errSoFar().contains(text));
  }

  /** Waits until it has printed a forwarded address, and returns the first. */
  public String awaitUrl() {
    var url = Pattern.compile("(?m)(?<=: )http://localhost:\\d+/\\S*(?=\\n)");
    awaitUntil(() -> url.matcher(outSoFar() + errSoFar()).find());
    return url.matcher(outSoFar() + errSoFar()).results().findFirst().orElseThrow().group();
  }

  public JsonNode json() {
    try {
      return new ObjectMapper().readTree(out());
    } catch (IOException e) {
      throw new AssertionError("printed no JSON: " + this, e);
    }
  }

  @Override
  public String toString() {
    return command + "\n" + text(stderr) + text(stdout);
  }

  private static Path scratch() throws IOException {
    Path file = Files.createTempFile("sortie-test", ".txt");
    file.toFile().deleteOnExit();
    return file;
  }

  private static String text(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
