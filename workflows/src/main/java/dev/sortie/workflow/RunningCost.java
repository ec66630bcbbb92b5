package dev.sortie.workflow;

import dev.sortie.rules.internal.Budget;
import dev.sortie.run.AllocationHandle.Rate;
import dev.sortie.run.Cost;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Adds up what a run's machines cost, from one change of their rate to the next. */
final class RunningCost {
  private Rate rate = Rate.NONE;
  private Instant since = Instant.EPOCH;
  private double hours;
  private double dollars;
  private boolean priced = true;
  private boolean any;

  void change(Rate next, Instant at) {
    double spell = Duration.between(since, at).toMillis() / 3_600_000.0;
    hours += spell * rate.machines();
    dollars += spell * Objects.requireNonNullElse(rate.dollarsPerHour(), 0.0);
    priced &= next.dollarsPerHour() != null;
    any |= next.machines() > 0;
    rate = next;
    since = at;
  }

  /** At the present rate. */
  Optional<Instant> deadlineUnder(Budget budget) {
    return budget.deadline(dollars, since, Objects.requireNonNullElse(rate.dollarsPerHour(), 0.0));
  }

  /** Up to the last change; null if no machine was ever billed. */
  @Nullable Cost total() {
    return any ? new Cost(hours, priced ? dollars : null) : null;
  }
}
