package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Fixtures;
import dev.sortie.rig.GpuStandIns;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.SharedGpus;
import dev.sortie.rig.Sortie;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs that share two hosts with four stand-in GPUs each. */
class QueueIT {
  private static final String FIRST = Lab.address(1);
  private static final String SAY = "echo \"has $CUDA_VISIBLE_DEVICES of $SORTIE_GPUS_PER_NODE\"";

  @AutoClose private static Lab lab;
  @AutoClose private Sortie sortie;

  @BeforeAll
  static void boot() {
    lab = SharedGpus.lab(2, "ann");
  }

  @BeforeEach
  void open(@TempDir Path folder) {
    sortie = Sortie.shared(folder);
  }

  @AfterEach
  void nothingStaysLeased() {
    for (int node : List.of(1, 2)) {
      await().untilAsserted(() -> assertThat(SharedGpus.entries(lab, node)).isEmpty());
      lab.root(node, "rm -f /tmp/go-* %s/*.program".formatted(GpuStandIns.STATE));
    }
  }

  private static String job(String keys, String steps) {
    return lab.cluster()
        + keys.replaceAll("(?m)^|(?<=;) ", "\n  ").replace(";", "")
        + "\nsteps: "
        + steps;
  }

  /** Goes on until {@link #letEnd}. */
  private Program hold(String id, String keys) {
    String wait = "; until [ -e /tmp/go-$SORTIE_RUN_ID ]; do sleep 0.1; done";
    return sortie.run(id, job(keys, "[{id: work, run: '%s'}]".formatted(SAY + wait)));
  }

  private static void letEnd(String id) {
    List.of(1, 2).forEach(node -> lab.root(node, "touch /tmp/go-" + id));
  }

  @Test
  @Quick
  void runsGetGpusOfTheirOwnAndALargeOneIsNotPassed() {
    Program first = hold("first", "count: 1; gpus: h100:3");
    first.awaitErr("has 0,1,2 of 3");
    Program large = hold("large", "count: 2; gpus: 4");
    large.awaitErr("waiting for 2 hosts with 4 GPUs");
    Program small = hold("small", "count: 1; gpus: 1");
    small.awaitErr("1 run is ahead");
    Program urgent = hold("urgent", "count: 1; gpus: [A100:1, 1]; priority: 1");
    urgent.awaitErr("has 3 of 1");

    assertThat(sortie.call("queue").succeeds().out())
        .containsPattern(
            FIRST + " +NVIDIA H100 80GB HBM3 +0 of 4 +0,1,2: first \\(ubuntu\\); 3: urgent")
        .containsSubsequence(
            "4 of 4", "large", "4 GPUs on each of 2 hosts", "small", "1 GPU on 1 host");
    assertThat(sortie.status("small").get("phase").asText()).isEqualTo("queued");

    List.of("first", "urgent", "large").forEach(QueueIT::letEnd);
    JsonNode record = large.succeeds().json();
    assertThat(record.at("/provenance/gpu").asText()).isEqualTo("4 x NVIDIA H100 80GB HBM3");
    assertThat(record.at("/provenance/leased_gpus").asText()).startsWith(FIRST + ":0,1,2,3");
    letEnd("small");
    List.of(first, urgent, small).forEach(Program::succeeds);
  }

  @Test
  void requestThatNoHostMeetsFailsAtOnceAndOtherWaitsEnd() {
    assertThat(sortie.run("rude", job("gpus: 1", "[{uses: reboot}]")).exits(2).err())
        .contains("acts on a whole host");
    assertThat(hold("many", "count: 1; gpus: A100:2").exits(1).err())
        .contains("capacity", "asks for 1 host with 2 A100 GPUs", "has 4 x NVIDIA H100 80GB HBM3");

    Program whole = hold("whole", "count: 2; exclusive: true");
    whole.awaitErr("has 0,1,2,3 of 4");
    assertThat(hold("brief", "count: 1; gpus: 1; capacity_wait: 1s").exits(1).err())
        .contains("after its `capacity_wait` of 1s");
    Program cancelled = hold("cancelled", "count: 1; gpus: 1");
    cancelled.awaitErr("waiting for 1 host with 1 GPU");
    sortie.call("cancel", "cancelled").succeeds();
    sortie.call("cancel", "whole").succeeds();
    List.of(cancelled, whole)
        .forEach(it -> assertThat(it.json().get("status").asText()).isEqualTo("cancelled"));
  }

