package dev.sortie.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.run.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A user of the real {@code ./sortie}, whose store is empty at first. */
public final class Sortie implements AutoCloseable {
  /**
   * With no core to spare, a short-lived JVM spends more on eager compiling than it gains. Nor need
   * its classes be verified again at each of the suite's many starts.
   */
  public static final String JAVA_OPTIONS =
      "-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=5 -XX:+UnlockDiagnosticVMOptions -XX:-PrintWarnings -XX:-BytecodeVerificationRemote";

  static final String HOME_NAME = "sortie's home";

  private final Path folder;
  private final Path home;
  private final boolean shared;
  private final Map<String, String> variables = new HashMap<>();

  /**
   * One with an engine that is not running yet, for a test of how that starts. The folder holds its
   * {@code SORTIE_HOME}, the user's {@code HOME} and the test's job files.
   */
  public Sortie(Path folder) {
    this(folder, false);
  }

  private Sortie(Path folder, boolean shared) {
    Needs.tools("temporal");
    this.folder = folder;
    this.shared = shared;
    home = shared ? SharedHome.PATH : folder.resolve(HOME_NAME);
    variables.put("SORTIE_HOME", home().toString());
    variables.put("SORTIE_JAVA_OPTIONS", JAVA_OPTIONS);
    variables.put("HOME", write("user/.profile", "").getParent().toString());
  }

  /** One that takes over the engine of this JVM's earlier tests. Only one may be open at a time. */
  public static Sortie shared(Path folder) {
    return new Sortie(folder, true);
  }

  public Path home() {
    return home;
  }

  /** Sets a variable for all later calls. */
  public Sortie export(String name, String value) {
    variables.put(name, value);
    return this;
  }

  /** Starts {@code ./sortie} in the root of the checkout. */
  public Program call(Object... words) {
    return shell(
        Stream.concat(Stream.of(Program.PROJECT.resolve("sortie")), Stream.of(words)).toArray());
  }

  /** Starts any program there, with this user's variables. */
  public Program shell(Object... words) {
    return new Program(Stream.of(words).map(Object::toString).toList(), variables);
  }

  /** Starts Temporal's own CLI, aimed at this engine. */
  public Program temporal(String... words) {
    var command = new ArrayList<>(List.of("temporal"));
    command.addAll(List.of(words));
    command.addAll(List.of("--address", engine().get("address").asText()));
    return new Program(command, variables);
  }

  /** What {@code sortie server status --json} would print. */
  public JsonNode engine() {
    return Json.MAPPER.valueToTree(SharedHome.engineOf(home).status());
  }

  /** Ends the engine's {@code worker_pid} or {@code server_pid} as a crash would. */
  public void kill(String... parts) {
    JsonNode engine = engine();
    for (String part : parts) {
      assertThat(ProcessHandle.of(engine.get(part).asLong()).orElseThrow().destroyForcibly())
          .isTrue();
    }
  }

  public JsonNode status(String run) {
    return call("status", run, "--json").succeeds().json();
  }

  /** Waits until the run's logs contain the text. */
  public void awaitLog(String run, String text) {
    Program logs = call("logs", run, "--follow");
    try {
      await()
          .atMost(Duration.ofMinutes(3))
          .until(() -> logs.outSoFar().contains(text) || !logs.process().isAlive());
      assertThat(logs.outSoFar()).as(logs::toString).contains(text);
    } finally {
      logs.process().destroy();
    }
  }

  /** A run's variables are removed just after its record has ended, and its command with that. */
  public void awaitNoStoredVariables() {
    await().untilAsserted(() -> assertThat(home.resolve("environments")).isEmptyDirectory());
  }

  /** Runs a job, given as text, under this id. It prints {@code run.json}. */
  public Program run(String id, String job, Object... more) {
    var words =
        new ArrayList<Object>(List.of("run", write(id + ".yaml", job), "--id", id, "--json"));
    words.addAll(List.of(more));
    return call(words.toArray());
  }

  /** The stdout of one step on one node. */
  public String raw(String run, String step, int rank) {
    return call("logs", run, "--step", step, "--node", rank, "--raw").succeeds().out();
  }

  /** The entry for one step in {@code run.json}. */
  public static JsonNode step(JsonNode run, String id) {
    for (JsonNode step : run.get("steps")) {
      if (step.get("id").asText().equals(id)) {
        return step;
      }
    }
    throw new AssertionError("no step " + id + " in " + run);
  }

  /** The entries for each iteration of a step. */
  public static List<JsonNode> steps(JsonNode run, String id) {
    return run.get("steps")
        .valueStream()
        .filter(step -> step.get("id").asText().equals(id))
        .toList();
  }

  public Path write(String name, String text) {
    try {
      Path file = folder.resolve(name);
      Files.createDirectories(file.getParent());
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      String histories = System.getProperty("sortie.histories");
      if (histories != null) {
        Histories.save(engine().get("address").asText(), Path.of(histories));
      }
    } finally {
      if (shared) {
        SharedHome.reset();
      } else {
        call("server", "stop").succeeds();
      }
    }
  }
}
