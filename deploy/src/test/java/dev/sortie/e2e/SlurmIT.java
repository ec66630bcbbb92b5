package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.Docker;
import dev.sortie.rig.Fixtures;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Needs;
import dev.sortie.rig.OneTimeCode;
import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.SlurmLab;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real Slurm, whose compute nodes take no SSH. */
class SlurmIT {
  private static final String UNTIL_GO = "echo began; until [ -e ~/go ]; do sleep 0.1; done";

  @AutoClose private static SlurmLab slurm;
  @AutoClose private Sortie sortie;
  private Path folder;

  @BeforeAll
  static void boot() {
    slurm = new SlurmLab();
  }

  @BeforeEach
  void open(@TempDir Path own) {
    folder = own;
    sortie = Sortie.shared(own);
  }

  @AfterEach
  void noJobIsLeft() {
    try {
      assertThat(slurm.jobs("%j")).noneMatch(name -> name.startsWith("sortie"));
    } finally {
      slurm.lab().root(1, "rm -f ~ubuntu/go; squeue -ho %A | xargs -r scancel");
      await().atMost(Duration.ofMinutes(1)).until(() -> slurm.user("squeue -h").isEmpty());
    }
  }

  private Program run(String id, String keys, String steps) {
    return sortie.run(id, "cluster: %s\nsteps: %s".formatted(slurm.cluster(keys), steps));
  }

  private static void fillCluster(int seconds) {
    slurm.user("sbatch -N3 --exclusive -t 5 -o /dev/null --wrap 'sleep %s'".formatted(seconds));
  }

  @Test
  @Quick
  void stepsLaunchersAndOwnSrunShareOneAllocationAndCostTheControllerNothing() {
    Program run =
        run(
            "all",
            "count: 2, gpus: 'H100:2', memory: 1G, time_limit: 1h",
            """

              - {id: gpus, run: 'echo "$SORTIE_GPUS_PER_NODE GPUs: $CUDA_VISIBLE_DEVICES"'}
              - {id: own, nodes: head, run: 'srun --ntasks-per-node 2 hostname | sort | xargs'}
              - {id: wait, run: '%s'}
              - {id: many, foreach: {n: [1, 2, 3, 4, 5]}, run: echo $n >out, artifacts: [out]}
              - id: ranks
                uses: mpi
                with: {run: "python3 -c 'from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(1), end=chr(33) + chr(10))'"}
              - {id: last, run: 'echo ending; until [ ! -e ~/go ]; do sleep 0.1; done'}
            """
                .formatted(UNTIL_GO));
    run.awaitErr("wait[1] | began");
    long before = slurm.calls();
    slurm.user("touch ~/go");
    run.awaitErr("last[1] | ending");
    assertThat(slurm.calls()).isEqualTo(before);
    slurm.user("rm ~/go");

    assertThat(run.succeeds().err())
        .contains("2 GPUs: 0,1", "node2 node2 node3 node3", "| 4!")
        .doesNotContain("warning");
    assertThat(run.json().at("/nodes/1/identity").asText()).isEqualTo("node3");
    assertThat(run.json().at("/provenance/slurm_job").asText()).matches("\\d+");
  }

  @Test
  void requestThatCanNeverBeMetFailsWithTheReason() {
    assertThat(run("root", "count: 1", "[{uses: efa}]").exits(2).err())
        .contains("needs root, and a job on slurm has none");
    Map.of(
            "gpus: A100:1", "have at most 4 h100 GPUs",
            "partition: nowhere", "invalid partition",
            "partition: short, time_limit: 1h", "PartitionTimeLimit")
        .forEach(
            (keys, reason) ->
                assertThat(run("never", keys, "[{run: x}]").exits(1).err()).contains(reason));
  }

  @Test
  void pendingJobShowsItsReasonAsksSeldomAndIsCancelledWithItsRun() throws InterruptedException {
    fillCluster(200);
    await().until(() -> slurm.jobs("%T").equals(List.of("RUNNING")));
    Program run = run("late", "count: 3", "[{run: x}]");
    run.awaitUntil(() -> run.errSoFar().matches("(?s).*job \\d+: Resources.*"));
    long before = slurm.calls();
    long began = System.nanoTime();

    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofSeconds(3))
        .until(
            () ->
                sortie.status("late").get("waiting_for").asText().contains("expected to start at"));

