package dev.sortie.results;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.job.Metric;
import dev.sortie.run.Figure;
import dev.sortie.run.Status;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BaselineTest {
  private static final double TOLERANCE = 0.05;

  /** Each series is judged from its second run on, so short histories count too. */
  @Test
  void noiseOfTwoPercentSeldomCriesWolfAndDropsOfTenAreCaught() {
    var random = new Random(6);
    int judged = 0;
    int falseAlarms = 0;
    int caught = 0;
    for (int series = 0; series < 1000; series++) {
      var history =
          new ArrayDeque<>(List.of(figure(100 + 2 * random.nextGaussian(), Metric.Better.HIGHER)));
      for (int run = 1; run < 30; run++, judged++) {
        Baseline baseline = of(history);
        caught +=
            baseline
                    .judge(
                        figure(90 * (1 + 0.02 * random.nextGaussian()), Metric.Better.HIGHER),
                        TOLERANCE)
                    .regressed()
                ? 1
                : 0;
        history.addFirst(
            baseline.judge(
                figure(100 + 2 * random.nextGaussian(), Metric.Better.HIGHER), TOLERANCE));
        falseAlarms += history.getFirst().regressed() ? 1 : 0;
      }
    }
    System.out.printf(
        "of %d: %.2f%% false alarms, %.2f%% of drops caught%n",
        judged, 100.0 * falseAlarms / judged, 100.0 * caught / judged);
    assertThat(falseAlarms).isLessThan(judged * 2 / 100);
    assertThat(caught).isGreaterThanOrEqualTo(judged * 95 / 100);
  }

  @Test
  void baselineIsTheMedianOfTheLastSevenThatCount() {
    var baseline = new Baseline();
    baseline.offer(run(Status.FAILED), figure(1000, Metric.Better.LOWER), false);
    Stream.of(7, 1, 6, 2, 5, 3, 4, 900, 900)
        .forEach(
            it -> baseline.offer(run(Status.SUCCEEDED), figure(it, Metric.Better.LOWER), false));
    assertThat(baseline.judge(figure(4.2, Metric.Better.LOWER), TOLERANCE))
        .extracting(Figure::baseline, Figure::regressed)
        .containsExactly(4.0, false);
    assertThat(baseline.judge(figure(4.21, Metric.Better.LOWER), TOLERANCE).regressed()).isTrue();
    assertThat(baseline.judge(figure(0.1, Metric.Better.LOWER), TOLERANCE).regressed()).isFalse();
  }

  @Test
  void changeIsSaidWithEnoughDigitsToShow() {
    assertThat(Changes.of("busbw_peak", 41.23, 36.08, "GB/s"))
        .isEqualTo("busbw_peak 41.2 → 36.1 GB/s (−12%)");
    assertThat(Changes.of("n", 23708.3, 23708.4, "")).isEqualTo("n 23708.3 → 23708.4 (+0.0%)");
    assertThat(Changes.of("n", 0, 2, "")).isEqualTo("n 0 → 2");
    assertThat(
            Changes.of(
                Map.of("efa", "1.43", "mpi", "4"),
                Map.of("efa", "1.44", "mpi", "4"),
                Changes::fact))
        .containsExactly("EFA 1.43 → 1.44");
  }

  @Test
  void noCellIsAFormulaOrSpillsIntoTheNext() {
    assertThat(Stream.of("-1.5", "+cmd", " =1", "a,\"b\"", "@x\ny").map(Csv::cell))
        .containsExactly("-1.5", "'+cmd", "' =1", "\"a,\"\"b\"\"\"", "\"'@x\ny\"");
    var random = new Random(6);
    for (int i = 0; i < 2000; i++) {
      String text =
          random
              .ints(4, 0, 11)
              .mapToObj(it -> "=+-@\t\r\n\", x".substring(it, it + 1))
              .collect(joining());
      String cell = Csv.cell(text);
      String read =
          cell.startsWith("\"") ? cell.substring(1, cell.length() - 1).replace("\"\"", "\"") : cell;
      assertThat(cell).matches("(?s)\"([^\"]|\"\")*\"|[^\",\\r\\n]*");
      assertThat(read).doesNotMatch("(?s)\\s*[-+=@].*").isIn(text, "'" + text);
    }
  }

  private static Baseline of(Collection<Figure> history) {
    var baseline = new Baseline();
    history.forEach(figure -> baseline.offer(run(Status.SUCCEEDED), figure, false));
    return baseline;
  }

  private static Figure figure(double value, Metric.Better better) {
    return new Figure("step", Map.of(), "metric", value, "", better, null, false);
  }

  private static Result run(Status status) {
    return new Result("id", "key", "job", status, Instant.EPOCH, Map.of(), Map.of(), List.of());
  }
}
