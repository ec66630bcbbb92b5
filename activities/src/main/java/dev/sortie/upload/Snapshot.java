package dev.sortie.upload;

import dev.sortie.api.StepFailure;
import dev.sortie.command.NodeFailure;
import dev.sortie.command.NodeFiles;
import dev.sortie.command.Threads;
import dev.sortie.run.Transfer;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import dev.sortie.store.internal.TransferMeter;
import dev.sortie.upload.internal.PostedTree;
import dev.sortie.upload.internal.UploadOrder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.commons.codec.digest.DigestUtils;

/** A selection of the user's files as they were when the run started. */
public record Snapshot(List<Item> items) {
  private static final int AT_ONCE = 4;

  /** What an item is. */
  public enum Kind {
    FILE,
    EXECUTABLE,
    LINK,
    FOLDER
  }

  /**
   * One name in the snapshot.
   *
   * @param content a file's hash in the store, or a link's target
   */
  public record Item(String name, Kind kind, String content) {
    public boolean isFile() {
      return kind == Kind.FILE || kind == Kind.EXECUTABLE;
    }

    String forSurvey() {
      return (kind == Kind.EXECUTABLE ? "x" : "-") + name;
    }

    String version() {
      return kind == Kind.EXECUTABLE ? "x" + content : content;
    }
  }

  /** Copies the files into the store, once for the run. */
  public static void take(
      Store store, RunFolder run, Path directory, Path home, List<String> patterns)
      throws IOException {
    take(store, directory, home, patterns).giveTo(run, patterns);
  }

  /** Copies the files into the store. */
  public static Snapshot take(Store store, Path directory, Path home, List<String> patterns)
      throws IOException {
    return take(store, directory, home, patterns, notice -> {}, state -> {});
  }

  /** The same. It first tells what the user should know of the files, and then how far it is. */
  public static Snapshot take(
      Store store,
      Path directory,
      Path home,
      List<String> patterns,
      Consumer<String> notices,
      Consumer<Transfer> progress)
      throws IOException {
    var selection = FileSelection.of(directory, home, patterns);
    List<FileSelection.Entry> entries = selection.entries();
    UploadSize size = announce(selection, entries, notices);
    var meter = new TransferMeter("upload into the store", progress);
    meter.expect(size.total());
    List<Item> items =
        Threads.map(entries, AT_ONCE, IOException.class, entry -> take(store, entry, meter));
    if (meter.hasReported()) {
      meter.finish();
    }
    return new Snapshot(items);
  }

  /** Lists what {@link #take} would copy, and tells what it would tell. */
  public static List<Path> preview(
      Path directory, Path home, List<String> patterns, Consumer<String> notices)
      throws IOException {
    var selection = FileSelection.of(directory, home, patterns);
    List<FileSelection.Entry> entries = selection.entries();
    announce(selection, entries, notices);
    return entries.stream().map(FileSelection.Entry::source).toList();
  }

  private static UploadSize announce(
      FileSelection selection, List<FileSelection.Entry> entries, Consumer<String> notices)
      throws IOException {
    var size = UploadSize.of(entries);
    selection.notices().forEach(notices);
    size.notice().ifPresent(notices);
    return size;
  }

  private static Item take(Store store, FileSelection.Entry entry, TransferMeter meter)
      throws IOException {
    Path source = entry.source();
    if (Files.isSymbolicLink(source)) {
      return new Item(entry.name(), Kind.LINK, Files.readSymbolicLink(source).toString());
    }
    return Files.isDirectory(source)
        ? new Item(entry.name(), Kind.FOLDER, "")
        : new Item(
            entry.name(),
            Files.isExecutable(source) ? Kind.EXECUTABLE : Kind.FILE,
            keep(store, source, meter));
  }

  private static String keep(Store store, Path file, TransferMeter meter) throws IOException {
    Optional<PostedTree> posted = PostedTree.of(file);
    if (posted.isPresent()) {
      return posted.get().keep(store, file);
    }
    FileStamp stamp = FileStamp.of(file);
    Optional<String> known = stamp.content().filter(hash -> store.holds(hash, stamp.size()));
    String hash = known.isPresent() ? known.get() : store.keep(file, meter);
    meter.add(known.isPresent() ? stamp.size() : 0);
    stamp.remember(hash);
    return hash;
  }

  void giveTo(RunFolder run, List<String> patterns) {
    run.remember(name(patterns), Snapshot.class, this);
  }

  public static Snapshot of(RunFolder run, List<String> patterns) throws StepFailure {
    return run.recall(name(patterns), Snapshot.class)
        .orElseThrow(
            () -> new StepFailure(patterns + " is not among the files that the job named"));
  }

  /** Sends what differs, and returns how many files that was. */
  public int send(Store store, NodeFiles node, String directory, boolean overwrite)
      throws StepFailure {
    return send(store, node, directory, overwrite, warning -> {}, TransferMeter.silent());
  }

  /** The same, and passes on what the user should be warned of. */
  public int send(
      Store store,
      NodeFiles node,
      String directory,
      boolean overwrite,
      Consumer<String> warn,
      TransferMeter meter)
      throws StepFailure {
    var order = new UploadOrder(store, directory, overwrite, false, false, null, warn, meter);
    return new Distribution(this, order, (same, failure) -> failure)
        .to(List.of(node))
        .get(0)
        .sent();
  }

  /** Sends what differs to each node. The first failure ends it, and names its node. */
  public List<Mirrored> sendTo(List<NodeFiles> nodes, UploadOrder order) throws StepFailure {
    return new Distribution(this, order, Snapshot::blame).to(nodes);
  }

  private static StepFailure blame(NodeFiles node, StepFailure cause) {
    String message = "the upload to " + node.node().label() + " failed: " + cause.getMessage();
    return cause instanceof NodeFailure failure && failure.isLoss()
        ? NodeFailure.loss(node.node().rank(), message)
        : new StepFailure(message);
  }

  /** How many files were sent, and how many removed. */
  public record Mirrored(int sent, int removed) {}

  /** The names of all folders that are among the items or hold one, each before those inside it. */
  static NavigableSet<String> folders(List<Item> items) {
    var folders = new TreeSet<String>();
    for (Item item : items) {
      String name = item.kind() == Kind.FOLDER ? item.name() + "/" : item.name();
      for (int end = name.indexOf('/'); end > 0; end = name.indexOf('/', end + 1)) {
        folders.add(name.substring(0, end));
      }
    }
    return folders;
  }

  /** Whether one of these names is a folder on the way to that name. */
  static boolean isBelow(Set<String> outer, String name) {
    for (int end = name.indexOf('/'); end > 0; end = name.indexOf('/', end + 1)) {
      if (outer.contains(name.substring(0, end))) {
        return true;
      }
    }
    return false;
  }

  private static String name(List<String> patterns) {
    return "files." + DigestUtils.sha256Hex(String.join("\0", patterns));
  }
}
