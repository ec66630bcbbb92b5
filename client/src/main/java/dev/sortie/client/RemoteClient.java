package dev.sortie.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.client.internal.Api;
import dev.sortie.client.internal.Replies.Progress;
import dev.sortie.client.internal.Replies.User;
import dev.sortie.client.internal.Requests.Costs;
import dev.sortie.client.internal.Requests.Down;
import dev.sortie.client.internal.Requests.Extension;
import dev.sortie.client.internal.Requests.JobBody;
import dev.sortie.client.internal.Requests.None;
import dev.sortie.client.internal.Requests.Pair;
import dev.sortie.client.internal.Requests.Prune;
import dev.sortie.client.internal.Requests.Recent;
import dev.sortie.client.internal.Requests.Regions;
import dev.sortie.client.internal.Requests.Remove;
import dev.sortie.client.internal.Requests.Report;
import dev.sortie.client.internal.Requests.Results;
import dev.sortie.client.internal.Requests.WantedGpus;
import dev.sortie.doctor.Finding;
import dev.sortie.engine.EngineFailure;
import dev.sortie.engine.Schedules;
import dev.sortie.job.Durations;
import dev.sortie.reader.JobException;
import dev.sortie.run.Figure;
import dev.sortie.run.RunRecord;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A client whose calls go to a server. Its context has no store and no engine, so a call that is
 * not overridden here says that it cannot be made through a server.
 */
final class RemoteClient extends SortieClient {
  private static final None NONE = new None();

  private final ClientContext context;
  private final ApiConnection server;

  RemoteClient(ClientContext context) {
    super(context);
    this.context = context;
    server = new ApiConnection(context.options());
  }

  /** Runs have the server's. */
  @Override
  public void offerCredentials() {}

  /** It holds nothing open. */
  @Override
  public void close() {}

  @Override
  public RemoteRuns runs() {
    return new RemoteRuns(context, server);
  }

  @Override
  public NodesClient nodes(RunFollower follower) {
    throw ClientContext.notThroughAServer("a direct way to the nodes");
  }

  @Override
  public JobsClient jobs() {
    return new JobsClient(context) {
      @Override
      public CheckedJob check(RunRequest request) throws JobException {
        JobBody body = new RemoteJob(context, server, request, null).body();
        return ApiConnection.withJob(() -> server.to(Api.CHECK).repeatable().ask(body));
      }
    };
  }

  @Override
  public EngineClient engine() {
    return new EngineClient(context) {
      @Override
      public boolean isEmbedded() {
        return false;
      }

      /** That is the server's task. */
      @Override
      public void ensureRunning() {}
    };
  }

  @Override
  public List<Finding> doctor(@Nullable RunRequest job) throws JobException, IOException {
    var findings = new ArrayList<Finding>();
    try {
      User user = server.to(Api.ME).ask(NONE);
      findings.add(
          Finding.fine(
              "server",
              "%s knows you as %s, with the role %s"
                  .formatted(server.url(), user.name(), user.role())));
    } catch (WrongCall | EngineFailure e) {
      return List.of(Finding.problem("server", String.valueOf(e.getMessage())));
    }
    for (String secret : job == null ? List.<String>of() : jobs().check(job).unsetSecrets()) {
      findings.add(
          Finding.note("secrets", secret + " is not set on the server. Its workers may have it"));
    }
    findings.add(
        Finding.note(
            "the rest", "To check Temporal, AWS and hosts, run `sortie doctor` on the server"));
    return findings;
  }

  @Override
  public ResultsClient results() {
    return new ResultsClient(context) {
      @Override
      public History history(String job, ResultsQuery query) throws JobException {
        var where = new ArrayList<String>();
        query.where().forEach((name, values) -> values.forEach(it -> where.add(name + "=" + it)));
        return server
            .to(Api.RESULTS)
            .ask(new Results(nameOf(job), where, query.last(), query.sort(), query.best()));
      }

      @Override
      public RunComparison compare(@Nullable String before, @Nullable String after) {
        return server.to(Api.COMPARE).ask(new Pair(before, after));
      }

      @Override
      public List<Figure> accept(String id) {
        return server.to(Api.ACCEPT, id).repeatable().ask(NONE).figures();
      }

      @Override
      public HtmlReport report(@Nullable String subject, boolean isRun) throws JobException {
        return html(new Report(subject == null || isRun ? subject : nameOf(subject), isRun, false));
      }
    };
  }

  @Override
  public VerdictsClient verdicts() {
    return new VerdictsClient(context) {
      @Override
      public RunVerdicts ofRun(@Nullable String run) {
        return server.to(Api.VERDICTS, runs().complete(run)).ask(NONE);
      }

      @Override
      public List<String> healthyHosts(@Nullable String run) {
        return server.to(Api.HEALTHY_HOSTS, runs().complete(run)).ask(NONE).hosts();
      }

      @Override
      public ResultsClient.HtmlReport vendorReport(@Nullable String run) {
        return html(new Report(run, true, true));
      }

      @Override
      public List<MachineHistory> history(int last) {
        return server.to(Api.NODES).ask(new Recent(null, last)).machines();
      }

      @Override
      public MachineHistory history(String identity, int last) {
        return server.to(Api.NODES).ask(new Recent(identity, last)).machines().get(0);
      }
    };
  }

  @Override
  public OffersClient offers() {
    return new OffersClient(context) {
      @Override
      public Offers list(String gpus, int count, List<String> regions) {
        return server.to(Api.OFFERS).ask(new WantedGpus(gpus, count, regions));
      }
    };
  }

