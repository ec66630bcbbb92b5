package dev.sortie.metrics;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.api.StepFailure;
import dev.sortie.job.Metric;
import dev.sortie.job.Metric.Take;
import dev.sortie.job.Step;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MeasureTest {
  private static final String VALUE = "v=(\\S+)";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"FIRST,4", "LAST,2", "MIN,-1", "MAX,10", "MEAN,3.75", "MEDIAN,3", "SUM,15"})
  void everyMatchInEveryLogCounts(Take take, double expected) throws Exception {
    assertThat(measure(VALUE, take, "v=4 v=1e1\nnone\nv=-1", "v=2.\n")).isEqualTo(expected);
  }

  @Test
  void valuesAreFoundBehindRedrawsColoursAndBrokenBytes() throws Exception {
    String log = "v=1\rv=\u001b[1;32m2\u001b[0m\r\n\u001b]0;v=100\u0007v=4\b\b\n\u00ff\u00c3\nv=8";
    assertThat(measure("^v=(\\S+)$", Take.SUM, log)).isEqualTo(15);
  }

  @Test
  void tagsThatMpirunPutsInsideALineAreNoPartOfAValue() throws Exception {
    assertThat(measure(VALUE, Take.LAST, "[1,0]<stdout>:v=0.5[1,0]<stdout>:\n")).isEqualTo(0.5);
    String mixed = "[1,0]<stdout>:v=1[1,1]<stdout>:v=300\n[1,0]<stdout>:2\n[1,2]<stdout>:v=4000";
    assertThat(measure("^\\[1,0]<stdout>:" + VALUE, Take.SUM, mixed)).isEqualTo(12);
    assertThat(measure(VALUE, Take.SUM, mixed + "[1,0]<stdout>:v=50000")).isEqualTo(54_312);
  }

  @Test
  void ranksLinesAreReadWholeHoweverMpirunCutsAndMixesThem() throws Exception {
    var random = new Random(5);
    for (int round = 0; round < 200; round++) {
      var unread = new ArrayList<String>();
      long sum = 0;
      for (int rank = random.nextInt(1, 5); rank > 0; rank--) {
        int[] values = random.ints(random.nextInt(1, 9), 0, 1_000_000).toArray();
        sum += Arrays.stream(values).sum();
        unread.add(
            Arrays.stream(values).mapToObj(v -> "v=" + v + "\n").collect(Collectors.joining()));
      }
      var log = new StringBuilder();
      while (unread.stream().anyMatch(rest -> !rest.isEmpty())) {
        int rank = random.nextInt(unread.size());
        String rest = unread.get(rank);
        int cut = Math.min(rest.length(), random.nextInt(1, 15));
        log.append(rest.substring(0, cut).replaceAll("(?m)^", "[1," + rank + "]<stdout>:"));
        unread.set(rank, rest.substring(cut));
      }
      assertThat(measure(VALUE, Take.SUM, log.toString())).as("%s", log).isEqualTo((double) sum);
    }
  }

  @Test
  void linesThatRanksNeverEndAreSearchedOnceEach() throws Exception {
    var log = new StringBuilder();
    for (int rank = 1; rank <= 5000; rank++) {
      log.append("[1," + rank + "]<stdout>:v=1" + " ".repeat(2000) + "[1,0]<stdout>:\n");
    }
    assertThat(measure(VALUE, Take.SUM, log.toString())).isEqualTo(5000);
  }

  @Test
  void patternWithoutAGroupTakesItsWholeMatch() throws Exception {
    assertThat(measure("[\\d.]*", Take.SUM, "a 1.5 b 2 c")).isEqualTo(3.5);
  }

  @Test
  void metricWithNoMatchIsAbsent() throws Exception {
    assertThat(measure(VALUE, Take.MEDIAN, "nothing", "")).isNull();
  }

  @Test
  void onlyAValueThatIsTakenMustBeANumber() throws Exception {
    assertThat(measure(VALUE, Take.LAST, "v=nan\nv=1")).isEqualTo(1);
    for (String wrong : List.of("nan", "inf", "1e999", "1,234", "1f", "0x10")) {
      assertThatThrownBy(() -> measure(VALUE, Take.MAX, "v=1\nstep 2 v=" + wrong))
          .isInstanceOf(StepFailure.class)
          .hasMessageContainingAll("metric \"m\" is \"" + wrong + "\"", "step 2 v=");
    }
  }

  @Test
  void matchesInAVeryLongLineCountOnceEach() throws Exception {
    var random = new Random(3);
    var line = new StringBuilder();
    long sum = 0;
    while (line.length() < 3_000_000) {
      int value = random.nextInt(1_000_000);
      sum += value;
      line.append("v=\u001b[1m").append(value).append(" ".repeat(1 + random.nextInt(20)));
    }
    assertThat(measure(VALUE, Take.SUM, line.toString())).isEqualTo((double) sum);
  }

  @Test
  void anchorsHoldOnlyAtTheEndsOfAVeryLongLine() throws Exception {
    String line = "1".repeat(500_000);
    assertThat(measure("^1", Take.SUM, line)).isEqualTo(1);
    assertThat(measure("1$", Take.SUM, line)).isEqualTo(1);
  }

  @Test
  void patternCannotTakeForEver() throws Exception {
    assertThat(measure("(?:a+)+b(\\d)", Take.LAST, "a".repeat(200_000))).isNull();
    assertThatThrownBy(() -> measure("(\\d)(?:.*x)?", Take.SUM, "1".repeat(20_000)))
        .isInstanceOf(StepFailure.class)
        .hasMessageContaining("again for every match");
  }

  @Test
  void patternTooDeepForTheStackFailsOnlyTheStep() {
    assertThatThrownBy(() -> measure("(?:" + "x?".repeat(100) + "){1000}(\\d)", Take.LAST, "1"))
        .isInstanceOf(StepFailure.class)
        .hasMessageContaining("too many optional parts");
  }

  @Test
  void medianIsExactForMoreValuesThanAreHeld() throws Exception {
    var random = new Random(4);
    for (int count : new int[] {1, 2, 7, 140_000, 140_001}) {
      double[] values = random.doubles(count, -1e3, 1e3).toArray();
      String log = Arrays.stream(values).mapToObj(v -> "v=" + v).collect(Collectors.joining("\n"));
      Arrays.sort(values);
      assertThat(measure(VALUE, Take.MEDIAN, log))
          .isEqualTo((values[(count - 1) / 2] + values[count / 2]) / 2);
    }
  }

  /** Each character of a log is one byte. */
  private Double measure(String pattern, Take take, String... logs)
      throws IOException, StepFailure {
    var paths = new ArrayList<Path>();
    for (String log : logs) {
      paths.add(Files.writeString(folder.resolve("log" + paths.size()), log, ISO_8859_1));
    }
    var metric = new Metric(pattern, take, null, null, null, "", 0);
    return Measure.of(new Step.Results(null, Map.of("m", metric), List.of()), paths)
        .metrics()
        .get("m");
  }
}
