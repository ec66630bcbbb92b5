package dev.sortie.cluster.ec2.internal;

import dev.sortie.job.Machines;
import dev.sortie.rules.Capacity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The options of one search, each known by a place that no change of price moves. */
final class OpenOptions {
  /** In a round, for each market. Each try adds to the cluster workflow's history. */
  private static final int MOST = 40;

  private final List<LaunchOption> all;
  private final List<Integer> order;
  private final List<Integer> left;
  private final List<Integer> allowed;

  OpenOptions(
      Machines.Ec2 machines, Ec2State state, Ec2State.Search search, SpendingLimits limits) {
    all = all(machines, state);
    order = LaunchOption.ranked(all).stream().map(all::indexOf).toList();
    left = order.stream().filter(place -> !search.ruledOut().contains(place)).toList();
    var counts = new HashMap<Boolean, Integer>();
    allowed = new ArrayList<>();
    for (int place : left) {
      LaunchOption option = all.get(place);
      if (limits.allow(option, state, search.ranks())
          && (!machines.choosesByPrice()
              || counts.merge(option.choice().spot(), 1, Integer::sum) <= MOST)) {
        allowed.add(place);
      }
    }
  }

  /** By their places. A replacement goes beside the others. */
  static List<LaunchOption> all(Machines.Ec2 machines, Ec2State state) {
    return state.claim().machines().isEmpty()
        ? LaunchOption.all(machines, state.regions())
        : Capacity.beside(Objects.requireNonNull(state.chosen()), machines.pools()).stream()
            .map(choice -> new LaunchOption(machines, state.claim(), choice))
            .toList();
  }

  LaunchOption at(int place) {
    return all.get(place);
  }

  /** The place to try after this one, or after -1 the first. */
  Optional<Integer> after(int tried) {
    int position = order.indexOf(tried);
    return allowed.stream().filter(place -> order.indexOf(place) > position).findFirst();
  }

  /** Those that a round tries. */
  List<LaunchOption> allowed() {
    return allowed.stream().map(all::get).toList();
  }

  /** Those that AWS has not refused for good, whatever they cost. */
  List<LaunchOption> left() {
    return left.stream().map(all::get).toList();
  }
}
