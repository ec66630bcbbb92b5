package dev.sortie.cluster.ec2.internal;

import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.rules.Capacity;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.Placement;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One way to launch a cluster: in the claim's region, with a zone, a type and a market. */
public record LaunchOption(Machines.Ec2 machines, Claim claim, Placement.Choice choice) {
  /** An open reservation bills whether or not it is used, so it goes before any price. */
  private static final Comparator<LaunchOption> BEST_FIRST =
      Comparator.comparing(LaunchOption::isOverQuota)
          .thenComparing(it -> it.price().isEmpty())
          .thenComparing(it -> !it.choice.spot() && !it.isReserved() && it.prefersSpot())
          .thenComparing(LaunchOption::preference)
          .thenComparing(it -> !it.isReserved())
          .thenComparing(it -> it.price().orElse(0.0))
          .thenComparing(it -> -it.spotScore());

  /** For a whole cluster in these regions, in an order that no price changes. */
  public static List<LaunchOption> all(Machines.Ec2 machines, List<Claim> regions) {
    return regions.stream()
        .sorted(Comparator.comparing(it -> machines.regions().indexOf(Ec2State.region(it))))
        .flatMap(
            claim ->
                Capacity.choices(Objects.requireNonNull(claim.blueprint()), machines.pools())
                    .stream()
                    .map(choice -> new LaunchOption(machines, claim, choice)))
        .toList();
  }

  /** In the order in which a run tries them. */
  public static List<LaunchOption> ranked(List<LaunchOption> options) {
    return options.stream().allMatch(it -> it.machines.choosesByPrice())
        ? options.stream().sorted(BEST_FIRST).toList()
        : options;
  }

  public static boolean isSpot(Pool pool, Placement.Choice choice) {
    return pool.spot() == Pool.Spot.TRUE || (pool.spot() == Pool.Spot.PREFER && choice.spot());
  }

  /** Of one instance, in dollars an hour. */
  public static Optional<Double> price(Pool pool, Blueprint.Offer offer, Placement.Choice choice) {
    return Optional.ofNullable(pool.pricePerHour())
        .or(
            () ->
                Optional.ofNullable(
                    isSpot(pool, choice)
                        ? offer.spotPrices().get(choice.zone().name())
                        : offer.price()));
  }

  /** Whether an open reservation would take the pool's instances. */
  public static boolean isReserved(Pool pool, Blueprint.Offer offer, Placement.Choice choice) {
    return !isSpot(pool, choice)
        && offer.outlook() != null
        && offer.outlook().reservedIn().contains(choice.zone().name());
  }

  public boolean isReserved() {
    return pools().anyMatch(pool -> isReserved(pool(pool), offer(pool), choice));
  }

  public boolean hasSpot() {
    return pools().anyMatch(pool -> isSpot(pool(pool), choice));
  }

  /** Of one instance of this pool. */
  public Optional<Double> price(int pool) {
    return price(pool(pool), offer(pool), choice);
  }

  /** Of the whole cluster. */
  public Optional<Double> price() {
    return pools().allMatch(pool -> price(pool).isPresent())
        ? Optional.of(
            pools().mapToDouble(pool -> price(pool).orElseThrow() * pool(pool).count()).sum())
        : Optional.empty();
  }

  public String region() {
    return Ec2State.region(claim);
  }

  public int preference() {
    return outlooks().mapToInt(Blueprint.Outlook::preference).max().orElse(0);
  }

  /** Whether only the zone differs, so that a quota or a missing right refuses both. */
  boolean isLike(LaunchOption other) {
    return region().equals(other.region())
        && choice.type() == other.choice.type()
        && choice.spot() == other.choice.spot();
  }

  /** Such as "2 spot p5.48xlarge in us-east-1a". */
  public String inWords() {
    return pools()
            .mapToObj(
                pool ->
                    "%s %s%s"
                        .formatted(
                            pool(pool).count(),
                            isSpot(pool(pool), choice) ? "spot " : "",
                            offer(pool).type()))
            .collect(Collectors.joining(" and "))
        + " in "
        + choice.zone().name();
  }

  public boolean isOverQuota() {
    return pools()
        .anyMatch(
            pool -> {
              Blueprint.Outlook outlook = offer(pool).outlook();
              return outlook != null
                  && !isReserved(pool(pool), offer(pool), choice)
                  && (isSpot(pool(pool), choice) ? outlook.overSpotQuota() : outlook.overQuota());
            });
  }

  private boolean prefersSpot() {
    return machines.pools().stream().anyMatch(pool -> pool.spot() == Pool.Spot.PREFER);
  }

  private int spotScore() {
    return hasSpot()
        ? outlooks()
            .mapToInt(it -> it.spotScores().getOrDefault(choice.zone().name(), 0))
            .max()
            .orElse(0)
        : 0;
  }

  private Stream<Blueprint.Outlook> outlooks() {
    return pools().mapToObj(pool -> offer(pool).outlook()).filter(Objects::nonNull);
  }

  private IntStream pools() {
    return IntStream.range(0, machines.pools().size());
  }

  private Pool pool(int place) {
    return machines.pools().get(place);
  }

  private Blueprint.Offer offer(int pool) {
    return Objects.requireNonNull(claim.blueprint()).offer(pool, choice.type());
  }
}
