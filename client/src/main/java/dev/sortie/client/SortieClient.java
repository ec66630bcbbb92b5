package dev.sortie.client;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.doctor.Finding;
import dev.sortie.engine.EngineFailure;
import dev.sortie.job.Job;
import dev.sortie.reader.JobException;
import dev.sortie.upload.internal.PostedFiles;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The entry to Sortie's Java API, which can do all that the {@code sortie} command does.
 *
 * <p>A client acts for one user, and any number of threads may share it. Opening one starts no
 * engine; a call that needs the embedded engine starts it. An interrupt ends a call that waits with
 * a {@link java.util.concurrent.CancellationException}, and leaves the run alone.
 *
 * <p>A call fails with a {@link WrongCall} (or its subtype {@link NotFound}) or a {@link
 * JobException} where the caller must change something, and with an {@link EngineFailure}, a {@link
 * StoreFailure}, a {@link CloudFailure} or a {@link ClusterFailure} where Temporal, the store, the
 * cloud or the machines cannot be had. Each message is written for the user.
 */
public class SortieClient implements AutoCloseable {
  private final ClientContext context;

  SortieClient(ClientContext context) {
    this.context = context;
  }

  /** A client of the home, store and Temporal server that the options' variables name. */
  public static SortieClient open(ClientOptions options) {
    return new SortieClient(ClientContext.of(options));
  }

  /**
   * A client of the server that the options' {@code SORTIE_URL} and {@code SORTIE_TOKEN} name. It
   * uses no home, store or engine here. A call that needs one, or a way to a node, is a {@link
   * WrongCall}, and a server that cannot be reached an {@link EngineFailure}.
   */
  public static SortieClient remote(ClientOptions options) {
    return new RemoteClient(ClientContext.ofRemote(options));
  }

  public boolean isRemote() {
    return context.remote();
  }

  /**
   * Lets this home's runs in flight fall back on the AWS credentials and SSH agent among the
   * variables.
   */
  public void offerCredentials() {
    context.home().vault().offerCredentials(context.environment());
  }

  /**
   * For a server: this client, with jobs that can read these files and none of this machine. It
   * needs no closing.
   */
  public SortieClient withFiles(PostedFiles files) {
    return new SortieClient(context.withFiles(files));
  }

  /** For a server: this client, with another receiver of its notices. It needs no closing. */
  public SortieClient withNotices(Consumer<String> notices) {
    return new SortieClient(context.withNotices(notices));
  }

  /** For a server. */
  public UploadsClient uploads() {
    return new UploadsClient(context);
  }

  public JobsClient jobs() {
    return new JobsClient(context);
  }

  public RunsClient runs() {
    return new RunsClient(context);
  }

  public ResultsClient results() {
    return new ResultsClient(context);
  }

  public SeriesClient series() {
    return new SeriesClient(context);
  }

  public BrowsingClient browsing() {
    return new BrowsingClient(context);
  }

  public VerdictsClient verdicts() {
    return new VerdictsClient(context);
  }

  public OverviewsClient overviews() {
    return new OverviewsClient(context);
  }

  public CostsClient costs() {
    return new CostsClient(context);
  }

  public OffersClient offers() {
    return new OffersClient(context);
  }

  public ClustersClient clusters() {
    return new ClustersClient(context);
  }

  /** Its calls bring a stopped cluster up again, and wait for that in silence. */
  public NodesClient nodes() {
    return nodes(RunHandle::awaitEnd);
  }

  /** The follower is given the run that brings a stopped cluster up again. */
  public NodesClient nodes(RunFollower follower) {
    return new NodesClient(context, follower);
  }

  public QueueClient queue() {
    return new QueueClient(context);
  }

  public SchedulesClient schedules() {
    return new SchedulesClient(context);
  }

  public StorageClient storage() {
    return new StorageClient(context);
  }

  public EngineClient engine() {
    return new EngineClient(context);
  }

  /** For a server that acts for other users. */
  public Hosting hosting() {
    return new Hosting(context);
  }

  /** Checks Java, the home, Temporal and AWS, and a job's secrets and hosts. Starts nothing. */
  public List<Finding> doctor(@Nullable RunRequest job) throws JobException, IOException {
    Job read = job == null ? null : jobs().check(job).jobs().get(0);
    return context.translating(() -> new Doctor(context).examine(read));
  }

  /** Closes the connection to Temporal. Runs and the embedded engine go on. */
  @Override
  public void close() {
    context.engine().disconnect();
  }
}
