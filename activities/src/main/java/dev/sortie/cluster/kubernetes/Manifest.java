package dev.sortie.cluster.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.api.Script;
import dev.sortie.cluster.internal.NodeNotice;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.job.Gpus;
import dev.sortie.job.Machines;
import dev.sortie.run.Json;
import dev.sortie.shell.internal.ShellFiles;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Writes the Job that makes some of a run's pods. A Job, since the cluster itself ends one that is
 * overdue and removes one that is over, with no worker there.
 *
 * @param key of the run that planned the pods
 * @param excluded the nodes to keep off
 */
record Manifest(
    Machines.Kubernetes settings,
    RunContext context,
    String key,
    String name,
    int pods,
    List<String> excluded) {
  static final String CONTAINER = "main";
  static final String INSTALLATION = "sortie.dev/installation";
  static final String RUN_KEY = "sortie.dev/run-key";
  static final String RUN_ID = "sortie.dev/run";
  static final String JOB = "sortie.dev/job";

  /** The place in the list of {@code gpus}. */
  static final String CHOICE = "sortie.dev/gpu-choice";

  /** What a pod has after its commands' own grace: for the checkpoint's copy, and to be asked. */
  private static final Duration AFTER_GRACE = Duration.ofSeconds(75);

  /** Kubernetes would expand $(NAME) in it, and takes $$ for $. */
  private static final String INIT =
      (NodeNotice.FUNCTIONS + ShellFiles.withoutComments(Manifest.class, "init.sh"))
          .replace("$", "$$");

  /** Where the job has said nothing else. */
  private static final String RESTRICTED =
      """
      {"securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
       "containers": [{"securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}}]}
      """;

  /**
   * The Job.
   *
   * @param nodes those that could be listed
   * @param restricted whether the namespace demands that level of Pod Security. It takes from root
   *     what package managers need, so it is not the default
   * @param timeToStart after which the cluster ends the Job, unless it is renewed
   */
  JsonNode job(int choice, List<JsonNode> nodes, boolean restricted, Duration timeToStart)
      throws IOException {
    ObjectNode job = tree(Map.of("apiVersion", "batch/v1", "kind", "Job"));
    ObjectNode marks = metadata();
    job.set("metadata", marks.deepCopy().put("name", name));
    job.withObject("/metadata/annotations").put(CHOICE, String.valueOf(choice));
    if (settings.queue() != null) {
      job.withObject("/metadata/labels").put("kueue.x-k8s.io/queue-name", settings.queue());
    }
    ObjectNode spec = spec();
    if (restricted) {
      merge(spec, Json.MAPPER.readTree(RESTRICTED));
    }
    merge(spec, Json.MAPPER.readTree(Objects.requireNonNullElse(settings.pod(), "{}")));
    ObjectNode metadata = tree(Map.of());
    metadata
        .withObject("/annotations")
        .put("cluster-autoscaler.kubernetes.io/safe-to-evict", "false")
        .put("karpenter.sh/do-not-disrupt", "true");
    merge(metadata, Objects.requireNonNullElse(spec.remove("metadata"), tree(Map.of())));
    merge(metadata, marks);
    if (settings.gpus().isEmpty()) {
      hideGpus(spec);
    } else {
      addGpus(spec, settings.gpus().get(choice), nodes);
    }
    if (!excluded.isEmpty()) {
      // A field's requirement takes one value.
      List<?> others =
          excluded.stream().map(it -> rule("metadata.name", "NotIn", Set.of(it))).toList();
      require(spec, List.of(tree(Map.of("matchFields", others))));
    }
    job.putObject("spec")
        .put("completionMode", "Indexed")
        .put("completions", pods)
        .put("parallelism", pods)
        // A pod that fails is not made again, and the others go on.
        .put("backoffLimitPerIndex", 0)
        .put("activeDeadlineSeconds", timeToStart.toSeconds())
        .put("ttlSecondsAfterFinished", Math.min(settings.idleTimeout().toSeconds(), 3600))
        .set("template", tree(Map.of("metadata", metadata, "spec", spec)));
    return job;
  }

  private ObjectNode metadata() {
    var labels =
        Map.of(
            "app.kubernetes.io/managed-by",
            "sortie",
            INSTALLATION,
            context.home().store().installation(),
            RUN_KEY,
            key,
            JOB,
            name);
    return tree(Map.of("labels", labels, "annotations", Map.of(RUN_ID, context.runId())));
  }

  private ObjectNode spec() throws IOException {
    long grace = context.job().get().timeToStop().plus(AFTER_GRACE).toSeconds();
    ObjectNode spec =
        (ObjectNode) Json.MAPPER.readTree(Script.resource(Manifest.class, "pod.json").text());
    spec.put("terminationGracePeriodSeconds", grace);
    ObjectNode main = main(spec).put("image", settings.image());
    main.putArray("command")
        .add("bash")
        .add("-pc")
        .add(INIT)
        .add("sortie-init")
        .add(String.valueOf(settings.idleTimeout().toSeconds()))
        .add(String.valueOf(grace));
    settings
        .resources()
        .forEach(
            (resource, amount) -> {
              main.withObject("/resources/requests").put(resource, amount);
              // A limit on CPUs would stall all threads for a part of each period.
              if (!resource.equals("cpu")) {
                main.withObject("/resources/limits").put(resource, amount);
              }
            });
    return spec;
  }

  private static void addGpus(ObjectNode spec, Gpus gpus, List<JsonNode> nodes) {
    String resource = GpuLabels.resource(gpus);
    main(spec).withObject("/resources/limits").put(resource, gpus.count());
    spec.withArray("tolerations")
        .add(tree(Map.of("key", resource, "operator", "Exists", "effect", "NoSchedule")));
    var terms = new ArrayList<ObjectNode>();
    GpuLabels.of(gpus, nodes)
        .forEach(
            (label, values) ->
                terms.add(tree(Map.of("matchExpressions", List.of(rule(label, "In", values))))));
    if (!terms.isEmpty()) {
      require(spec, terms);
    }
  }

  /** NVIDIA's images ask its runtime for all GPUs, which are other pods'. */
  private static void hideGpus(ObjectNode spec) {
    if (!spec.toString().matches("(?is).*(nvidia[._]|resourceClaims).*")) {
      main(spec)
          .withArray("env")
          .add(tree(Map.of("name", "NVIDIA_VISIBLE_DEVICES", "value", "void")));
    }
  }

  /** A node must fit one of these terms, and also one of those that the spec has. */
  private static void require(ObjectNode spec, List<ObjectNode> terms) {
    ArrayNode all =
        spec.withObject("/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution")
            .withArray("nodeSelectorTerms");
    List<JsonNode> had = all.isEmpty() ? List.of(tree(Map.of())) : all.valueStream().toList();
    all.removeAll();
    for (JsonNode old : had) {
      for (ObjectNode term : terms) {
        ObjectNode both = term.deepCopy();
        merge(both, old.deepCopy());
        all.add(both);
      }
    }
  }

  /** Maps are merged by key, and lists' items by name. A container with no name is Sortie's. */
  private static void merge(ObjectNode into, JsonNode from) {
    for (Map.Entry<String, JsonNode> entry : from.properties()) {
      JsonNode old = into.path(entry.getKey());
      JsonNode value = entry.getValue();
      if (old instanceof ObjectNode map && value.isObject()) {
        merge(map, value);
      } else if (old instanceof ArrayNode list && value.isArray()) {
        value.forEach(item -> mergeItem(entry.getKey(), list, item));
      } else {
        into.set(entry.getKey(), value);
      }
    }
  }

  private static void mergeItem(String listName, ArrayNode list, JsonNode item) {
    String by = listName.equals("volumeMounts") ? "mountPath" : "name";
    String name = item.path(by).asText(listName.equals("containers") ? CONTAINER : "");
    for (int i = 0; i < list.size() && !name.isEmpty(); i++) {
      if (list.get(i).path(by).asText().equals(name)) {
        // A volume has one source, and a variable one value.
        if (listName.equals("containers")) {
          merge((ObjectNode) list.get(i), item);
        } else {
          list.set(i, item);
        }
        return;
      }
    }
    list.add(item);
  }

  private static Map<String, Object> rule(String key, String operator, Set<String> values) {
    return Map.of("key", key, "operator", operator, "values", values);
  }

  private static ObjectNode main(ObjectNode spec) {
    return spec.withObject("/containers/0");
  }

  private static ObjectNode tree(Map<String, ?> fields) {
    return Json.MAPPER.valueToTree(fields);
  }
}
