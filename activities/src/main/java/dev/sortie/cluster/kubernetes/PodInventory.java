package dev.sortie.cluster.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.store.Store;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** What this installation has in one namespace, for {@code sortie gc}. */
public final class PodInventory {
  private final Store.Namespace place;
  private final Kubectl kubectl;
  private final String own;

  /** One Job or pod. A pod's state is "pod" and its phase. */
  public record Item(String runId, String runKey, String kind, String name, String state) {}

  public PodInventory(Store store, Map<String, String> environment, Store.Namespace place) {
    this.place = place;
    var variables = new HashMap<>(environment);
    variables.put("KUBECONFIG", place.kubeconfig());
    kubectl = new Kubectl(variables, place.context(), place.name());
    own = Manifest.INSTALLATION + "=" + store.installation();
  }

  static Store.Namespace placeOf(Kubectl kubectl) {
    String files = kubectl.absolute(kubectl.environment().getOrDefault("KUBECONFIG", ""));
    return new Store.Namespace(files, kubectl.context(), kubectl.namespace());
  }

  /** None where the context has since been removed, as it is with its cluster. */
  public List<Item> items() throws IOException {
    if (place.context().isEmpty()
        ? !kubectl.environment().containsKey("KUBERNETES_SERVICE_HOST")
        : new Kubectl(kubectl.environment(), "", "")
            .run(List.of("config", "get-contexts", "--output=name"))
            .lines()
            .noneMatch(place.context()::equals)) {
      return List.of();
    }
    Listing all = Listing.of(kubectl, own);
    return Stream.concat(
            all.jobs().stream().map(job -> item(job, "job", "")),
            all.pods().stream()
                .map(pod -> item(pod.json(), "pod", "pod " + pod.phase().toLowerCase(Locale.ROOT))))
        .toList();
  }

  public void remove(String runKey) throws IOException {
    Listing.remove(kubectl, own + "," + Manifest.RUN_KEY + "=" + runKey);
  }

  private static Item item(JsonNode object, String kind, String state) {
    JsonNode metadata = object.path("metadata");
    return new Item(
        metadata.path("annotations").path(Manifest.RUN_ID).asText(),
        metadata.path("labels").path(Manifest.RUN_KEY).asText(),
        kind,
        metadata.path("name").asText(),
        state);
  }
}
