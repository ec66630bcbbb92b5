package dev.sortie.reader;

import dev.sortie.job.Machines;
import dev.sortie.job.Surroundings;
import dev.sortie.settings.Scalars;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads where a launch on EC2 may go, what it may cost, and how it is tagged. */
final class LaunchTermsReader {
  private static final TextFormat REGION =
      new TextFormat("[a-z][a-z-]*-\\d+", "a region such as us-east-1");

  /** The plan for each is in the run's history. */
  private static final int MOST_REGIONS = 8;

  /** EC2 takes 50, and Sortie sets up to five. */
  private static final int MOST_TAGS = 45;

  private static final int LONGEST_TAG_NAME = 127;
  private static final int LONGEST_TAG_VALUE = 256;
  private static final double LEAST_DOLLARS = 0.01;

  private LaunchTermsReader() {}

  static List<String> regions(Section cluster) {
    List<String> regions =
        cluster.getUnlessEmpty("region").isEmpty() ? List.of() : REGION.list(cluster, "region");
    if (regions.size() > MOST_REGIONS) {
      cluster.reject(
          "region", "has %s regions. List at most %s.".formatted(regions.size(), MOST_REGIONS));
    }
    return regions;
  }

  static @Nullable Double dollars(Section cluster, String key) {
    return cluster
        .getUnlessEmpty(key)
        .flatMap(field -> field.as(LaunchTermsReader::dollars))
        .orElse(null);
  }

  static Map<String, String> tags(Section cluster) {
    var tags = new TreeMap<String, String>();
    cluster
        .getUnlessEmpty("launch_tags")
        .flatMap(block -> block.entries(name -> "tag " + Scalars.quote(name)))
        .orElse(Map.of())
        .forEach((name, field) -> tag(name, field).ifPresent(value -> tags.put(name, value)));
    if (tags.size() > MOST_TAGS) {
      cluster.reject(
          "launch_tags",
          "has %s tags, and EC2 leaves room for %s. Remove some."
              .formatted(tags.size(), MOST_TAGS));
    }
    return tags;
  }

  /** Refuses what exists in only one region, in a cluster that lists several. */
  static void checkRegions(Machines.Ec2 ec2, Section cluster) {
    if (ec2.moreRegions().isEmpty()) {
      return;
    }
    Surroundings around = ec2.surroundings();
    var bound = new LinkedHashMap<String, Boolean>();
    bound.put("an instance that exists", !ec2.launches());
    bound.put("a \"subnet\"", !around.subnets().isEmpty());
    bound.put(
        "a security group's id",
        around.securityGroups().stream().anyMatch(it -> it.startsWith("sg-")));
    bound.put(
        "an image's id",
        ec2.pools().stream()
            .anyMatch(it -> Objects.toString(it.image(), "").matches("ami-[0-9a-f]+")));
    bound.put(
        "a \"capacity_reservation\"",
        ec2.pools().stream().anyMatch(it -> it.reservation() != null));
    bound.entrySet().stream()
        .filter(Map.Entry::getValue)
        .findFirst()
        .ifPresent(
            it ->
                cluster.reject(
                    "region",
                    "lists several, but %s is in only one. Keep that region."
                        .formatted(it.getKey())));
    around.zones().stream()
        .filter(
            zone ->
                !zone.matches(".*-az\\d+") && ec2.regions().stream().noneMatch(zone::startsWith))
        .findFirst()
        .ifPresent(
            zone ->
                cluster.reject(
                    "zones",
                    "has %s, which is in none of the regions. Add its region, or remove it."
                        .formatted(Scalars.quote(zone))));
  }

  private static double dollars(String text) {
    double dollars = PoolReader.price(text);
    if (dollars < LEAST_DOLLARS) {
      throw new IllegalArgumentException(
          "must be at least 0.01 dollars. For no limit, leave it out");
    }
    return dollars;
  }

  private static Optional<String> tag(String name, Field field) {
    if (name.matches("(?is)(aws|sortie):.*")) {
      field.refuseKey("has a prefix that AWS or Sortie keeps for itself. Rename it.");
      return Optional.empty();
    }
    if (name.isBlank() || length(name) > LONGEST_TAG_NAME) {
      field.refuseKey("must have a name of 1 to %s characters.".formatted(LONGEST_TAG_NAME));
      return Optional.empty();
    }
    return field
        .text()
        .flatMap(
            value ->
                length(value) <= LONGEST_TAG_VALUE
                    ? Optional.of(value)
                    : field.refuse(
                        "must have at most %s characters.".formatted(LONGEST_TAG_VALUE)));
  }

  private static int length(String text) {
    return text.codePointCount(0, text.length());
  }
}
