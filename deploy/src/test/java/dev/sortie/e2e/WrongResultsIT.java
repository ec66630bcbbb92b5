package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs that could succeed with the wrong code, files, GPUs or figures. */
class WrongResultsIT {
  private static final String FOUR_GPUS = "#!/bin/sh\nprintf 'GPU %d: Stand-in\\n' 0 1 2 3\n";

  @TempDir private static Path folder;
  @AutoClose private static Lab lab;
  @AutoClose private static Sortie sortie;

  @BeforeAll
  static void start() {
    lab = new Lab(2);
    sortie = Sortie.shared(folder);
  }

  @Test
  void laterRunSeesNeitherTheCodeNorTheArtifactsOfAnEarlierOne() throws IOException {
    lab.root(1, "install -d -o ubuntu ~ubuntu/dataset; echo precious >~ubuntu/dataset/a.txt");
    Path old = sortie.write("code/model/__init__.py", "print('old')");
    Path data =
        Files.createSymbolicLink(folder.resolve("code/data"), Path.of("/home/ubuntu/dataset"));
    String job =
        lab.cluster()
            + """
              name: mirror
            name: train
            upload: code
            params: {then: ""}
            steps:
              - {id: train, nodes: head, run: 'python3 -c "import model"; eval "$then"', artifacts: ["*.pt"]}
            """;
    sortie.run("first", job, "-p", "then=echo first >model.pt; touch moved").succeeds();
    sortie.call("down", "mirror").succeeds();

    Files.delete(old);
    Files.delete(old.getParent());
    Files.delete(data);
    sortie.write("code/model.py", "print('new')");
    sortie.write("code/data/a.txt", "mine");
    Program failed = sortie.run("failed", job, "-p", "then=mv moved moved.pt; exit 1").exits(1);
    assertThat(failed.err()).contains("| new", "removed 2 files");
    assertThat(lab.root(1, "cat ~ubuntu/dataset/a.txt")).contains("precious");
    assertThat(failed.json().get("warnings").toString()).contains("has not written: model.pt");
    sortie.call("fetch", "failed", folder.resolve("failed")).succeeds();
    assertThat(folder.resolve("failed/artifacts/train/node-0").toFile().list())
        .containsExactly("moved.pt");

    assertThat(sortie.run("idle", job).succeeds().json().get("warnings").toString())
        .contains("has stored artifacts that this run has not written: model.pt, moved.pt");
    sortie.call("down", "mirror").succeeds();
  }

  @Test
  void installationsWithOneClusterNameLeaveEachOtherAlone() {
    String job = lab.cluster() + "  name: dev\nname: same\nsteps: [{run: '%s'}]\n";
    Program waiting =
        sortie.run(
            "waiting",
            job.formatted("touch mine; echo begun; until rm ~/go; do sleep 0.2; done 2>&-"));
    waiting.awaitErr("[1] | begun");
    try (var other = new Sortie(folder.resolve("other"))) {
      other.run("passing", job.formatted("test ! -e mine")).succeeds();
      other.call("down", "dev").succeeds();
    }
    lab.root(1, "touch ~ubuntu/go");
    lab.root(2, "touch ~ubuntu/go");
    assertThat(waiting.succeeds().json().get("warnings")).isEmpty();
    sortie.call("down", "dev").succeeds();
  }

  @Test
  void oneMachineOrFolderUnderTwoNamesIsReportedAndFoldersCanBeParted() {
    String cluster = lab.cluster().replace(Lab.address(2), Lab.address(1) + ":22");
    String steps =
        "steps: [{run: 'echo $SORTIE_NODE_RANK >>rank'}, {id: show, run: 'pwd; cat rank'}]";
    assertThat(sortie.run("twice", cluster + steps).succeeds().json().get("warnings").toString())
        .contains("are one machine", "share one work folder");

    Program parted =
        sortie
            .run("parted", cluster + "  work: per_node\n  dir: /tmp/my runs\n" + steps)
            .succeeds();
    assertThat(parted.err()).doesNotContain("share one work folder");
    assertThat(sortie.raw("parted", "show", 1)).matches("/tmp/my runs/runs/.*/node-1/work\n1\n");
  }

