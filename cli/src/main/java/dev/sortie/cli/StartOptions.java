package dev.sortie.cli;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.lifecycle.Freezer;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.session.Session;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Store;
import dev.sortie.upload.Frozen;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the commands that start a run, and the start itself. */
final class StartOptions {
  @Option(
      names = "--id",
      paramLabel = "RUN",
      description = "The run's id. Default: the job's name and four digits.")
  @Nullable String id;

  @Option(
      names = {"-d", "--detach"},
      description = "Print the run's id and return once it has started.")
  boolean detach;

  @Option(names = "--json", description = "Print run.json.")
  boolean json;

  @Option(
      names = "--replace",
      description = "Cancel the run that has the named cluster, instead of waiting for it.")
  boolean replace;

  /** Returns the exit status. */
  int start(Site site, JobRequest asked) throws JobException, IOException {
    RunHandle run = submit(site, asked);
    if (!detach) {
      return Attachment.follow(run, true, json);
    }
    RunRecord record = run.await(it -> isUnderWay(site, it), (folder, it) -> {});
    if (record.status() == Status.FAILED && record.job().isEmpty()) {
      return Attachment.conclude(run, record, json);
    }
    if (json) {
      Site.printJson(record);
    } else {
      System.out.println(record.id());
    }
    System.err.println("Started. Follow it with: sortie wait " + record.id());
    return 0;
  }

  /**
   * On a named cluster it must have its place in the queue, so that the next run comes after it.
   */
  private static boolean isUnderWay(Site site, RunRecord run) {
    Store store = site.home().store();
    String name =
        run.status().ended() || !run.runs().isEmpty()
            ? null
            : store.folder(run.ref()).job().cluster().name();
    return name == null
        || !run.nodes().isEmpty()
        || store.named(name).stream()
            .flatMap(it -> Stream.concat(Stream.ofNullable(it.holder()), it.waiting().stream()))
            .anyMatch(tenant -> tenant.run().key().equals(run.key()));
  }

  RunHandle submit(Site site, JobRequest asked) throws JobException, IOException {
    if (id != null && !id.matches("\\w[\\w.-]{0,127}")) {
      throw new WrongCall(
          "--id takes up to 128 letters, digits, \".\", \"-\" and \"_\", the first no \".\" or \"-\"");
    }
    // The worker reads the job for itself. This is so that a mistake shows at once, with no engine.
    var request =
        new JobRequest(
            asked.job(),
            asked.yaml(),
            asked.params(),
            asked.cluster(),
            null,
            asked.retryOf(),
            asked.name(),
            asked.steps(),
            asked.up(),
            replace,
            asked.vars(),
            null,
            null);
    Job job = JobOptions.read(site, request, site::hasSecret);
    site.engine().ensure();
    String environment =
        site.engine().embedded() ? site.home().vault().handOver(site.environment()) : null;
    JobRequest whole = absolute(request).withEnvironment(environment);
    return RunHandle.start(
        site,
        id == null ? freshId(site, job) : id,
        site.workersAreElsewhere() ? frozen(site, whole) : whole);
  }

  /** Puts the job and its files into the store, for workers that cannot see this machine's. */
  private static JobRequest frozen(Site site, JobRequest request) throws JobException {
    var session = new Session(site.home(), new RunRef("", "", null), site.environment());
    try {
      Frozen frozen =
          new Freezer(session, true).freeze(StepTypes.installed(), request, site::hasSecret);
      return request.frozenAs(frozen.keepIn(site.home().store()));
    } catch (ClusterFailure e) {
      throw new JobException(List.of(String.valueOf(e.getMessage())));
    }
  }

  /** For a worker, which is in another folder. */
  static JobRequest absolute(JobRequest asked) {
    String cluster = asked.cluster();
    return new JobRequest(
        absolute(asked.job()),
        asked.yaml(),
        asked.params(),
        cluster != null && JobReader.namesCluster(cluster) ? cluster : absolute(cluster),
        asked.environment(),
        asked.retryOf(),
        asked.name(),
        asked.steps(),
        asked.up(),
        asked.replace(),
        asked.vars(),
        null,
        null);
  }

  private static String freshId(Site site, Job job) {
    while (true) {
      String digits = HexFormat.of().toHexDigits((short) ThreadLocalRandom.current().nextInt());
      String fresh = job.name().replaceAll("[^\\w.-]+", "-") + "-" + digits;
      if (site.home().store().withId(fresh).isEmpty()) {
        return fresh;
      }
    }
  }

  private static @Nullable String absolute(@Nullable String path) {
    return path == null || path.matches("(~|s3:/)/.*")
        ? path
        : Path.of(path).toAbsolutePath().toString();
  }
}
