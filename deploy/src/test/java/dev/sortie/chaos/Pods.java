package dev.sortie.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.KubernetesLab;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The lab's Kubernetes. Each pod has a node to itself, on which its home folder outlasts it. */
final class Pods implements ChaosCluster {
  private static final String IMAGE = "lab.invalid/chaos:1";
  private static final String HOMES = "/var/homes";

  /** Most faults here stop a whole run, which would never get far if they came as often. */
  private static final int SLOWER = 3;

  private final KubernetesLab kubernetes = new KubernetesLab(NODES);
  private final Lab lab = kubernetes.lab();
  private Sortie user;
  private Path kubectl;
  private Path moves;

  @Override
  public Lab lab() {
    return lab;
  }

  @Override
  public void logIn(Sortie user) throws IOException {
    this.user = user;
    Path empty = Files.createDirectory(user.home().resolveSibling("empty"));
    lab.lab("image", IMAGE, empty, "/usr/bin/perl", "/usr/bin/pgrep").succeeds();
    kubectl = user.write("bin/kubectl", "#!/bin/bash\n" + Counted.resource("kubectl.sh"));
    kubectl.toFile().setExecutable(true);
    moves = user.write("bin/kubectl.moves", "");
    user.export("REAL_KUBECTL", Needs.framework("kubernetes") + "/bin/kubectl");
    kubernetes.logIn(user).export("PATH", kubectl.getParent() + ":" + System.getenv("PATH"));
  }

  @Override
  public String block() {
    return Counted.resource("pods.yaml").formatted(IMAGE, HOMES);
  }

  @Override
  public List<Fault> faults(StoredRun run, int node, int millis) {
    String shells = Counted.resource("kill-shells.sh");
    return List.of(
        new Fault("KILL_KUBECTL", "kubectl", this::killKubectl, 0, () -> {}),
        new Fault(
            "KILL_SHELLS",
            "shells " + node,
            () -> lab.lab("root", node, "bash", "-c", shells).exit() == 0,
            0,
            () -> {}),
        new Fault(
            "KILL_KUBELET",
            "kubelet " + node,
            () -> lab.lab("kubelet", node, "kill").exit() == 0,
            millis / 2,
            // It fails if the node has lost its power since.
            () -> lab.lab("kubelet", node, "start").exit()),
        node % 2 == 0
            ? new Fault("KILL_API", "api", () -> api("kill"), millis / 2, () -> api("start"))
            : new Fault("FREEZE_API", "api", () -> api("freeze"), millis, () -> api("thaw")));
  }

  private boolean api(String verb) {
    return lab.lab("api", verb).succeeds().exit() == 0;
  }

  private boolean killKubectl() {
    return !kubectls().stream().filter(ProcessHandle::destroyForcibly).toList().isEmpty();
  }

  /** This user's, with those of killed workers. */
  private List<ProcessHandle> kubectls() {
    return Program.start("pgrep", "-f", "^" + kubectl + " ")
        .out()
        .lines()
        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
        .toList();
  }

  @Override
  public Optional<Move> awaitMove(int millis) throws InterruptedException {
    long before = moves.toFile().length();
    for (int waited = 0; waited < millis * SLOWER; waited += 10) {
      Thread.sleep(10);
      if (moves.toFile().length() > before) {
        String[] words = Program.start("tail", "-n1", moves.toString()).out().strip().split(" ", 2);
        return Optional.of(new Move(words[1], Long.parseLong(words[0])));
      }
    }
    return Optional.empty();
  }

  @Override
  public boolean isDisposable() {
    return true;
  }

  @Override
  public List<Loss> losses() {
    return List.of(Loss.values());
  }

  @Override
  public Runnable inflict(Loss loss, String pod) {
    if (loss == Loss.POWER_CUT) {
      int node =
          nodes()
              .filter(it -> Files.exists(lab.file(it, HOMES + "/" + pod)))
              .findAny()
              .orElseThrow();
      lab.lab("off", node).succeeds();
      return () -> lab.lab("on", node).succeeds();
    }
    String eviction =
        "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"%s\"}}";
    Path file = user.write("eviction.json", eviction.formatted(pod));
    String url = "/api/v1/namespaces/ml/pods/" + pod + "/eviction";
    insist(
        () ->
            loss == Loss.EVICTION
                ? kubernetes.kubectl("create", "--raw", url, "-f", file)
                : kubernetes.kubectl("delete", "pod", pod, "--wait=false"));
    return () -> {};
  }

  /** The API server may be down, and may have taken a request that it did not answer. */
  private static void insist(Supplier<Program> request) {
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofMillis(500))
        .until(request::get, it -> it.exit() == 0 || it.err().contains("NotFound"));
  }

  @Override
  public Map<String, Path> homes() {
    var homes = new TreeMap<String, Path>();
    nodes()
        .mapToObj(node -> lab.file(node, HOMES).toFile().listFiles())
        .flatMap(Stream::ofNullable)
        .flatMap(Stream::of)
        .forEach(home -> homes.put(home.getName(), home.toPath()));
    return homes;
  }

  @Override
  public void checkNothingIsLeft() {
    assertThat(kubernetes.kubectl("get", "jobs,pods", "-A", "-o", "name").succeeds().out())
        .as("the Jobs and pods that are left")
        .isEmpty();
    assertThat(homes().values())
        .allSatisfy(home -> assertThat(home).isDirectoryNotContaining("glob:**/left-*"));
    // A kubelet that was away when its pod was removed has yet to hear of that.
    String inPods = "pgrep -aP \"$(pgrep -d, containerd-shim || echo 999999999)\" || true";
    await()
        .atMost(Duration.ofSeconds(45))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () -> {
              assertThat(nodes().mapToObj(it -> lab.root(it, inPods))).containsOnly("");
              assertThat(kubectls()).as("the kubectl processes that are left").isEmpty();
            });
  }

  /** A pod takes its work folder with it. */
  @Override
  public void freeDisks() {}

  private static IntStream nodes() {
    return IntStream.rangeClosed(1, NODES);
  }

  @Override
  public void close() {
    kubernetes.close();
  }
}
