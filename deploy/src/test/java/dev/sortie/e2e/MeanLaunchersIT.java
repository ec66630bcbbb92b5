package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Fixtures;
import dev.sortie.rig.Lab;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Sortie;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Launchers on hosts as a university has them; {@code dev/lab} lists how. */
class MeanLaunchersIT {
  /** It destroys its group, since a gloo thread that outlives the interpreter may abort it. */
  private static final String ALL_REDUCE =
      """
      import os, torch, torch.distributed as dist
      dist.init_process_group("gloo")
      total = torch.ones(1)
      dist.all_reduce(total)
      print("sum", int(total), "at", os.environ["MASTER_ADDR"], os.environ["MASTER_PORT"])
      dist.destroy_process_group()
      """;

  @TempDir private static Path folder;
  @AutoClose private static Lab lab;
  @AutoClose private static Sortie sortie;

  @BeforeAll
  static void start() {
    lab = new Lab(2, Lab.Init.MEAN);
    sortie = Sortie.shared(folder);
    Fixtures.allReduce(lab, 1, "/home/ubuntu/reduce4");
    Fixtures.allReduce(lab, 1, "/home/ubuntu/reduce5", Needs.framework("openmpi5") + "/bin/mpicc");
    sortie.write("code/reduce.py", ALL_REDUCE);
  }

  @Test
  void mpiTakesTheChosenNetworkWhateverItsFilesAndSlurmSay() {
    lab.root(
        1,
        "mkdir ~ubuntu/.openmpi; printf '%s_tcp_if_exclude=lo,docker0\\n' btl oob >~ubuntu/.openmpi/mca-params.conf");
    long slow = sent("ens5");
    long fast = sent("ib0");
    String job =
        """
          interface: ib0
        env: {SLURM_JOBID: 1, SLURM_JOB_ID: 1, SLURM_NODELIST: other, SLURM_TASKS_PER_NODE: 1, SLURM_JOB_CPUS_PER_NODE: 1}
        steps:
          - {uses: mpi, with: {run: ~/reduce4 -b 16M -e 16M}, parse: nccl-tests}
          - {uses: mpi, shell_init: module load openmpi5, with: {run: ~/reduce5 -b 16M -e 16M}, parse: nccl-tests}
        """;
    try {
      sortie.run("chosen", lab.cluster() + job).succeeds();
    } finally {
      lab.root(1, "rm -r ~ubuntu/.openmpi");
    }
    assertThat(sent("ib0") - fast).isGreaterThan(32 << 20);
    assertThat(sent("ens5") - slow).isLessThan(4 << 20);
  }

  @Test
  void mpiFailsWhereItCouldSeemToSucceedAndItsHintShowsTheRank() {
    sortie.write("site/site.sh", "set +eo pipefail\n");
    String job =
        """
        upload: site
        x-mpi: &mpi {uses: mpi, needs: [], continue_on_error: true, timeout: 1m}
        steps:
          - {<<: *mpi, id: second, with: {run: 'echo "rank $OMPI_COMM_WORLD_RANK says"; exit $SORTIE_NODE_RANK'}}
          - {<<: *mpi, id: lines, with: {run: 'test -t 1 -a -z "$PYTHONUNBUFFERED"'}, continue_on_error: false}
          - {<<: *mpi, id: lax, nodes: head, shell_init: . ./site.sh; set +o pipefail, with: {run: exit 3}}
          - <<: *mpi
            id: mixed
            shell_init: module load openmpi5
            env: {OMPI_MCA_btl_tcp_if_exclude: "lo,docker0"}
            with: {run: 'python3 -c "from mpi4py import MPI; print(\\"size\\", MPI.COMM_WORLD.size)"'}
        """;
    JsonNode run = sortie.run("ranks", lab.cluster() + job).succeeds().json();

    String error = step(run, "second").get("error").asText();
    assertThat(error).contains("failed on node 1").containsOnlyOnce("sortie logs");
    Object[] hint = error.substring(error.indexOf("logs ranks")).split(" ", -1);
    assertThat(sortie.call(hint).succeeds().out()).contains("rank 1 says");
    assertThat(step(run, "lax").get("error").asText()).contains("exit status 3");
    assertThat(sortie.call("logs", "ranks", "--step", "mixed").out())
        .isNotEmpty()
        .doesNotContain("size 1");
  }

