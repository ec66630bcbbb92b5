package dev.sortie.cluster.ec2;

import dev.sortie.cluster.ec2.internal.LaunchOption;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.job.Surroundings;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.ec2.model.InstanceTypeInfo;

/** Adds to a blueprint what changes by the hour: spot prices, open reservations and quotas. */
record Outlooks(AwsAccount cloud, Machines.Ec2 machines, Availability availability) {
  /** For each market and each entry of {@code gpus}. The blueprint is in every move's history. */
  private static final int MOST_TYPES = 3;

  /** A price that AWS does not tell stays as it was. */
  Blueprint withSpotPrices(Blueprint blueprint) {
    var types = new TreeSet<String>();
    for (int place = 0; place < machines.pools().size(); place++) {
      if (asksSpotPrice(machines.pools().get(place))) {
        blueprint.offers().get(place).forEach(offer -> types.add(offer.type()));
      }
    }
    var prices =
        types.isEmpty()
            ? Map.<String, Map<String, Double>>of()
            : Prices.spot(cloud.ec2(), List.copyOf(types));
    return changed(
        blueprint,
        (pool, offer) ->
            asksSpotPrice(pool)
                ? offer.with(prices.getOrDefault(offer.type(), offer.spotPrices()), offer.outlook())
                : offer);
  }

  /** The function describes a type by its name. */
  Blueprint withRoom(Blueprint blueprint, Function<String, InstanceTypeInfo> types) {
    return changed(
        blueprint,
        (pool, offer) ->
            offer.outlook() == null || pool.reservation() != null
                ? offer
                : offer.with(
                    offer.spotPrices(), outlook(pool, types.apply(offer.type()), offer.outlook())));
  }

  /** Keeps the best few of the types that {@code gpus} has matched. */
  Blueprint shortlist(Claim claim) {
    Blueprint blueprint = Objects.requireNonNull(claim.blueprint());
    var best = new HashMap<List<Object>, Set<Integer>>();
    for (LaunchOption option : LaunchOption.ranked(LaunchOption.all(machines, List.of(claim)))) {
      Set<Integer> types =
          best.computeIfAbsent(
              List.of(option.choice().spot(), option.preference()), key -> new HashSet<>());
      if (types.size() < MOST_TYPES) {
        types.add(option.choice().type());
      }
    }
    List<Integer> kept = best.values().stream().flatMap(Set::stream).distinct().sorted().toList();
    return blueprint.withOffers(
        IntStream.range(0, machines.pools().size())
            .mapToObj(
                place ->
                    machines.pools().get(place).gpus().isEmpty()
                        ? blueprint.offers().get(place)
                        : kept.stream().map(type -> blueprint.offer(place, type)).toList())
            .toList());
  }

  /** A reservation outside a placement group takes no instance that is in one. */
  private Blueprint.Outlook outlook(Pool pool, InstanceTypeInfo type, Blueprint.Outlook before) {
    String group = machines.surroundings().placementGroup();
    boolean onDemand = pool.spot() != Pool.Spot.TRUE;
    return new Blueprint.Outlook(
        before.preference(),
        before.spotScores(),
        onDemand && (group == null || group.equals(Surroundings.NO_GROUP))
            ? availability.reserved(type.instanceTypeAsString()).entrySet().stream()
                .filter(it -> it.getValue() >= pool.count())
                .map(Map.Entry::getKey)
                .toList()
            : List.of(),
        onDemand && lacksRoom(pool, type, false),
        pool.spot() != Pool.Spot.FALSE && lacksRoom(pool, type, true));
  }

  private boolean lacksRoom(Pool pool, InstanceTypeInfo type, boolean spot) {
    return availability.room(type, spot).filter(room -> room < pool.count()).isPresent();
  }

  private static boolean asksSpotPrice(Pool pool) {
    return pool.pricePerHour() == null && pool.spot() != Pool.Spot.FALSE;
  }

  private Blueprint changed(
      Blueprint blueprint, BiFunction<Pool, Blueprint.Offer, Blueprint.Offer> change) {
    return blueprint.withOffers(
        IntStream.range(0, machines.pools().size())
            .mapToObj(
                place ->
                    blueprint.offers().get(place).stream()
                        .map(offer -> change.apply(machines.pools().get(place), offer))
                        .toList())
            .toList());
  }
}
