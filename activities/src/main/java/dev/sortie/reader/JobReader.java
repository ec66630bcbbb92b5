package dev.sortie.reader;

import dev.sortie.api.StepType;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Reference;
import dev.sortie.job.Step;
import dev.sortie.job.Template;
import dev.sortie.rules.Picking;
import dev.sortie.settings.PluginFailure;
import dev.sortie.settings.ProviderTypes;
import dev.sortie.settings.Scalars;
import dev.sortie.settings.StepTypes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reads a job file and finds all that is wrong with it, touching nothing but local files. */
public final class JobReader {
  private static final List<String> KEYS = Key.names(JobKeys.TOP);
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
  private final ProviderTypes providers;

  private final int tagged;

  private final Function<String, Optional<ClusterSpec>> named;
  private final boolean hasKeys;

  /** One that knows of no named cluster. */
  public JobReader(StepTypes types) {
    this(types, 0);
  }

  /** For a job that takes all the instances with its tags, once it is known how many they are. */
  public JobReader(StepTypes types, int tagged) {
    this(types, ProviderTypes.installed(), tagged, name -> Optional.empty(), true);
  }

  private JobReader(
      StepTypes types,
      ProviderTypes providers,
      int tagged,
      Function<String, Optional<ClusterSpec>> named,
      boolean hasKeys) {
    this.hasKeys = hasKeys;
    this.tagged = tagged;
    this.types = types;
    this.providers = providers;
    this.named = named;
  }

  /** This reader, with a way to look up the clusters that are up. */
  public JobReader knowing(Function<String, Optional<ClusterSpec>> clusters) {
    return new JobReader(types, providers, tagged, clusters, hasKeys);
  }

  /** This reader, with these providers in place of the installed ones. */
  public JobReader withProviders(ProviderTypes others) {
    return new JobReader(types, others, tagged, named, hasKeys);
  }

  /** This reader, for workers on other machines if so: SSH keys then need not be on this one. */
  public JobReader forWorkersElsewhere(boolean elsewhere) {
    return new JobReader(types, providers, tagged, named, !elsewhere);
  }

  /** Whether a request's {@code cluster} is a cluster's name, and not a file's. */
  public static boolean namesCluster(String cluster) {
    return cluster.matches(ClusterSpec.NAME) && !Files.isRegularFile(Path.of(cluster));
  }

  /**
   * Reads the job that a request names or holds; of a matrix, the first combination.
   *
   * @param home what {@code ~} means in local paths, and the folder of a job that is not a file
   * @param isSet whether the variable of this name, which holds a secret, is set
   */
  public Job read(JobRequest request, Path home, Predicate<String> isSet) throws JobException {
    return readWhole(request, home, isSet).first();
  }

  /** A job file's name, with no need for its params' values or its secrets. */
  public static String nameOf(String path, Path home) throws JobException {
    var problems = new Problems(path);
    try {
      Document file = Document.ofFile(path, home, problems);
      var params = new Params();
      Section top = file.top("the job", "steps", params, problems);
      params.read(top, Map.of());
      return JobName.read(top, file);
    } catch (Problems.GivenUp e) {
      throw problems.toException();
    }
  }

