package dev.sortie.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.aws.S3Prefix;
import dev.sortie.job.ClusterSpec;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.store.internal.DamagedRuns;
import dev.sortie.store.internal.TransferMeter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * The folder or S3 prefix that outlives Temporal's retention: every run's records, and uploads by
 * their hash.
 */
public final class Store {
  private static final int SMALL_FILE = 1 << 20;
  private static final int LONGEST_NAME = 200;

  private final Medium medium;
  private final Path root;
  private final @Nullable Strongbox strongbox;

  public Store(Path root) {
    this(DiskMedium.HERE, root, null);
  }

  private Store(Medium medium, Path root, @Nullable Strongbox strongbox) {
    this.medium = medium;
    this.root = root;
    this.strongbox = strongbox;
  }

  /** Dials nothing yet. What has to be read as a file is copied below the given folder. */
  public static Store onS3(String url, Map<String, String> environment, Path copies) {
    if (!S3Prefix.isUrl(url)) {
      throw new StoreFailure(
          "SORTIE_STORE is \"%s\", which is neither a folder nor like s3://my-bucket/sortie."
              .formatted(url));
    }
    Path root = copies.resolve(DigestUtils.sha256Hex(url).substring(0, 16));
    Medium medium = S3Medium.at(url, environment, root);
    String key = environment.getOrDefault(Strongbox.VARIABLE, "");
    return new Store(medium, root, new Strongbox(medium, root.resolve("sealed"), key));
  }

  /** Of a store on S3, the folder of this machine's copies. */
  public Path root() {
    return root;
  }

  /** As {@code SORTIE_STORE} would name it. */
  public String location() {
    return medium.name(root);
  }

  public boolean isOnS3() {
    return strongbox != null;
  }

  /** Empty for a folder, whose workers share their home too. */
  public Optional<Strongbox> strongbox() {
    return Optional.ofNullable(strongbox);
  }

  /** A region in which this installation has launched, and the profile that it used there. */
  public record Place(String region, @Nullable String profile) {}

  /**
   * A namespace of Kubernetes in which this installation has made pods.
   *
   * @param kubeconfig as in KUBECONFIG; empty for the usual file
   */
  public record Namespace(String kubeconfig, String context, String name) {}

  /** What tells this store's instances and pods from anyone else's. */
  public String installation() {
    Path file = root.resolve("installation.json");
    if (!medium.exists(file)) {
      medium.writeOnce(file, UUID.randomUUID().toString());
    }
    return medium.read(file, String.class).orElseThrow();
  }

  public void remember(Place place) {
    medium.writeOnce(
        root.resolve("places")
            .resolve(DigestUtils.sha256Hex(place.region() + " " + place.profile()) + ".json"),
        place);
  }

  public void remember(Namespace namespace) {
    medium.writeOnce(
        root.resolve("namespaces").resolve(DigestUtils.sha256Hex(namespace.toString()) + ".json"),
        namespace);
  }

  public List<Place> places() {
    return remembered("places", Place.class);
  }

  public List<Namespace> namespaces() {
    return remembered("namespaces", Namespace.class);
  }

  private <T> List<T> remembered(String folder, Class<T> type) {
    return medium.list(root.resolve(folder)).stream()
        .filter(file -> file.toString().endsWith(".json"))
        .flatMap(file -> medium.read(file, type).stream())
        .toList();
  }

  public RunFolder folder(RunRef run) {
    return new RunFolder(medium, byId(run.id()).resolve(run.key()));
  }

  public ClusterFolder cluster(String name) {
    return new ClusterFolder(medium, root.resolve("clusters").resolve(name));
  }

  /**
   * Below {@code clusters}, where the IAM policy allows deletion, by a name that no cluster has.
   */
  public Borrowers borrowers() {
    return new Borrowers(medium, root.resolve("clusters").resolve(".borrowers"));
  }

  /** Below {@code clusters} too. */
  public IdleCosts idleCosts() {
    return new IdleCosts(this, medium, root.resolve("clusters").resolve(".idle"));
  }

  public Blobs blobs() {
    return new Blobs(medium, root);
  }

  /** Fails if this user may not delete all that the removal of a run does. Deletes nothing. */
  public void requireRightToDelete() {
    Path run = root.resolve("runs").resolve(".none").resolve("none");
    medium.requireRightToDelete(
        Stream.concat(
                Stream.of(root.resolve("blobs")),
                Stream.of("logs", "times", "artifacts", "checkpoints", "once").map(run::resolve))
            .toList());
  }

  /** Takes any text. */
  public Optional<NamedCluster> named(String name) {
    return name.matches(ClusterSpec.NAME) ? cluster(name).record() : Optional.empty();
  }

  public Optional<ClusterSpec> specOf(String name) {
    return named(name).flatMap(NamedCluster::spec);
  }

