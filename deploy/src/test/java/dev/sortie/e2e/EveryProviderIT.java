package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.rig.KubernetesLab;
import dev.sortie.rig.Lab;
import dev.sortie.rig.MockEc2;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.SlurmLab;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One training moves through the example's five cluster files, which are used as they are. */
class EveryProviderIT {
  private static final String EXAMPLE = "examples/torch-ddp/";
  private static final int PER_RUN = 50;

  /**
   * MKL has kernels for each kind of CPU, and the image gets only those that this machine loads.
   */
  private static final String MAKE_IMAGE =
      """
      mkdir '%2$s'
      probe='import numpy; numpy.eye(99) @ numpy.eye(99); import torch; (torch.eye(99) @ torch.eye(99)).cos()'
      mkl=$(%1$s/bin/python -c "$probe; print(open('/proc/self/maps').read())" | grep -o '/.*libmkl.*')
      libraries=$(ls -d %1$s/lib/*.so* | grep -Ev 'mkl|dnnl|libpython|protoc|archer|ompd')
      dev/lab image registry.example.com/pytorch:2.7 '%2$s' %1$s/{bin/{python{,3.??},tensorboard,torch*},lib/python3.??} $libraries $mkl
      """;

  private final String torch = Needs.framework("torch");
  private final List<String> runs = new ArrayList<>();
  @TempDir private Path folder;
  @AutoClose private Sortie sortie;

  @Test
  void eachRunGoesOnFromTheLastAndTheWeightsAreThoseOfOneRun() throws IOException {
    sortie = Sortie.shared(folder);
    train("local");
    try (var aws = MockEc2.start(2, false)) {
      logIn(aws.lab());
      train("ssh");
      aws.as("user", sortie);
      train("ec2");
      assertThat(aws.proxy().calls("user", "RunInstances")).isNotEmpty();
      assertThat(aws.leftOf("ec2")).isEmpty();
    }
    try (var slurm = new SlurmLab()) {
      logIn(slurm.lab());
      train("slurm");
    }
    try (var cluster = new KubernetesLab(1)) {
      cluster.lab().shell(MAKE_IMAGE.formatted(torch, folder.resolve("image"))).succeeds();
      cluster.logIn(sortie);
      train("kubernetes");
      assertThat(cluster.all("jobs,pods")).isEmpty();
    }
    run("unbroken", "local").succeeds();

    assertThat(weights("kubernetes")).hasSameBinaryContentAs(weights("unbroken"));
  }

  private void train(String provider) {
    var words = new ArrayList<>(List.of("-p", "per_run=" + PER_RUN));
    if (!runs.isEmpty()) {
      words.addAll(List.of("--resume", runs.get(runs.size() - 1)));
    }
    int done = runs.size() * PER_RUN;

    Program run = run(provider, provider, words.toArray(String[]::new)).succeeds();

    assertThat(run.err().lines().filter(line -> line.contains("starting from step")))
        .as(run::toString)
        .hasSize(2)
        .allMatch(line -> line.endsWith(" " + done));
    assertThat(run.err()).contains("rank 1 of 2", "step %s loss".formatted(done + PER_RUN));
    runs.add(provider);
  }

  private Program run(String id, String cluster, String... more) {
    String words =
        "run %1$sjob.yaml --cluster %1$sclusters/%2$s.yaml --id %3$s -p environment=%4$s -p steps=%5$s -e OMP_NUM_THREADS=1"
            .formatted(EXAMPLE, cluster, id, torch, 5 * PER_RUN);
    return sortie.call(Stream.concat(Stream.of(words.split(" ", -1)), Stream.of(more)).toArray());
  }

  /** Gives the lab's nodes the names that the cluster files have. */
  private void logIn(Lab lab) {
    sortie.write(
        "user/.ssh/config",
        """
        Host gpu1 login.example.edu
          HostName %s
        Host gpu2
          HostName %s
        Host gpu1 gpu2 login.example.edu
          User ubuntu
          IdentityFile %s
          UserKnownHostsFile %s
        """
            .formatted(Lab.address(1), Lab.address(2), lab.key(), lab.knownHosts()));
  }

  private Path weights(String run) {
    sortie.call("fetch", run, folder.resolve(run)).succeeds();
    return folder.resolve(run + "/artifacts/train/node-0/weights.pt");
  }
}
