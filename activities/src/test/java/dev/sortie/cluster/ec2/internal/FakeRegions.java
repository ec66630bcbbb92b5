package dev.sortie.cluster.ec2.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.api.Goal;
import dev.sortie.api.Progress;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Machines;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.rules.internal.Budget;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.Placed;
import dev.sortie.run.Placement;
import dev.sortie.settings.StepTypes;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Regions with the zones a and b, and a run that drives the search through them. It fails a test at
 * any call that would leave or double something.
 */
final class FakeRegions implements CapacitySearch.Calls, CapacitySearch.RunFacts {
  final List<String> tries = new ArrayList<>();
  final Set<String> prepared = new TreeSet<>();

  /** By instance: the most that it may come to cost an hour. */
  final Map<String, Double> living = new TreeMap<>();

  /** By a try's words, as in {@link #tries}. */
  Function<String, Placed.Outcome> answers = words -> Placed.Outcome.RUNNING;

  UnaryOperator<Blueprint.Offer> priceChange = offer -> offer;
  String refusesToProvide = "";
  boolean tidies = true;
  boolean survivesAMove = true;
  double spent;
  Ec2State state;
  Placement lastPlacement;
  Instant now = Instant.EPOCH;

  private final Machines.Ec2 machines;
  private final Job job;
  private final List<Claim> plans = new ArrayList<>();

  FakeRegions(String keys) throws JobException {
    String yaml = "cluster: {provider: ec2, %s}\nsteps: [{run: x}]".formatted(keys);
    job =
        new JobReader(StepTypes.installed())
            .read(
                new JobRequest(null, yaml, Map.of(), null, null, null), Path.of("/"), name -> true);
    machines = (Machines.Ec2) job.cluster().machines();
  }

  static Blueprint.Offer type(String name, Double price, Map<String, Double> spotPrices) {
    return new Blueprint.Offer(
            name,
            "ami-1",
            "ubuntu",
            "/dev/sda1",
            8,
            1,
            0,
            List.of("a", "b"),
            false,
            price,
            spotPrices)
        .with(spotPrices, new Blueprint.Outlook(0, Map.of(), List.of(), false, false));
  }

  /** The next of the job's regions has these types for its first pool, and these for a second. */
  FakeRegions region(Blueprint.Offer... types) {
    String region = machines.regions().get(plans.size());
    var offers = new ArrayList<>(List.of(List.of(types)));
    machines.pools().stream()
        .skip(1)
        .forEach(pool -> offers.add(List.of(type("small", 1.0, Map.of("a", 0.5, "b", 0.5)))));
    var zones =
        List.of(new Blueprint.Zone("a", region + "a"), new Blueprint.Zone("b", region + "b"));
    var blueprint =
        new Blueprint(
            new Blueprint.Owner("here", "run", "key"),
            "vpc",
            zones,
            List.of(),
            List.of(),
            null,
            offers);
    plans.add(
        new Claim(
            List.of(),
            List.of(),
            new Claim.Account("1", region),
            blueprint,
            List.of(),
            false,
            Map.of()));
    state = Ec2State.planned(plans);
    return this;
  }

  /**
   * Moves until the goal is reached, and then returns empty text, or until it fails with a cause.
   */
  String get(Integer... replace) throws ClusterFailure {
    now = now.plusSeconds(1);
    var goal = new Goal.Running(List.of(replace), Optional.empty(), now);
    while (true) {
      Progress progress = new CapacitySearch(machines, this, this, () -> now).advance(state, goal);
      state = Ec2State.of(progress.allocation());
      goal = new Goal.Running(List.of(), Optional.empty(), goal.since());
      if (progress instanceof Progress.Waiting waiting) {
        now = now.plus(waiting.pause());
      } else if (!(progress instanceof Progress.Planned)) {
        return progress instanceof Progress.Failed failed ? failed.cause() : "";
      }
    }
  }

  @Override
  public Blueprint provide(Claim claim) throws ClusterFailure {
    String region = Ec2State.region(claim);
    assertThat(state.otherRegions().isEmpty() || state.preparedRegions().contains(region))
        .as("recorded first")
        .isTrue();
    if (region.equals(refusesToProvide)) {
      throw new ClusterFailure("no addresses");
    }
    prepared.add(region);
    return claim.blueprint();
  }

  @Override
  public Placed launch(Claim claim, Placement placement) {
    assertThat(prepared).contains(Ec2State.region(claim));
    assertThat(living.size() + placement.ranks().size()).isEqualTo(machines.count());
    var option = new LaunchOption(machines, claim, placement.choice());
    String words =
        "%s %s%s %s"
            .formatted(
                placement.choice().zone().subnet(),
                option.hasSpot() ? "spot " : "",
                claim.blueprint().offer(0, placement.choice().type()).type(),
                placement.ranks());
    tries.add(words);
    Placed.Outcome outcome = answers.apply(words);
    var prices = new LinkedHashMap<String, Double>();
    var ids = new ArrayList<String>();
    for (int rank : outcome == Placed.Outcome.RUNNING ? placement.ranks() : List.<Integer>of()) {
      String id = "i-%s-%s".formatted(placement.serial(), rank);
      int pool = machines.poolOf(rank);
      ids.add(id);
      option.price(pool).ifPresent(price -> prices.put(id, price));
      living.put(
          id,
          option.hasSpot() && !placement.priceLimits().isEmpty()
              ? placement.priceLimits().get(pool)
              : prices.getOrDefault(id, 0.0));
    }
    lastPlacement = placement;
    return new Placed(outcome, ids, prices, words + " said " + outcome);
  }

  @Override
  public Placed start(Claim claim, Instant deadline) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void retire(Claim claim, String id) {
    living.remove(id);
  }

  @Override
  public Claim refresh(Claim claim) {
    return claim.with(
        claim
            .blueprint()
            .withOffers(
                claim.blueprint().offers().stream()
                    .map(types -> types.stream().map(priceChange).toList())
                    .toList()));
  }

  @Override
  public void vacate(Claim claim) {
    claim.machines().forEach(living::remove);
  }

  @Override
  public boolean tidy(Claim claim) {
    if (tidies) {
      prepared.remove(Ec2State.region(claim));
    }
    return tidies;
  }

  @Override
  public SpendingLimits limits(Instant at) {
    return new SpendingLimits(machines, Budget.of(job), spent, at);
  }

  @Override
  public boolean survivesAMove() {
    return survivesAMove;
  }
}
