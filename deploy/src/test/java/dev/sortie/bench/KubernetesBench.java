package dev.sortie.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.KubernetesLab;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How much later than with kubectl alone a pod's first command is heard from. */
class KubernetesBench {
  private static final String COMMAND = "echo answer-$((6 * 7))";
  private static final String OUTPUT = "answer-42";

  /** As the admin, since Sortie's Role may not make or watch a pod. */
  private static final String BY_HAND =
      """
      export KUBECONFIG=${KUBECONFIG%/*}/kubernetes/admin
      kubectl run plain --image "$0" --restart Never --command -- sleep infinity
      kubectl wait pod/plain --for condition=Ready --timeout 1m
      kubectl exec plain -- bash -c "$1"
      kubectl delete pod plain --grace-period 1
      """;

  @Test
  void untilTheFirstCommandsOutput(@TempDir Path folder) throws Exception {
    try (var kubernetes = new KubernetesLab(1);
        var sortie = kubernetes.logIn(new Sortie(folder).export("SORTIE_JAVA_OPTIONS", ""))) {
      Path job =
          sortie.write(
              "job.yaml",
              "cluster: {provider: kubernetes, image: %s}\nsteps: [{run: '%s'}]\n"
                  .formatted(KubernetesLab.SHELL, COMMAND));
      Race.Entrant run = () -> untilOutput(() -> sortie.call("run", job));
      Race.Entrant byHand =
          () ->
              untilOutput(() -> sortie.shell("bash", "-ec", BY_HAND, KubernetesLab.SHELL, COMMAND));
      report("the engine running", Race.medians(run, byHand));
      report(
          "the engine stopped",
          Race.medians(
              () -> {
                sortie.call("server", "stop").succeeds();
                return run.run();
              },
              byHand));
    }
  }

  private static double untilOutput(Supplier<Program> command) {
    long began = System.nanoTime();
    Program program = command.get();
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(10))
        .until(
            () ->
                !program.process().isAlive()
                    || (program.outSoFar() + program.errSoFar()).contains(OUTPUT));
    double seconds = Race.since(began);
    assertThat(program.succeeds().out() + program.err()).contains(OUTPUT);
    return seconds;
  }

  private static void report(String engine, double[] seconds) {
    System.out.printf(
        "to the first output, with %s: %.2f s; kubectl run, wait and exec: %.2f s; %.2f s more%n",
        engine, seconds[0], seconds[1], seconds[0] - seconds[1]);
  }
}
