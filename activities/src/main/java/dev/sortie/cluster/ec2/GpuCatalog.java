package dev.sortie.cluster.ec2;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.job.Gpus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.GpuDeviceInfo;
import software.amazon.awssdk.services.ec2.model.InstanceTypeInfo;

/** The instance types of one region that have whole GPUs. */
record GpuCatalog(List<InstanceTypeInfo> types) {
  /** EC2 has no filter for GPUs, and these families spare a dozen pages of other types. */
  private static final List<String> FAMILIES = List.of("p*", "g*", "dl*");

  private static final int LARGEST_PAGE = 100;
  private static final int MOST_SUGGESTED = 3;

  /** The cause of a failure that says that no type has the GPUs asked for. */
  static final class NoMatch extends Exception {
    private static final long serialVersionUID = 1;
  }

  static GpuCatalog of(Ec2Client ec2) {
    return new GpuCatalog(
        ec2
            .describeInstanceTypesPaginator(
                request ->
                    request
                        .filters(Tags.filter("instance-type", FAMILIES))
                        .maxResults(LARGEST_PAGE))
            .instanceTypes()
            .stream()
            .filter(
                type ->
                    type.gpuInfo() != null && !type.gpuInfo().gpus().isEmpty() && count(type) > 0)
            .sorted(Comparator.comparing(InstanceTypeInfo::instanceTypeAsString))
            .toList());
  }

  /**
   * The types that fit, each with the place of the first entry that it fits. An entry that nothing
   * fits costs a notice, unless all are so.
   */
  Map<InstanceTypeInfo, Integer> matching(List<Gpus> wanted, Consumer<String> notice)
      throws ClusterFailure {
    var found = new LinkedHashMap<InstanceTypeInfo, Integer>();
    var misses = new ArrayList<String>();
    for (Gpus gpus : wanted) {
      var fitting =
          types.stream()
              .filter(type -> hasModel(type, gpus) && count(type) == gpus.count())
              .toList();
      fitting.forEach(type -> found.putIfAbsent(type, wanted.indexOf(gpus)));
      if (fitting.isEmpty()) {
        misses.add(
            "no instance type has %s. The nearest: %s.".formatted(gpus.inWords(), nearest(gpus)));
      }
    }
    if (found.isEmpty()) {
      throw new ClusterFailure(String.join(" And ", misses), new NoMatch());
    }
    misses.forEach(notice);
    return found;
  }

  /** As a job may write it, such as {@code A100-80GB:8}. */
  static String label(InstanceTypeInfo type) {
    return "%s-%s:%s".formatted(model(type), memory(type), count(type));
  }

  /** With no model named, only what usual training code runs on. */
  private static boolean hasModel(InstanceTypeInfo type, Gpus gpus) {
    return gpus.model().isEmpty()
        ? "NVIDIA".equals(device(type).manufacturer())
            && type.processorInfo().supportedArchitecturesAsStrings().contains("x86_64")
        : gpus.fits(String.join(" ", device(type).manufacturer(), model(type), memory(type)));
  }

  /** The counts that the model comes in; or else the models whose names are most alike. */
  private String nearest(Gpus gpus) {
    List<InstanceTypeInfo> same = types.stream().filter(type -> hasModel(type, gpus)).toList();
    if (!same.isEmpty()) {
      String prefix = gpus.model().isEmpty() ? "" : gpus.model() + ":";
      return same.stream()
          .map(GpuCatalog::count)
          .distinct()
          .sorted()
          .map(count -> prefix + count)
          .collect(joining(", "));
    }
    var seen = new HashSet<String>();
    String near =
        types.stream()
            .sorted(
                Comparator.comparing(
                        (InstanceTypeInfo type) -> -likeness(gpus.model(), model(type)))
                    .thenComparing(type -> Math.abs(count(type) - gpus.count())))
            .filter(type -> seen.add(model(type)))
            .limit(MOST_SUGGESTED)
            .map(type -> model(type) + ":" + count(type))
            .collect(joining(", "));
    return near.isEmpty() ? "none, since the region has no GPUs" : near;
  }

  /** The share of pairs of neighbouring characters that two names have in common. */
  private static double likeness(String one, String other) {
    Set<String> ours = pairs(one);
    Set<String> theirs = pairs(other);
    return ours.stream().filter(theirs::contains).count() / (double) (ours.size() + theirs.size());
  }

  private static Set<String> pairs(String name) {
    String text = "^" + name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    return IntStream.range(1, text.length())
        .mapToObj(i -> text.substring(i - 1, i + 1))
        .collect(toSet());
  }

  private static GpuDeviceInfo device(InstanceTypeInfo type) {
    return type.gpuInfo().gpus().get(0);
  }

  private static String model(InstanceTypeInfo type) {
    return device(type).name().replace(' ', '-');
  }

  private static String memory(InstanceTypeInfo type) {
    return Math.round(device(type).memoryInfo().sizeInMiB() / 1024.0) + "GB";
  }

  /** A type with a fraction of a GPU has none. */
  private static int count(InstanceTypeInfo type) {
    return Objects.requireNonNullElse(device(type).count(), 0);
  }
}
