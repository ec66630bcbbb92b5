package dev.sortie.results;

import dev.sortie.job.Iteration;
import dev.sortie.run.Figure;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Says in words how figures and what produced them differ. */
public final class Changes {
  private static final int LEAST_DIGITS = 3;
  private static final int MOST_DIGITS = 8;
  private static final Pattern HASH = Pattern.compile("([0-9a-f]{12})[0-9a-f]{52}");

  private Changes() {}

  /** Such as "busbw_peak 41.2 → 36.1 GB/s (−12%)". */
  public static String of(String metric, double before, double now, String unit) {
    int digits = LEAST_DIGITS;
    while (digits < MOST_DIGITS
        && before != now
        && number(before, digits).equals(number(now, digits))) {
      digits++;
    }
    return "%s %s → %s%s%s"
        .formatted(
            metric,
            number(before, digits),
            number(now, digits),
            unit.isEmpty() ? "" : " " + unit,
            before == 0 ? "" : " (" + percent(before, now) + ")");
  }

  public static String percent(double before, double now) {
    double change = 100 * (now - before) / Math.abs(before);
    return (change < 0 ? "−" : "+")
        + String.format(Locale.ROOT, Math.abs(change) < 10 ? "%.1f" : "%.0f", Math.abs(change))
        + "%";
  }

  /** Such as "EFA 1.43 → 1.44", for each that differs. */
  public static List<String> of(
      Map<String, String> before, Map<String, String> now, UnaryOperator<String> label) {
    var names = new LinkedHashSet<>(now.keySet());
    names.addAll(before.keySet());
    return names.stream()
        .filter(name -> !Objects.equals(before.get(name), now.get(name)))
        .map(
            name ->
                "%s %s → %s"
                    .formatted(
                        label.apply(name),
                        brief(before.getOrDefault(name, "none")),
                        brief(now.getOrDefault(name, "none"))))
        .toList();
  }

  /** What people call a name in {@code provenance}. */
  public static String fact(String name) {
    return name.matches("efa|nccl|mpi|gpu|cpu")
        ? name.toUpperCase(Locale.ROOT)
        : name.replace('_', ' ');
  }

  /** Its step, and its vars if it has any. */
  public static String source(Figure figure) {
    return figure.step()
        + (figure.vars().isEmpty() ? "" : " (" + Iteration.label(figure.vars()) + ")");
  }

  /** With all its whole digits, and at least this many in all. */
  public static String number(double value, int digits) {
    BigDecimal exact = BigDecimal.valueOf(value);
    return exact
        .round(new MathContext(Math.max(digits, exact.precision() - exact.scale())))
        .stripTrailingZeros()
        .toPlainString();
  }

  private static String brief(String value) {
    return HASH.matcher(value).replaceAll("$1");
  }
}
