package dev.sortie.cluster.ec2.internal;

import dev.sortie.job.Durations;
import dev.sortie.job.Machines;
import dev.sortie.rules.internal.Budget;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Holds launches to the job's {@code max_price} and {@code budget}.
 *
 * @param spent by the run until {@code now}, in dollars
 */
public record SpendingLimits(
    Machines.Ec2 machines, Optional<Budget> budget, double spent, Instant now) {
  /** So that three instances at $0.10 are within $0.30. */
  private static final double ROUNDING = 1e-9;

  /** Why a whole cluster may not be launched so, as a sentence. */
  public Optional<String> objection(LaunchOption option) {
    if (!machines.limitsSpending()) {
      return Optional.empty();
    }
    Double price = option.price().orElse(null);
    Double most = machines.maxPrice();
    if (price == null) {
      return Optional.of(
          "the price of %s is not known, and `%s` needs it. Allow pricing:GetProducts and ec2:DescribeSpotPriceHistory, or set `price_per_hour` with an `instance_type`."
              .formatted(option.inWords(), most == null ? "budget" : "max_price"));
    }
    if (most != null && price > most + ROUNDING) {
      return Optional.of(
          "%s would cost %s an hour, and `max_price` is %s. Raise it, or ask for other machines."
              .formatted(option.inWords(), dollars(price), dollars(most)));
    }
    return budget
        .filter(it -> !affords(price))
        .map(
            it ->
                "%s would cost %s an hour, so the %s left of `budget` would not outlast the %s that the run may need to stop. Raise it."
                    .formatted(
                        option.inWords(),
                        dollars(price),
                        dollars(Math.max(0, it.dollars() - spent)),
                        Durations.format(it.reserve())));
  }

  /** The objection to the cheapest of these, if there is one to each. */
  public Optional<String> objectionToAll(List<LaunchOption> options) {
    return options.stream().anyMatch(it -> objection(it).isEmpty())
        ? Optional.empty()
        : options.stream()
            .min(Comparator.comparing(it -> it.price().orElse(Double.MAX_VALUE)))
            .flatMap(this::objection)
            .map(why -> "no offer is within the job's limits: " + why);
  }

  /** Whether these ranks may be launched so, beside the state's living instances. */
  boolean allow(LaunchOption option, Ec2State state, List<Integer> ranks) {
    if (!machines.limitsSpending() || state.claim().machines().isEmpty()) {
      return objection(option).isEmpty();
    }
    return ranks.stream()
            .map(machines::poolOf)
            .distinct()
            .allMatch(
                pool ->
                    option
                        .price(pool)
                        .filter(
                            it ->
                                state.priceLimits().isEmpty()
                                    || it <= state.priceLimits().get(pool) + ROUNDING)
                        .isPresent())
        && affords(rate(option, state, ranks));
  }

  /**
   * Divides {@code max_price} among a new cluster's instances in proportion to their prices, and
   * gives one's share for each pool. A spot price may rise to that share, and a replacement must
   * keep to it, so the sum never passes the limit.
   */
  List<Double> shares(LaunchOption option) {
    Double most = machines.maxPrice();
    if (most == null) {
      return List.of();
    }
    double total = option.price().orElseThrow();
    return IntStream.range(0, machines.pools().size())
        .mapToObj(
            pool ->
                total == 0
                    ? most / machines.count()
                    : most * option.price(pool).orElseThrow() / total)
        .toList();
  }

  /** When the budget ends the run, once these ranks are launched so. */
  Optional<Instant> deadline(LaunchOption option, Ec2State state, List<Integer> ranks) {
    return deadline(rate(option, state, ranks));
  }

  /** When the budget ends the run at this rate. */
  public Optional<Instant> deadline(double dollarsPerHour) {
    return budget.flatMap(it -> it.deadline(spent, now, dollarsPerHour));
  }

  public static String dollars(double amount) {
    return String.format(Locale.ROOT, "$%.2f", amount);
  }

  private boolean affords(double dollarsPerHour) {
    return deadline(dollarsPerHour).map(now::isBefore).orElse(true);
  }

  private double rate(LaunchOption option, Ec2State state, List<Integer> ranks) {
    return IntStream.range(0, machines.count())
        .mapToDouble(
            rank ->
                ranks.contains(rank)
                    ? option.price(machines.poolOf(rank)).orElse(0.0)
                    : state.claim().prices().getOrDefault(state.claim().machines().get(rank), 0.0))
        .sum();
  }
}
