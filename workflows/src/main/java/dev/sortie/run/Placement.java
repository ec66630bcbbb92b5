package dev.sortie.run;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One try at a launch. With the blueprint it fixes the requests and their client tokens.
 *
 * @param serial counts the tries for these machines, from 1
 * @param deadline for the nodes' own timers
 * @param priceLimits for each pool, the most dollars an hour for one instance; empty for no limit
 */
public record Placement(
    int serial,
    Choice choice,
    List<Integer> ranks,
    @Nullable Instant deadline,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Double> priceLimits) {
  public Placement {
    priceLimits = priceLimits == null ? List.of() : priceLimits;
  }

  /** With no limit on the price. */
  public Placement(int serial, Choice choice, List<Integer> ranks, @Nullable Instant deadline) {
    this(serial, choice, ranks, deadline, List.of());
  }

  /**
   * Where and what.
   *
   * @param type the place in each pool's list of types
   * @param spot whether the pools that only prefer spot instances get them
   */
  public record Choice(Blueprint.Zone zone, int type, boolean spot) {}
}
