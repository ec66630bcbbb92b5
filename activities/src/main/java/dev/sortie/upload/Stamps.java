package dev.sortie.upload;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.sortie.api.StepFailure;
import dev.sortie.command.NodeFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * What the kernel says of files, which changes with any change to them. A worker remembers which
 * content went with which stamp, here and on the nodes, so that it need not hash again what nobody
 * has touched. The memory is only a cache.
 *
 * @param byName of the files that exist
 * @param now the time on their machine just before they were taken, in seconds
 */
record Stamps(Map<String, String> byName, double now) {
  private static final int MOST_REMEMBERED = 200_000;

  /** Longer than a tick of the kernel's clock, and than the coarsest times that a disk keeps. */
  private static final double TICK = 0.02;

  private static final double COARSE_TICK = 2;

  private static final Cache<String, String> HASHES =
      CacheBuilder.newBuilder()
          .maximumSize(MOST_REMEMBERED)
          .expireAfterAccess(Duration.ofDays(1))
          .build();

  /** Empty where the node cannot tell. */
  static Optional<Stamps> on(NodeFiles node, String directory, List<Snapshot.Item> items)
      throws StepFailure {
    List<String> lines = node.stamps(directory, items.stream().map(Snapshot.Item::name).toList());
    if (lines.isEmpty()) {
      return Optional.empty();
    }
    var byName = new HashMap<String, String>();
    for (String line : lines.subList(1, lines.size())) {
      int slash = line.indexOf('/');
      byName.put(
          line.substring(slash + 1),
          line.substring(0, slash).replace(',', '.') + " " + node.place(directory));
    }
    return Optional.of(new Stamps(byName, Double.parseDouble(lines.get(0))));
  }

  /** Of one file of this machine, under its own path. */
  static Stamps of(Path file) throws IOException {
    double now = System.currentTimeMillis() / 1000.0;
    Map<String, Object> facts = Files.readAttributes(file, "unix:ctime,size,ino");
    long changed = ((FileTime) Objects.requireNonNull(facts.get("ctime"))).to(TimeUnit.NANOSECONDS);
    return new Stamps(
        Map.of(file.toString(), changed + "e-9 " + facts.get("size") + " " + facts.get("ino")),
        now);
  }

  Optional<String> recall(String name) {
    return Optional.ofNullable(byName.get(name))
        .map(stamp -> HASHES.getIfPresent(key(name, stamp)));
  }

  /** Not of a file so fresh that it could change again and keep its stamp. */
  void remember(String name, String content) {
    String stamp = byName.get(name);
    if (stamp != null) {
      double changed = Double.parseDouble(stamp.substring(0, stamp.indexOf(' ')));
      if (now - changed > (changed == Math.floor(changed) ? COARSE_TICK : TICK)) {
        HASHES.put(key(name, stamp), content);
      }
    }
  }

  boolean hasSize(String name, long size) {
    return byName.containsKey(name)
        && byName.get(name).split(" ", 3)[1].equals(Long.toString(size));
  }

  private static String key(String name, String stamp) {
    return DigestUtils.sha256Hex(stamp + "\0" + name).substring(0, 32);
  }
}
