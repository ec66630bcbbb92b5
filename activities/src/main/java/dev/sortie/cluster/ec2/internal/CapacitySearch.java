package dev.sortie.cluster.ec2.internal;

import dev.sortie.api.Allocation;
import dev.sortie.api.Goal;
import dev.sortie.api.Progress;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.internal.Ec2State.Round;
import dev.sortie.cluster.ec2.internal.Ec2State.Search;
import dev.sortie.cluster.ec2.internal.Ec2State.Stage;
import dev.sortie.job.Durations;
import dev.sortie.job.Machines;
import dev.sortie.rules.Capacity;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.Placed;
import dev.sortie.run.Placement;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gets instances running: each region, zone, type and market in turn, again and again for {@code
 * capacity_wait}. A try has ended, and none of its instances is left, before the next is planned.
 */
public record CapacitySearch(Machines.Ec2 machines, Calls ec2, RunFacts run, InstantSource clock) {
  /** How long a passing refusal is tried again, however short {@code capacity_wait} is. */
  private static final Duration PASSING_WAIT = Duration.ofMinutes(5);

  /** An allocation of this many more instances takes as much of the history as another try. */
  private static final int INSTANCES_PER_TRY = 64;

  /** The same for one that is this many characters longer. */
  private static final int CHARACTERS_PER_TRY = 5000;

  /** What the search asks of EC2, in the claim's region. Each may be repeated. */
  public interface Calls {
    Blueprint provide(Claim claim) throws ClusterFailure;

    Placed launch(Claim claim, Placement placement);

    Placed start(Claim claim, @Nullable Instant deadline) throws ClusterFailure;

    void retire(Claim claim, String id) throws ClusterFailure;

    /** With the latest prices, as far as AWS tells them. */
    Claim refresh(Claim claim);

    /** Returns when all its instances are terminated. */
    void vacate(Claim claim) throws ClusterFailure;

    /** Removes what was made for a claim that has no instances. Returns whether all is gone. */
    boolean tidy(Claim claim);
  }

  /** What the search asks about the run. */
  public interface RunFacts {
    SpendingLimits limits(Instant now);

    /** Whether its work can go on after all its nodes are given up. */
    boolean survivesAMove();
  }

  public Progress advance(Ec2State state, Goal.Running goal) throws ClusterFailure {
    Search search = state.search();
    if (search == null || !search.goal().equals(goal.since()) || !goal.replace().isEmpty()) {
      return begin(state, goal);
    }
    return switch (search.stage()) {
      case PROVIDE -> provide(state, search);
      case ROUND ->
          search.ranks().isEmpty() ? start(state, search, goal) : nextTry(refreshed(state), search);
      case LAUNCH -> launch(state, search, goal);
      case VACATE -> vacate(state, search);
      case TIDY -> tidy(state);
    };
  }

  private Progress begin(Ec2State state, Goal.Running goal) throws ClusterFailure {
    if (state.claim().machines().isEmpty()) {
      // One that has been launched before may have been planned days ago.
      return nextTry(
          state.launches() == 0 ? state : refreshed(state),
          Search.of(goal.since(), allRanks(), giveUpTime(), true));
    }
    for (int rank : goal.replace()) {
      ec2.retire(state.claim(), state.claim().machines().get(rank));
    }
    Search search = Search.of(goal.since(), goal.replace(), giveUpTime(), false);
    if (goal.replace().isEmpty()) {
      return start(state, search, goal);
    }
    boolean noneLeft = machines.mayMove() && goal.replace().size() == machines.count();
    return nextTry(refreshed(noneLeft ? state.vacated() : state), search);
  }

  private List<Integer> allRanks() {
    return IntStream.range(0, machines.count()).boxed().toList();
  }

  private Instant giveUpTime() {
    return clock.instant().plus(machines.capacityWait());
  }

  /** A replacement's other regions matter only once the cluster moves. */
  private Ec2State refreshed(Ec2State state) {
    if (!machines.choosesByPrice() && !machines.limitsSpending()) {
      return state;
    }
    Ec2State fresh = state.with(ec2.refresh(state.claim()));
    return state.claim().machines().isEmpty()
        ? fresh.withOtherRegions(state.otherRegions().stream().map(ec2::refresh).toList())
        : fresh;
  }

