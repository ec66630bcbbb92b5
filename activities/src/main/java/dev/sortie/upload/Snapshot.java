package dev.sortie.upload;

import dev.sortie.api.StepFailure;
import dev.sortie.command.NodeFiles;
import dev.sortie.command.Threads;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import dev.sortie.store.StoreFailure;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/** A selection of the user's files as they were when the run started. */
public record Snapshot(List<Item> items) {
  private static final int AT_ONCE = 4;

  /** Fewer files are hashed next time sooner than their stamps are fetched now. */
  private static final int WORTH_REMEMBERING = 20;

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
    private boolean isFile() {
      return kind == Kind.FILE || kind == Kind.EXECUTABLE;
    }

    private String version() {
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
    var copiers = Executors.newFixedThreadPool(AT_ONCE);
    try {
      var items = new ArrayList<Item>();
      for (Future<Item> item :
          FileSelection.list(directory, home, patterns).stream()
              .map(entry -> copiers.submit(() -> take(store, entry)))
              .toList()) {
        items.add(Threads.join(item, IOException.class));
      }
      return new Snapshot(items);
    } finally {
      copiers.shutdownNow();
    }
  }

  private static Item take(Store store, FileSelection.Entry entry) throws IOException {
    Path source = entry.source();
    if (Files.isSymbolicLink(source)) {
      return new Item(entry.name(), Kind.LINK, Files.readSymbolicLink(source).toString());
    }
    return Files.isDirectory(source)
        ? new Item(entry.name(), Kind.FOLDER, "")
        : new Item(
            entry.name(),
            Files.isExecutable(source) ? Kind.EXECUTABLE : Kind.FILE,
            keep(store, source));
  }

  private static String keep(Store store, Path file) throws IOException {
    Stamps stamps = Stamps.of(file);
    Optional<String> known = stamps.recall(file.toString());
    String hash =
        known.isPresent() && store.holds(known.get(), Files.size(file))
            ? known.get()
            : store.keep(file);
    stamps.remember(file.toString(), hash);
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
    Optional<Stamps> stamps =
        overwrite && !items.isEmpty() ? Stamps.on(node, directory, items) : Optional.empty();
    var unknown =
        items.stream()
            .filter(
                item ->
                    !stamps.flatMap(it -> it.recall(item.name)).equals(Optional.of(item.version())))
            .toList();
    var asked =
        unknown.stream()
            .filter(
                item ->
                    stamps.isEmpty()
                        || (item.isFile() && stamps.get().byName().containsKey(item.name)))
            .map(item -> (item.kind == Kind.EXECUTABLE ? "x" : "-") + item.name)
            .toList();
    Set<String> there = asked.isEmpty() ? Set.of() : node.survey(directory, overwrite, asked);
    var missing = new ArrayList<Item>();
    for (Item item : unknown) {
      if (there.contains(overwrite ? item.content + "  ./" + item.name : item.name)) {
        stamps.ifPresent(it -> it.remember(item.name, item.version()));
      } else {
        missing.add(item);
      }
    }
    if (!missing.isEmpty()) {
      node.unpack(directory, target -> pack(store, missing, target));
    }
    List<Item> sent = missing.stream().filter(Item::isFile).toList();
    if (stamps.isPresent() && sent.size() >= WORTH_REMEMBERING) {
      Stamps.on(node, directory, sent)
          .ifPresent(
              after ->
                  sent.stream()
                      .filter(
                          item ->
                              after.hasSize(item.name, store.blob(item.content).toFile().length()))
                      .forEach(item -> after.remember(item.name, item.version())));
    }
    return sent.size();
  }

  private static void pack(Store store, List<Item> items, OutputStream target) throws IOException {
    var archive = new TarArchiveOutputStream(target, "UTF-8");
    archive.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
    archive.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
    for (Item item : items) {
      switch (item.kind) {
        case FOLDER -> archive.putArchiveEntry(new TarArchiveEntry(item.name + "/"));
        case LINK -> {
          var entry = new TarArchiveEntry(item.name, TarConstants.LF_SYMLINK);
          entry.setLinkName(item.content);
          archive.putArchiveEntry(entry);
        }
        case FILE, EXECUTABLE -> {
          Path blob = store.blob(item.content);
          var entry = new TarArchiveEntry(item.name);
          entry.setMode(item.kind == Kind.EXECUTABLE ? 0100755 : 0100644);
          entry.setSize(StoreFailure.at(blob, () -> Files.size(blob)));
          archive.putArchiveEntry(entry);
          try (var content = StoreFailure.at(blob, () -> Files.newInputStream(blob))) {
            content.transferTo(archive);
          }
        }
      }
      archive.closeArchiveEntry();
    }
    archive.finish();
  }

  private static String name(List<String> patterns) {
    return "files." + DigestUtils.sha256Hex(String.join("\0", patterns));
  }
}
