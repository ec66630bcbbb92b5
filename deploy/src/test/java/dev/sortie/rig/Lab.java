package dev.sortie.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Nodes from {@code dev/lab}, numbered from 1, with this JVM as their controller at 10.77.0.1. */
public final class Lab implements AutoCloseable {
  private final String name = "test" + ProcessHandle.current().pid();
  private final int size;
  private final Init init;

  /** What the nodes boot. */
  public enum Init {
    /** Only sshd. */
    PLAIN,
    /** systemd, logind and cloud-init, which takes some seconds. */
    SYSTEMD,
    /** The same, with a shared home, a second network, conda, a strict logind and no sudo. */
    MEAN,
    /** Plain nodes with a shared home, of which the first is Slurm's login node. */
    SLURM,
    /** Plain nodes with a kubelet each, and Kubernetes' control plane on the controller. */
    KUBERNETES
  }

  /** As the controller sees it. The packets are those of both directions. */
  public record Traffic(long bytesSent, long bytesReceived, long packets) {}

  public Lab(int size) {
    this(size, Init.PLAIN);
  }

  public Lab(int size, Init init) {
    Needs.that(Boolean.getBoolean("sortie.isolated"), "root and network namespaces");
    Needs.tools("sshd", "sudo", "tini");
    if (init == Init.MEAN) {
      Needs.tools("micromamba", "pkcheck", "mpirun");
      Stream.of("conda", "torch", "openmpi5").forEach(Needs::framework);
    }
    if (init == Init.SLURM) {
      Needs.tools("sbatch", "slurmctld", "munged");
    } else if (init == Init.KUBERNETES) {
      Needs.tools("containerd", "runc", "openssl");
      Needs.framework("kubernetes");
      Needs.that(Files.isDirectory(Path.of("/sys/fs/cgroup/memory")), "cgroup v1");
    } else if (init != Init.PLAIN) {
      Needs.tools("systemctl", "poweroff", "dbus-daemon");
      Needs.framework("cloud-init");
    }
    this.size = size;
    this.init = init;
    lab("up", size, ProcessHandle.current().pid()).succeeds();
  }

  public static String address(int node) {
    return "10.77.0." + (10 + node);
  }

  public int size() {
    return size;
  }

  public Init init() {
    return init;
  }

  /** A node stays on through a reboot. */
  public boolean isOn(int node) {
    return Files.exists(key().resolveSibling("node" + node + "/pid"));
  }

  /** Boots the node with its files as they were at first. */
  public void reinstall(int node) {
    lab("wipe", node).succeeds();
    lab("on", node).succeeds();
  }

  /** A file that the node has written, which can be read while it is off. */
  public Path file(int node, String path) {
    return key().resolveSibling("node" + node + "/upper" + path);
  }

  /** Puts a file on the disk of a node that is off. It may be run. */
  public void write(int node, String path, String text) {
    try {
      Files.createDirectories(file(node, path).getParent());
      Files.writeString(file(node, path), text).toFile().setExecutable(true, false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Has the disk of a systemd node that is off boot as this instance from now on. */
  public void seed(int node, String instanceId, String userData) {
    write(node, "/root/user-data", userData);
    lab("seed", node, instanceId, file(node, "/root/user-data")).succeeds();
  }

  public Path key() {
    return Path.of("/var/tmp", name, "key");
  }

  public Path knownHosts() {
    return key().resolveSibling("known_hosts");
  }

  /** A job's {@code cluster} block for all nodes; more keys may follow it, indented by two. */
  public String cluster() {
    return """
        cluster:
          provider: ssh
          hosts: [%s]
          user: ubuntu
          key: %s
          known_hosts: %s
        """
        .formatted(
            IntStream.rangeClosed(1, size).mapToObj(Lab::address).collect(Collectors.joining(", ")),
            key(),
            knownHosts());
  }

  /** Puts 50 ms and 100 Mbit/s between the controller and the nodes. Before anything connects. */
  public Lab farAway() {
    Needs.tools("cc");
    lab("wan", 50, 100).succeeds();
    return this;
  }

  /** What has crossed that line so far. */
  public Traffic traffic() {
    String[] counts =
        shell("sed -n 's/^ *wan0://p' /proc/net/dev").succeeds().out().strip().split(" +", -1);
    return new Traffic(
        Long.parseLong(counts[8]),
        Long.parseLong(counts[0]),
        Long.parseLong(counts[1]) + Long.parseLong(counts[9]));
  }

  /** Runs shell text as root on a node, and returns what it printed, stripped. */
  public String root(int node, String script) {
    return lab("root", node, "bash", "-ec", script).succeeds().out().strip();
  }

  /** Runs {@code dev/lab} with these words, such as {@code "cut", 2}. */
  public Program lab(Object... words) {
    var command = new ArrayList<>(List.of(Program.PROJECT.resolve("dev/lab").toString()));
    for (Object word : words) {
      command.add(word.toString());
    }
    return start(command);
  }

  /** Runs shell text on the controller, in the checkout, where {@code dev/lab} means this lab. */
  public Program shell(String script) {
    return start(List.of("bash", "-eo", "pipefail", "-c", script));
  }

  private Program start(List<String> command) {
    return new Program(
        command, Map.of("LAB_NAME", name, "LAB_INIT", init.name().toLowerCase(Locale.ROOT)));
  }

  @Override
  public void close() {
    lab("down").succeeds();
  }
}
