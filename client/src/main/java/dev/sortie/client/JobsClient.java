package dev.sortie.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.api.Script;
import dev.sortie.artifact.internal.ArtifactChoice;
import dev.sortie.job.Job;
import dev.sortie.reader.JobException;
import dev.sortie.reader.Reading;
import dev.sortie.schema.JobSchema;
import dev.sortie.schema.Offer;
import dev.sortie.settings.ProviderTypes;
import dev.sortie.settings.Scalars;
import dev.sortie.settings.StepTypes;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Objects;

/** The calls about job files and step types. None needs an engine or a cloud. */
public class JobsClient {
  private final ClientContext context;

  /**
   * A job that has no mistake.
   *
   * @param jobs one for each combination of a matrix, and else one
   * @param maxParallel how many runs of a matrix go at once
   * @param unsetSecrets those that a run needs and the client's variables lack
   */
  public record CheckedJob(
      List<Job> jobs, boolean matrix, int maxParallel, List<String> unsetSecrets) {}

  JobsClient(ClientContext context) {
    this.context = context;
  }

  /**
   * Reads a job as a run would.
   *
   * @throws JobException with all its mistakes
   */
  public CheckedJob check(RunRequest request) throws JobException {
    var files = new JobFiles(context);
    Reading reading = files.read(files.toRun(request), name -> true);
    ArtifactChoice.check(context.home(), StepTypes.installed(), reading);
    return new CheckedJob(
        List.copyOf(reading.jobs()),
        reading.matrix(),
        reading.maxParallel(),
        reading.first().exportedSecrets().stream()
            .filter(name -> !context.environment().containsKey(name))
            .toList());
  }

  /** A job's name. It fails as {@link #check} does, and lets be how the job is to be started. */
  public String nameOf(RunRequest request) throws JobException {
    var files = new JobFiles(context);
    return files.read(files.toRun(request.withReplace(false)), name -> true).first().name();
  }

  /** Writes a starter job to a .yaml file, or to job.yaml in a folder, and returns the file. */
  public Path init(Path fileOrFolder) throws IOException {
    Path place = context.resolve(fileOrFolder);
    boolean isFile =
        place.toString().matches("(?s).*\\.ya?ml")
            ? !Files.isDirectory(place)
            : Files.isRegularFile(place);
    Path file = isFile ? place : place.resolve("job.yaml");
    Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
    try {
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      return Files.writeString(
          file,
          Script.resource(JobsClient.class, "starter.yaml").text(),
          StandardOpenOption.CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      throw new WrongCall(
          "%s is there already, and is left as it is. Name another: sortie init other.yaml"
              .formatted(e.getFile()));
    }
  }

  /**
   * The step types, those of plugins too.
   *
   * @throws JobException if a plugin is broken; likewise the calls below
   */
  public List<Offer> stepTypes() throws JobException {
    return Offer.all(soundTypes());
  }

  public Offer stepType(String name) throws JobException {
    return named(name, stepTypes(), "step type", "steps");
  }

  /** The providers that a cluster may name, those of plugins too. */
  public List<Offer> providers() throws JobException {
    soundTypes();
    return Offer.all(ProviderTypes.installed());
  }

  public Offer provider(String name) throws JobException {
    return named(name, providers(), "provider", "providers");
  }

  /** The JSON Schema of a job file. */
  public JsonNode schema() throws JobException {
    return JobSchema.ofJob(soundTypes());
  }

  /** The JSON Schema of a file that holds only a cluster. */
  public JsonNode clusterSchema() throws JobException {
    return JobSchema.ofCluster(soundTypes());
  }

  private static Offer named(String name, List<Offer> all, String kind, String command) {
    return all.stream()
        .filter(offer -> offer.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new NotFound(
                    "There is no %s %s. `sortie %s` lists them."
                        .formatted(kind, Scalars.quote(name), command)));
  }

  private static StepTypes soundTypes() throws JobException {
    StepTypes types = StepTypes.installed();
    if (!types.problems().isEmpty()) {
      throw new JobException(types.problems());
    }
    return types;
  }
}
