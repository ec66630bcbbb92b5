package dev.sortie.contract;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.api.Machine;
import dev.sortie.rig.KubernetesLab;
import dev.sortie.run.RunRef;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;

class KubernetesContractIT extends ProviderContract {
  @AutoClose private static KubernetesLab kubernetes;

  @BeforeAll
  static void start() {
    kubernetes = new KubernetesLab(3);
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