  /** See {@link #read}. */
  public Reading readWhole(JobRequest request, Path home, Predicate<String> isSet)
      throws JobException {
    if (!types.problems().isEmpty()) {
      throw new JobException(types.problems());
    }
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
      Reading reading = reading(file, request, home, isSet, problems);
      if (problems.any()) {
        throw problems.toException();
      }
      return reading;
    } catch (Problems.GivenUp e) {
      throw problems.toException();
    }
  }

  private Reading reading(
      Document file, JobRequest request, Path home, Predicate<String> isSet, Problems problems) {
    var params = new Params();
    Section top = file.top("the job", "steps", params, problems);
    if (top.has("provider") && !top.has("steps")) {
      throw problems.fatal(
          top.owner().keyAt(),
          "this",
          "is a cluster file, not a job. Give it with --cluster, after the job's file.");
    }
    top.only(KEYS);
    params.read(top, request.params());
    var uploads = new Uploads(new LocalPaths(file.directory(), home, hasKeys));
    var sweeps = new Sweeps();

    boolean matrix = top.has("matrix") && request.vars().isEmpty();
    Optional<Integer> maxParallel =
        top.getUnlessEmpty("max_parallel").flatMap(it -> it.integer(1, Limits.COMBINATIONS));
    if (!top.mentions("matrix")) {
      top.reject(
          "max_parallel",
          "says how many runs of a \"matrix\" go at once. Add one, or remove this.");
    }
    var jobs = new ArrayList<Job>();
    for (Map<String, String> vars :
        matrix ? combinations(top, request, uploads.paths()) : List.of(request.vars())) {
      uploads.startAnew();
      Supplier<Job> one =
          () ->
              checked(
                  job(file, top, request, isSet, uploads, sweeps, vars), file, request, problems);
      Optional<Job> job = problems.within(vars, () -> params.withVars(Optional.of(vars), one));
      if (job.isEmpty()) {
        break;
      }
      jobs.add(job.get());
    }
    // The queue starts as many as there are GPUs for.
    boolean queues =
        matrix
            && jobs.stream()
                .map(Job::cluster)
                .allMatch(it -> it.name() == null && it.machines().queued().isPresent());
    return new Reading(
        jobs, matrix, maxParallel.orElse(queues ? Math.max(1, jobs.size()) : 1), sweeps.blobs());
  }

  private static List<Map<String, String>> combinations(
      Section top, JobRequest request, LocalPaths paths) {
    Field block = top.get("matrix").orElseThrow();
    var all = Combinations.read(block, paths, Limits.COMBINATIONS);
    if (all.filter(found -> found.isEmpty() || found.stream().anyMatch(Map::isEmpty)).isPresent()) {
      block.refuse("has no combination, or one with no vars. Give each list a value.");
    } else if (request.up()) {
      block.refuse("makes several runs, and `up` is for one cluster. Use `sortie run`.");
    }
    return all.orElse(List.of());
  }

  private Job checked(Job whole, Document file, JobRequest request, Problems problems) {
    Job job =
        problems.any()
            ? whole
            : whole.only(part(whole, request, Position.of(file.label()), problems));
    if (!problems.any() && !JobSize.fits(job)) {
      problems.add(
          Position.of(file.label()),
          "the job",
          "comes to more than 1.5 MB with its defaults, aliases and params written out. Move"
              + " scripts and data into uploaded files.");
    }
    return job;
  }

  private Job.Part part(Job job, JobRequest request, Position file, Problems problems) {
    if ((request.up() || request.replace()) && job.cluster().name() == null) {
      problems.add(
          file,
          "the cluster",
          request.up()
              ? "has no name to be kept under. Give it one with --name."
              : "has no name, so there is no run to replace. Leave --replace out.");
    }
    if (request.up()) {
      return Picking.up(
          job,
          step ->
              step.service() != null
                  || types.find(step.action().type()).filter(StepType::enterable).isPresent());
    }
    List<String> ids = job.allSteps().stream().map(Step::id).toList();
    for (String id : request.steps()) {
      if (!ids.contains(id)) {
        problems.add(
            file,
            "the job",
            "has no step %s for --step. %s".formatted(Scalars.quote(id), Spelling.remedy(id, ids)));
      }
    }
    return request.steps().isEmpty() || problems.any()
        ? Job.Part.WHOLE
        : Picking.steps(job, request.steps());
  }

  private Job job(
      Document file,
      Section top,
      JobRequest request,
      Predicate<String> isSet,
      Uploads uploads,
      Sweeps sweeps,
      Map<String, String> vars) {
    Params params = top.owner().params();
    Problems problems = top.owner().problems();
    LocalPaths paths = uploads.paths();
    Path home = paths.home();
    Optional<ClusterSpec> cluster =
        top.mentions("cluster")
            ? top.get("cluster")
                .flatMap(
                    new ClusterReader(providers, paths, request.cluster() != null, tagged)::read)
            : Optional.of(ClusterReader.ONE_LOCAL_NODE);
    if (request.cluster() != null) {
      cluster =
          namesCluster(request.cluster())
              ? namedCluster(request.cluster(), problems)
              : clusterFile(request.cluster(), home, params, problems);
    }
    if (request.name() != null) {
      if (!request.name().matches(ClusterSpec.NAME)) {
        problems.add(
            Position.of(file.label()),
            "--name",
            "must be %s.".formatted(ClusterReader.NAME.wanted()));
      }
      cluster = cluster.map(spec -> spec.named(request.name()));
    }
    List<String> upload = top.get("upload").flatMap(uploads::readJobsOwn).orElse(List.of());
    Map<String, String> sources =
        top.getOrGuess("secrets").map(block -> Variables.secrets(block, isSet)).orElse(Map.of());
    List<String> secrets = List.copyOf(sources.keySet());
    var ssmPaths = new TreeMap<>(sources);
    ssmPaths.values().removeIf(String::isEmpty);
    Map<String, Template> env = Variables.exported(vars);
    top.get("env").ifPresent(block -> env.putAll(Variables.env(block, ONLY_RUN_ID, secrets)));
    env.putAll(Variables.given(request.env(), top.owner(), secrets));

    var outline = new StepOutline(top, paths);
    var graph = new Graph(outline);
    var placement =
        new NodeSelectionReader(
            cluster.filter(it -> !providers.configure(it.machines()).needsCounting()));
    var reader =
        new StepReader(
            graph,
            placement,
            new StepLinks(
                types, graph, placement, cluster.map(it -> providers.configure(it.machines()))),
            uploads,
            secrets,
            sweeps,
            vars);
    List<Step> setup = reader.read(outline.setup);
    List<Step> steps = reader.read(outline.steps);
    reader.checkOrderOfTests();
    cluster =
        cluster.map(
            it ->
                KubernetesReader.withImage(it, Stream.concat(setup.stream(), steps.stream()), top));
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
        steps,
        Job.Part.WHOLE,
        vars,
        top.get("notify")
            .flatMap(block -> NotifyReader.read(block, isSet.or(ssmPaths::containsKey)))
            .orElse(null));
  }

  private Optional<ClusterSpec> namedCluster(String name, Problems problems) {
    Optional<ClusterSpec> spec = named.apply(name);
    try {
      spec.ifPresent(it -> providers.configure(it.machines()));
    } catch (PluginFailure e) {
      problems.add(Position.of(name), "this cluster", "cannot be used: " + e.getMessage());
      return Optional.empty();
    }
    if (spec.isEmpty()) {
      problems.add(
          Position.of(name),
          "this",
          "is neither a file nor a cluster that is up. `sortie clusters` lists those, and `sortie up JOB --name %s` makes one."
              .formatted(name));
    }
    return spec;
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
    var reader =
        new ClusterReader(
            providers, new LocalPaths(file.directory(), home, hasKeys), false, tagged);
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
