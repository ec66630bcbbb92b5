package dev.sortie.bench;

import dev.sortie.rig.Lab;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Lab nodes, an engine with users' own Java options, and what the peers need to reach the same
 * nodes.
 */
final class Track implements AutoCloseable {
  final Lab lab;
  final Sortie sortie;
  private final Path folder;

  Track(Path folder, int nodes) {
    this.folder = folder;
    lab = new Lab(nodes);
    sortie = new Sortie(folder).export("SORTIE_JAVA_OPTIONS", "");
    sortie.export(
        "SSH_OPTIONS",
        "-l ubuntu -i %s -o UserKnownHostsFile=%s".formatted(lab.key(), lab.knownHosts()));
    sortie.call("server", "start").succeeds();
  }

  static String hosts(int count, String between) {
    return IntStream.rangeClosed(1, count)
        .mapToObj(Lab::address)
        .collect(Collectors.joining(between));
  }

  /** A job file for the first hosts; for this machine if that is none. */
  Path job(String name, int hosts, String rest) {
    String cluster =
        hosts == 0 ? "" : lab.cluster().replaceFirst("\\[.*]", "[" + hosts(hosts, ", ") + "]");
    return sortie.write(name + ".yaml", cluster + rest);
  }

  Path trivialJob(int steps, int hosts) {
    return job(steps + "-on-" + hosts, hosts, "steps:\n" + "  - run: echo done\n".repeat(steps));
  }

  double run(Path job) {
    return Race.time(() -> sortie.call("run", job));
  }

  /** Shell text, in the benchmark's folder. */
  double shell(String text) {
    return Race.time(() -> sortie.shell("bash", "-ec", "cd \"$0\"; " + text, folder));
  }

  long workerPid() {
    return sortie.engine().get("worker_pid").asLong();
  }

  /** The most that the process has had resident. */
  static long peakMegabytes(long pid) throws IOException {
    String status = Files.readString(Path.of("/proc/" + pid + "/status"));
    return Long.parseLong(status.replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1")) / 1024;
  }

  @Override
  public void close() {
    try (lab) {
      sortie.close();
    }
  }
}