  private Progress provide(Ec2State state, Search search) throws ClusterFailure {
    Blueprint provided;
    try {
      provided = ec2.provide(state.claim());
    } catch (ClusterFailure e) {
      if (state.otherRegions().isEmpty()) {
        throw e;
      }
      String region = Ec2State.region(state.claim());
      var refusal =
          new Placed(Placed.Outcome.REFUSED, List.of(), Map.of(), region + ": " + e.getMessage());
      return nextTry(
          state,
          search
              .at(Stage.ROUND, search.round().after(refusal))
              .without(places(state, it -> it.region().equals(region))));
    }
    boolean first = state.launches() == 0 && search.round().number() == 1;
    return nextTry(
        state.with(state.claim().with(provided)),
        (first ? search.until(giveUpTime(), false) : search).provided());
  }

  private Progress start(Ec2State state, Search search, Goal.Running goal) throws ClusterFailure {
    Placed placed = ec2.start(state.claim(), goal.deadline().orElse(null));
    Search refused = search.at(Stage.ROUND, search.round().after(placed));
    return switch (placed.outcome()) {
      case RUNNING -> new Progress.Reached(state.searching(null).written());
      case REFUSED -> new Progress.Failed(state.searching(refused).written(), placed.answer());
      case NOT_HERE, NO_CAPACITY, PASSING -> endRound(state, refused, 1, Optional.empty());
    };
  }

  private Progress launch(Ec2State before, Search search, Goal.Running goal) {
    int place = search.round().choice();
    LaunchOption option = OpenOptions.all(machines, before).get(place);
    Instant deadline =
        Stream.concat(goal.deadline().stream(), Stream.ofNullable(search.budgetDeadline()))
            .min(Comparator.naturalOrder())
            .orElse(null);
    var placement =
        new Placement(
            before.launches(), option.choice(), search.ranks(), deadline, before.priceLimits());
    Placed placed = ec2.launch(before.claim(), placement);
    Ec2State state = before.after(placement, placed);
    Search refused = search.at(Stage.ROUND, search.round().after(placed));
    return switch (placed.outcome()) {
      case RUNNING ->
          state.leftBehind().isEmpty()
              ? new Progress.Reached(state.searching(null).written())
              : planned(
                  state, Search.of(search.goal(), List.of(), search.end(), false), Stage.TIDY);
      // A quota or a right holds only for some types, or in one region.
      case REFUSED ->
          machines.choosesByPrice()
              ? nextTry(state, refused.without(places(state, option::isLike)))
              : new Progress.Failed(state.searching(refused).written(), placed.answer());
      case NOT_HERE -> nextTry(state, refused.without(List.of(place)));
      case NO_CAPACITY, PASSING -> nextTry(state, refused);
    };
  }

  private Progress vacate(Ec2State state, Search search) throws ClusterFailure {
    ec2.vacate(state.claim());
    return nextTry(refreshed(state.vacated()), forWholeCluster(search));
  }

  private Search forWholeCluster(Search search) {
    return Search.of(search.goal(), allRanks(), search.end(), false);
  }

  /** What cannot be removed now stays recorded, for the release. */
  private Progress tidy(Ec2State state) {
    var prepared = new ArrayList<>(state.preparedRegions());
    for (Claim other : state.leftBehind()) {
      if (ec2.tidy(other)) {
        prepared.remove(Ec2State.region(other));
      }
    }
    return new Progress.Reached(state.withPrepared(prepared).searching(null).written());
  }

  /** Records the next launch, with a client token of its own, or else ends the round. */
  private Progress nextTry(Ec2State state, Search search) {
    SpendingLimits limits = run.limits(clock.instant());
    var options = new OpenOptions(machines, state, search, limits);
    Integer place = options.after(search.round().choice()).orElse(null);
    if (place == null) {
      return shouldMove(state, search, limits)
          ? planned(state, search, Stage.VACATE)
          : endRound(state, search, options, limits);
    }
    LaunchOption option = options.at(place);
    if (search.unprovided() || !option.region().equals(Ec2State.region(state.claim()))) {
      return new Progress.Planned(
          state.preparing(option.region()).searching(search.providing()).written());
    }
    return new Progress.Planned(
        state
            .launching(
                state.claim().machines().isEmpty() ? limits.shares(option) : state.priceLimits())
            .searching(
                search.launching(
                    place, limits.deadline(option, state, search.ranks()).orElse(null)))
            .written());
  }