  @Test
  void gpuOfAnotherProgramIsTakenAndTheJobsVariablesCountAmongItsOwn() {
    lab.root(1, "touch %s/{0,2}.program".formatted(GpuStandIns.STATE));
    String steps =
        """

          - {id: all, run: '%1$s'}
          - {id: second, run: '%1$s', env: {CUDA_VISIBLE_DEVICES: 1}}
          - {id: grab, run: '%1$s', shell_init: export CUDA_VISIBLE_DEVICES=0}
        """
            .formatted(SAY);

    assertThat(sortie.run("own", job("count: 1; gpus: 2", steps)).exits(1).err())
        .containsSubsequence("has 1,3 of 2", "has 3 of 1", "the run's GPUs here are 1,3");

    Program three = hold("three", "count: 2; gpus: 3");
    three.awaitErr("programs outside the queue use the GPUs");
    letEnd("three");
    lab.root(1, "rm %s/0.program".formatted(GpuStandIns.STATE));
    assertThat(three.succeeds().err()).contains("has 0,1,3 of 3");
  }

  @Test
  void commandKeepsItsGpusWithoutKeeperOrWorkerAndARunThatLosesThemQueuesAgain() {
    String steps =
        "[{run: 'echo began; until [ -e /tmp/go-a ]; do sleep 0.1; done'}, {id: later, run: '%s'}]"
            .formatted(SAY);
    String onFirst = job("gpus: 4; idle_timeout: 10s", steps).replace(", " + Lab.address(2), "");
    sortie.run("a", onFirst, "--detach").succeeds();
    sortie.awaitLog("a", "began");
    sortie.kill("worker_pid");
    lab.root(1, "pkill -KILL -f 'sortie-lease [0-9a-f]'");
    String gpu = SharedGpus.FOLDER + "/gpu-0";
    assertThat(lab.root(1, "flock -n %s echo free || echo held".formatted(gpu))).isEqualTo("held");

    letEnd("a");
    // As another installation takes it.
    Program other =
        lab.lab(
            "root",
            1,
            "flock",
            gpu,
            "sh",
            "-c",
            "rmdir %s/by.*; echo taken; until [ -e /tmp/go-other ]; do sleep 0.1; done"
                .formatted(gpu));
    other.awaitUntil(() -> other.outSoFar().contains("taken"));
    Program waiting = sortie.call("wait", "a");
    waiting.awaitErr("so the run queues again");
    await().until(() -> sortie.status("a").path("phase").asText().equals("queued"));
    assertThat(waiting.errSoFar()).doesNotContain("has 0,1,2,3 of 4");

    letEnd("other");
    assertThat(waiting.succeeds().err()).contains("has 0,1,2,3 of 4");
  }

  @Test
  void idleNamedClusterGivesItsGpusBack() {
    String job =
        job("name: box; count: 1; gpus: 2; idle_timeout: 20s", "[{run: '%s'}]".formatted(SAY));
    sortie.run("one", job).succeeds();
    assertThat(sortie.call("exec", "box", "--", SAY).succeeds().out()).contains("has 0,1 of 2");

    await().until(() -> SharedGpus.entries(lab, 1).isEmpty());
    Program without = sortie.call("exec", "box", "--", SAY).succeeds();
    assertThat(without.out() + without.err()).contains("has -1 of", "gone back to the queue");

    lab.root(1, "touch %s/0.program".formatted(GpuStandIns.STATE));
    assertThat(sortie.run("two", job).succeeds().err()).contains("has 1,2 of 2");
    sortie.call("down", "box").succeeds();
  }

