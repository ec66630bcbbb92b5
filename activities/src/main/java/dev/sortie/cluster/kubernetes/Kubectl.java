package dev.sortie.cluster.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.api.ProviderFailure;
import dev.sortie.command.Threads;
import dev.sortie.job.Durations;
import dev.sortie.job.Machines;
import dev.sortie.run.Json;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The user's {@code kubectl}, which knows every way to log in, aimed at one namespace.
 *
 * @param context empty for that of the pod in which the worker runs
 * @param namespace empty for that pod's
 */
record Kubectl(Map<String, String> environment, String context, String namespace) {
  private static final Duration LONGEST_CALL = Duration.ofSeconds(30);
  private static final int TRIES_WITHOUT_RIGHT = 10;
  private static final int KILLED = 128;
  private static final int LONGEST_ERROR = 1500;
  private static final Pattern NO_LOGIN =
      Pattern.compile("Unauthorized|getting credentials|must be logged in|provide credentials");
  private static final Pattern NO_RIGHT = Pattern.compile("is forbidden: User ");
  private static final Pattern REFUSAL =
      Pattern.compile(
          "is forbidden|is invalid|denied the request|BadRequest|namespaces \".*not found");
  private static final Pattern PASSING =
      Pattern.compile(
          "exceeded quota|status unknown for quota|failed calling webhook|not yet ready to handle request");

