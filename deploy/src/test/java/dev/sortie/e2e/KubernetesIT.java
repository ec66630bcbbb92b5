package dev.sortie.e2e;

import static dev.sortie.rig.KubernetesLab.SHELL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Fixtures;
import dev.sortie.rig.KubernetesLab;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real Kubernetes, as a user who has only the Role that Sortie ships. */
class KubernetesIT {
  private static final String UNTIL_GO = "echo began; until [ -e /tmp/go ]; do sleep 0.1; done";

  /** Saves a word at its signal, and ends at once if it finds that. */
  private static final String SAVING =
      """
        - checkpoint: saves
          run: |
            cat saves/word 2>/dev/null && exit
            trap 'echo "saved at the signal" >saves/word; exit' TERM
            echo began; while :; do sleep 0.1; done
      """;

  /** Gives the pods the node's Python and Open MPI. */
  private static final String HOSTS_TOOLS =
      """
      pod: {volumes: [{name: usr, hostPath: {path: /usr}}, {name: etc, hostPath: {path: /etc/alternatives}}, {name: mpi, hostPath: {path: /etc/openmpi}}], \
      containers: [{volumeMounts: [{name: usr, mountPath: /usr}, {name: etc, mountPath: /etc/alternatives}, {name: mpi, mountPath: /etc/openmpi}]}]}""";

  /** It takes only pods that ask for it, so that its power can be cut. */
  private static final int DOOMED = 3;

  @AutoClose private static KubernetesLab kubernetes;
  @AutoClose private static Sortie sortie;

  @BeforeAll
  static void boot(@TempDir Path folder) {
    kubernetes = new KubernetesLab(DOOMED);
    kubernetes.kubectl("taint", "node", "node" + DOOMED, "doomed:NoSchedule").succeeds();
    sortie = kubernetes.logIn(Sortie.shared(folder));
    sortie.call("server", "start").succeeds();
  }

  @AfterAll
  static void nothingIsLeft() {
    assertThat(kubernetes.all("jobs,pods")).map(it -> it.get("metadata")).isEmpty();
  }

  private static String job(String keys, String steps) {
    return "cluster: {provider: kubernetes, image: %s, %s}\nsteps:\n%s"
        .formatted(SHELL, keys, steps.startsWith("[") ? " " + steps : steps);
  }

  private static Program run(String id, String keys, String steps) {
    return sortie.run(id, job(keys, steps));
  }

  private static List<JsonNode> of(String kinds, String run) {
    return kubernetes.all(kinds).stream()
        .filter(it -> it.at("/metadata/annotations/sortie.dev~1run").asText().equals(run))
        .toList();
  }

  private static List<String> names(String kinds, String run) {
    return of(kinds, run).stream().map(it -> it.at("/metadata/name").asText()).sorted().toList();
  }

  private static void go(String run) {
    names("pods", run)
        .forEach(pod -> kubernetes.kubectl("exec", pod, "--", "touch", "/tmp/go").succeeds());
  }

  private static void patch(String kind, String name, String json, String... more) {
    kubernetes
        .kubectl(
            Stream.concat(Stream.of("patch", kind, name, "-p", json), Stream.of(more)).toArray())
        .succeeds();
  }

  private static void claim(int node, String resource) {
    patch(
        "node",
        "node" + node,
        "{\"status\": {\"capacity\": {\"%1$s\": 1}, \"allocatable\": {\"%1$s\": 1}}}"
            .formatted(resource),
        "--subresource=status");
  }

  private static void evict(String pod) {
    Path eviction =
        sortie.write(
            pod,
            "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"%s\"}}"
                .formatted(pod));
    kubernetes
        .kubectl(
            "create", "--raw", "/api/v1/namespaces/ml/pods/" + pod + "/eviction", "-f", eviction)
        .succeeds();
  }

  private static void addNamespace(String name) {
    kubernetes.kubectl("create", "namespace", name).succeeds();
    kubernetes.kubectl("apply", "-n", name, "-f", "deploy/kubernetes/role.yaml").succeeds();
    kubernetes
        .kubectl(
            "create",
            "rolebinding",
            "user",
            "-n",
            name,
            "--role=sortie",
            "--serviceaccount=ml:sortie")
        .succeeds();
  }