  @Test
  void matrixSpreadsOverWhatIsFree() {
    String together =
        "touch /tmp/go-$n; until [ $(ls /tmp/go-* | wc -l) -ge 2 ]; do sleep 0.1; done";
    String job = job("count: 1; gpus: 2", "[{run: '%s', timeout: 1m}]".formatted(together));

    sortie.run("all", "matrix: {n: [1, 2, 3, 4, 5, 6]}\n" + job).succeeds();

    assertThat(lab.root(1, "ls /tmp/go-*"))
        .hasLineCount(6 - (int) lab.root(2, "ls /tmp/go-*").lines().count());
  }

  @Test
  void servicesOfTwoRunsOnOneHostGetPortsOfTheirOwn() {
    String steps =
        """

          - {background: true, port: 8123, env: {port: 8123}, run: 'echo $SORTIE_RUN_ID >who; python3 -m http.server $port'}
          - {run: 'until [ -e /tmp/go-both ]; do sleep 0.1; done'}
        """;
    var runs = new LinkedHashMap<String, Program>();
    List.of("left", "right")
        .forEach(id -> runs.put(id, sortie.run(id, job("count: 1; gpus: 1", steps))));

    runs.forEach((id, run) -> assertThat(Fixtures.get(run.awaitUrl() + "who")).contains(id));

    letEnd("both");
    assertThat(runs.values())
        .map(run -> run.succeeds().json().at("/steps/0/outputs/sortie_port").asText())
        .containsExactlyInAnyOrder("8123", "8124");
  }

  @Test
  void localNodesShareOutTheirLease() {
    Path tool =
        sortie.write(
            "bin/nvidia-smi", "#!/bin/sh\n[ $1 != -L ] || printf 'GPU %s: T4\\n' 0 1 2 3 4\n");
    tool.toFile().setExecutable(true);
    sortie
        .export("PATH", tool.getParent() + ":" + System.getenv("PATH"))
        .export("CUDA_VISIBLE_DEVICES", "1,2,3,4");

    Program run =
        sortie.run("here", "{cluster: {count: 2, gpus: 2}, steps: [{run: '%s'}]}".formatted(SAY));

    assertThat(run.succeeds().err()).contains("[0] | has 1,2 of 2", "[1] | has 3,4 of 2");
  }

  @Test
  void badHostIsReplacedThroughTheQueue() {
    String steps =
        "[{run: '[ $HOSTNAME != node1 ]', verdict: true}, {run: 'echo on $HOSTNAME; %s'}]"
            .formatted(SAY);

    assertThat(sortie.run("moved", job("count: 1; gpus: 1; recover: 1", steps)).err())
        .containsSubsequence("on node2", "has 0 of 1");
  }

  @Test
  void whatAnotherUserLeavesInTheFolderIsNeitherFollowedNorRun() {
    lab.root(
        1,
        """
        rm -rf %s && mkdir -m 1777 %1$s && cd %1$s
        install -d -o ubuntu /tmp/go-mine /tmp/go-mine/by.precious
        ln -s /tmp/go-mine gpu-0
        mkfifo gpu-1 desk.0000000000000000
        mkdir 'desk.$(touch ran)' 'keep.a[$(touch ran)]' $'wait.\\nlocked 2'
        chown -hR ann .
        """
            .formatted(SharedGpus.FOLDER));
    await()
        .until(
            () ->
                sortie.call("queue", sortie.write("j.yaml", job("count: 1", "[{run: x}]"))).exit()
                    == 0);

    assertThat(
            sortie
                .run("wary", job("count: 1; gpus: 2", "[{run: '%s'}]".formatted(SAY)))
                .succeeds()
                .err())
        .contains("has 2,3 of 2");

    assertThat(lab.root(1, "ls /tmp/go-mine; find /tmp /home -name ran")).isEqualTo("by.precious");
    lab.root(1, "rm -r /tmp/go-mine " + SharedGpus.FOLDER);
  }
}
