package dev.sortie.run;

import org.jspecify.annotations.Nullable;

/**
 * What passes from one owner of machines to the next: a retry, or a named cluster and its runs.
 *
 * @param chosen where the instances were launched
 * @param launches how many client tokens are used up
 * @param sparesTried how many of the spare hosts are
 */
public record Estate(
    Claim claim, Placement.@Nullable Choice chosen, int launches, int sparesTried) {
  public static final Estate NOTHING = new Estate(Claim.NOTHING, null, 0, 0);

  public Estate with(Claim other) {
    return new Estate(other, chosen, launches, sparesTried);
  }
}
