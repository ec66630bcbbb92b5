package dev.sortie.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.api.Allocation;
import dev.sortie.api.Machine;
import dev.sortie.api.Provider;
import dev.sortie.rig.KubernetesLab;
import dev.sortie.run.RunRef;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class KubernetesContractIT extends ProviderContract {
  @AutoClose private static KubernetesLab kubernetes;

  @BeforeAll
  static void start() {
    kubernetes = new KubernetesLab(3);
  }

  /** As by a worker that was frozen while another took over. */
  @Test
  void lateMoveSparesPodsThatAreInUse() throws Exception {
    Allocation plan = ask(Provider::plan);
    Allocation inUse = pursue(plan, runningGoal(List.of()), null);
    ask(
        it -> {
          it.renew(inUse, Optional.empty());
          return it;
        });
    List<Machine> pods = ask(it -> it.machines(inUse));
    kubernetes.kubectl("delete", "pod", pods.get(0).address()).succeeds();

    ask(it -> it.advance(plan, runningGoal(List.of())));

    List<String> running = running(null);
    release(inUse);
    assertThat(running).containsExactly(pods.get(1).identity());
  }

  @Test
  void lateMoveMakesNothingAfterTheRelease() throws Exception {
    Allocation plan = ask(Provider::plan);
    release(pursue(plan, runningGoal(List.of()), null));

    ask(it -> it.advance(plan, runningGoal(List.of())));

    List<String> left = left(null);
    release(plan);
    assertThat(left).isEmpty();
  }

  @Override
  protected String cluster() {
    return "cluster: {provider: kubernetes, image: %s, count: 2, gpus: 1}"
        .formatted(KubernetesLab.SHELL);
  }

  @Override
  protected Map<String, String> variables() {
    return kubernetes.variables();
  }

  @Override
  protected int rankOf(Machine machine) {
    JsonNode pod =
        kubernetes.kubectl("get", "pod", machine.address(), "-o", "json").succeeds().json();
    return pod.at("/metadata/annotations/batch.kubernetes.io~1job-completion-index").asInt(-1);
  }

  @Override
  protected List<String> running(RunRef run) {
    return kubernetes.all("pods").stream()
        .filter(pod -> !pod.get("metadata").has("deletionTimestamp"))
        .map(
            pod ->
                "%s#%s/ml/lab"
                    .formatted(
                        pod.at("/spec/nodeName").asText(), pod.at("/metadata/name").asText()))
        .toList();
  }

  @Override
  protected List<String> left(RunRef run) {
    return kubernetes.all("jobs,pods").stream()
        .map(it -> it.at("/metadata/name").asText())
        .toList();
  }
}
