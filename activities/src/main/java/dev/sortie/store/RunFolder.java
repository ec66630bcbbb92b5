package dev.sortie.store;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.command.LogCopy;
import dev.sortie.job.Job;
import dev.sortie.run.AllocationHandle.Rate;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Json;
import dev.sortie.run.LaunchRecord;
import dev.sortie.run.Phase;
import dev.sortie.run.RunRecord;
import dev.sortie.store.internal.LogTimes;
import dev.sortie.store.internal.TransferMeter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One run's folder in the store: its record, job, journal, logs and artifacts. */
public final class RunFolder {

  private static final String ACCEPTED = "accepted";
  private static final String COST = "cost.json";
  private static final String LAUNCH = "launch.json";
  private static final String FIRST_RUN = "first-run";
  private static final String FOUND = "found";
  private static final String LAUNCHED_BY = "launched-by";
  private static final String PHASE = "phase.json";

  /** What a removal takes, by its path in the folder. The last are the lists of uploaded files. */
  private static final Pattern REMOVABLE =
      Pattern.compile("(?s)(logs|times|artifacts|\\.drafts-[^/]*)(/.*)?|once/files\\.[0-9a-f]{64}");

  private static final Pattern OTHER_DIGITS = Pattern.compile("^[\\p{Nd}&&[^0-9]]{1,9}");

  private final Map<Path, Map<Path, Path>> oldLogNames = new ConcurrentHashMap<>();
  private final Medium medium;
  private final Path root;

  /** Whoever follows a run reads the same record many times. */
  private volatile @Nullable Parsed parsed;

  private record Parsed(ByteBuffer text, RunRecord record) {}

  private record RemovalMark(@Nullable Instant removed) {}

  /** What the latest activity about its machines has said of the run's phase. */
  public record PhaseNote(Phase phase, @Nullable String waitingFor) {}

  RunFolder(Medium medium, Path root) {
    this.medium = medium;
    this.root = root;
  }

  public String key() {
    return String.valueOf(root.getFileName());
  }

  /** Until the run has ended it has each sweep as one step; see {@link Store#whole}. */
  public Optional<RunRecord> record() {
    return recordIn("run.json").or(() -> recordIn("progress.json"));
  }

  /**
   * Only an ended run has a {@code run.json}, and that outranks {@code progress.json}. So no worker
   * that wakes late can make it run again, and no lock is needed that a frozen worker could hold.
   */
  public void save(RunRecord record) {
    boolean ended = record.status().ended();
    Path file = root.resolve(ended ? "run.json" : "progress.json");
    // Steps side by side save at once, and the last record may be the last for hours.
    synchronized (Locks.of(root)) {
      Optional<byte[]> before = medium.bytes(file);
      if (before.isEmpty()) {
        // First, so that no crash leaves a run that is never announced.
        medium.announce(root);
      }
      if (before.filter(stored -> revision(stored) > record.revision()).isEmpty()) {
        // The final record may be made from the last progress.
        medium.write(
            file, record, ended || record.steps().stream().allMatch(it -> it.status().ended()));
        if (ended && before.isPresent()) {
          medium.announce(root);
        }
      }
    }
  }

  /** The fields of its final record that a type has. */
  public <T> Optional<T> finalRecord(Class<T> type) {
    return medium.read(root.resolve("run.json"), type);
  }

  /** Whether {@code rm} or {@code prune} has taken its files, or has begun to. */
  public boolean isRemoved() {
    return finalRecord(RemovalMark.class).map(RemovalMark::removed).isPresent();
  }

  /**
   * Of a run that has ended. The record is changed as JSON, so it keeps the fields of the version
   * that wrote it, and its new revision outranks a worker that wakes late.
   */
  public void markRemoved(Instant at) {
    synchronized (Locks.of(root)) {
      ObjectNode record = require("run.json", ObjectNode.class);
      record.put("revision", record.path("revision").asLong() + 1).put("removed", at.toString());
      medium.write(root.resolve("run.json"), record, true);
    }
  }

  /** In bytes, what {@link #removeFiles} would free. */
  public long sizeOfRemovable() {
    return removable().values().stream().mapToLong(Long::longValue).sum();
  }

