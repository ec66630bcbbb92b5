package dev.sortie.web;

import dev.sortie.client.ClustersClient;
import dev.sortie.client.Hosting;
import dev.sortie.client.JobsClient;
import dev.sortie.client.OffersClient;
import dev.sortie.client.Removal;
import dev.sortie.client.Retention;
import dev.sortie.client.RunHandle;
import dev.sortie.client.SchedulesClient;
import dev.sortie.client.SortieClient;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.engine.Schedules;
import dev.sortie.job.Durations;
import dev.sortie.reader.JobException;
import dev.sortie.run.Figure;
import dev.sortie.run.RunRecord;
import dev.sortie.upload.internal.PostedFiles;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Every change that one caller can make. Each call is as the client's of that name, but throws
 * {@link Forbidden} where the caller may not make it, and goes into the audit log.
 */
public final class Actions {
  private final Shared shared;
  private final Policy policy;
  private final Map<String, String> variables;
  private final String address;
  private final Hosting hosting;
  private final SortieClient client;

  /** What all callers' actions have in common. */
  record Shared(
      SortieClient client, ServerHome home, List<Permission> granted, RateLimit changes) {}

  /**
   * The options of a retry.
   *
   * @param files with none, the job runs as it was frozen
   */
  public record Retry(
      Map<String, String> params,
      Map<String, String> env,
      @Nullable String id,
      boolean replace,
      boolean resume,
      PostedFiles files) {
    public static final Retry AS_IT_WAS =
        new Retry(Map.of(), Map.of(), null, false, false, PostedFiles.none());
  }

  /** The variables are those that its runs get. */
  Actions(Shared shared, Caller caller, String address, Map<String, String> variables) {
    this.shared = shared;
    this.address = address;
    this.variables = variables;
    hosting = shared.client().hosting();
    policy = new Policy(caller, shared.granted(), hosting, false);
    client = hosting.actingFor(policy, variables);
  }

  /** Changes nothing, and is refused as a run of the job would be. */
  public JobsClient.CheckedJob check(PostedJob job) throws JobException, IOException {
    require(Role.RUNNER, "check a job");
    return reading(job).jobs().check(job.request());
  }

  /** Changes nothing, but uses the server's AWS credentials as a job on EC2 would. */
  public OffersClient.Offers offers(String gpus, int count, List<String> regions) {
    require(Role.RUNNER, "list offers");
    var needed = new Permission(Permission.Kind.PROVIDER, "ec2");
    if (policy.isRestricted() && shared.granted().stream().noneMatch(it -> it.covers(needed))) {
      throw new Forbidden(
          "offers need what the server does not allow a runner: %s. Ask an admin to add that to `sortie serve --allow`."
              .formatted(needed));
    }
    return client.offers().list(gpus, count, regions);
  }

  public RunHandle submit(PostedJob job) throws JobException, IOException {
    var change = begin("run", Objects.toString(job.request().id(), ""));
    return change.make(
        () -> {
          String resume = job.request().resume();
          if (resume != null) {
            own(client.runs().stored(resume), "resume it");
          }
          return change.about(reading(job).runs().submit(job.request()));
        });
  }

  public RunHandle up(PostedJob job, @Nullable String name) throws JobException, IOException {
    var change = begin("up", "").noting(name != null, "--name " + name);
    return change.make(() -> change.about(reading(job).clusters().up(job.request(), name)));
  }

  public RunHandle retry(String run, Retry how) throws JobException, IOException {
    var change = begin("retry", run);
    return change.make(
        () -> {
          RunHandle before = own(client.runs().stored(run), "retry it");
          change.noting(true, "of " + before.id());
          SortieClient own = hosting.actingFor(policy.replacing(how.replace()), variables);
          // A run that was started on the server's machine has its files there.
          boolean fromDisk =
              policy.caller().isAdmin()
                  && how.files().entries().isEmpty()
                  && before.status().request().frozen() == null;
          return change.about(
              (fromDisk ? own : own.withFiles(how.files()))
                  .runs()
                  .retry(
                      before.id(), how.params(), how.env(), how.id(), how.replace(), how.resume()));
        });
  }

  public RunRecord cancel(String run, boolean force) throws IOException {
    var change = begin("cancel", run).noting(force, "--force");
    return change.make(
        () -> {
          RunHandle handle = own(change.about(client.runs().get(run)), "cancel it");
          change.isUnderWay();
          return handle.cancel(force);
        });
  }

  public Optional<Instant> extendRun(String run, Duration extra) throws IOException {
    var change = begin("extend", run).noting(true, Durations.format(extra));
    return change.make(() -> own(change.about(client.runs().get(run)), "extend it").extend(extra));
  }

  public Optional<Instant> extendCluster(String name, Duration extra) throws IOException {
    var change = begin("extend", name).noting(true, Durations.format(extra));
    return change.make(() -> ownCluster(name, "extend it").extend(name, extra));
  }

  public List<Figure> accept(String run) throws IOException {
    var change = begin("accept", run);
    return change.make(
        () ->
            client
                .results()
                .accept(own(change.about(client.runs().stored(run)), "accept it").id()));
  }