  @Test
  void launchersCountTheGpusThatTheCommandCanUse() {
    Needs.tools("mpirun");
    sortie.write("driver/nvidia-smi", FOUR_GPUS);
    String job =
        """
        upload: driver
        shell_init: PATH=$PWD/bin:$PATH
        setup: [{run: install -D nvidia-smi bin/nvidia-smi}]
        steps:
          - {id: all, run: 'echo $SORTIE_GPUS_PER_NODE $(cut -d" " -f2 "$SORTIE_HOSTFILE")'}
          - {id: two, uses: mpi, env: {CUDA_VISIBLE_DEVICES: "2,3"}, with: {run: echo $OMPI_COMM_WORLD_SIZE}}
        """;
    assertThat(sortie.run("gpus", lab.cluster() + job).succeeds().err())
        .containsOnlyOnce("GPUs that it can use: 2 on a node that began the run with 0");
    assertThat(sortie.raw("gpus", "all", 1)).isEqualTo("4 slots=4 slots=4\n");
    assertThat(sortie.raw("gpus", "two", 0)).isEqualTo("4\n4\n4\n4\n");
  }

  @Test
  void localNodesShareOutTheMachinesGpus() {
    Path tool = sortie.write("tools/nvidia-smi", FOUR_GPUS);
    assertThat(tool.toFile().setExecutable(true)).isTrue();
    String job =
        """
        cluster: {count: 2}
        env: {PATH: "%s:/usr/bin:/bin"}
        steps: [{id: show, run: echo $SORTIE_GPUS_PER_NODE $CUDA_VISIBLE_DEVICES}]
        """;
    sortie.run("shares", job.formatted(tool.getParent())).succeeds();
    assertThat(sortie.raw("shares", "show", 0)).isEqualTo("2 0,1\n");
    assertThat(sortie.raw("shares", "show", 1)).isEqualTo("2 2,3\n");
  }

  @Test
  void ncclTestWhoseProcessesNeverSpokeFails() {
    Needs.tools("mpirun");
    Path alone =
        sortie.write(
            "alone/perf",
            """
            #!/bin/sh
            [ "$OMPI_COMM_WORLD_RANK" != 0 ] || cat <<END
            # nThread 1 nGpus 2 minBytes 8 maxBytes 8 step: 2(factor) validation: 1
            #  Rank  0 Group  0 Pid 7 on node1 device  0 [0x10] Stand-in
            #  Rank  1 Group  0 Pid 7 on node1 device  1 [0x20] Stand-in
            # size count type redop root time algbw busbw #wrong time algbw busbw #wrong
            8 2 float sum -1 10 180 180 0 10 180 180 0
            # Out of bounds values : 0 OK
            # Avg bus bandwidth    : 180
            END
            """);
    assertThat(alone.toFile().setExecutable(true)).isTrue();
    String job =
        """
        upload: alone
        steps: [{uses: nccl-test, with: {binary: ./perf, args: -g 2}, metrics: {busbw_peak: {min: 100}}}]
        """;
    assertThat(sortie.run("alone", lab.cluster() + job).exits(1).err())
        .contains("between 2 of the step's 4 ranks", "MPI=1");
  }

  @Test
  @Quick
  void linesArriveAsPrintedAndNoFailureOrLastLineIsLost() {
    sortie.write("site/lax.sh", "set +e\n");
    sortie.write("site/quit.sh", "exit 0\n");
    String job =
        """
        upload: site
        x-step: &step {needs: [], continue_on_error: true}
        steps:
          - {<<: *step, id: slow, silence: 4s, run: 'python3 -c "import time; [(print(), time.sleep(0.2)) for _ in range(30)]"'}
          - {<<: *step, id: lax, shell_init: . ./lax.sh, run: false; true}
          - {<<: *step, id: meant, shell_init: set +e, run: false; true}
          - {<<: *step, id: quit, shell_init: . ./quit.sh, run: "true"}
          - {<<: *step, id: filter, run: 'echo loss=1; exec > >(sleep 0.3; cat); echo loss=9', metrics: {loss: 'loss=(.)'}}
        """;
    JsonNode run = sortie.run("strict", job).succeeds().json();
    assertThat(run.get("steps").findValuesAsText("status"))
        .containsExactly("succeeded", "failed", "succeeded", "failed", "succeeded");
    assertThat(step(run, "quit").get("error").asText()).contains("shell_init ended the shell");
    assertThat(step(run, "filter").at("/metrics/loss").asInt()).isEqualTo(9);
  }

  @Test
  void referenceToAStepThatFailedOnOneNodeIsEmpty() {
    String job =
        """
        cluster: {count: 2}
        steps:
          - {id: half, continue_on_error: true, run: 'echo best=7 >>"$SORTIE_OUTPUT"; exit $SORTIE_NODE_RANK'}
          - {id: use, env: {best: "${{ steps.half.outputs.best }}"}, run: 'test -z "$best"'}
          - {id: ask, if: "${{ steps.half.outputs.best }}", run: exit 1}
        """;
    JsonNode run = sortie.run("half", job).succeeds().json();
    assertThat(step(run, "ask").get("status").asText()).isEqualTo("skipped");
  }
}