  /** Removes its logs and artifacts, and the lists of its uploads. May be repeated. */
  public void removeFiles() {
    medium.each(
        List.copyOf(removable().keySet()),
        file -> {
          medium.delete(file);
          return file;
        });
  }

  private Map<Path, Long> removable() {
    Map<Path, Long> files = medium.sizes(root);
    files.keySet().removeIf(file -> !isRemovable(file));
    return files;
  }

  private boolean isRemovable(Path file) {
    return REMOVABLE.matcher(root.relativize(file).toString()).matches();
  }

  /** Some of them may not be there. */
  List<Path> filesThatNameBlobs() {
    return Stream.concat(
            Stream.of("job.json", "progress.json", "run.json").map(root::resolve),
            medium.list(root.resolve("once")).stream().filter(this::isRemovable))
        .toList();
  }

  public IterationFiles iterations() {
    return new IterationFiles(medium, root.resolve("iterations"));
  }

  public LoginWaits loginWaits() {
    return new LoginWaits(medium, root.resolve("logins"));
  }

  public RunCheckpoints checkpoints() {
    return new RunCheckpoints(medium, root.resolve("checkpoints"));
  }

  public NodeNotes nodeNotes() {
    return new NodeNotes(medium, root.resolve("verdicts"), journal());
  }

  public ResultFiles results() {
    return new ResultFiles(medium, root.resolve("results"));
  }

  /** False for a run whose job could not be read. */
  public boolean hasJob() {
    return medium.exists(root.resolve("job.json"));
  }

  /** Whether the user has made its figures the start of their baselines. */
  public boolean isAccepted() {
    return medium.exists(root.resolve("once").resolve(ACCEPTED));
  }

  public void accept() {
    remember(ACCEPTED, Boolean.class, true);
  }

  public Job job() {
    return require("job.json", Job.class);
  }

  public void save(Job job) {
    medium.write(root.resolve("job.json"), job, true);
  }

  /** None before they have all answered. */
  public List<ClusterNode> nodes() {
    return medium
        .read(root.resolve("nodes.json"), ClusterNode[].class)
        .map(List::of)
        .orElse(List.of());
  }

  public void save(List<ClusterNode> nodes) {
    medium.write(root.resolve("nodes.json"), nodes, true);
  }

  /** The key of the run that launched its instances, which for a retry may be an earlier one. */
  public Optional<String> launchedBy() {
    return recall(LAUNCHED_BY, String.class);
  }

  public void launchedBy(String key) {
    remember(LAUNCHED_BY, String.class, key);
  }

  /** Of a retry: the id of the first run in its chain. */
  public Optional<String> firstRunId() {
    return recall(FIRST_RUN, String.class);
  }

  public void firstRunId(String id) {
    remember(FIRST_RUN, String.class, id);
  }

  /** On a named cluster: what still held of the job's earlier runs when this one came. */
  public Optional<ClusterFolder.Memory> found() {
    return recall(FOUND, ClusterFolder.Memory.class);
  }

  /** Returns the one that counts. */
  public ClusterFolder.Memory found(ClusterFolder.Memory memory) {
    return remember(FOUND, ClusterFolder.Memory.class, memory);
  }

  public Optional<PhaseNote> phaseNote() {
    return medium.read(root.resolve(PHASE), PhaseNote.class);
  }

  /** It is only shown to the user, so a store that fails must not stop a launch or a release. */
  public void tryToNotePhase(Phase phase, @Nullable String waitingFor) {
    try {
      medium.write(root.resolve(PHASE), new PhaseNote(phase, waitingFor), false);
    } catch (StoreFailure e) {
      LoggerFactory.getLogger(RunFolder.class).warn("{}; not recorded: {}", e.getMessage(), phase);
    }
  }

  /** Empty unless machines have been billed. */
  public Optional<CostNote> costNote() {
    return medium.read(root.resolve(COST), CostNote.class);
  }

  /** It only serves an estimate, so a store that fails must not stop a launch. */
  public void tryToNoteRate(Rate rate, Instant at) {
    try {
      CostNote before = costNote().orElse(CostNote.NONE);
      if (!before.rate().equals(rate)) {
        medium.write(root.resolve(COST), before.changed(rate, at), false);
      }
    } catch (StoreFailure e) {
      LoggerFactory.getLogger(RunFolder.class).warn("{}; not recorded: {}", e.getMessage(), rate);
    }
  }

