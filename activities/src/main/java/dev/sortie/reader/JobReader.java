package dev.sortie.reader;

import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Machines;
import dev.sortie.job.Reference;
import dev.sortie.job.Step;
import dev.sortie.job.Template;
import dev.sortie.settings.Scalars;
import dev.sortie.settings.StepTypes;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Reads a job file and finds all that is wrong with it, touching nothing but local files. */
public final class JobReader {
  private static final List<String> KEYS =
      List.of(
          "name",
          "description",
          "params",
          "cluster",
          "upload",
          "env",
          "secrets",
          "forward_aws",
          "shell_init",
          "setup",
          "steps");
  private static final List<String> PLANNED = List.of("matrix", "max_parallel", "notify");
  private static final References.Rule ONLY_RUN_ID =
      (field, reference) -> {
        if (reference.kind() != Reference.Kind.RUN_ID) {
          field.refuse(
              "is given to every step, so it cannot use ${{ %s }}. Move it to a later step's \"env\"."
                  .formatted(reference));
        }
        return reference.kind() == Reference.Kind.RUN_ID;
      };

  private final StepTypes types;

  private final int tagged;

  public JobReader(StepTypes types) {
    this(types, 0);
  }

  /** For a job that takes all the instances with its tags, once it is known how many they are. */
  public JobReader(StepTypes types, int tagged) {
    this.tagged = tagged;
    this.types = types;
  }

  /**
   * Reads the job that a request names or holds.
   *
   * @param home what {@code ~} means in local paths, and the folder of a job that is not a file
   * @param isSet whether the variable of this name, which holds a secret, is set
   */
  public Job read(JobRequest request, Path home, Predicate<String> isSet) throws JobException {
    if ((request.job() == null) == (request.yaml() == null)) {
      throw new JobException(
          List.of(
              "the request needs exactly one of \"job\" (a path) and \"yaml\" (a job's text)."));
    }
    var problems = new Problems(Objects.requireNonNullElse(request.job(), Document.INLINE));
    try {
      Document file =
          request.job() != null
              ? Document.ofFile(request.job(), home, problems)
              : Document.ofText(Objects.requireNonNull(request.yaml()), home, problems);
      Job job = job(file, request, home, isSet, problems);
      if (!problems.any() && !JobSize.fits(job)) {
        problems.add(
            Position.of(file.label()),
            "the job",
            "comes to more than 1.5 MB with its defaults, aliases and params written out. Move"
                + " scripts and data into uploaded files.");
      }
      if (problems.any()) {
        throw problems.toException();
      }
      return job;
    } catch (Problems.GivenUp e) {
      throw problems.toException();
    }
  }

  private Job job(
      Document file, JobRequest request, Path home, Predicate<String> isSet, Problems problems) {
    var params = new Params();
    Section top = file.top("the job", "steps", params, problems).only(KEYS, PLANNED);
    params.read(top, request.params());
    var paths = new LocalPaths(file.directory(), home);
    Optional<ClusterSpec> cluster =
        top.mentions("cluster")
            ? top.get("cluster")
                .flatMap(new ClusterReader(paths, request.cluster() != null, tagged)::read)
            : Optional.of(ClusterReader.ONE_LOCAL_NODE);
    if (request.cluster() != null) {
      cluster = clusterFile(request.cluster(), home, params, problems);
    }
    var uploads = new Uploads(paths);
    List<String> upload =
        top.get("upload")
            .filter(field -> !field.items().isEmpty())
            .flatMap(uploads::read)
            .orElse(List.of());
    Map<String, String> sources =
        top.getOrGuess("secrets").map(block -> Variables.secrets(block, isSet)).orElse(Map.of());
    List<String> secrets = List.copyOf(sources.keySet());
    var ssmPaths = new TreeMap<>(sources);
    ssmPaths.values().removeIf(String::isEmpty);
    Map<String, Template> env =
        top.get("env").map(block -> Variables.env(block, ONLY_RUN_ID, secrets)).orElse(Map.of());

    var outline = new Outline(top, paths);
    var graph = new Graph(outline);
    var placement =
        new Placement(
            cluster.filter(it -> !(it.machines() instanceof Machines.Ec2 ec2 && ec2.uncounted())));
    var reader =
        new StepReader(graph, placement, new StepLinks(types, graph, placement), uploads, secrets);
    List<Step> setup = reader.read(outline.setup);
    List<Step> steps = reader.read(outline.steps);
    return new Job(
        JobName.read(top, file),
        top.get("description").flatMap(Field::text).orElse(""),
        file.directory().toString(),
        params.values(),
        cluster.orElse(ClusterReader.ONE_LOCAL_NODE),
        upload,
        uploads.selections(),
        Collections.unmodifiableMap(env),
        secrets,
        ssmPaths,
        top.getUnlessEmpty("forward_aws").flatMap(field -> field.as(Scalars::truth)).orElse(false),
        top.get("shell_init").flatMap(Field::shell).orElse(""),
        setup,
        steps);
  }

  private Optional<ClusterSpec> clusterFile(
      String name, Path home, Params params, Problems problems) {
    Document file;
    Section top;
    try {
      file = Document.ofFile(name, home, problems);
      top = file.top("the cluster", "provider", params, problems);
    } catch (Problems.GivenUp e) {
      // The job's own problems are still worth finding.
      return Optional.empty();
    }
    var reader = new ClusterReader(new LocalPaths(file.directory(), home), false, tagged);
    if (!top.has("cluster")) {
      return reader.read(top);
    }
    for (String key : List.copyOf(top.keys())) {
      if (!key.equals("cluster")) {
        top.reject(
            key, "is outside the \"cluster\" block, which is all this file may hold. Move it.");
      }
    }
    return top.get("cluster").flatMap(reader::read);
  }
}