  /** Once no replacement can be had beside the others, and there is somewhere else to try. */
  private boolean shouldMove(Ec2State state, Search search, SpendingLimits limits) {
    if (state.claim().machines().isEmpty()
        || !machines.mayMove()
        || (search.round().passing()
            && (!search.prolonged() || clock.instant().isBefore(search.end())))
        || !run.survivesAMove()) {
      return false;
    }
    Placement.Choice here = Objects.requireNonNull(state.chosen());
    return new OpenOptions(machines, state.vacated(), forWholeCluster(search), limits)
        .allowed().stream()
            .anyMatch(
                it -> !it.choice().zone().equals(here.zone()) || it.choice().type() != here.type());
  }

  private Progress endRound(
      Ec2State state, Search search, OpenOptions options, SpendingLimits limits) {
    if (!options.allowed().isEmpty() || options.left().isEmpty()) {
      return endRound(state, search, options.allowed().size(), Optional.empty());
    }
    // Only a spot price may come down.
    boolean hope =
        machines.maxPrice() != null && options.left().stream().anyMatch(LaunchOption::hasSpot);
    String objection =
        limits
            .objectionToAll(options.left())
            .orElse("no replacement in this zone is within `max_price` and `budget`.");
    return endRound(state, search, hope ? 1 : 0, Optional.of(objection));
  }

  /** The objection is present where the job's limits allow none of the options that are left. */
  private Progress endRound(Ec2State state, Search ended, int open, Optional<String> objection) {
    Round round = ended.round();
    Instant now = clock.instant();
    Search search =
        round.passing() && !ended.prolonged()
            ? ended.until(Collections.max(List.of(ended.end(), now.plus(PASSING_WAIT))), true)
            : ended;
    Allocation next =
        state.searching(search.at(Stage.ROUND, Round.numbered(round.number() + 1))).written();
    if (open == 0 || !now.isBefore(search.end())) {
      return new Progress.Failed(
          next,
          objection.orElseGet(() -> cause(round, open))
              + round.answers().stream()
                  .map(answer -> "\n  " + answer)
                  .collect(Collectors.joining()));
    }
    int bulk = machines.choosesByPrice() ? next.json().length() / CHARACTERS_PER_TRY : 0;
    int weight =
        1
            + bulk
            + (state.claim().launched().size()
                    + state.claim().machines().size()
                    + search.ranks().size())
                / INSTANCES_PER_TRY;
    Duration pause =
        Capacity.pauseAfter(round.number() * (1 + bulk), open * weight, machines.capacityWait());
    return new Progress.Waiting(
        next,
        objection.isPresent()
            ? "waiting for a spot price within max_price"
            : "waiting for capacity",
        Collections.min(List.of(Duration.between(now, search.end()), pause)));
  }

  private String cause(Round round, int open) {
    if (open == 0) {
      return "AWS takes this launch in no zone.";
    }
    if (round.passing()) {
      return "the machines could not be had in " + round.number() + " rounds of tries.";
    }
    return "AWS has no capacity%s%s. %s"
        .formatted(
            machines.limitsSpending() ? " within the job's limits" : "",
            machines.capacityWait().isZero()
                ? ""
                : " after " + Durations.format(machines.capacityWait()),
            machines.launches()
                ? "Set a longer `capacity_wait`, list more %s, or reserve capacity."
                    .formatted(
                        machines.gpus().isEmpty()
                            ? "types in `instance_type`"
                            : "in `gpus` or `region`")
                : "The instances stay stopped. Set a longer `capacity_wait`, or reserve capacity.");
  }

  private List<Integer> places(Ec2State state, Predicate<LaunchOption> chosen) {
    List<LaunchOption> all = OpenOptions.all(machines, state);
    return IntStream.range(0, all.size()).filter(it -> chosen.test(all.get(it))).boxed().toList();
  }

  private static Progress planned(Ec2State state, Search search, Stage stage) {
    return new Progress.Planned(state.searching(search.at(stage, search.round())).written());
  }
}
