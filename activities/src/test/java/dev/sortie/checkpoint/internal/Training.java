package dev.sortie.checkpoint.internal;

import dev.sortie.api.StepFailure;
import dev.sortie.command.Caller;
import dev.sortie.command.Threads;
import dev.sortie.command.Workspace;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Machine;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.run.StepCall;
import dev.sortie.session.Reach;
import dev.sortie.session.Session;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Event;
import dev.sortie.store.Home;
import dev.sortie.store.StepCheckpoints;
import dev.sortie.store.internal.BareRecords;
import dev.sortie.store.internal.CheckpointCopy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;

/**
 * One run of a step with a checkpoint on local nodes, in which the test is the workflow and the
 * program.
 */
final class Training implements AutoCloseable {
  final Session session;
  private final Path folder;
  private final List<ClusterNode> nodes = new ArrayList<>();
  private final String path;
  private int serial;
  private Checkpoints attempt;
  private Future<?> watch = CompletableFuture.completedFuture(null);

  /** The keys are those of the checkpoint, after its path. */
  Training(Path folder, String id, int count, String path, String keys) throws Exception {
    this.folder = folder;
    this.path = path;
    var run = new RunRef(id, "key-" + id, null);
    var variables =
        Map.of(
            "PATH",
            System.getenv("PATH"),
            "HOME",
            folder.toString(),
            "BASH_ENV",
            folder + "/start-up",
            "SORTIE_HOME",
            folder + "/home");
    session = new Session(Home.of(variables), run, variables);
    String yaml =
        "cluster: {count: %s}\nsteps: [{id: train, run: x, checkpoint: {path: '%s', %s}}]"
            .formatted(count, path, keys);
    var request = new JobRequest(null, yaml, Map.of(), null, null, null);
    session
        .folder()
        .save(new JobReader(new StepTypes(List.of())).read(request, folder, name -> false));
    session
        .folder()
        .save(
            BareRecords.of(
                id, run.key(), 1, "job", Status.FAILED, Instant.EPOCH, Instant.EPOCH, request));
    for (int rank = 0; rank < count; rank++) {
      nodes.add(prepare(rank, 0));
    }
    session.folder().save(nodes);
  }

  Training resuming(Training earlier) throws JobException {
    Lineage.settle(session, session.job(), earlier.session.folder(), true, true);
    return this;
  }

  /** Begins the next attempt. Returns what would copy its folders meanwhile. */
  Runnable start() throws StepFailure {
    watch.cancel(true);
    serial++;
    attempt =
        new Checkpoints(
            session,
            new StepCall(
                session.run(),
                "train",
                serial,
                serial,
                List.of(),
                "",
                Map.of(),
                Map.of(),
                true,
                false,
                null,
                null));
    return attempt.restore(
        nodes.stream()
            .map(
                node ->
                    new Checkpoints.Site(
                        Reach.of(session, node),
                        at(node.rank(), "").toString(),
                        node.workDirectory()))
            .toList());
  }

  void startAndWatch() throws StepFailure {
    watch = Threads.POOL.submit(start());
  }

  Checkpoints attempt() {
    return attempt;
  }

  /** The rank gets a new node, and the old one's files are gone. */
  void replace(int rank) throws Exception {
    FileUtils.deleteDirectory(Path.of(nodes.get(rank).runDirectory()).toFile());
    nodes.set(rank, prepare(rank, nodes.get(rank).generation() + 1));
    session.folder().save(nodes);
  }

  /** As the node's scripts do when a rank ends. */
  void mark(int rank, String end, Instant at) throws IOException {
    Path command =
        Path.of(
            Reach.of(session, nodes.get(rank)).files().privateFolder(),
            "commands",
            "train." + serial + ".run");
    Files.writeString(Files.createDirectories(command).resolve("record"), "");
    Files.setLastModifiedTime(Files.writeString(command.resolve(end), ""), FileTime.from(at));
  }

  Path at(int rank, String name) {
    return Path.of(nodes.get(rank).workDirectory()).resolve(path).resolve(name);
  }

  Path write(int rank, String name, String text) throws IOException {
    Files.createDirectories(at(rank, name).getParent());
    return Files.writeString(at(rank, name), text);
  }

  void write(int rank, String name, String text, Instant at) throws IOException {
    Files.setLastModifiedTime(write(rank, name, text), FileTime.from(at));
  }

  /** Each file with its text, and each link with its target. */
  Map<String, String> files(int rank) throws IOException {
    var files = new TreeMap<String, String>();
    try (var all = Files.walk(at(rank, ""))) {
      for (Path file : all.toList()) {
        String name = at(rank, "").relativize(file).toString();
        if (Files.isSymbolicLink(file)) {
          files.put(name, "-> " + Files.readSymbolicLink(file));
        } else if (Files.isRegularFile(file)) {
          files.put(name, Files.readString(file));
        }
      }
    }
    return files;
  }

  StepCheckpoints stored() {
    return session.folder().checkpoints().named("train");
  }

  int copies() {
    return stored().copies().findFirst().map(CheckpointCopy::number).orElse(0);
  }

  Path objects() {
    return session.folder().logs().resolveSibling("checkpoints/steps/train/objects");
  }

  String notices() {
    return session.folder().journal().readNew().stream()
        .map(Event::text)
        .collect(Collectors.joining("\n"));
  }

  @Override
  public void close() {
    watch.cancel(true);
    nodes.forEach(node -> session.link(session.job().cluster(), node.machine()).close());
  }

  private ClusterNode prepare(int rank, int generation) throws StepFailure {
    var machine = new Machine("local-" + rank, "localhost", "127.0.0.1", "", null);
    var caller = Caller.inPassing(session.link(session.job().cluster(), machine), rank);
    String key = session.run().key();
    return Workspace.prepare(
        caller,
        new Workspace.Place(key, rank, generation, "", false),
        machine,
        folder + "/" + key + "/it's node " + rank,
        "");
  }
}
