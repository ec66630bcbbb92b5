package dev.sortie.cluster.ec2;

import dev.sortie.run.Blueprint;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import software.amazon.awssdk.services.ec2.model.Filter;
import software.amazon.awssdk.services.ec2.model.ResourceType;
import software.amazon.awssdk.services.ec2.model.Tag;
import software.amazon.awssdk.services.ec2.model.TagSpecification;

/**
 * The tags that everything made for a run bears from its creation. Releases and {@code gc} go by
 * them.
 */
final class Tags {
  static final String INSTALLATION = "sortie:installation";
  static final String RUN = "sortie:run";
  static final String KEY = "sortie:key";
  static final String RELEASE = "sortie:release";
  static final String RANK = "sortie:rank";

  /** Of a tag's value. */
  private static final int LONGEST = 256;

  private Tags() {}

  /** The job's {@code launch_tags} may replace only the name. */
  static TagSpecification on(
      ResourceType type,
      Blueprint.Owner owner,
      Map<String, String> launchTags,
      Map<String, String> more) {
    String id = owner.runId().substring(0, Math.min(owner.runId().length(), LONGEST));
    var tags = new TreeMap<>(Map.of("Name", id));
    tags.putAll(launchTags);
    tags.putAll(more);
    tags.putAll(Map.of(INSTALLATION, owner.installation(), RUN, id, KEY, owner.runKey()));
    return TagSpecification.builder()
        .resourceType(type)
        .tags(
            tags.entrySet().stream()
                .map(it -> Tag.builder().key(it.getKey()).value(it.getValue()).build())
                .toList())
        .build();
  }

  static List<Filter> of(Blueprint.Owner owner) {
    return matching(Map.of(INSTALLATION, owner.installation(), KEY, owner.runKey()));
  }

  static List<Filter> matching(Map<String, String> tags) {
    return new TreeMap<>(tags)
        .entrySet().stream()
            .map(it -> filter("tag:" + it.getKey(), List.of(it.getValue())))
            .toList();
  }

  static Filter filter(String name, List<String> values) {
    return Filter.builder().name(name).values(values).build();
  }

  /** Empty if it is not there. */
  static String value(List<Tag> tags, String key) {
    return tags.stream()
        .filter(tag -> tag.key().equals(key))
        .map(Tag::value)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse("");
  }
}
