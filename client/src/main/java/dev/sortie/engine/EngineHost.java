package dev.sortie.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import dev.sortie.api.Script;
import dev.sortie.command.Threads;
import dev.sortie.job.Durations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Keeps the engine of a home that several hosts share on one of them. The file {@code host} names
 * that host, where a small process keeps changing the file {@code heartbeat}. So it depends neither
 * on the hosts' clocks nor on a file system that frees the locks of a dead host.
 *
 * <p>Calls that change something need the engine's lock.
 */
final class EngineHost {
  /** How long the heartbeat of another host must stand still before its engine counts as gone. */
  static final Duration PATIENCE = Duration.ofSeconds(30);

  private static final String HEARTBEAT = "heartbeat";

  private final Path folder;
  private final Supplier<String> thisHost;
  private final Duration patience;
  private final Daemon heartbeat;

  /** The last beat that was seen of another host, and when that was first seen. */
  private String beat = "";

  private long beatSince;
  private boolean hasChanged;

  EngineHost(Path folder) {
    this(folder, Suppliers.memoize(EngineHost::hostName)::get, PATIENCE);
  }

  EngineHost(Path folder, Supplier<String> thisHost, Duration patience) {
    this.folder = folder;
    this.thisHost = thisHost;
    this.patience = patience;
    heartbeat = new Daemon(folder.resolve(HEARTBEAT + ".log"), HEARTBEAT + ".sh");
  }

  boolean beatsHere() {
    return heartbeat.runs(heartbeatPid());
  }

  /** Another host that has started the engine, and has not seen it end. It may have died since. */
  Optional<String> other() {
    return claimant().filter(name -> !name.equals(thisHost.get()));
  }

  /**
   * The same, if it is alive. To learn that takes a beat's time, or else all the patience. A host
   * of this one's name is most likely this one before a reboot, and is hardly waited for.
   */
  Optional<String> otherIfAlive(Consumer<String> notices) {
    if (other().isEmpty()) {
      return beatsHere() ? Optional.empty() : awaitBeat(patience.dividedBy(10), notice -> {});
    }
    return awaitBeat(patience, notices);
  }

  /** Names this host, and keeps the heartbeat going while one of these processes runs. */
  void claim(List<Long> pids, Map<String, String> environment) throws IOException {
    heartbeat.stop(heartbeatPid());
    Files.writeString(folder.resolve(HEARTBEAT), "starting\n");
    write(0);
    Path script =
        Files.writeString(
            folder.resolve(HEARTBEAT + ".sh"),
            Script.resource(EngineHost.class, "heartbeat.sh").text());
    var command = new ArrayList<>(List.of("bash", script.toString(), thisHost.get()));
    pids.forEach(pid -> command.add(pid.toString()));
    write(
        heartbeat.start(
            command, Map.of("PATH", environment.getOrDefault("PATH", "/usr/bin:/bin"))));
  }

  void release() throws IOException {
    heartbeat.stop(heartbeatPid());
    Files.deleteIfExists(folder.resolve("host"));
  }

  private Optional<String> claimant() {
    return Optional.of(read("host").split(" ", -1)[0])
        .filter(name -> !name.isEmpty() && !read(HEARTBEAT).equals("ended"));
  }

  private Optional<String> awaitBeat(Duration limit, Consumer<String> notices) {
    boolean told = false;
    for (Optional<String> other = claimant(); other.isPresent(); other = claimant()) {
      String now = read(HEARTBEAT);
      // It is empty for the moment of a write.
      if (beatSince == 0 || (!now.isEmpty() && !now.equals(beat))) {
        hasChanged = beatSince != 0;
        beat = now;
        beatSince = System.nanoTime();
      }
      Duration still = Duration.ofNanos(System.nanoTime() - beatSince);
      if (still.compareTo(limit) > 0) {
        notices.accept(
            "The engine on %s has shown no sign of life for %s, and counts as gone."
                .formatted(other.get(), Durations.format(limit)));
        break;
      } else if (hasChanged) {
        return other;
      } else if (!told && still.compareTo(limit.dividedBy(6)) > 0) {
        told = true;
        notices.accept(
            "The engine last ran on %s. Waiting up to %s to see whether it still does."
                .formatted(other.get(), Durations.format(limit)));
      }
      Threads.pause(100);
    }
    beatSince = 0;
    return Optional.empty();
  }

  private void write(long heartbeatPid) throws IOException {
    Path draft =
        Files.writeString(folder.resolve("host.new"), thisHost.get() + " " + heartbeatPid + "\n");
    Files.move(draft, folder.resolve("host"), StandardCopyOption.ATOMIC_MOVE);
  }

  private long heartbeatPid() {
    String claim = read("host");
    return claim.matches("\\S+ \\d{1,18}")
        ? Long.parseLong(claim.substring(claim.indexOf(' ') + 1))
        : 0;
  }

  private String read(String name) {
    return EngineFiles.read(folder.resolve(name)).strip();
  }

  /** Java's own way would ask the DNS, and fail for a name that it does not know. */
  private static String hostName() {
    try {
      Process uname = new ProcessBuilder("uname", "-n").start();
      return new String(uname.getInputStream().readAllBytes(), UTF_8)
          .strip()
          .replaceAll("\\s", "_");
    } catch (IOException e) {
      throw new EngineFailure(
          "this host's name cannot be found, since `uname` does not start: " + e.getMessage(), e);
    }
  }
}