  public Removal remove(List<String> runs, boolean nodes) throws IOException {
    var change = begin("rm", String.join(" ", runs)).noting(nodes, "--nodes");
    return change.make(
        () -> {
          var ids = new ArrayList<String>();
          for (String run : runs) {
            ids.add(own(client.runs().stored(run), "remove it").id());
          }
          change.isUnderWay();
          return client.storage().remove(ids, nodes);
        });
  }

  public Removal prune(Retention limits, Predicate<Removal> agreed) throws IOException {
    var change = begin("prune", "").noting(true, limits.toString());
    return change.make(
        () -> {
          require(Role.ADMIN, "prune, which removes everyone's runs");
          Predicate<Removal> noted =
              list -> {
                boolean yes = agreed.test(list);
                change.noting(!yes, "only listed");
                if (yes) {
                  change.isUnderWay();
                }
                return yes;
              };
          return client.storage().prune(limits, noted);
        });
  }

  public ClustersClient.DownOutcome down(String name, boolean stop, Consumer<String> progress)
      throws IOException {
    var change = begin("down", name).noting(stop, "--stop");
    return change.make(
        () -> {
          ClustersClient clusters = ownCluster(name, "take it down");
          change.isUnderWay();
          return clusters.down(name, stop, progress);
        });
  }

  public ClustersClient.Orphans removeOrphans(
      List<String> regions, Consumer<ClustersClient.Orphans> beforehand, Consumer<String> progress)
      throws IOException {
    var change = begin("gc", String.join(" ", regions));
    return change.make(
        () -> {
          require(Role.ADMIN, "remove what runs have left in the cloud");
          change.isUnderWay();
          return client.clusters().removeOrphans(regions, beforehand, progress);
        });
  }

  public SchedulesClient.Created createSchedule(
      String name, PostedJob job, Schedules.Timing timing, boolean replace)
      throws JobException, IOException, ClusterFailure {
    var change = begin("schedule create", name).noting(replace, "--replace");
    return change.<SchedulesClient.Created, JobException, ClusterFailure>makeWith(
        () -> {
          if (replace) {
            ownSchedule(name, "replace it");
          }
          // Its runs would cancel whoever has the cluster at their time, with nobody to ask.
          return reading(job)
              .schedules()
              .create(name, job.request().withReplace(false).withResume(null), timing, replace);
        });
  }

  public void pauseSchedule(String name) throws IOException {
    changeSchedule("pause", name, SchedulesClient::pause);
  }

  public void resumeSchedule(String name) throws IOException {
    changeSchedule("resume", name, SchedulesClient::resume);
  }

  public void deleteSchedule(String name) throws IOException {
    changeSchedule("delete", name, SchedulesClient::delete);
  }

  public SchedulesClient.Triggered triggerSchedule(String name) throws IOException {
    var change = begin("schedule trigger", name);
    return change.make(
        () -> {
          var triggered = ownSchedule(name, "trigger it").trigger(name);
          change.noting(true, triggered.started() ? "started " + triggered.run() : "skipped");
          return triggered;
        });
  }

  public @Nullable String ownerOfCluster(String name) {
    return hosting.ownerOfCluster(name).orElse(null);
  }

  public @Nullable String ownerOfSchedule(String name) throws IOException {
    return hosting.ownerOfSchedule(name).orElse(null);
  }

  public List<AuditLog.Entry> audit(int most) {
    require(Role.ADMIN, "read the audit log");
    return shared.home().audit().latest(most);
  }

  private interface ScheduleOrder {
    void give(SchedulesClient schedules, String name) throws IOException;
  }

  private void changeSchedule(String verb, String name, ScheduleOrder order) throws IOException {
    var change = begin("schedule " + verb, name);
    change.make(
        () -> {
          order.give(ownSchedule(name, verb + " it"), name);
          return name;
        });
  }

  private Change begin(String action, String target) {
    shared.changes().count(policy.name());
    return new Change(shared.home().audit(), policy.caller(), address, action, target);
  }

  /** The client that finds a posted job's files, and no others. */
  private SortieClient reading(PostedJob job) {
    return hosting
        .actingFor(policy.replacing(job.request().replace()), variables)
        .withFiles(job.files());
  }

  private RunHandle own(RunHandle run, String deed) throws IOException {
    if (policy.isRestricted()) {
      policy.requireOwner(run.status(), deed);
    }
    return run;
  }

  private ClustersClient ownCluster(String name, String deed) {
    if (client.clusters().exists(name)) {
      policy.requireOwner("the cluster " + name, ownerOfCluster(name), deed);
    }
    return client.clusters();
  }

  private SchedulesClient ownSchedule(String name, String deed) throws IOException {
    if (policy.isRestricted() && hosting.hasSchedule(name)) {
      policy.requireOwner("the schedule " + name, ownerOfSchedule(name), deed);
    }
    return client.schedules();
  }

  private void require(Role least, String deed) {
    if (!policy.caller().role().includes(least)) {
      throw new Forbidden("it takes the role %s to %s.".formatted(least.word(), deed));
    }
  }
}