  @Test
  void openMpi5IsToldOfNodesWithOneName() {
    lab.root(2, "hostname node1");
    try {
      String job = "steps: [{uses: mpi, shell_init: module load openmpi5, with: {run: hostname}}]";
      assertThat(sortie.run("twins", lab.cluster() + job).exits(1).err())
          .contains("nodes 0 and 1 are both called node1");
    } finally {
      lab.root(2, "hostname node2");
    }
  }

  @Test
  void launchersRunOnHostsThatHaveOnlyIpv6() {
    lab.shell("ip address add fd77::1/64 dev br0 nodad").succeeds();
    String job =
        """
        cluster: {provider: ssh, hosts: ["fd77::11", "fd77::12"], user: ubuntu, key: %s, known_hosts: %s}
        upload: code
        steps:
          - {uses: mpi, with: {run: ~/reduce4 -b 1K -e 1K}, parse: nccl-tests, timeout: 1m}
          - {uses: mpi, shell_init: module load openmpi5, with: {run: ~/reduce5 -b 1K -e 1K}, parse: nccl-tests, timeout: 1m}
          - {id: torch, needs: [], uses: torchrun, shell_init: conda activate ml, with: {run: reduce.py}, timeout: 2m}
          - {id: ray, needs: [], uses: ray, shell_init: PATH=%s/bin:$PATH, with: {run: ray status}, timeout: 3m,
             env: {TMPDIR: /tmp/scratch/projects/some-group/some-user/tmp}}
        """;
    try {
      for (int node = 1; node <= 2; node++) {
        lab.root(
            node,
            "ip -4 address flush ens5; ip address add fd77::1%s/64 dev ens5 nodad".formatted(node));
      }
      sortie
          .run("six", job.formatted(lab.key(), sortie.write("known6", ""), Needs.framework("ray")))
          .succeeds();
    } finally {
      for (int node = 1; node <= 2; node++) {
        lab.root(
            node,
            "ip -6 address flush ens5 scope global; ip address add %s/16 dev ens5"
                .formatted(Lab.address(node)));
      }
    }
    assertThat(sortie.raw("six", "torch", 1)).contains("sum 2 at fd77::11");
  }

  @Test
  void torchrunsShareAHostAndTheirRanksLinesStayWhole() {
    sortie.write(
        "code/calls.py",
        """
        import os, torch.distributed.rpc as rpc
        rank = int(os.environ["RANK"])
        rpc.init_rpc(f"w{rank}", rank=rank, world_size=2)
        print("least", rpc.rpc_sync(f"w{1 - rank}", min, args=(3, 4)), "at", os.environ["MASTER_PORT"])
        rpc.shutdown()
        """);
    String job =
        """
        upload: code
        x-torch: &torch {uses: torchrun, needs: [link], timeout: 2m}
        steps:
          - {id: link, nodes: head, run: mkdir bin; ln -s ~/.conda/envs/ml/bin/torchrun bin/}
          - {<<: *torch, id: calls, shell_init: PATH=$PWD/bin:$PATH, with: {run: calls.py}}
          - <<: *torch
            id: lines
            nodes: head
            shell_init: conda activate ml
            with:
              slots: 2
              run: |
                sleep 600 &
                echo "at $MASTER_PORT"; touch ready$RANK; until [[ -e ready0 && -e ready1 ]]; do sleep 0.01; done
                python -c 'for _ in range(20000): print("loss:", 1)'
                printf last
        """;
    sortie.run("two", lab.cluster() + job).succeeds();

    String calls = sortie.raw("two", "calls", 1);
    String other = calls.contains("29500") ? "at 29501" : "at 29500";
    assertThat(calls).containsPattern("least 3 at 2950[01]");
    assertThat(sortie.raw("two", "lines", 0).lines())
        .hasSize(40_004)
        .containsOnly(other, "loss: 1", "last");
  }