  public List<NamedCluster> clusters() {
    return medium.list(root.resolve("clusters")).stream()
        .flatMap(folder -> new ClusterFolder(medium, folder).record().stream())
        .toList();
  }

  /** Every run that has had this id, the latest first. */
  public List<RunFolder> withId(String id) {
    var folders =
        new ArrayList<>(
            medium.list(byId(id)).stream().map(folder -> new RunFolder(medium, folder)).toList());
    Collections.reverse(folders);
    return folders;
  }

  /** The latest run with this id that has a record. */
  public Optional<RunFolder> latest(String id) {
    return withId(id).stream().filter(folder -> folder.record().isPresent()).findFirst();
  }

  /** A record as users get it: with its sweeps' iterations, and its children as they stand. */
  public RunRecord whole(RunRecord record) {
    return new WholeRecords(this).of(record);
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

  /** Every run, the latest first. */
  public List<RunFolder> all() {
    return medium.each(medium.list(root.resolve("runs")), medium::list).stream()
        .flatMap(List::stream)
        .map(folder -> new RunFolder(medium, folder))
        .sorted((one, other) -> other.key().compareTo(one.key()))
        .toList();
  }

  /** For the index of runs. */
  public RunDirectory runDirectory() {
    return new RunDirectory(medium, root.resolve("runs"));
  }

  /** Reads something of every run, the latest first. One damaged run must not hide the others. */
  public <T> List<T> fromEach(Function<RunFolder, Optional<T>> reader, Consumer<String> onDamage) {
    Function<RunFolder, Optional<T>> tolerant =
        folder -> {
          try {
            return reader.apply(folder);
          } catch (StoreFailure e) {
            DamagedRuns.leaveOut(e, onDamage);
            return Optional.empty();
          }
        };
    return medium.each(all(), tolerant).stream().flatMap(Optional::stream).toList();
  }

  /** Keeps a file's content, and returns its SHA-256. An {@link IOException} is the file's own. */
  public String keep(Path file) throws IOException {
    return keep(file, TransferMeter.silent());
  }

  /** The same, and adds the file's size to the meter: bit by bit, if it is large and new. */
  public String keep(Path file, TransferMeter meter) throws IOException {
    long size = Files.size(file);
    if (size <= SMALL_FILE) {
      String hash = keep(Files.readAllBytes(file));
      meter.add(size);
      return hash;
    }
    try (InputStream content = Files.newInputStream(file)) {
      String hash = DigestUtils.sha256Hex(content);
      if (medium.holds(blobName(hash), size)) {
        meter.add(size);
        return hash;
      }
    }
    // Hashed again as it is copied, in case it is being written.
    try (InputStream content = Files.newInputStream(file)) {
      return keep(content, meter);
    }
  }

  /** Keeps all that a stream has, and returns its SHA-256. The exception is the stream's. */
  public String keep(InputStream source, TransferMeter meter) throws IOException {
    var content = new DigestInputStream(source, DigestUtils.getSha256Digest());
    Path draft = DiskMedium.receive(blobName("new"), isOnS3() ? content : meter.counting(content));
    String hash = HexFormat.of().formatHex(content.getMessageDigest().digest());
    medium.adopt(draft, blobName(hash), meter::add);
    return hash;
  }

  public boolean holds(String hash, long size) {
    return medium.holds(blobName(hash), size);
  }

  /** Keeps these bytes, and returns their SHA-256. */
  public String keep(byte[] content) {
    String hash = DigestUtils.sha256Hex(content);
    if (!medium.holds(blobName(hash), content.length)) {
      medium.adopt(
          StoreFailure.at(
              blobName(hash),
              () -> DiskMedium.receive(blobName("new"), new ByteArrayInputStream(content))),
          blobName(hash));
    }
    return hash;
  }

  /** A blob of JSON. The hash comes from a workflow's input, which anyone may have written. */
  public <T> T read(String hash, Class<T> type) {
    return Optional.of(hash)
        .filter(it -> it.matches("[0-9a-f]{64}"))
        .flatMap(it -> medium.read(blobName(it), type))
        .orElseThrow(
            () ->
                new StoreFailure(
                    "the store at %s has no blob %s. Do the command line and every worker have the same SORTIE_STORE?"
                        .formatted(location(), hash)));
  }

  /** Where this machine can read it. */
  public Path blob(String hash) {
    return medium.local(blobName(hash));
  }

  private Path blobName(String hash) {
    return root.resolve("blobs").resolve(hash);
  }

  /** Temporal allows any text as an id. */
  private Path byId(String id) {
    String name = URLEncoder.encode(id, UTF_8).replaceFirst("^\\.", "%2E");
    return root.resolve("runs")
        .resolve(name.length() > LONGEST_NAME ? DigestUtils.sha256Hex(id) : name);
  }
}
