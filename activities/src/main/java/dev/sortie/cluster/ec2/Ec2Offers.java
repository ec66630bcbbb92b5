package dev.sortie.cluster.ec2;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.internal.LaunchOption;
import dev.sortie.cluster.ec2.internal.SpendingLimits;
import dev.sortie.job.Durations;
import dev.sortie.job.Gpus;
import dev.sortie.job.Job;
import dev.sortie.job.Machines;
import dev.sortie.rules.internal.Budget;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.GpuOffer;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.ec2.model.InstanceTypeInfo;
import software.amazon.awssdk.services.ec2.model.UsageClassType;

/** Asks EC2 what machines would cost, for a user who has yet to start a run. Changes nothing. */
public final class Ec2Offers {
  private static final Comparator<GpuOffer> CHEAPEST_FIRST =
      Comparator.comparing(
              GpuOffer::dollarsPerHour, Comparator.nullsLast(Comparator.<Double>naturalOrder()))
          .thenComparing(it -> -it.reservedNodes())
          .thenComparing(it -> -Objects.requireNonNullElse(it.spotScore(), 0));

  private final BiFunction<@Nullable String, @Nullable String, AwsAccount> accounts;
  private final Consumer<String> notice;

  public Ec2Offers(Map<String, String> environment, Consumer<String> notice) {
    this(
        (region, profile) -> new PinnedAwsAccount(environment, Optional::empty, region, profile),
        notice);
  }

  /** The function takes a region and a profile. */
  Ec2Offers(
      BiFunction<@Nullable String, @Nullable String, AwsAccount> accounts,
      Consumer<String> notice) {
    this.accounts = accounts;
    this.notice = notice;
  }

  /** Whether the failure says that no instance type has the GPUs. */
  public static boolean isOfUnknownGpus(ClusterFailure failure) {
    return failure.getCause() instanceof GpuCatalog.NoMatch;
  }

  /** Whether {@link #likely} has anything to say of the job. */
  public static boolean launches(Job job) {
    return job.cluster().machines() instanceof Machines.Ec2 ec2 && ec2.launches();
  }

  /** Cheapest first. With no region named, in the shell's. */
  public List<GpuOffer> list(List<Gpus> gpus, int count, List<String> regions)
      throws ClusterFailure {
    return EachRegion.ask(
            regions,
            notice,
            (region, told) ->
                Ec2Errors.explained(
                    "list the offers", () -> in(accounts.apply(region, null), gpus, count, told)))
        .stream()
        .flatMap(List::stream)
        .sorted(CHEAPEST_FIRST)
        .toList();
  }

  /** A sentence on what a run of the job would try first, and its price. */
  public String likely(Job job) throws ClusterFailure {
    var machines = (Machines.Ec2) job.cluster().machines();
    var nobody = new Blueprint.Owner("check", "check", "check");
    List<Claim> claims =
        EachRegion.ask(
            machines.regions(),
            notice,
            (region, told) -> {
              AwsAccount cloud = accounts.apply(region, machines.profile());
              return Ec2Errors.explained(
                  "plan the launch",
                  () ->
                      new LaunchPlanner(cloud, machines, told)
                          .draw(cloud.enter(null), nobody, null));
            });
    var limits = new SpendingLimits(machines, Budget.of(job), 0, Instant.now());
    List<LaunchOption> options = LaunchOption.ranked(LaunchOption.all(machines, claims));
    return options.stream()
        .filter(it -> limits.objection(it).isEmpty())
        .findFirst()
        .map(it -> describe(it, limits))
        .orElseGet(() -> limits.objectionToAll(options).orElseThrow());
  }

  private static String describe(LaunchOption option, SpendingLimits limits) {
    return option
            .price()
            .map(it -> "about %s an hour".formatted(SpendingLimits.dollars(it)))
            .orElse("no known price")
        + " for "
        + option.inWords()
        + (option.isReserved() ? ", in an open reservation" : "")
        + (option.isOverQuota() ? ", which the account's quota has no room for" : "")
        + option
            .price()
            .flatMap(limits::deadline)
            .map(end -> Duration.between(limits.now(), end))
            .map(
                time ->
                    "; the budget lasts "
                        + Durations.format(
                            time.truncatedTo(
                                time.toMinutes() > 0 ? ChronoUnit.MINUTES : ChronoUnit.SECONDS)))
            .orElse("");
  }

  private static List<GpuOffer> in(
      AwsAccount cloud, List<Gpus> gpus, int count, Consumer<String> notice) throws ClusterFailure {
    String region = cloud.enter(null).region();
    Set<InstanceTypeInfo> types = GpuCatalog.of(cloud.ec2()).matching(gpus, notice).keySet();
    List<String> names = types.stream().map(InstanceTypeInfo::instanceTypeAsString).toList();
    var availability = new Availability(cloud, notice);
    Map<String, List<String>> zones = availability.zones(names);
    Map<String, Map<String, Double>> spotPrices = Prices.spot(cloud.ec2(), names);
    Map<String, Integer> scores = availability.spotScores(region, names, count);
    var offers = new ArrayList<GpuOffer>();
    for (InstanceTypeInfo type : types) {
      String name = type.instanceTypeAsString();
      for (boolean spot : List.of(false, true)) {
        if (!zones.containsKey(name)
            || !type.supportedUsageClasses()
                .contains(spot ? UsageClassType.SPOT : UsageClassType.ON_DEMAND)) {
          continue;
        }
        Double listPrice = spot ? null : cloud.listPrice(name).orElse(null);
        for (String zone : zones.get(name)) {
          Double price = spot ? spotPrices.getOrDefault(name, Map.of()).get(zone) : listPrice;
          offers.add(
              new GpuOffer(
                  region,
                  zone,
                  name,
                  GpuCatalog.label(type),
                  spot ? GpuOffer.SPOT : GpuOffer.ON_DEMAND,
                  count,
                  price == null
                      ? null
                      : BigDecimal.valueOf(price).multiply(BigDecimal.valueOf(count)).doubleValue(),
                  spot ? scores.get(zone) : null,
                  spot ? 0 : availability.reserved(name).getOrDefault(zone, 0),
                  availability.room(type, spot).orElse(null)));
        }
      }
    }
    return offers;
  }
}