  @Test
  @Execution(CONCURRENT)
  void podsHaveTheirGpusMemoryAndSecretsAndAreTheJobsContainer() {
    String job =
        """
        cluster: {provider: kubernetes, count: 2, gpus: 'h100:2', cpus: 0.1, memory: 300MiB}
        secrets: [TOKEN]
        steps:
          - {id: box, uses: container, with: {image: '%s'}}
          - in: box
            run: |
              echo "$SORTIE_GPUS_PER_NODE GPUs, a secret of ${#TOKEN}"
              head -c 100M /dev/zero >/dev/shm/large
              %s
              echo "$SORTIE_RANK" >out
            artifacts: [out]
        """
            .formatted(SHELL, UNTIL_GO);
    Program run =
        sortie.shell(
            "env",
            "TOKEN=hush-hush",
            "./sortie",
            "run",
            sortie.write("all.yaml", job),
            "--id",
            "all",
            "--json");
    run.awaitErr("[1] | began");
    assertThat(of("jobs,pods", "all").toString()).doesNotContain("hush-hush");
    assertThat(of("pods", "all"))
        .hasSize(2)
        .allSatisfy(
            pod ->
                assertThat(pod.at("/spec/containers/0/resources/limits"))
                    .hasToString("{\"memory\":\"300Mi\",\"nvidia.com/gpu\":\"2\"}"));
    assertThat(sortie.call("gc").succeeds().out()).doesNotContain("all ");
    go("all");

    assertThat(run.succeeds().err()).contains("2 GPUs, a secret of 9").doesNotContain("warning");
    assertThat(run.json().at("/provenance/container").asText()).contains("sha256:");
    assertThat(names("jobs,pods", "all")).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void mpiReachesAllPodsWithNoSshd() {
    String steps =
        """
          - uses: mpi
            with: {run: "python3 -c 'from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(21), end=chr(33) + chr(10))'"}
        """;
    assertThat(run("ranks", "count: 2, " + HOSTS_TOOLS, steps).succeeds().err()).contains("| 42!");
  }

  @ParameterizedTest
  @Execution(CONCURRENT)
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          image    | program  | ErrImagePull   | pod: {containers: [{image: lab.invalid/none:1}]}
          field    | program  | unknown field  | pod: {nodeSelektor: {a: b}}
          class    | program  | no PriorityClass | pod: {priorityClassName: none}
          volume   | program  | "none" not found | pod: {volumes: [{name: a, secret: {secretName: none}}], containers: [{volumeMounts: [{name: a, mountPath: /a}]}]}
          bashless | program  | needs bash     | pod: {containers: [{env: [{name: PATH, value: /none}]}]}
          context  | access   | one of: lab    | context: elsewhere
          right    | access   | role.yaml      | namespace: default
          model    | capacity | node affinity  | gpus: A100:1, capacity_wait: 1s
          """)
  void requestThatCannotBeMetFailsWithTheReason(
      String id, String kind, String reason, String keys) {
    JsonNode record = run(id, keys, "[{run: x}]").exits(1).json();
    assertThat(record.get("error").asText()).contains(reason);
    assertThat(record.at("/cause/kind").asText()).isEqualTo(kind);
    assertThat(names("jobs,pods", id)).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void restrictedNamespaceTakesAnImageThatIsNotRoots() {
    addNamespace("strict");
    kubernetes
        .kubectl("label", "namespace", "strict", "pod-security.kubernetes.io/enforce=restricted")
        .succeeds();
    String steps = "[{run: 'touch ~/a; echo $(id -u) $USER'}]";
    assertThat(run("root", "namespace: strict", steps).exits(1).err()).contains("numeric USER");
    assertThat(
            run("user", "namespace: strict, pod: {securityContext: {runAsUser: 1000}}", steps)
                .succeeds()
                .err())
        .contains("| 1000 user");
  }

  @Test
  @Execution(CONCURRENT)
  void credentialPluginIsAskedAndItsExpiryOrAnotherContextLosesNothing(@TempDir Path folder)
      throws IOException {
    String config = Files.readString(Path.of(kubernetes.variables().get("KUBECONFIG")));
    Path token =
        Files.writeString(
            folder.resolve("token"), config.replaceFirst("(?s).*token: ([^}]+).*", "$1"));
    Files.writeString(
            folder.resolve("log-in"),
            """
            #!/bin/sh -e
            token=$(cat %s)
            echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'$token'"}}'
            """
                .formatted(token))
        .toFile()
        .setExecutable(true);
    String plugin =
        config.replaceFirst(
            "token: [^}]+",
            "exec: {apiVersion: client.authentication.k8s.io/v1, command: log-in, interactiveMode: Never}");
    Path own = Files.writeString(folder.resolve("config"), plugin);
    Path job =
        sortie.write("plugin.yaml", job("lost_after: 2s", "[{run: '%s'}]".formatted(UNTIL_GO)));
    String line = "cd $1 && KUBECONFIG=config PATH=$1:$PATH exec $OLDPWD/sortie run $2 --id plugin";
    Program run = sortie.shell("bash", "-c", line, "bash", folder, job);
    run.awaitErr("| began");

    Files.writeString(own, plugin.replace("current-context: lab", "current-context: other"));
    Path expired = Files.move(token, folder.resolve("expired"));
    String pod = names("pods", "plugin").get(0);
    ProcessHandle.of(sortie.engine().get("worker_pid").asLong())
        .orElseThrow()
        .descendants()
        .filter(it -> it.info().commandLine().orElse("").contains(pod))
        .forEach(ProcessHandle::destroyForcibly);
    run.awaitErr("Log in to the cluster again");
    go("plugin");
    Files.move(expired, token);
    run.succeeds();
  }

  @Test
  @Execution(CONCURRENT)
  void deadlineIsLeftWithTheCluster() {
    Program run = run("due", "max_duration: 1h", "[{run: '%s'}]".formatted(UNTIL_GO));
    run.awaitErr("| began");
    run.awaitUntil(
        () ->
            Math.abs(of("jobs", "due").get(0).at("/spec/activeDeadlineSeconds").asInt() - 3660)
                < 60);
    go("due");
    run.succeeds();
  }

  @Test
  @Execution(CONCURRENT)
  void quotaIsWaitedFor() {
    addNamespace("small");
    kubernetes.kubectl("create", "quota", "few", "-n", "small", "--hard=pods=1").succeeds();
    Program run = run("quota", "namespace: small, count: 2", "[{run: 'true'}]");
    run.awaitErr("exceeded quota");
    assertThat(sortie.status("quota").get("phase").asText()).isEqualTo("queued");
    kubernetes.kubectl("delete", "quota", "few", "-n", "small").succeeds();
    run.succeeds();
  }

  @Test
  @Execution(CONCURRENT)
  void halfPlacedGangMakesRoomForAnotherRunAndComesBack() {
    claim(1, "lab.invalid/rdma");
    String keys = "devices: {lab.invalid/rdma: 1}, count: ";
    Program gang = run("gang", keys + 2, "[{run: 'true'}]");
    gang.awaitErr("Insufficient lab.invalid/rdma");
    assertThat(sortie.status("gang").get("waiting_for").asText()).contains("Insufficient");
    run("single", keys + 1, "[{run: 'true'}]").succeeds();
    claim(2, "lab.invalid/rdma");
    assertThat(gang.succeeds().err()).contains("given back");
  }

  @Test
  @Execution(CONCURRENT)
  void secondChoiceOfGpusIsTakenWhenTheFirstIsNotThere() {
    claim(2, "amd.com/gpu");
    kubernetes
        .kubectl("label", "node", "node2", "amd.com/gpu.product-name=AMD_Instinct_MI300X_OAM")
        .succeeds();
    Program run =
        run("second", "gpus: ['B200:4', 'mi300x:1']", "[{run: 'echo has $SORTIE_GPUS_PER_NODE'}]");
    assertThat(run.succeeds().err()).contains("| has 1");
  }

  /** The test suspends and resumes the Job, as Kueue would. */
  @Test
  @Execution(CONCURRENT)
  void suspendedJobWaitsAndOneThatIsSuspendedAgainIsPreempted() {
    Program run = run("kueue", "queue: team, pod: {nodeSelector: {kueue: 'yes'}}", SAVING);
    run.awaitErr("Kueue has not taken the Job");
    JsonNode job = of("jobs", "kueue").get(0);
    String name = job.at("/metadata/name").asText();
    assertThat(job.at("/metadata/labels/kueue.x-k8s.io~1queue-name").asText()).isEqualTo("team");
    patch("job", name, "{\"spec\": {\"suspend\": true}}");
    run.awaitErr("waiting in Kueue's queue team");
    kubernetes.kubectl("label", "node", "node1", "kueue=yes").succeeds();
    patch("job", name, "{\"spec\": {\"suspend\": false}}");
    run.awaitErr("| began");
    patch("job", name, "{\"spec\": {\"suspend\": true}}");
    assertThat(run.exits(1).json().at("/cause/kind").asText())
        .as(run::toString)
        .isEqualTo("preempted");
  }

  @ParameterizedTest
  @Execution(CONCURRENT)
  @CsvSource({"evicted, preempted", "deleted, node_lost", "bloated, out_of_memory"})
  void podsEndIsTheCause(String id, String kind) {
    String steps =
        "[{gang: true, run: '%s; cat /dev/zero >/dev/shm/all; sleep 100'}]".formatted(UNTIL_GO);
    Program run = run(id, "count: 2, memory: 64Mi", steps);
    run.awaitErr("[1] | began");
    String pod = names("pods", id).get(1);
    switch (id) {
      case "evicted" -> evict(pod);
      case "deleted" -> kubernetes.kubectl("delete", "pod", pod, "--wait=false").succeeds();
      default -> kubernetes.kubectl("exec", pod, "--", "touch", "/tmp/go").exit();
    }
    JsonNode cause = run.exits(1).json().get("cause");
    assertThat(cause.get("kind").asText()).as(run::toString).isEqualTo(kind);
    assertThat(cause.get("rank").asInt()).isOne();
    assertThat(run.json().get("nodes").findValuesAsText("verdict")).containsOnly("healthy");
  }

  @Test
  @Execution(CONCURRENT)
  void evictedPodAloneIsReplacedAndGetsWhatWasSavedAtTheSignal() {
    // Only the evicted pod has what the new one needs.
    claim(1, "lab.invalid/last");
    claim(2, "lab.invalid/last");
    Program run =
        run(
            "saved",
            "count: 2, recover: 1, devices: {lab.invalid/last: 1}, capacity_wait: 2m",
            SAVING);
    run.awaitErr("[0] | began");
    run.awaitErr("[1] | began");
    List<String> first = names("pods", "saved");
    evict(first.get(1));

    assertThat(run.succeeds().err()).contains("[1] | saved at the signal", "its pod was evicted");
    List<String> last = run.json().get("nodes").findValuesAsText("address");
    assertThat(last).contains(first.get(0)).doesNotContain(first.get(1));
  }

  @Test
  @Execution(CONCURRENT)
  void podThatIsDeletedBeforeItsFirstCommandIsReplaced(@TempDir Path folder) throws IOException {
    Files.writeString(
            folder.resolve("kubectl"),
            """
            #!/bin/bash
            PATH=${PATH#*:}
            [[ $3 != exec || $4 != *-1-1-????? ]] || kubectl "$1" "$2" delete pod "$4" --ignore-not-found >&2 </dev/null
            exec kubectl "$@"
            """)
        .toFile()
        .setExecutable(true);
    Path job = sortie.write("early.yaml", job("count: 2, recover: 1", "[{run: echo ran}]"));
    String line = "PATH=$1:$PATH exec ./sortie run $2 --id early";

    assertThat(sortie.shell("bash", "-c", line, "bash", folder, job).succeeds().err())
        .contains("node 1 needs a new pod, since its pod has been deleted")
        .containsOnlyOnce("[0] | ran")
        .containsOnlyOnce("[1] | ran");
  }

  @Test
  @Execution(CONCURRENT)
  void podOnANodeWithoutPowerIsReplacedElsewhereAndRemoved() {
    String keys =
        """
        recover: 1, lost_after: 5s, pod: {tolerations: [{key: doomed}], affinity: {nodeAffinity: {\
        preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {\
        matchFields: [{key: metadata.name, operator: In, values: [node3]}]}}]}}, \
        containers: [{env: [{name: HOST, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}]}""";
    Program run = run("dark", keys, "[{run: '[ $HOST != node3 ] || { echo began; sleep 300; }'}]");
    run.awaitErr("| began");
    kubernetes.lab().lab("off", DOOMED).succeeds();
    assertThat(run.succeeds().json().at("/nodes/0/identity").asText()).isIn("node1", "node2");
    assertThat(names("jobs,pods", "dark")).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void terminateLeavesNoPod() {
    run("ended", "count: 2", "[{run: '%s'}]".formatted(UNTIL_GO)).awaitErr("| began");
    sortie.temporal("workflow", "terminate", "-w", "ended").succeeds();
    await().atMost(Duration.ofMinutes(1)).until(() -> names("jobs,pods", "ended").isEmpty());
  }

  @Test
  @Execution(CONCURRENT)
  void withTheEngineGoneWorkGoesOnAndThenNothingIsLeft(@TempDir Path folder) throws IOException {
    try (var user = kubernetes.logIn(new Sortie(folder))) {
      String steps = "[{run: '%s'}]".formatted(UNTIL_GO);
      user.run("busy", job("idle_timeout: 10s", steps), "--detach").succeeds();
      user.run("pending", job("idle_timeout: 10s, gpus: 5", steps), "--detach").succeeds();
      user.run("orphan", job("count: 1", steps), "--detach").succeeds();
      user.awaitLog("busy", "began");
      user.awaitLog("orphan", "began");
      assertThat(names("jobs", "pending")).hasSize(1);
      user.call("server", "stop").succeeds();

      await().atMost(Duration.ofMinutes(1)).until(() -> names("jobs,pods", "pending").isEmpty());
      assertThat(of("pods", "busy").get(0).at("/status/phase").asText()).isEqualTo("Running");
      go("busy");
      await().atMost(Duration.ofMinutes(1)).until(() -> names("jobs,pods", "busy").isEmpty());

      FileUtils.deleteDirectory(user.home().resolve("engine").toFile());
      FileUtils.deleteDirectory(user.home().resolve("store/runs").toFile());
      assertThat(user.call("gc", "--yes").succeeds().out())
          .contains("orphan", "lab/ml", "pod running");
      assertThat(names("jobs,pods", "orphan")).isEmpty();
    }
  }

  @Test
  @Execution(CONCURRENT)
  void namedClusterServesItsUserAndComesBackAfterItsPodIsDeleted() {
    String job =
        job(
            "name: box, " + HOSTS_TOOLS,
            "[{id: web, background: true, port: 8123, run: python3 -m http.server 8123 -b 127.0.0.1}]\nsetup: [{run: echo ready >state}]");
    Path file = sortie.write("box.yaml", job);
    sortie.call("up", file, "--detach", "--id", "up").succeeds();
    sortie.call("wait", "up").succeeds();
    sortie.call("cp", sortie.write("note.txt", "hello"), "box:note.txt").succeeds();
    assertThat(sortie.call("exec", "box", "--", "cat note.txt; exit 7").exits(7).out())
        .contains("hello");
    assertThat(
            sortie
                .shell("bash", "-c", "echo 'tty; exit' | script -qec './sortie ssh box' /dev/null")
                .succeeds()
                .out())
        .contains("/dev/pts/");
    Program forward = sortie.call("forward", "box");
    assertThat(Fixtures.get(forward.awaitUrl() + "note.txt")).isEqualTo("hello");
    forward.process().destroy();
    assertThat(sortie.call("gc").succeeds().out()).doesNotContainPattern("\\b(up|box)\\b");

    kubernetes.kubectl("delete", "pod", names("pods", "up").get(0), "--grace-period=1").succeeds();
    Path use =
        sortie.write(
            "use/box.yaml", "setup: [{run: echo ready >state}]\nsteps: [{run: cat state}]");
    assertThat(sortie.call("run", use, "--cluster", "box").succeeds().err()).contains("| ready");
    sortie.call("down", "box").succeeds();
  }
}
