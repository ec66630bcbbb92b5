package dev.sortie.run;

import dev.sortie.job.Metric;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One metric of one step, and how it compares with its history.
 *
 * @param baseline null unless it has {@code better}, its run has passed, and there is a history
 */
public record Figure(
    String step,
    Map<String, String> vars,
    String metric,
    double value,
    String unit,
    Metric.@Nullable Better better,
    @Nullable Double baseline,
    boolean regressed) {}
