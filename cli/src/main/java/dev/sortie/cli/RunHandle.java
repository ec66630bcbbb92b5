package dev.sortie.cli;

import dev.sortie.command.Threads;
import dev.sortie.engine.EngineFailure;
import dev.sortie.engine.Workflows;
import dev.sortie.job.JobRequest;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.store.RunFolder;
import dev.sortie.store.StoreFailure;
import io.temporal.client.WorkflowExecutionAlreadyStarted;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One run as the command line sees it: in the store, and in Temporal where the store is not enough.
 */
final class RunHandle {
  private static final long TICK_MILLIS = 50;
  private static final long LONGEST_TICK_MILLIS = 150;

  /** Each look at S3 is paid for. */
  private static final long S3_TICK_MILLIS = 500;

  private static final long TENDING_NANOS = 250_000_000;

  /** A record that changes shows that the run is open. */
  private static final long ASKING_NANOS = 2_000_000_000;

  private final Site site;
  private final String id;
  private final String keySuffix;
  private @Nullable RunFolder folder;
  private boolean toldOfNoWorker;
  private long lastTended = System.nanoTime();
  private long lastNews = lastTended;
  private long revision = -1;

  /** Told how the run stands, many times a second. */
  interface Observer {
    void see(RunFolder folder, RunRecord record) throws IOException;
  }

  private RunHandle(Site site, String id, String keyOrTemporalRunId) {
    this.site = site;
    this.id = id;
    this.keySuffix = RunRef.keySuffix(keyOrTemporalRunId);
  }

  static RunHandle start(Site site, String id, JobRequest request) {
    try {
      return new RunHandle(site, id, site.engine().start(id, request));
    } catch (WorkflowExecutionAlreadyStarted e) {
      Optional.ofNullable(request.environment()).ifPresent(site.home().vault()::forget);
      throw new WrongCall(
          "a run with the id %s is still going. Wait for it, cancel it, or choose another --id."
              .formatted(id));
    }
  }

  /** The latest run with this id in the store; Temporal is asked only if the store has none. */
  static RunHandle stored(Site site, String id) {
    return inStore(site, id).or(() -> inTemporal(site, id)).orElseThrow(() -> unknown(id));
  }

  /**
   * The same, but Temporal is asked first: it may have a new run that no worker has taken up yet.
   */
  static RunHandle current(Site site, String id) {
    return inTemporal(site, id).or(() -> inStore(site, id)).orElseThrow(() -> unknown(id));
  }

  private static Optional<RunHandle> inStore(Site site, String id) {
    return site.home().store().latest(id).map(folder -> new RunHandle(site, id, folder.key()));
  }

  private static Optional<RunHandle> inTemporal(Site site, String id) {
    return site.engine().serverRuns() && !id.isEmpty()
        ? site.engine().latestRunId(id).map(runId -> new RunHandle(site, id, runId))
        : Optional.empty();
  }

  private static WrongCall unknown(String id) {
    return new WrongCall("there is no run \"" + id + "\". `sortie ls` lists the runs.");
  }

  Site site() {
    return site;
  }

  String id() {
    return id;
  }

  RunFolder folder() throws IOException {
    awaitRecord();
    return find().orElseThrow();
  }

  /** For a command that has no use for a run in progress. */
  RunRecord ended() throws IOException {
    RunRecord record = awaitRecord();
    if (!record.status().ended()) {
      throw new WrongCall("%1$s is still going. First: sortie wait %1$s".formatted(id));
    }
    return record;
  }

  RunRecord awaitRecord() throws IOException {
    return await(record -> true, (folder, record) -> {});
  }

  /** Waits until the record meets the condition, and keeps the engine running meanwhile. */
  RunRecord await(Predicate<RunRecord> condition, Observer observer) throws IOException {
    boolean outage = false;
    for (boolean first = true; ; first = false) {
      long began = System.nanoTime();
      try {
        Optional<RunRecord> record = look(condition, observer);
        if (record.isPresent()) {
          return record.get();
        }
        outage = false;
      } catch (StoreFailure e) {
        if (first || !e.mayPass()) {
          throw e;
        } else if (!outage) {
          System.err.println("Waiting, since " + e.getMessage());
        }
        outage = true;
      }
      // A long job's record takes long to read, and the worker may need the same cores.
      long took = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
      Threads.pause(
          site.home().store().isOnS3()
              ? S3_TICK_MILLIS
              : Math.min(TICK_MILLIS + 8 * took, LONGEST_TICK_MILLIS));
    }
  }

  /** Empty unless the record meets the condition. */
  private Optional<RunRecord> look(Predicate<RunRecord> condition, Observer observer)
      throws IOException {
    Optional<RunRecord> record = find().flatMap(RunFolder::record);
    if (record.isPresent() && record.get().revision() != revision) {
      revision = record.get().revision();
      lastNews = System.nanoTime();
      lastTended = lastNews;
    }
    if (record.filter(condition).isEmpty() && System.nanoTime() - lastTended > TENDING_NANOS) {
      site.engine().ensure();
      if (System.nanoTime() - lastNews > ASKING_NANOS) {
        record = askTemporal(record);
        lastNews = System.nanoTime();
      }
      lastTended = System.nanoTime();
    }
    if (record.isPresent()) {
      RunRef run = record.get().ref();
      observer.see(find().orElseGet(() -> site.home().store().folder(run)), record.get());
    }
    return record.filter(condition);
  }

  /** Learns the outcome from Temporal if the store is never going to. */
  private Optional<RunRecord> askTemporal(Optional<RunRecord> stored) {
    if (site.engine().mayBeOpen(id, keySuffix)) {
      if (stored.isEmpty()
          && !toldOfNoWorker
          && !site.engine().embedded()
          && site.engine().workflows().lacksWorkers()) {
        toldOfNoWorker = true;
        System.err.println(
            "No worker is connected to %s, so the run waits. Start one with: sortie worker"
                .formatted(site.engine().address()));
      }
      return stored;
    }
    Optional<RunRecord> latest = find().flatMap(RunFolder::record);
    if (latest.filter(record -> record.status().ended()).isPresent()) {
      return latest;
    }
    Workflows workflows = site.engine().workflows();
    Optional<RunRecord> answered =
        workflows.queryStatus(id).filter(record -> record.key().endsWith(keySuffix));
    if (answered.filter(record -> record.status().ended()).isPresent()) {
      return answered;
    }
    Optional<RunRef> run = latest.or(() -> answered).map(RunRecord::ref);
    if (run.filter(it -> workflows.mayBeOpen(it.clusterWorkflowId(), "")).isPresent()) {
      return latest;
    }
    return Optional.of(
        find()
            .flatMap(RunFolder::record)
            .filter(record -> record.status().ended())
            .orElseThrow(
                () ->
                    new EngineFailure(
                        "run " + id + " has ended without a record: " + workflows.whyEnded(id))));
  }

  private Optional<RunFolder> find() {
    if (folder == null) {
      folder =
          site.home().store().withId(id).stream()
              .filter(it -> it.key().endsWith(keySuffix))
              .findFirst()
              .orElse(null);
    }
    return Optional.ofNullable(folder);
  }
}