    assertThat(slurm.calls() - before)
        .isLessThanOrEqualTo(1 + (System.nanoTime() - began) / 10_000_000_000L);
    assertThat(sortie.call("queue").succeeds().out()).contains("late", "Resources");
    sortie.call("cancel", "late").succeeds();
    assertThat(run.json().get("status").asText()).isEqualTo("cancelled");
  }

  @Test
  void lostReplyOfSbatchAndAKilledWorkerRepeatNothingBehindAControlMaster() throws IOException {
    String stalling =
        "#!/bin/sh\\n/usr/bin/sbatch \"$@\" >/dev/null && touch ~/go && sleep 3; exit 1\\n";
    slurm
        .lab()
        .root(
            1,
            "cp /etc/ssh/sshd_config /root; printf '%s' | install /dev/stdin /usr/local/bin/sbatch"
                .formatted(stalling));
    try (var codes = new OneTimeCode(slurm.lab(), folder.resolve("user"), List.of(1))) {
      codes.openAll();
      String step = "echo once >>~/once; rm ~/go; " + UNTIL_GO + "; cat ~/once; rm ~/once";
      sortie
          .run(
              "once",
              "cluster: {provider: slurm, login: %s}\nsteps: [{id: a, run: '%s'}]"
                  .formatted(Lab.address(1), step),
              "--detach")
          .succeeds();
      await().atMost(Duration.ofMinutes(1)).until(() -> slurm.user("ls ~").contains("go"));
      sortie.kill("worker_pid");
      sortie.call("server", "start").succeeds();
      sortie.awaitLog("once", "began");
      assertThat(slurm.jobs("%j")).hasSize(1);

      sortie.kill("worker_pid");
      slurm.user("touch ~/go");
      sortie.call("wait", "once").succeeds();
      assertThat(sortie.raw("once", "a", 0)).isEqualTo("began\nonce\n");
    } finally {
      slurm
          .lab()
          .root(
              1,
              "rm /usr/local/bin/sbatch; cp /root/sshd_config /etc/ssh; kill -HUP $(</run/sshd.pid)");
    }
  }

  @Test
  void exampleThatIsPreemptedEndsWithTheSameWeights() {
    String torch = Needs.framework("torch");
    Path cluster =
        sortie.write("spot.yaml", slurm.cluster("count: 2, partition: spot, recover: 1"));
    var checksums = new ArrayList<String>();
    for (String id : List.of("calm", "preempted")) {
      Program run =
          sortie.call(
              "run",
              "examples/torch-ddp/job.yaml",
              "--cluster",
              cluster,
              "--id",
              id,
              "-p",
              "environment=" + torch,
              "-p",
              "steps=3000",
              "-e",
              "OMP_NUM_THREADS=1");
      if (id.equals("preempted")) {
        run.awaitErr("step 100 loss");
        fillCluster(1);
      }
      assertThat(run.succeeds().err()).doesNotContain("that this run has not written");
      assertThat(run.err()).contains("rank 1 of 2 on cpu");
      checksums.add(
          Pattern.compile("checksum \\S+")
              .matcher(run.succeeds().err())
              .results()
              .findFirst()
              .orElseThrow()
              .group());
      assertThat(run.err().matches("(?s).*starting from step [1-9].*"))
          .as(run::toString)
          .isEqualTo(id.equals("preempted"));
    }
    assertThat(checksums.get(1)).isEqualTo(checksums.get(0));
  }

  @Test
  void preemptionWithoutRecoverIsTheCause() {
    Program run = run("taken", "partition: spot", "[{run: '%s'}]".formatted(UNTIL_GO));
    run.awaitErr("began");
    fillCluster(1);

    assertThat(run.exits(1).json().at("/cause/kind").asText())
        .as(run::toString)
        .isEqualTo("preempted");
  }

  @Test
  void timeLimitGivesTheStepItsSignalAndCostsNoRecovery() {
    String steps =
        """

          - checkpoint: saves
            stop_signal: USR1
            run: |
              cat saves/at 2>/dev/null && exit
              trap 'echo "saved in job $SLURM_JOB_ID" >saves/at; exit' USR1
              while :; do sleep 0.1; done
        """;

    Program run = run("long", "count: 2, partition: short, time_limit: 1m", steps).succeeds();

    assertThat(run.err()).contains("saved in job");
    assertThat(run.json().at("/provenance/slurm_job").asText()).matches("\\d+, \\d+");
  }

  @Test
  void cancelByHandEndsThePendingRunAndAsksForNoOtherJob() {
    Program run = run("unwanted", "recover: 1, sbatch_args: --hold", "[{run: x}]");
    run.awaitErr("JobHeldUser");
    slurm.user("scancel -u ubuntu");

    assertThat(run.exits(1).err())
        .containsPattern("got no nodes, since Slurm's job \\d+ is CANCELLED");
  }

  @Test
  void nodeThatLosesItsPowerIsLeftOutOfTheNextRequest() {
    String steps = "[{gang: true, run: '[ -e ~/go ] || { echo began; sleep 300; }'}]";
    Program run = run("dark", "count: 2, recover: 1, lost_after: 5s", steps);
    run.awaitErr("[1] | began");
    slurm.lab().lab("off", 3).succeeds();
    try {
      slurm.user("touch ~/go");
      run.awaitUntil(() -> slurm.jobs("%x").contains("node3"));
    } finally {
      // The old job has its other node until this one answers, or Slurm gives it up.
      slurm.lab().lab("on", 3).succeeds();
    }

    assertThat(run.succeeds().json().get("nodes").findValuesAsText("identity"))
        .containsExactly("node2", "node4");
  }

  @Test
  void badNodeIsLeftOutOfTheNextRequest() {
    String steps = "[{run: '[ $HOSTNAME != node2 ]', verdict: true}, {run: hostname}]";

    Program run = run("picky", "count: 2, recover: 1", steps).succeeds();

    assertThat(run.json().get("nodes").findValuesAsText("identity"))
        .containsExactly("node3", "node4");
  }

  @Test
  void namedClusterServesItsUserEndsWhenIdleAndComesBack() {
    String keys = "name: box, gpus: 1, idle_timeout: 20s";
    String steps =
        "[{id: web, background: true, port: 8123, run: python3 -m http.server 8123 -b 127.0.0.1}]";
    sortie
        .call(
            "up",
            sortie.write(
                "box.yaml", "cluster: %s\nsteps: %s".formatted(slurm.cluster(keys), steps)),
            "--detach",
            "--id",
            "up")
        .succeeds();
    sortie.call("wait", "up").succeeds();
    sortie.call("cp", sortie.write("note.txt", "hello"), "box:note.txt").succeeds();
    assertThat(
            sortie
                .call(
                    "exec",
                    "box",
                    "--",
                    "cat note.txt; echo \" on $HOSTNAME with $CUDA_VISIBLE_DEVICES\"")
                .succeeds()
                .out())
        .contains("hello on node2 with 0");
    assertThat(
            sortie
                .shell("ssh", "-F", sortie.home().resolve("ssh/box.conf"), "-tt", "box", "tty")
                .succeeds()
                .out())
        .contains("/dev/pts/");
    Program forward = sortie.call("forward", "box");
    assertThat(Fixtures.get(forward.awaitUrl() + "note.txt")).isEqualTo("hello");
    forward.process().destroy();

    sortie.call("server", "stop").succeeds();
    await().atMost(Duration.ofMinutes(1)).until(() -> slurm.jobs("%j").isEmpty());

    assertThat(sortie.call("exec", "box", "--", "cat note.txt").succeeds().out()).contains("hello");
    sortie.call("down", "box").succeeds();
  }

  @Test
  void onTheLoginNodeItUsesTheUsersOwnAllocationAndLeavesThat() {
    String job = slurm.lab().root(1, "sbatch --parsable -N2 -o /dev/null --wrap 'sleep 300'");
    String script =
        """
        export SORTIE_HOME=/tmp/engine PATH=$1
        trap '"$0" server stop' EXIT
        echo "{cluster: {provider: slurm, job_id: $2, count: 2}, steps: [run: hostname]}" >/tmp/job.yaml
        "$0" run /tmp/job.yaml
        """;

    Program run =
        slurm
            .lab()
            .lab(
                "root",
                1,
                "bash",
                "-ec",
                script,
                Program.PROJECT.resolve("deploy/target/sortie/bin/sortie"),
                System.getenv("PATH"),
                job);

    assertThat(run.succeeds().err()).contains("| node2", "| node3");
    await().until(() -> !slurm.user("squeue -hs -o %j").contains("sortie"));
    assertThat(slurm.jobs("%A")).containsExactly(job);
  }

  @Test
  void apptainerAndPodmanRunStepsWithoutRoot() {
    Needs.tools("podman");
    String apptainer = Needs.framework("apptainer");
    Docker.baseImage(slurm.lab(), 2, "/opt/rootfs", List.of());
    // A new user namespace may mount /proc only where one is mounted with nothing on top.
    slurm
        .lab()
        .root(
            2,
            """
        echo inside >/opt/rootfs/etc/where && chown -R ubuntu /opt/rootfs
        mknod -m 666 /dev/fuse c 10 229 && mkdir /run/proc && mount -t proc proc /run/proc
        mkdir /dev/mqueue && mount -t mqueue mqueue /dev/mqueue
        mv /usr/bin/nvidia-smi /root/
        """);
    String steps =
        """

          - run: |
              tar -C /opt/rootfs --owner 0 --group 0 -c . | podman import - lab
              apptainer --silent build --force ~/lab.sif /opt/rootfs
              mkdir -p data && echo mounted >data/word
          - foreach: [{runtime: podman, image: lab}, {runtime: apptainer, image: ~/lab.sif}]
            steps:
              - {id: box, uses: container, with: {runtime: '${{ vars.runtime }}', image: '${{ vars.image }}', mounts: ['data:/data:ro']}}
              - {in: box, run: 'echo "$runtime" $(cat /etc/where /data/word) | tee said'}
              - {in: box, run: sleep 100, timeout: 1s, continue_on_error: true}
              - run: '[ -O said ] && ! pgrep -f "sleep 10[0]"'
          - run: '[ -z "$(podman ps -aq)" ]'
        """;
    slurm.user(
        """
        mkdir -p ~/.config/containers
        printf '%%s\\n' [storage] 'driver="vfs"' 'graphroot="/tmp/podman"' >~/.config/containers/storage.conf
        echo 'PATH=$PATH:%s/bin' >>~/.profile
        """
            .formatted(apptainer));
    try {
      assertThat(run("boxes", "sbatch_args: --nodelist=node2", steps).succeeds().err())
          .contains("podman inside mounted", "apptainer inside mounted");
    } finally {
      slurm.lab().root(2, "mv /root/nvidia-smi /usr/bin/");
    }
  }
}
