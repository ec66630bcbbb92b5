package dev.sortie.cluster.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.api.ProviderFailure;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds out why a Job's pods do not run, and whether waiting can help. */
final class StartTrouble {
  private static final Duration REGISTRY = Duration.ofMinutes(5);
  private static final Pattern REGISTRY_TROUBLE =
      Pattern.compile("(?i)toomanyrequests|QPS|\\b(429|50[0234])\\b|timeout|connection reset|EOF");

  private final Kubectl kubectl;
  private final Manifest manifest;
  private @Nullable Instant pullFailed;

  StartTrouble(Kubectl kubectl, Manifest manifest) {
    this.kubectl = kubectl;
    this.manifest = manifest;
  }

  /** Why the Job's last try to make a pod was refused. Without its name, which is new each time. */
  Optional<String> whyMissing(JsonNode job) throws IOException {
    return latestEvent(job, "FailedCreate")
        .map(it -> it.replaceFirst("^.*?pods? \"\\S+\" (?=is )", "a pod "));
  }

  /** Throws if it never will. */
  void requireStartable(Pod pod) throws ProviderFailure {
    Optional<String> crash = pod.crash();
    if (crash.isPresent()) {
      throw new ProviderFailure(
          "a pod of %s cannot start: %s. The image needs bash, coreutils, findutils, grep and tar."
              .formatted(manifest.settings().image(), crash.get()));
    }
    String obstacle = pod.obstacle().orElse(null);
    if (obstacle == null) {
      return;
    }
    if (pullFailed == null && REGISTRY_TROUBLE.matcher(obstacle).find()) {
      pullFailed = Instant.now();
      manifest.context().notice("waiting for the image: " + obstacle);
    }
    if (pullFailed == null || Instant.now().isAfter(pullFailed.plus(REGISTRY))) {
      throw new ProviderFailure(
          "a pod of %s cannot start: %s. %s"
              .formatted(
                  manifest.settings().image(),
                  obstacle,
                  obstacle.contains("runAsNonRoot")
                      ? "The namespace takes no root. Give the image a numeric USER, or add `pod: {securityContext: {runAsUser: 1000}}`."
                      : obstacle.startsWith("CreateContainer")
                          ? "Correct `pod`."
                          : "Correct `image`, or name the registry's secret in `pod: {imagePullSecrets: [{name: NAME}]}`."));
    }
  }

  /** For pods that are all placed: what one that does not run waits for. */
  String slowStart(List<Pod> pods) throws ProviderFailure, IOException {
    Pod slow = pods.stream().filter(it -> !it.runs()).findFirst().orElseThrow();
    Optional<String> said = latestEvent(slow.json(), "Pulling|Failed.*|.*Error");
    if (said.filter(it -> it.matches(".*(secret|configmap) \".*\" not found")).isPresent()) {
      throw new ProviderFailure("a pod cannot start: " + said.get() + ". Correct `pod`.");
    }
    return "waiting for the pods to start" + said.map(": "::concat).orElse("");
  }

  /** An autoscaler would never get there if the pod were withdrawn each time. */
  boolean nodeIsComing(Optional<Pod> unplaced) throws IOException {
    return unplaced.isPresent()
        && latestEvent(unplaced.get().json(), "TriggeredScaleUp|Nominated").isPresent();
  }

  private Optional<String> latestEvent(JsonNode object, String reasons) throws IOException {
    String about = "--field-selector=involvedObject.uid=" + object.at("/metadata/uid").asText();
    return kubectl
        .json("get", "events", about)
        .path("items")
        .valueStream()
        .filter(it -> it.path("reason").asText().matches(reasons))
        .filter(it -> !it.path("reason").asText().equals("FailedScheduling"))
        .max(Comparator.comparing(it -> it.path("lastTimestamp").asText("")))
        .map(it -> it.path("message").asText());
  }

  static ProviderFailure refusal(String why) {
    return new ProviderFailure(
        "Kubernetes has refused the pods: %s. %s"
            .formatted(
                why,
                Kubectl.lacksRight(why)
                    ? KubernetesProvider.ASK_FOR_ROLE
                    : "Correct the cluster's keys."));
  }
}