  /** Empty unless its machines were launched. */
  public Optional<LaunchRecord> launch() {
    return medium.read(root.resolve(LAUNCH), LaunchRecord.class);
  }

  public void save(LaunchRecord launch) {
    if (!launch().equals(Optional.of(launch))) {
      medium.write(root.resolve(LAUNCH), launch, false);
    }
  }

  public Optional<Standing> standing(String machine) {
    return medium.read(standingFile(machine), Standing.class);
  }

  public void save(String machine, Standing standing) {
    if (!standing(machine).equals(Optional.of(standing))) {
      medium.write(standingFile(machine), standing, false);
    }
  }

  /** Something that was decided or done once, by {@link #remember}. */
  public <T> Optional<T> recall(String name, Class<T> type) {
    return medium.read(root.resolve("once").resolve(name), type);
  }

  /** Returns the value that counts, which is another's if that came first. */
  public <T> T remember(String name, Class<T> type, T value) {
    medium.writeOnce(root.resolve("once").resolve(name), value);
    return require("once/" + name, type);
  }

  public Journal journal() {
    return new Journal(medium.journal(root));
  }

  /** The ids of the steps that sent files, or left something behind. */
  public Set<String> perishableSteps() {
    return journal().readNew().stream()
        .filter(event -> event.kind() == Event.Kind.PERISHABLE)
        .map(Event::step)
        .collect(Collectors.toSet());
  }

  /** Returns the copies. An {@link IOException} is the target's. */
  public List<Path> copyLogsTo(Path target) throws IOException {
    return copyLogsTo(target, TransferMeter.silent());
  }

  public List<Path> copyLogsTo(Path target, TransferMeter meter) throws IOException {
    return medium.copyLogs(logs(), target, meter);
  }

  /** In bytes. */
  public long sizeOfLogsAndArtifacts() {
    return medium.sizeOfAll(logs()) + medium.sizeOfAll(artifacts());
  }

  /** Has them all only in a store that is a folder. */
  public Path logs() {
    return root.resolve("logs");
  }

  /** The {@code stdout} or {@code stderr} of the command that an event is about. */
  public LogFile log(Event command, String stream) {
    Path file = logPath(command, stream);
    return medium.log(
        oldLogNames
            .computeIfAbsent(Objects.requireNonNull(file.getParent()), this::oldLogNames)
            .getOrDefault(file, file));
  }

  /** The same for the worker that copies it from the node, which has no old name to look for. */
  public LogFile logToWrite(Event command, String stream) {
    return medium.log(logPath(command, stream));
  }

  /** The same, and notes when each part of it came. */
  public LogCopy.Target timedLogToWrite(Event command, String stream, InstantSource clock) {
    LogFile log = logToWrite(command, stream);
    LogFile times = timesFile(command, stream);
    log.keepBehind(times);
    return LogTimes.noting(log, times, clock);
  }

  public LogTimes logTimes(Event command, String stream) {
    return new LogTimes(timesFile(command, stream));
  }

  private LogFile timesFile(Event command, String stream) {
    return medium.log(root.resolve("times").resolve(logs().relativize(logPath(command, stream))));
  }

  private Path logPath(Event command, String stream) {
    String name =
        "%s-%s%s.%s"
            .formatted(
                command.serial(),
                command.role() == Event.Role.UNDO ? "undo." : "",
                command.text(),
                stream);
    return logs().resolve(command.step()).resolve("node-" + command.rank()).resolve(name);
  }

  /**
   * Format 1 wrote the number in the digits of the worker's language. Returns such files by their
   * names of today.
   */
  private Map<Path, Path> oldLogNames(Path folder) {
    List<Path> files = medium.list(folder);
    var old = new HashMap<Path, Path>();
    for (Path file : files) {
      Matcher number = OTHER_DIGITS.matcher(String.valueOf(file.getFileName()));
      if (number.find()) {
        old.put(
            folder.resolve(number.replaceFirst(Integer.toString(Integer.parseInt(number.group())))),
            file);
      }
    }
    files.forEach(old::remove);
    return old;
  }

