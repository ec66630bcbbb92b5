package dev.sortie.cluster.ec2.internal;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sortie.api.Allocation;
import dev.sortie.cluster.internal.Allocations;
import dev.sortie.run.Claim;
import dev.sortie.run.Placed;
import dev.sortie.run.Placement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The allocation of the {@code ec2} provider. Its first three fields are those of format 1's
 * estate, which is thus read as it is.
 *
 * @param chosen where the instances were launched
 * @param launches how many client tokens are used up
 * @param search null unless instances are being got
 * @param otherRegions the plans for the job's other regions. None has a living instance
 * @param preparedRegions of a job with several, those where a key pair or groups may have been made
 * @param priceLimits see {@link SpendingLimits#shares}
 */
public record Ec2State(
    Claim claim,
    Placement.@Nullable Choice chosen,
    int launches,
    @Nullable Search search,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Claim> otherRegions,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> preparedRegions,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Double> priceLimits) {
  public Ec2State {
    otherRegions = otherRegions == null ? List.of() : otherRegions;
    preparedRegions = preparedRegions == null ? List.of() : preparedRegions;
    priceLimits = priceLimits == null ? List.of() : priceLimits;
  }

  /** What the next move does. */
  public enum Stage {
    /** Makes the key pair and the groups. */
    PROVIDE,
    /** Begins a round of tries. */
    ROUND,
    LAUNCH,
    /** Terminates the instances that are left, so that the cluster can move. */
    VACATE,
    /** Removes what was made in the regions that were not taken. */
    TIDY
  }

  /**
   * How far the tries for one goal have come.
   *
   * @param goal when that goal was set
   * @param ranks those to launch for; none where stopped instances are started
   * @param end when to give up
   * @param prolonged whether the end has been moved for a refusal that passes
   * @param ruledOut the places of the choices that waiting will not help
   * @param unprovided whether the claim's region must be prepared before a launch
   * @param budgetDeadline for the timers of the launch that is planned
   */
  public record Search(
      Instant goal,
      Stage stage,
      List<Integer> ranks,
      Instant end,
      boolean prolonged,
      List<Integer> ruledOut,
      Round round,
      boolean unprovided,
      @Nullable Instant budgetDeadline) {
    static Search of(Instant goal, List<Integer> ranks, Instant end, boolean unprovided) {
      return new Search(
          goal, Stage.ROUND, ranks, end, false, List.of(), Round.numbered(1), unprovided, null);
    }

    Search at(Stage next, Round other) {
      return new Search(goal, next, ranks, end, prolonged, ruledOut, other, unprovided, null);
    }

    Search providing() {
      return new Search(goal, Stage.PROVIDE, ranks, end, prolonged, ruledOut, round, true, null);
    }

    Search provided() {
      return new Search(goal, Stage.ROUND, ranks, end, prolonged, ruledOut, round, false, null);
    }

    Search launching(int choice, @Nullable Instant deadline) {
      return new Search(
          goal,
          Stage.LAUNCH,
          ranks,
          end,
          prolonged,
          ruledOut,
          round.trying(choice),
          false,
          deadline);
    }

    Search until(Instant later, boolean forPassingRefusal) {
      return new Search(
          goal, stage, ranks, later, forPassingRefusal, ruledOut, round, unprovided, null);
    }

    Search without(List<Integer> choices) {
      var all = Stream.concat(ruledOut.stream(), choices.stream()).distinct().toList();
      return new Search(goal, stage, ranks, end, prolonged, all, round, unprovided, null);
    }
  }

  /**
   * One pass over the choices.
   *
   * @param choice the place of the one that is being tried
   * @param passing whether a refusal in this round is likely to go by itself
   */
  public record Round(int number, int choice, boolean passing, List<String> answers) {
    private static final int MOST_ANSWERS = 12;

    static Round numbered(int number) {
      return new Round(number, -1, false, List.of());
    }

    Round trying(int next) {
      return new Round(number, next, passing, answers);
    }

    Round after(Placed refusal) {
      return new Round(
          number,
          choice,
          passing || refusal.outcome() == Placed.Outcome.PASSING,
          Stream.concat(answers.stream(), Stream.of(refusal.answer()))
              .limit(MOST_ANSWERS)
              .toList());
    }
  }

  /** Before anything is made. There is a claim for each region. */
  public static Ec2State planned(List<Claim> claims) {
    return new Ec2State(
        claims.get(0),
        null,
        0,
        null,
        List.copyOf(claims.subList(1, claims.size())),
        List.of(),
        List.of());
  }

  /**
   * A launch that was never answered is noted in the claim, so that the release looks for its
   * instances.
   */
  public static Ec2State of(Allocation allocation) {
    Ec2State state = Allocations.read(allocation, Ec2State.class);
    return allocation.unanswered() && state.search != null && state.search.stage() == Stage.LAUNCH
        ? state.with(state.claim.launching())
        : state;
  }

  public Allocation written() {
    return Allocations.write(this);
  }

  public Ec2State with(Claim other) {
    return new Ec2State(
        other, chosen, launches, search, otherRegions, preparedRegions, priceLimits);
  }

  public Ec2State searching(@Nullable Search other) {
    return new Ec2State(claim, chosen, launches, other, otherRegions, preparedRegions, priceLimits);
  }

  public static String region(Claim claim) {
    return Objects.requireNonNull(claim.account()).region();
  }

  /** Its own claim first. */
  public List<Claim> regions() {
    return Stream.concat(Stream.of(claim), otherRegions.stream()).toList();
  }

  /** The other regions in which something may be left. */
  public List<Claim> leftBehind() {
    return otherRegions.stream().filter(it -> preparedRegions.contains(region(it))).toList();
  }

  /** With the claim of a region that is about to be prepared. The prices go along, for the cost. */
  Ec2State preparing(String region) {
    if (otherRegions.isEmpty()) {
      return this;
    }
    Claim next =
        regions().stream().filter(it -> region(it).equals(region)).findFirst().orElseThrow();
    return new Ec2State(
        withoutMachines(next, claim.prices()),
        chosen,
        launches,
        search,
        regions().stream()
            .filter(it -> !it.equals(next))
            .map(it -> withoutMachines(it, Map.of()))
            .toList(),
        Stream.concat(preparedRegions.stream(), Stream.of(region)).distinct().toList(),
        priceLimits);
  }

  Ec2State withPrepared(List<String> regions) {
    return new Ec2State(claim, chosen, launches, search, otherRegions, regions, priceLimits);
  }

  Ec2State withOtherRegions(List<Claim> others) {
    return new Ec2State(claim, chosen, launches, search, others, preparedRegions, priceLimits);
  }

  /** With a new client token. */
  Ec2State launching(List<Double> limits) {
    return new Ec2State(claim, chosen, launches + 1, search, otherRegions, preparedRegions, limits);
  }

  Ec2State after(Placement placement, Placed placed) {
    return new Ec2State(
        claim.after(placement, placed),
        placed.outcome() == Placed.Outcome.RUNNING ? placement.choice() : chosen,
        launches,
        search,
        otherRegions,
        preparedRegions,
        priceLimits);
  }

  /** Once all its instances are terminated. */
  Ec2State vacated() {
    return with(withoutMachines(claim, claim.prices()));
  }

  private static Claim withoutMachines(Claim claim, Map<String, Double> prices) {
    return new Claim(
        List.of(),
        List.of(),
        claim.account(),
        claim.blueprint(),
        claim.launched(),
        claim.unsettled(),
        prices);
  }

  /** The claim's instances, but for those that have been terminated and not yet replaced. */
  public List<String> living() {
    List<Integer> vacant = search == null ? List.of() : search.ranks();
    return IntStream.range(0, claim.machines().size())
        .filter(rank -> !vacant.contains(rank))
        .mapToObj(claim.machines()::get)
        .toList();
  }
}
