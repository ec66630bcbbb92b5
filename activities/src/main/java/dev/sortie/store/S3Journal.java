package dev.sortie.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.aws.S3Prefix;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A journal on S3: objects numbered from 1, each written only if its number is free. So the writers
 * of all workers agree on one order, and nothing appears behind a reader.
 */
final class S3Journal implements Journal.Pages {
  private final Writer writer;
  private String lastRead = "";

  S3Journal(Writer writer) {
    this.writer = writer;
  }

  @Override
  public void append(String line) {
    writer.append(line);
  }

  @Override
  public String readOn() {
    List<String> keys = writer.keysAfter(lastRead);
    List<String> pages =
        writer.medium.each(keys, key -> new String(writer.medium.require(key), UTF_8));
    lastRead = keys.isEmpty() ? lastRead : keys.get(keys.size() - 1);
    return String.join("", pages);
  }

  @Override
  public String toString() {
    return writer.folder;
  }

  /** Shared by a worker's threads, so that lines which come at once go out as one object. */
  static final class Writer {
    private final S3Medium medium;
    private final String folder;
    private final Queue<String> waiting = new ConcurrentLinkedQueue<>();
    private long last;

    Writer(S3Medium medium, String folder) {
      this.medium = medium;
      this.folder = folder + "/";
    }

    private void append(String line) {
      waiting.add(line);
      synchronized (this) {
        List<String> lines = List.copyOf(waiting);
        String page = String.join("", lines);
        if (!page.isEmpty()) {
          while (!medium.call(s3 -> s3.putIfAbsent(key(last + 1), page.getBytes(UTF_8)))) {
            last += keysAfter(key(last)).size();
          }
          last++;
          lines.forEach(written -> waiting.remove());
        }
      }
    }

    private List<String> keysAfter(String key) {
      return medium.call(s3 -> s3.below(folder, key).map(S3Prefix.Entry::key).toList()).stream()
          .filter(it -> it.substring(folder.length()).matches("\\d{12}"))
          .toList();
    }

    private String key(long number) {
      return folder + String.format(Locale.ROOT, "%012d", number);
    }
  }
}