  public boolean hasArtifacts() {
    return !medium.list(artifacts()).isEmpty() && !isRemoved();
  }

  /** Returns the copies. An {@link IOException} is the target's. */
  public List<Path> copyArtifactsTo(Path target) throws IOException {
    return copyArtifactsTo(target, TransferMeter.silent());
  }

  public List<Path> copyArtifactsTo(Path target, TransferMeter meter) throws IOException {
    return medium.copyFiles(artifacts(), target, meter);
  }

  /** By their names, which start with the folders of their step and node. */
  public SortedMap<String, Long> artifactSizes() {
    var files = new TreeMap<String, Long>();
    medium
        .sizes(artifacts())
        .forEach(
            (file, size) -> {
              if (!Files.isDirectory(file)) {
                files.put(artifacts().relativize(file).toString(), size);
              }
            });
    return files;
  }

  /** Where this machine can read one of an ended run. */
  public Path artifact(String name) {
    return medium.local(artifacts().resolve(name));
  }

  /** Has them only in a store that is a folder. */
  public Path artifacts() {
    return root.resolve("artifacts");
  }

  /**
   * Whatever the name, the file lands in its step's folder. An {@link IOException} is the source's.
   */
  public void keepArtifact(
      String step, int rank, String name, boolean executable, InputStream content)
      throws IOException {
    Path file = artifacts().resolve(step).resolve("node-" + rank);
    for (String part : name.split("/", -1)) {
      if (!part.isEmpty() && !part.equals(".")) {
        file = file.resolve(part.equals("..") ? "__" : part);
      }
    }

    Path draft = DiskMedium.receive(artifactDrafts(step, rank).resolve("artifact"), content);
    draft.toFile().setExecutable(executable);
    medium.adopt(draft, file);
  }

  /** Removes what a fetch from this node has left unfinished, also one whose worker was killed. */
  public void dropArtifactDrafts(String step, int rank) {
    FileUtils.deleteQuietly(artifactDrafts(step, rank).toFile());
  }

  private Path artifactDrafts(String step, int rank) {
    return root.resolve(".drafts-" + DigestUtils.sha256Hex(step).substring(0, 16) + "-" + rank);
  }

  private Optional<RunRecord> recordIn(String name) {
    Optional<byte[]> bytes = medium.bytes(root.resolve(name));
    Parsed before = parsed;
    if (before != null && bytes.filter(it -> before.text.equals(ByteBuffer.wrap(it))).isPresent()) {
      return Optional.of(before.record);
    }
    Optional<RunRecord> record =
        bytes.map(it -> medium.parse(root.resolve(name), it, RunRecord.class));
    if (record
        .filter(
            it ->
                Stream.of(
                        it.id(),
                        it.key(),
                        it.job(),
                        it.status(),
                        it.started(),
                        it.request(),
                        it.nodes(),
                        it.steps())
                    .anyMatch(Objects::isNull))
        .isPresent()) {
      throw StoreFailure.damaged(medium.name(root.resolve(name)), "it is not the record of a run");
    }
    if (record.filter(it -> !it.status().ended()).isPresent()) {
      parsed = new Parsed(ByteBuffer.wrap(bytes.orElseThrow()), record.get());
    }
    return record;
  }

  private Path standingFile(String machine) {
    return root.resolve("machines").resolve(DigestUtils.sha256Hex(machine) + ".json");
  }

  private <T> T require(String name, Class<T> type) {
    Path file = root.resolve(name);
    return medium
        .read(file, type)
        .orElseThrow(() -> new StoreFailure("the store has lost " + medium.name(file)));
  }

  /** It stands near the start of what may be a long record. A damaged one has none. */
  private static long revision(byte[] record) {
    try (JsonParser parser = Json.MAPPER.createParser(record)) {
      parser.nextToken();
      while (parser.nextValue() != null && !"revision".equals(parser.currentName())) {
        parser.skipChildren();
      }
      return parser.getValueAsLong(-1);
    } catch (IOException e) {
      return -1;
    }
  }
}
