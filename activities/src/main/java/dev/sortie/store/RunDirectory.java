package dev.sortie.store;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/**
 * The folders of a store's runs, {@code runs/NAME/KEY}, as an index of them must see them. It is
 * not for users. A NAME is the file name of a run id.
 */
public final class RunDirectory {
  /** The stamp of what must be read again next time. No real stamp equals it. */
  public static final long UNSURE = -1;

  /** A file's time may be coarse, so a second change within this time could get the same stamp. */
  private static final long SETTLING_MILLIS = 2500;

  private static final int FEW_RUNS = 100;
  private static final int MANY_NAMES = 2000;
  private static final long FEW_BYTES = 2 << 20;

  private final Medium medium;
  private final Path root;
  private final File folder;

  /** Where one run lies. */
  public record Entry(String name, String key) {}

  /**
   * What may differ between the store and an index.
   *
   * @param toList the names whose keys are to be listed again, with their new stamps
   * @param gone the names that are no longer there
   * @param written runs whose record is new or has been replaced
   * @param cursor to be given to the next look, once all this is in the index
   */
  public record Difference(
      Map<String, Long> toList, Set<String> gone, Set<Entry> written, String cursor) {}

  RunDirectory(Medium medium, Path root) {
    this.medium = medium;
    this.root = root;
    folder = root.toFile();
  }

  /** Whether reading all records is quicker than opening an index. */
  public boolean isSmall() {
    if (medium instanceof S3Medium) {
      return false;
    }
    int runs = 0;
    long bytes = 0;
    try (var names = Files.newDirectoryStream(root)) {
      for (Path name : names) {
        for (File run : Objects.requireNonNullElse(name.toFile().listFiles(), new File[0])) {
          bytes += new File(run, "run.json").length();
          if (++runs > FEW_RUNS || bytes > FEW_BYTES) {
            return false;
          }
        }
      }
      return true;
    } catch (IOException noRuns) {
      return true;
    }
  }

  /**
   * On a disk this finds every run that was added or removed, by the time of each name's folder.
   * For S3 see {@link S3ChangeLog}.
   *
   * @param known the names in the index, with their stamps
   * @param recent the names of the latest runs
   * @param cursor empty for a new index
   * @param trusting whether, on a disk with thousands of names, it may miss what has changed under
   *     a name that is known and not recent
   */
  public Difference compare(
      Map<String, Long> known, List<String> recent, String cursor, boolean trusting) {
    if (medium instanceof S3Medium s3) {
      return new S3ChangeLog(s3, root).compare(known.keySet(), recent, cursor);
    }
    String[] names = folder.list();
    if (names == null) {
      throw new StoreFailure("the store failed at %s: it cannot be listed".formatted(root));
    }
    Map<String, Long> trusted = trusting && names.length > MANY_NAMES ? known : Map.of();
    long[] stamps =
        Arrays.stream(names)
            .parallel()
            .mapToLong(
                name -> {
                  long before = trusted.getOrDefault(name, UNSURE);
                  return before == UNSURE || recent.contains(name)
                      ? stamp(new File(folder, name))
                      : before;
                })
            .toArray();
    var toList = new HashMap<String, Long>();
    int present = 0;
    for (int i = 0; i < names.length; i++) {
      Long before = known.get(names[i]);
      present += before == null ? 0 : 1;
      if (before == null || before == UNSURE || before != stamps[i]) {
        toList.put(names[i], stamps[i]);
      }
    }
    Set<String> gone = new HashSet<>();
    if (present < known.size()) {
      gone.addAll(known.keySet());
      Arrays.stream(names).forEach(gone::remove);
    }
    return new Difference(toList, gone, Set.of(), cursor);
  }

  public List<Entry> entries(String name) {
    return medium.list(root.resolve(name)).stream()
        .map(run -> new Entry(name, String.valueOf(run.getFileName())))
        .toList();
  }

  public RunFolder folder(Entry run) {
    return new RunFolder(medium, root.resolve(run.name()).resolve(run.key()));
  }

  /** It changes when the run's final record does. On S3, where that costs a request, it is 0. */
  public long stamp(Entry run) {
    return medium instanceof S3Medium
        ? 0
        : stamp(new File(folder, run.name() + "/" + run.key() + "/run.json"));
  }

  /** Does some reading for each item, side by side, and keeps the order. */
  public <T, R> List<R> each(List<T> items, Function<T, R> work) {
    return medium instanceof S3Medium
        ? medium.each(items, work)
        : items.parallelStream().map(work).toList();
  }

  private static long stamp(File file) {
    long time = file.lastModified();
    return Math.abs(System.currentTimeMillis() - time) < SETTLING_MILLIS ? UNSURE : time;
  }
}
