package dev.sortie.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.job.ClusterSpec;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestInputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * The folder that outlives Temporal's retention: every run's records, and uploads by their hash.
 */
public final class Store {
  private static final int LONGEST_NAME = 200;

  private final Path root;

  public Store(Path root) {
    this.root = root;
  }

  public Path root() {
    return root;
  }

  /** A region in which this installation has launched, and the profile that it used there. */
  public record Place(String region, @Nullable String profile) {}

  /** What tells this store's resources on EC2 from anyone else's. */
  public String installation() {
    Path file = root.resolve("installation.json");
    if (!Files.exists(file)) {
      Disk.writeOnce(file, UUID.randomUUID().toString());
    }
    return Disk.read(file, String.class).orElseThrow();
  }

  public void remember(Place place) {
    Disk.writeOnce(
        root.resolve("places")
            .resolve(DigestUtils.sha256Hex(place.region() + " " + place.profile()) + ".json"),
        place);
  }

  public List<Place> places() {
    return Disk.list(root.resolve("places")).stream()
        .filter(file -> file.toString().endsWith(".json"))
        .flatMap(file -> Disk.read(file, Place.class).stream())
        .toList();
  }

  public RunFolder folder(RunRef run) {
    return new RunFolder(byId(run.id()).resolve(run.key()));
  }

  public ClusterFolder cluster(String name) {
    return new ClusterFolder(root.resolve("clusters").resolve(name));
  }

  /** Takes any text. */
  public Optional<NamedCluster> named(String name) {
    return name.matches(ClusterSpec.NAME) ? cluster(name).record() : Optional.empty();
  }

  public Optional<ClusterSpec> specOf(String name) {
    return named(name).flatMap(NamedCluster::spec);
  }

  public List<NamedCluster> clusters() {
    return Disk.list(root.resolve("clusters")).stream()
        .flatMap(folder -> new ClusterFolder(folder).record().stream())
        .toList();
  }

  /** Every run that has had this id, the latest first. */
  public List<RunFolder> withId(String id) {
    var folders = new ArrayList<>(Disk.list(byId(id)).stream().map(RunFolder::new).toList());
    Collections.reverse(folders);
    return folders;
  }

  /** The latest run with this id that has a record. */
  public Optional<RunFolder> latest(String id) {
    return withId(id).stream().filter(folder -> folder.record().isPresent()).findFirst();
  }

  /** A record as users get it: with its sweeps' iterations, and its children as they stand. */
  public RunRecord whole(RunRecord record) {
    RunRecord outline = record.outline();
    Instant end = record.ended();
    List<StepRecord> steps =
        folder(record.ref()).iterations().expand(outline.steps()).stream()
            .map(step -> end == null ? step : step.closed(end))
            .toList();
    var shown =
        new HashSet<>(steps.stream().filter(StepRecord::isSweep).map(StepRecord::id).toList());
    return record.withParts(
        steps,
        outline.steps().stream()
            .filter(step -> step.isSweep() && !shown.contains(step.id()))
            .toList(),
        record.runs().stream().map(child -> child(record, child)).toList());
  }

  /** Until a child has succeeded, its parent knows only its id. */
  public Optional<RunFolder> folderOfChild(RunRecord parent, RunRecord child) {
    return withId(child.id()).stream()
        .filter(
            it ->
                child.key().isEmpty()
                    ? it.key().compareTo(parent.key()) > 0
                    : it.key().equals(child.key()))
        .reduce((later, earlier) -> earlier);
  }

  private RunRecord child(RunRecord parent, RunRecord child) {
    Optional<RunRecord> stored =
        child.status() == Status.PENDING
            ? Optional.empty()
            : folderOfChild(parent, child).flatMap(RunFolder::record);
    if (stored.isPresent()) {
      return stored.get().status().ended() ? stored.get() : whole(stored.get());
    }
    Instant end = parent.ended();
    return end == null || child.status().ended()
        ? child
        : child.endedAs(Status.CANCELLED, null, end);
  }

  /** Every run, the latest first. */
  public List<RunFolder> all() {
    return Disk.list(root.resolve("runs")).stream()
        .flatMap(id -> Disk.list(id).stream())
        .map(RunFolder::new)
        .sorted((one, other) -> other.key().compareTo(one.key()))
        .toList();
  }

  /** Keeps a file's content, and returns its SHA-256. An {@link IOException} is the file's own. */
  public String keep(Path file) throws IOException {
    try (InputStream content = Files.newInputStream(file)) {
      String hash = DigestUtils.sha256Hex(content);
      if (blob(hash).toFile().length() == Files.size(file) && Files.exists(blob(hash))) {
        return hash;
      }
    }
    // Hashed again as it is copied, in case it is being written.
    try (var content =
        new DigestInputStream(Files.newInputStream(file), DigestUtils.getSha256Digest())) {
      Path draft = Disk.receive(blob("new"), content);
      String hash = HexFormat.of().formatHex(content.getMessageDigest().digest());
      StoreFailure.at(draft, () -> Files.move(draft, blob(hash), StandardCopyOption.ATOMIC_MOVE));
      return hash;
    }
  }

  /** Keeps these bytes, and returns their SHA-256. */
  public String keep(byte[] content) {
    String hash = DigestUtils.sha256Hex(content);
    if (blob(hash).toFile().length() != content.length || !Files.exists(blob(hash))) {
      StoreFailure.at(
          blob(hash),
          () ->
              Files.move(
                  Disk.receive(blob("new"), new ByteArrayInputStream(content)),
                  blob(hash),
                  StandardCopyOption.ATOMIC_MOVE));
    }
    return hash;
  }

  /** A blob of JSON. The hash comes from a workflow's input, which anyone may have written. */
  public <T> T read(String hash, Class<T> type) {
    return Optional.of(hash)
        .filter(it -> it.matches("[0-9a-f]{64}"))
        .flatMap(it -> Disk.read(blob(it), type))
        .orElseThrow(() -> new StoreFailure("the store has no blob " + hash));
  }

  public Path blob(String hash) {
    return root.resolve("blobs").resolve(hash);
  }

  /** Temporal allows any text as an id. */
  private Path byId(String id) {
    String name = URLEncoder.encode(id, UTF_8).replaceFirst("^\\.", "%2E");
    return root.resolve("runs")
        .resolve(name.length() > LONGEST_NAME ? DigestUtils.sha256Hex(id) : name);
  }
}
