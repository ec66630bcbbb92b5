package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Sortie;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A step's signal and grace under the real launchers, and at a real shutdown. */
class StoppingIT {
  /** The second node saves for longer than a launcher with nothing to wait for is left to live. */
  private static final String TRAINER =
      """
      import ctypes, os, signal, sys, time
      kind, node, got = sys.argv[1], int(os.environ["SORTIE_NODE_RANK"]), []
      last_words = lambda: "saved"
      if kind == "mpi":
          ctypes.CDLL(sys.argv[2], ctypes.RTLD_GLOBAL).MPI_Init(None, None)
      elif kind == "torch":
          from torch.utils.data import DataLoader
          batches = iter(DataLoader(range(100), num_workers=1))
          next(batches)
          last_words = lambda: [next(batches) for _ in range(9)] and "saved"
      elif kind == "ray":
          import ray
          ray.init()
          far = {"node:" + os.environ["SORTIE_NODE_IPS"].split()[1]: 0.01}
          last_words = lambda: ray.get(ray.remote(lambda: time.sleep(6) or "saved").options(resources=far).remote())
      for each in signal.SIGTERM, signal.SIGUSR1:
          signal.signal(each, lambda number, frame: got.append(signal.Signals(number).name))
      os.write(1, f"up on {node}\\n".encode())
      open(os.environ["UP"], "w").close()
      while not got:
          time.sleep(0.1)
      time.sleep(0.5 + 6 * node)
      os.write(1, f"{last_words()} on {node} after {' '.join(got)}\\n".encode())
      """;

  private static final String MARKS =
      """
        - id: marks
          needs: [%s]
          when: always
          run: cd "$SORTIE_COMMAND/.." && find . -name signalled -o -name died -o -name cut | cut -c3- | sort
      """;

  @TempDir static Path folder;
  @AutoClose static Lab lab;
  @AutoClose static Sortie sortie;

  @BeforeAll
  static void start() {
    lab = new Lab(2, Lab.Init.SYSTEMD);
    sortie = Sortie.shared(folder);
    sortie.write("train.py", TRAINER);
  }

  @Test
  void cancelLetsEveryLaunchersRanksSaveAtTheirOwnPace() {
    String job =
        """
        upload: train.py
        env: {UP: up}
        x-slow: &slow {needs: [], stop_grace: 2m}
        steps:
          - {<<: *slow, id: torch, uses: torchrun, shell_init: 'PATH=%1$s/bin:$PATH', with: {run: 'train.py torch; echo next'}}
          - {<<: *slow, id: four, uses: mpi, stop_signal: USR1, with: {run: 'python3 train.py mpi libmpi.so.40; echo next'}}
          - {<<: *slow, id: five, uses: mpi, shell_init: 'PATH=%2$s/bin:$PATH', with: {run: '/usr/bin/python3 train.py mpi %2$s/lib/libmpi.so'}}
          - id: ray
            <<: *slow
            uses: ray
            shell_init: PATH=%3$s/bin:$PATH
            with: {run: python train.py ray, args: --num-cpus=1 --object-store-memory=80000000, head_args: --include-dashboard=false}
        """
            .formatted(
                Needs.framework("torch"), Needs.framework("openmpi5"), Needs.framework("ray"));
    var run = sortie.run("all", lab.cluster() + job + MARKS.formatted("torch, four, five, ray"));
    await()
        .atMost(Duration.ofMinutes(8))
        .until(() -> run.errSoFar().split("\\| up on ", -1).length > 7 || !run.process().isAlive());

    sortie.call("cancel", "all").succeeds();

    run.exit();
    assertThat(run.err().lines().filter(line -> line.matches(".*\\| (saved|next).*")))
        .map(line -> line.replaceFirst("\\[.*\\|", ""))
        .as(run::err)
        .containsExactlyInAnyOrder(
            "torch saved on 0 after SIGTERM",
            "torch saved on 1 after SIGTERM",
            "four saved on 0 after SIGUSR1",
            "four saved on 1 after SIGUSR1",
            "five saved on 0 after SIGTERM",
            "five saved on 1 after SIGTERM",
            "ray saved on 0 after SIGTERM");
    for (int rank : List.of(0, 1)) {
      assertThat(sortie.raw("all", "marks", rank).lines())
          .hasSize(4 - rank)
          .allMatch(mark -> mark.endsWith("/signalled"));
    }
  }

  @Test
  void rankThatFailsIsNamedAndItsPeersGetTheStepsSignal() {
    String job =
        """
        upload: train.py
        x-failing: &failing
          needs: []
          stop_signal: USR1
          stop_grace: 2m
          continue_on_error: true
          with:
            slots: 2
            run: |
              rank=${RANK:-$OMPI_COMM_WORLD_RANK} kind=${RANK:+torch}
              [ $rank = 3 ] || UP=up$kind$rank SORTIE_NODE_RANK=0 python3 train.py plain
              until [ -e up${kind}2 ]; do sleep 0.1; done; sleep 2
              echo out of memory >&2; exit 9
        steps:
          - {<<: *failing, id: torch, uses: torchrun, shell_init: 'PATH=%s/bin:$PATH'}
          - {<<: *failing, id: mpi, uses: mpi}
        """
            .formatted(Needs.framework("torch"));

    var run = sortie.run("fails", lab.cluster() + job + MARKS.formatted("torch, mpi")).succeeds();

    JsonNode record = run.json();
    for (String id : List.of("torch", "mpi")) {
      assertThat(step(record, id).get("error").asText())
          .contains("on node 1", "exit status 9", "out of memory")
          .containsIgnoringCase("rank 3");
      assertThat(run.err().lines().filter(it -> it.matches(id + "\\[.\\] +\\| saved.*SIGUSR1")))
          .as(run::err)
          .hasSize(3);
    }
    assertThat(sortie.raw("fails", "marks", 1).lines())
        .containsExactly(
            "mpi.1.daemon/died",
            "mpi.1.daemon/signalled",
            "torch.1.torchrun/died",
            "torch.1.torchrun/signalled");
    assertThat(sortie.raw("fails", "marks", 0)).doesNotContain("died", "cut");
  }

  /** systemd may send TERM to what a handler has just started. Its HUP is Sortie's to keep off. */
  @Test
  void handlerFinishesAtAShutdownAndItsOutputIsKept() {
    String job =
        """
        steps:
          - id: train
            nodes: head
            run: trap 'trap "" TERM; sleep 1 && echo saving && sleep 0.5 && echo saved' TERM; echo up; sleep 1000
        """;
    var run = sortie.run("down", lab.cluster() + job);
    run.awaitErr("| up");

    lab.lab("root", 1, "reboot").exit();

    assertThat(run.exits(1).json().get("error").asText()).contains("rebooted");
    assertThat(sortie.raw("down", "train", 0)).isEqualTo("up\nsaving\nsaved\n");
  }
}