  /** What kubectl has printed when it failed. */
  static final class Failure extends IOException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
      super(message);
    }
  }

  /** Settles what the job leaves open, so that a later {@code use-context} cannot move a run. */
  static Kubectl pin(Map<String, String> environment, Machines.Kubernetes settings)
      throws ProviderFailure, IOException {
    JsonNode config;
    try {
      config = new Kubectl(environment, "", "").json("config", "view");
    } catch (Failure e) {
      throw new ProviderFailure("kubectl cannot be used: " + e.getMessage());
    }
    String context =
        Objects.requireNonNullElse(settings.context(), config.path("current-context").asText());
    var namespaces = new TreeMap<String, String>();
    config
        .path("contexts")
        .forEach(
            it ->
                namespaces.put(
                    it.path("name").asText(), it.at("/context/namespace").asText("default")));
    if (!namespaces.containsKey(context)
        && !(context.isEmpty() && environment.containsKey("KUBERNETES_SERVICE_HOST"))) {
      throw new ProviderFailure(
          "kubectl has no %s. %s"
              .formatted(
                  context.isEmpty() ? "current context" : "context \"" + context + "\"",
                  namespaces.isEmpty()
                      ? "Set KUBECONFIG to your cluster's file."
                      : "Set `context` to one of: " + String.join(", ", namespaces.keySet())));
    }
    return new Kubectl(
        environment,
        context,
        Objects.requireNonNullElse(settings.namespace(), namespaces.getOrDefault(context, "")));
  }

  static boolean lacksLogin(String error) {
    return NO_LOGIN.matcher(error).find();
  }

  static boolean lacksRight(String error) {
    return NO_RIGHT.matcher(error).find();
  }

  /** Whether the same request would always be refused. */
  static boolean isRefusal(String error) {
    return REFUSAL.matcher(error).find() && !PASSING.matcher(error).find();
  }

  /** Its time limit is not kubectl's own, since that option hides a pod's service account. */
  ProcessBuilder command(List<String> words) {
    var line = new ArrayList<>(List.of(program()));
    if (!context.isEmpty()) {
      line.add("--context=" + context);
    }
    if (!namespace.isEmpty()) {
      line.add("--namespace=" + namespace);
    }
    line.addAll(words);
    var command = new ProcessBuilder(line);
    command.environment().clear();
    command.environment().putAll(environment);
    command.environment().computeIfPresent("KUBECONFIG", (name, files) -> absolute(files));
    return command;
  }

  JsonNode json(String... words) throws IOException {
    return jsonFor("", words);
  }

  JsonNode jsonFor(String input, String... words) throws IOException {
    var line = Stream.concat(Stream.of(words), Stream.of("--output=json")).toList();
    return Json.MAPPER.readTree(run(input, line, LONGEST_CALL));
  }

  void patch(JsonNode job, String patch) throws IOException {
    run(
        List.of(
            "patch", "job", job.at("/metadata/name").asText(), "--type=merge", "--patch=" + patch));
  }

  /** Deletes the Jobs and pods that have these labels, and does not wait for their end. */
  void delete(String selector, boolean force) throws IOException {
    run(
        List.of(
            "delete",
            "jobs,pods",
            "--selector=" + selector,
            "--wait=false",
            "--ignore-not-found",
            "--force=" + force,
            "--grace-period=" + (force ? 0 : 1)));
  }

  String run(List<String> words) throws IOException {
    return run("", words, LONGEST_CALL);
  }

  /** Returns its stdout. An API server that is starting refuses all, until it knows the roles. */
  String run(String input, List<String> words, Duration limit) throws IOException {
    for (int tries = 1; ; tries++) {
      try {
        return runOnce(input, words, limit);
      } catch (Failure e) {
        if (tries == TRIES_WITHOUT_RIGHT || !lacksRight(String.valueOf(e.getMessage()))) {
          throw e;
        }
        Threads.pause(1000);
      }
    }
  }

  /** For what the shipped Role does not allow, so that a refusal is not waited out. */
  JsonNode nodes() throws IOException {
    return Json.MAPPER.readTree(
        runOnce("", List.of("get", "nodes", "--output=json"), LONGEST_CALL));
  }

  /** An interrupt kills it. */
  private String runOnce(String input, List<String> words, Duration limit) throws IOException {
    // Files, since a read from a process ignores an interrupt.
    Path folder = Files.createTempDirectory("sortie-kubectl");
    try {
      Path out = folder.resolve("out");
      Path err = folder.resolve("err");
      Process process =
          start(
              command(words)
                  .redirectInput(Files.writeString(folder.resolve("in"), input).toFile())
                  .redirectOutput(out.toFile())
                  .redirectError(err.toFile()));
      try {
        if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
          throw new IOException("kubectl gave no answer in " + Durations.format(limit));
        }
        if (process.exitValue() > KILLED) {
          throw new IOException("kubectl was killed by signal " + (process.exitValue() - KILLED));
        }
        if (process.exitValue() != 0) {
          throw new Failure(reason(new String(Files.readAllBytes(err), UTF_8), process));
        }
        return new String(Files.readAllBytes(out), UTF_8);
      } catch (InterruptedException e) {
        throw Threads.letGo();
      } finally {
        process.destroyForcibly();
      }
    } finally {
      Stream.of("in", "out", "err", "").forEach(name -> folder.resolve(name).toFile().delete());
    }
  }

  private static Process start(ProcessBuilder command) throws Failure {
    try {
      return command.start();
    } catch (IOException e) {
      throw new Failure("it is not on the PATH here. Install it. (" + e.getMessage() + ")");
    }
  }

  /** Without the lines of its log, which say the same several times with the time of day. */
  private static String reason(String said, Process process) {
    String reason =
        said.lines()
            .map(String::strip)
            .filter(line -> !line.matches("([EWI]\\d{4} .*|Warning: .*)?"))
            .map(line -> line.replaceFirst("^(error|Error from server \\(Forbidden\\)): ", ""))
            .distinct()
            .collect(joining("; "));
    return reason.isEmpty()
        ? "kubectl ended with status " + process.exitValue()
        : reason.substring(0, Math.min(reason.length(), LONGEST_ERROR));
  }

  /** Java would search the worker's PATH, and not that of the user's shell. */
  private String program() {
    return paths(environment.getOrDefault("PATH", ""))
        .map(folder -> folder.resolve("kubectl"))
        .filter(Files::isExecutable)
        .findFirst()
        .map(Path::toString)
        .orElse("kubectl");
  }

  /** The value of KUBECONFIG as it would hold in any folder. */
  String absolute(String files) {
    return paths(files).map(Path::toString).collect(joining(File.pathSeparator));
  }

  private Stream<Path> paths(String list) {
    return Stream.of(list.split(File.pathSeparator, -1))
        .filter(path -> !path.isEmpty())
        .map(Path.of(environment.getOrDefault("PWD", ""))::resolve);
  }
}
