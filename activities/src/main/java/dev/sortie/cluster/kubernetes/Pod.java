package dev.sortie.cluster.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.run.Json;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A pod, as the API server has described it. */
record Pod(JsonNode json) {
  private static final Set<String> CANNOT_START =
      Set.of(
          "ErrImagePull",
          "ImagePullBackOff",
          "InvalidImageName",
          "ErrImageNeverPull",
          "CreateContainerConfigError",
          "CreateContainerError");
  private static final Set<String> LOST_NODE = Set.of("DeletionByTaintManager", "DeletionByPodGC");

  String name() {
    return json.at("/metadata/name").asText();
  }

  /** The name of the Job that has made a pod of this name. */
  static String jobOf(String pod) {
    return pod.replaceFirst("-\\d+-\\w+$", "");
  }

  /** The uid of its Job. */
  String owner() {
    return json.at("/metadata/ownerReferences/0/uid").asText();
  }

  /** Its place among its Job's pods. */
  int index() {
    return json.at("/metadata/annotations/batch.kubernetes.io~1job-completion-index").asInt();
  }

  /** Empty until it is placed. */
  String node() {
    return json.at("/spec/nodeName").asText();
  }

  String ip() {
    return json.at("/status/podIP").asText();
  }

  String imageId() {
    return container().path("imageID").asText();
  }

  String phase() {
    return json.at("/status/phase").asText();
  }

  /** Whether commands can be run in it, which they still can in the grace of its deletion. */
  boolean runs() {
    return container().path("state").has("running")
        && !ip().isEmpty()
        && !LOST_NODE.contains(disruption().path("reason").asText());
  }

  boolean isDeleted() {
    return json.path("metadata").has("deletionTimestamp");
  }

  /** The scheduler's reason. Empty once it is placed, and before the scheduler has seen it. */
  Optional<String> unschedulable() {
    JsonNode condition = condition("PodScheduled");
    return condition.path("status").asText().equals("False")
        ? Optional.of(
            condition
                .path("message")
                .asText(condition.path("reason").asText())
                .replaceFirst("\\.? (no new claims|preemption:).*", ""))
        : Optional.empty();
  }

  /** What keeps one of its containers from starting, and will go on doing so. */
  Optional<String> obstacle() {
    return containers()
        .map(it -> it.at("/state/waiting"))
        .filter(it -> CANNOT_START.contains(it.path("reason").asText()))
        .map(it -> it.path("reason").asText() + ": " + it.path("message").asText())
        .findFirst();
  }

  /** How one of its containers has failed by itself. */
  Optional<String> crash() {
    return containers()
        .filter(it -> it.at("/state/terminated/exitCode").asInt() != 0)
        .filter(it -> !isDeleted() && disruption().isMissingNode() && !isRejected())
        .map(
            it ->
                "the container %s ended with status %s (%s) %s"
                    .formatted(
                        it.path("name").asText(),
                        it.at("/state/terminated/exitCode"),
                        it.at("/state/terminated/reason").asText(),
                        it.at("/state/terminated/message").asText())
                    .strip())
        .findFirst();
  }

  /** Why it has ended or is about to. {@code rules.yaml} tells the cause by these words. */
  Optional<String> end() {
    JsonNode disruption = disruption();
    JsonNode ended = container().at("/state/terminated");
    String reason = disruption.path("reason").asText();
    if (LOST_NODE.contains(reason)) {
      return Optional.of("Kubernetes has given up its node " + node() + ": " + text(disruption));
    } else if (!reason.isEmpty()) {
      return Optional.of("its pod was evicted: " + text(disruption));
    } else if (isRejected()) {
      return Optional.of("its pod was evicted: " + text(json.path("status")));
    } else if (isDeleted()) {
      return Optional.of("its pod has been deleted");
    } else if (ended.path("reason").asText().equals("OOMKilled")) {
      return Optional.of("its pod was OOMKilled");
    } else if (ended.isMissingNode()) {
      return phase().matches("Failed|Succeeded")
          ? Optional.of("its pod has ended")
          : Optional.empty();
    }
    return Optional.of(
        ended.path("exitCode").asInt() == 0
            ? "its pod has ended after its `idle_timeout`"
            : "its pod has ended with status " + ended.path("exitCode"));
  }

  /** By its node, which has no room for it or is short of something. */
  private boolean isRejected() {
    return phase().equals("Failed") && json.path("status").has("reason");
  }

  private static String text(JsonNode status) {
    return status.path("message").asText(status.path("reason").asText()).strip();
  }

  private JsonNode disruption() {
    JsonNode condition = condition("DisruptionTarget");
    return condition.path("status").asText().equals("True") ? condition : Json.MAPPER.missingNode();
  }

  private JsonNode condition(String type) {
    return find(json.at("/status/conditions"), "type", type);
  }

  private JsonNode container() {
    return find(json.at("/status/containerStatuses"), "name", Manifest.CONTAINER);
  }

  private Stream<JsonNode> containers() {
    return Stream.of("/status/initContainerStatuses", "/status/containerStatuses")
        .flatMap(path -> json.at(path).valueStream());
  }

  private static JsonNode find(JsonNode array, String key, String value) {
    return array
        .valueStream()
        .filter(it -> it.path(key).asText().equals(value))
        .findAny()
        .orElse(Json.MAPPER.missingNode());
  }
}
