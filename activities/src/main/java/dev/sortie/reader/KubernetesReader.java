package dev.sortie.reader;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.job.Action;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Machines;
import dev.sortie.job.Step;
import dev.sortie.job.Template;
import dev.sortie.job.Value;
import dev.sortie.settings.Scalars;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads the keys of a cluster on Kubernetes. */
final class KubernetesReader {
  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(30);
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
  private static final TextFormat CONTEXT = new TextFormat("\\P{Cntrl}{1,512}", "a context's name");
  private static final TextFormat NAME =
      new TextFormat(
          "[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", "a name of lower-case letters, digits and -");
  private static final TextFormat IMAGE = new TextFormat("\\w\\S*", "an image's name");
  private static final TextFormat CPUS =
      new TextFormat("\\d{1,4}(\\.\\d{1,3})?|\\d{1,7}m", "a number such as 8 or 0.5");
  private static final TextFormat MEMORY =
      new TextFormat("\\d{1,9}(\\.\\d{1,3})?[MGT]i?B?", "a size such as 64Gi");
  private static final String DEVICE = "[a-z0-9.-]{1,253}/[\\w.-]{1,63}|hugepages-\\w+";
  private static final int MOST_DEVICES = 1 << 20;

  /** What Sortie could not work with, in a pod's spec and in its first container. */
  private static final Set<String> SORTIES_OWN =
      Set.of("restartPolicy", "shareProcessNamespace", "hostPID", "command", "args");

  private KubernetesReader() {}

  static Machines read(Section cluster) {
    var resources = new TreeMap<String, String>();
    CPUS.one(cluster, "cpus").ifPresent(it -> resources.put("cpu", it));
    MEMORY.one(cluster, "memory").ifPresent(it -> resources.put("memory", it.replace("B", "")));
    cluster
        .get("devices")
        .flatMap(it -> it.entries(name -> "the device " + Scalars.quote(name)))
        .orElse(Map.of())
        .forEach(
            (name, count) -> {
              if (!name.matches(DEVICE)) {
                count.refuseKey("is no resource's name. Write it like vpc.amazonaws.com/efa.");
              }
              (name.contains("/") ? count.integer(0, MOST_DEVICES) : count.text())
                  .ifPresent(it -> resources.put(name, it.toString()));
            });
    return new Machines.Kubernetes(
        CONTEXT.one(cluster, "context").orElse(null),
        NAME.one(cluster, "namespace").orElse(null),
        IMAGE.one(cluster, "image").orElse(null),
        SharingReader.gpus(cluster),
        resources,
        NAME.one(cluster, "queue").orElse(null),
        cluster.getUnlessEmpty("pod").map(KubernetesReader::pod).orElse(null),
        Objects.requireNonNullElse(SharingReader.idleTimeout(cluster), IDLE_TIMEOUT),
        SharingReader.capacityWait(cluster));
  }

  /** A pod is the job's container, so the cluster and the steps must name one image among them. */
  static ClusterSpec withImage(ClusterSpec cluster, Stream<Step> steps, Section job) {
    if (!(cluster.machines() instanceof Machines.Kubernetes pods) || job.owner().problems().any()) {
      return cluster;
    }
    List<String> images =
        Stream.concat(
                Stream.ofNullable(pods.image()),
                steps.flatMap(Step::asWritten).flatMap(KubernetesReader::imageOf))
            .distinct()
            .toList();
    if (images.isEmpty()) {
      job.refuse("has no image for its pods. Add \"image\" to the cluster.");
    } else if (images.size() > 1 || images.get(0).contains("${{")) {
      job.refuse(
          "names %s, but on kubernetes the pod is the container, and its one image must be known at the start. Name the same image everywhere."
              .formatted(images.stream().map(Scalars::quote).collect(joining(" and "))));
    }
    return images.isEmpty() ? cluster : cluster.on(pods.withImage(images.get(0)));
  }

  private static Stream<String> imageOf(Step step) {
    return step.action() instanceof Action.Uses uses && uses.type().equals("container")
        ? Stream.ofNullable(uses.with().fields().get("image"))
            .flatMap(Value::templates)
            .map(Template::toString)
        : Stream.empty();
  }

  private static String pod(Field field) {
    if (field.section().isEmpty() || !(json(field) instanceof ObjectNode pod)) {
      return "{}";
    }
    JsonNode first = pod.path("containers").path(0);
    boolean ours = first.path("name").asText("main").equals("main");
    for (String key : SORTIES_OWN) {
      if (pod.has(key) || (ours && first.has(key))) {
        field.refuse("has \"%s\", which is Sortie's to set. Remove it.".formatted(key));
      }
    }
    if (pod.has("spec")) {
      field.refuse("is the pod's spec itself. Move what is under \"spec\" up a level.");
    }
    return pod.toString();
  }

  /** As in a manifest, a number or a truth value is one unless it is in quotes. */
  private static JsonNode json(Field field) {
    Yaml value = field.expanded().value();
    if (value instanceof Yaml.Mapping) {
      ObjectNode map = JSON.objectNode();
      field
          .entries(key -> Scalars.quote(key) + " of " + field.label())
          .orElse(Map.of())
          .forEach((key, entry) -> map.set(key, json(entry)));
      return map;
    }
    if (value instanceof Yaml.Sequence) {
      return JSON.arrayNode().addAll(field.items().stream().map(KubernetesReader::json).toList());
    }
    if (field.isNull()) {
      return JSON.nullNode();
    }
    String text = field.text().orElse("");
    if (value instanceof Yaml.Scalar scalar && scalar.origin() != Yaml.Origin.QUOTED) {
      if (text.matches("true|false")) {
        return JSON.booleanNode(Boolean.parseBoolean(text));
      } else if (text.matches("0[0-7]{1,9}")) {
        // A file's mode.
        return JSON.numberNode(Integer.parseInt(text, 8));
      } else if (text.matches("-?(0|[1-9]\\d{0,17})(\\.\\d{0,8}[1-9])?")) {
        return JSON.numberNode(new BigDecimal(text));
      }
    }
    return JSON.textNode(text);
  }
}
