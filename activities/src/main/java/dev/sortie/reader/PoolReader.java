package dev.sortie.reader;

import dev.sortie.job.Gpus;
import dev.sortie.job.Pool;
import dev.sortie.settings.Scalars;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads the keys that say what EC2 instances are like. A group's outrank the cluster's. */
final class PoolReader {
  static final List<String> KEYS = Key.names(ClusterKeys.INSTANCES, ClusterKeys.LAUNCHED);

  private static final TextFormat TYPE =
      new TextFormat("[a-z][a-z0-9-]*\\.[a-z0-9-]+", "an instance type such as p5.48xlarge");
  private static final TextFormat IMAGE =
      new TextFormat("\\S[^\\p{Cntrl}]*", "an image's id, name or SSM path");
  private static final TextFormat RESERVATION =
      new TextFormat("cr-[0-9a-f]+", "a reservation's id such as cr-0123456789abcdef0");
  private static final TextFormat PROFILE =
      new TextFormat("[\\w+=,.@:/-]+", "an instance profile's name or ARN");
  private static final int LARGEST_DISK_GB = 65_536;

  private PoolReader() {}

  /** The cluster's own keys. */
  static Pool read(Section cluster, List<Gpus> gpus, int count) {
    return read(
        cluster,
        new Pool(
            0, Map.of(), List.of(), null, null, false, Pool.Spot.FALSE, null, null, null, gpus),
        count);
  }

  static Pool read(Section keys, Pool base, int count) {
    var tags = new TreeMap<>(base.tags());
    keys.get("tags")
        .flatMap(block -> block.entries(name -> "tag " + Scalars.quote(name)))
        .orElse(Map.of())
        .forEach((name, field) -> field.text().ifPresent(value -> tags.put(name, value)));
    List<String> types = TYPE.list(keys, "instance_type");
    var pool =
        new Pool(
            count,
            tags,
            types.isEmpty() ? base.types() : types,
            IMAGE.one(keys, "image").orElse(base.image()),
            keys.getUnlessEmpty("disk_gb")
                .flatMap(it -> it.integer(1, LARGEST_DISK_GB))
                .orElse(base.diskGb()),
            keys.getUnlessEmpty("efa").flatMap(it -> it.as(Scalars::truth)).orElse(base.efa()),
            keys.getUnlessEmpty("spot").flatMap(it -> it.as(PoolReader::spot)).orElse(base.spot()),
            RESERVATION.one(keys, "capacity_reservation").orElse(base.reservation()),
            PROFILE.one(keys, "iam_profile").orElse(base.iamProfile()),
            keys.getUnlessEmpty("price_per_hour")
                .flatMap(it -> it.as(PoolReader::price))
                .orElse(base.pricePerHour()),
            types.isEmpty() ? base.gpus() : List.of());
    if (pool.reservation() != null && pool.spot() != Pool.Spot.FALSE) {
      keys.get("spot")
          .or(() -> keys.get("capacity_reservation"))
          .ifPresent(
              it ->
                  it.refuseKey(
                      "cannot be used so: a reservation holds no spot instances. Keep one of the two."));
    }
    if (!pool.gpus().isEmpty()) {
      for (String key : List.of("price_per_hour", "capacity_reservation")) {
        if (keys.getUnlessEmpty(key).isPresent()) {
          keys.reject(
              key,
              "is for one instance type, and \"gpus\" may choose any. Use \"instance_type\" with it.");
        }
      }
    }
    return pool;
  }

  private static Pool.Spot spot(String text) {
    return Scalars.choice(
        Pool.Spot.class,
        text.strip()
            .replaceFirst("(?i)^(yes|on)$", "true")
            .replaceFirst("(?i)^(no|off)$", "false"));
  }

  /** In dollars, with or without the sign. */
  static double price(String text) {
    double price = Scalars.number(text.replaceFirst("^\\s*\\$", ""));
    if (price < 0) {
      throw new IllegalArgumentException("must not be negative");
    }
    return price;
  }
}