  @Test
  void rayFindsAPortAFolderAndTheDriversModulesAndFoldsNoLines() {
    sortie.write("ray/helper.py", "");
    sortie.write(
        "ray/main.py",
        """
        import os, time, ray
        @ray.remote(resources={"node:" + os.environ["SORTIE_NODE_IPS"].split()[1]: 0.1})
        def work():
            import helper
            for i in range(4): print(f"loss: {i}")
        @ray.remote(resources={"node:" + os.environ["SORTIE_HEAD_IP"]: 0.1})
        def more(): print("loss: 9")
        ray.get([work.remote(), more.remote()])
        print(os.environ["RAY_ADDRESS"])
        time.sleep(2)
        """);
    lab.root(2, "rm -rf /tmp/ray; mkdir -m 777 /tmp/ray; touch /tmp/ray/ray_current_cluster");
    String job =
        """
          work: per_node
        upload: ray
        shell_init: PATH=%s/bin:$PATH
        steps:
          - {nodes: head, run: python -m http.server 6379, background: true, ready: 6379}
          - {id: ray, uses: ray, with: {run: rm helper.py; python main.py}, timeout: 3m}
        """;
    sortie.run("ray", lab.cluster() + job.formatted(Needs.framework("ray"))).succeeds();
    assertThat(sortie.raw("ray", "ray", 0))
        .contains(":6380", "loss: 0", "loss: 1", "loss: 2", "loss: 3", "loss: 9")
        .doesNotContain("repeated");
  }

  @Test
  void sageMakerStepEndsWithAFirstHostThatLaunchesAndOtherwiseWithTheLast() {
    sortie.write(
        "code/launch.sh",
        """
        if [[ $SM_CURRENT_HOST == algo-1 ]]; then
          mpirun --host algo-1,algo-2 --mca plm_rsh_no_tree_spawn 1 --mca oob_tcp_if_include $SM_NETWORK_INTERFACE_NAME ~/reduce4 -b 1K -e 1K
          ssh algo-2 hostname
        else
          while (exec 3<>/dev/tcp/$MASTER_ADDR/22); do sleep 5; done
        fi
        """);
    sortie.write("code/late.sh", "[[ $SM_CURRENT_HOST == algo-1 ]] || { sleep 15; echo saved; }\n");
    sortie.write(
        "code/workers.py", ALL_REDUCE + "print(os.environ['SM_CURRENT_HOST'], os.sys.argv[1:])\n");
    String job =
        """
        upload: code
        x-script: &script {uses: sagemaker-script, needs: [], timeout: 2m}
        steps:
          - {<<: *script, id: launch, with: {entry_point: launch.sh}, parse: nccl-tests}
          - {<<: *script, id: late, with: {entry_point: late.sh}}
          - <<: *script
            id: torch
            shell_init: conda activate ml
            with: {entry_point: workers.py, hyperparameters: {epochs: 3, sagemaker_torch_distributed_enabled: true}}
        """;
    assertThat(sortie.run("sm", lab.cluster() + job).succeeds().err())
        .contains("| node2", "the other hosts are stopped", "late[1] | saved");
    assertThat(sortie.raw("sm", "torch", 1)).contains("sum 2", "algo-2 ['--epochs', '3']");
    assertThat(lab.root(1, "cat ~ubuntu/.ssh/*")).doesNotContain("sortie-");
  }

  @Test
  void sageMakerScriptTakesOnlyOneLauncher() {
    Path job =
        sortie.write(
            "both.yaml",
            "steps: [{uses: sagemaker-script, with: {entry_point: a.py, mpi: true, torch_distributed: true}}]");
    assertThat(sortie.call("check", job).exits(2).err()).contains("not both");
  }

  private static long sent(String device) {
    return Long.parseLong(
        lab.root(2, "cat /sys/class/net/%s/statistics/tx_bytes".formatted(device)));
  }
}
