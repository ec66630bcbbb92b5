package dev.sortie.cluster.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.command.Threads;
import dev.sortie.run.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;

/** The Jobs and pods that had some labels at one moment. */
record Listing(List<JsonNode> jobs, List<Pod> pods) {
  private static final Duration USUAL_END = Duration.ofSeconds(2);
  private static final Duration TIME_TO_END = Duration.ofSeconds(15);

  static Listing of(Kubectl kubectl, String selector) throws IOException {
    List<JsonNode> all =
        kubectl
            .json("get", "jobs,pods", "--selector=" + selector)
            .path("items")
            .valueStream()
            .toList();
    return new Listing(
        all.stream().filter(it -> it.path("kind").asText().equals("Job")).toList(),
        all.stream().filter(it -> it.path("kind").asText().equals("Pod")).map(Pod::new).toList());
  }

  /** Deletes what has these labels, and waits until it is gone. A lost node never says so. */
  static void remove(Kubectl kubectl, String selector) throws IOException {
    Instant began = Instant.now();
    var told = new HashSet<String>();
    kubectl.delete(selector, false);
    for (long pause = 100; ; pause = Math.min(1000, pause * 3 / 2)) {
      Listing left = of(kubectl, selector);
      if (left.jobs.isEmpty() && left.pods.isEmpty()) {
        return;
      }
      if (Instant.now().isAfter(began.plus(TIME_TO_END))) {
        kubectl.delete(selector, true);
        return;
      }
      // Most pods end at their TERM. A Job may also have made one as it was being deleted.
      List<Pod> slow =
          left.pods.stream()
              .filter(pod -> Instant.now().isAfter(began.plus(USUAL_END)) && told.add(pod.name()))
              .toList();
      if (!slow.isEmpty()) {
        kubectl.delete(selector, false);
        PodTransport.dismiss(kubectl, slow.stream().filter(Pod::runs).map(Pod::name).toList());
      }
      Threads.pause(pause);
    }
  }

  /** Why a pod that has run is of no more use. Empty while it is. */
  Optional<String> endOf(String name) {
    Pod pod = pod(name).orElse(null);
    if (pod == null) {
      return Optional.of("its pod has been deleted");
    }
    JsonNode job =
        jobs.stream()
            .filter(it -> it.at("/metadata/uid").asText().equals(pod.owner()))
            .findAny()
            .orElse(Json.MAPPER.missingNode());
    return pod.end()
        .map(why -> job.at("/spec/suspend").asBoolean() ? "Kueue has pre-empted its pod" : why);
  }

  Optional<Pod> pod(String name) {
    return pods.stream().filter(it -> it.name().equals(name)).findAny();
  }
}
