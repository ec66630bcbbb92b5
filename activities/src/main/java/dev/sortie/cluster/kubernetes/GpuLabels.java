package dev.sortie.cluster.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.job.Gpus;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Turns GPUs by model into a resource's name and the labels of the nodes that have them. */
final class GpuLabels {
  private static final String NVIDIA_PRODUCT = "nvidia.com/gpu.product";
  private static final String AMD_PRODUCT = "amd.com/gpu.product-name";
  private static final String GKE = "cloud.google.com/gke-accelerator";

  /** Their values are a model in lower case, also for a node that has yet to be made. */
  private static final List<String> BY_MODEL =
      List.of("karpenter.k8s.aws/instance-gpu-name", "eks.amazonaws.com/instance-gpu-name");

  /** A selector takes no pattern, and a namespace's Role cannot list the nodes. */
  private static final Map<String, String> USUAL =
      Map.of(
          NVIDIA_PRODUCT,
          """
          NVIDIA-B200 NVIDIA-GB200 NVIDIA-H200 NVIDIA-H200-NVL NVIDIA-H100-80GB-HBM3 NVIDIA-H100-PCIe
          NVIDIA-H100-NVL NVIDIA-GH200-480GB NVIDIA-A100-SXM4-40GB NVIDIA-A100-SXM4-80GB
          NVIDIA-A100-PCIE-40GB NVIDIA-A100-80GB-PCIe NVIDIA-RTX-A5000 NVIDIA-RTX-A6000
          NVIDIA-RTX-6000-Ada-Generation NVIDIA-GeForce-RTX-3090 NVIDIA-GeForce-RTX-4090
          NVIDIA-GeForce-RTX-5090 Tesla-T4 Tesla-V100-SXM2-16GB Tesla-V100-SXM2-32GB
          Tesla-V100-PCIE-16GB Tesla-V100-PCIE-32GB""",
          GKE,
          """
          nvidia-h200-141gb nvidia-h100-80gb nvidia-h100-mega-80gb nvidia-a100-80gb nvidia-tesla-a100
          nvidia-tesla-v100 nvidia-tesla-t4""");

  private GpuLabels() {}

  static String resource(Gpus gpus) {
    return isAmd(gpus) ? "amd.com/gpu" : "nvidia.com/gpu";
  }

  /**
   * By label, the values of which a node must have one. Empty where any GPU will do.
   *
   * @param nodes those that could be listed
   */
  static Map<String, Set<String>> of(Gpus gpus, List<JsonNode> nodes) {
    var labels = new TreeMap<String, Set<String>>();
    if (!needsLabels(gpus)) {
      return labels;
    }
    String model = gpus.model().replaceAll("^[^\\p{Alnum}]+|[^\\p{Alnum}]+$", "").replace(' ', '-');
    String upper = model.toUpperCase(Locale.ROOT);
    String lower = model.toLowerCase(Locale.ROOT);
    if (isAmd(gpus)) {
      labels.put(
          AMD_PRODUCT, values(model, "AMD_Instinct_" + upper, "AMD_Instinct_" + upper + "_OAM"));
    } else {
      labels.put(NVIDIA_PRODUCT, values(model, "NVIDIA-" + upper));
      labels.put(GKE, values(lower, "nvidia-" + lower));
      BY_MODEL.forEach(label -> labels.put(label, values(lower)));
    }
    labels.forEach(
        (label, values) ->
            Stream.concat(
                    Stream.of(USUAL.getOrDefault(label, "").split("\\s+", -1)),
                    nodes.stream().map(it -> it.at("/metadata/labels").path(label).asText()))
                .filter(value -> !value.isEmpty() && gpus.fits(value))
                .forEach(values::add));
    labels.values().removeIf(Set::isEmpty);
    return labels;
  }

  static boolean needsLabels(Gpus gpus) {
    return !gpus.model().matches("(?i)(nvidia|amd)?");
  }

  private static boolean isAmd(Gpus gpus) {
    return gpus.model().matches("(?i)(amd|instinct|radeon|mi\\d).*");
  }

  private static Set<String> values(String... guesses) {
    return new TreeSet<>(Stream.of(guesses).filter(it -> it.length() < 64).toList());
  }
}