  @Override
  public QueueClient queue() {
    return new QueueClient(context) {
      @Override
      public GpuQueue show() {
        return server.to(Api.GPU_QUEUE).ask(NONE);
      }

      @Override
      public GpuQueue show(RunRequest job) {
        throw ClientContext.notThroughAServer("a direct way to the job's hosts");
      }
    };
  }

  @Override
  public ClustersClient clusters() {
    return new ClustersClient(context) {
      @Override
      public RunHandle up(RunRequest request, @Nullable String name) throws JobException {
        return runs().start(Api.UP, request, name);
      }

      @Override
      public DownOutcome down(String name, boolean stop, Consumer<String> progress) {
        return Objects.requireNonNull(
            last(server.to(Api.DOWN, name), new Down(stop), progress, found -> {}).outcome());
      }

      @Override
      public Optional<Instant> extend(String name, Duration extra) {
        return Optional.ofNullable(
            server
                .to(Api.EXTEND_CLUSTER, name)
                .ask(new Extension(Durations.format(extra)))
                .deadline());
      }

      @Override
      public boolean exists(String name) {
        try {
          return status(name).name().equals(name);
        } catch (NotFound e) {
          return false;
        }
      }

      @Override
      public ClusterStatus status(String name) {
        return server.to(Api.CLUSTER, name).ask(NONE);
      }

      @Override
      public Optional<ClusterStatus> of(RunRecord run) {
        return Optional.ofNullable(runs().handle(run).to(Api.CLUSTER_OF_RUN).ask(NONE).cluster());
      }

      @Override
      public Optional<ClusterGuide> guide(RunRecord run) {
        return Optional.ofNullable(runs().handle(run).to(Api.CLUSTER_OF_RUN).ask(NONE).guide());
      }

      @Override
      public Listing list(List<String> regions) {
        return server.to(Api.CLUSTERS).ask(new Regions(regions));
      }

      @Override
      public Orphans orphans(List<String> regions) {
        return server.to(Api.ORPHANS).ask(new Regions(regions));
      }

      @Override
      public Orphans removeOrphans(
          List<String> regions, Consumer<Orphans> beforehand, Consumer<String> progress) {
        return Objects.requireNonNull(
            last(server.to(Api.REMOVE_ORPHANS), new Regions(regions), progress, beforehand)
                .removed());
      }
    };
  }

  @Override
  public CostsClient costs() {
    return new CostsClient(context) {
      @Override
      public Spending spending(CostQuery query) {
        return server.to(Api.COST).ask(new Costs(query.days(), query.job(), query.user()));
      }
    };
  }

  @Override
  public SchedulesClient schedules() {
    return new SchedulesClient(context) {
      @Override
      public Created create(String name, RunRequest job, Schedules.Timing timing, boolean replace)
          throws JobException {
        JobBody body = new RemoteJob(context, server, job, name).upload().body(replace, timing);
        return ApiConnection.withJob(() -> server.to(Api.CREATE_SCHEDULE).ask(body));
      }

      @Override
      public List<ScheduleStatus> list() {
        return server.to(Api.SCHEDULES).ask(NONE).schedules();
      }

      @Override
      public void pause(String name) {
        server.to(Api.PAUSE, name).repeatable().ask(NONE);
      }

      @Override
      public void resume(String name) {
        server.to(Api.RESUME, name).repeatable().ask(NONE);
      }

      @Override
      public Triggered trigger(String name) {
        return server.to(Api.TRIGGER, name).ask(NONE);
      }

      @Override
      public void delete(String name) {
        server.to(Api.DELETE_SCHEDULE, name).ask(NONE);
      }
    };
  }

  @Override
  public StorageClient storage() {
    return new StorageClient(context) {
      @Override
      public Removal remove(List<String> ids, boolean nodes) {
        return server.to(Api.REMOVE).ask(new Remove(ids, nodes));
      }

      @Override
      public Removal prune(Retention limits, Predicate<Removal> agreed) {
        String age = limits.olderThan() == null ? null : Durations.format(limits.olderThan());
        Removal list =
            server
                .to(Api.PRUNE)
                .repeatable()
                .ask(new Prune(age, limits.keep(), limits.nodes(), false, null));
        return list.isEmpty() || !agreed.test(list)
            ? list
            : server.to(Api.PRUNE).ask(new Prune(age, limits.keep(), limits.nodes(), true, list));
      }
    };
  }

  /** A job's file is on this machine, so the server is given its name. */
  private String nameOf(String job) throws JobException {
    return new JobFiles(context).nameOf(job);
  }

  private ResultsClient.HtmlReport html(Report query) {
    return server
        .to(Api.REPORT)
        .read(
            () -> query,
            reply ->
                new ResultsClient.HtmlReport(
                    URLDecoder.decode(reply.getHeaderField(Api.NAME), UTF_8),
                    new String(ApiConnection.body(reply), UTF_8)));
  }

  /** Passes on the lines of a call that takes minutes, and returns the one with its outcome. */
  private static <I> Progress last(
      ApiConnection.Call<I, Progress> call,
      I input,
      Consumer<String> progress,
      Consumer<ClustersClient.Orphans> found) {
    return call.stream(
        () -> input,
        line -> {
          Optional.ofNullable(line.progress()).ifPresent(progress);
          Optional.ofNullable(line.found()).ifPresent(found);
          return line.outcome() != null || line.removed() != null;
        });
  }
}
