package dev.sortie.chaos;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.Lab;
import dev.sortie.rig.OneTimeCode;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Lab nodes that are reached by SSH. */
final class SshHosts implements ChaosCluster {
  /** These want a one-time code. The built-in client reaches the others. */
  private static final List<Integer> BEHIND_MASTERS = List.of(3, 4);

  private final Lab lab = new Lab(NODES);
  private final boolean farAway;
  private OneTimeCode masters;

  SshHosts(boolean farAway) {
    this.farAway = farAway;
  }

  @Override
  public Lab lab() {
    return lab;
  }

  @Override
  public void logIn(Sortie user) throws IOException {
    if (farAway) {
      lab.farAway();
    }
    masters = new OneTimeCode(lab, user.home().resolveSibling("user"), BEHIND_MASTERS).openAll();
  }

  @Override
  public String block() {
    return lab.cluster();
  }

  @Override
  public List<Fault> faults(StoredRun run, int node, int millis) {
    return List.of(
        new Fault(
            "KILL_SESSIONS",
            "master " + node,
            () -> killSessions(run, node),
            millis / 4,
            () -> reopenMaster(node)));
  }

  /** A login that is refused when a run first reaches a host fails the run, as it should. */
  private boolean killSessions(StoredRun run, int node) {
    return (!BEHIND_MASTERS.contains(node) || run.addresses().contains(Lab.address(node)))
        && lab.lab("root", node, "pkill", "-9", "-f", "^sshd.*: ubuntu").exit() == 0;
  }

  /** While its cable is cut, a master has not heard of its end, and no other can be opened. */
  private void reopenMaster(int node) {
    if (BEHIND_MASTERS.contains(node)) {
      masters.close(node);
      await().atMost(Duration.ofMinutes(2)).until(() -> masters.open(node).exit() == 0);
    }
  }

  @Override
  public Optional<Move> awaitMove(int millis) throws InterruptedException {
    Thread.sleep(millis);
    return Optional.empty();
  }

  @Override
  public boolean isDisposable() {
    return false;
  }

  @Override
  public List<Loss> losses() {
    return List.of(Loss.POWER_CUT);
  }

  @Override
  public Runnable inflict(Loss loss, String address) {
    int node = nodes().filter(it -> Lab.address(it).equals(address)).findAny().orElseThrow();
    lab.lab("off", node).succeeds();
    return () -> lab.reinstall(node);
  }

  @Override
  public Map<String, Path> homes() {
    return nodes().boxed().collect(toMap(Lab::address, it -> lab.file(it, "/home/ubuntu")));
  }

  @Override
  public void checkNothingIsLeft() {
    for (int node = 1; node <= NODES; node++) {
      assertThat(lab.root(node, Counted.resource("leftovers.sh")))
          .as("what is left on %s", Lab.address(node))
          .isEmpty();
    }
  }

  @Override
  public void freeDisks() {
    nodes()
        .forEach(
            it -> lab.root(it, "find ~ubuntu -type f \\( -name payload -o -name copy \\) -delete"));
  }

  private static IntStream nodes() {
    return IntStream.rangeClosed(1, NODES);
  }

  @Override
  public void close() throws IOException {
    try (lab) {
      if (masters != null) {
        masters.close();
      }
    }
  }
}
