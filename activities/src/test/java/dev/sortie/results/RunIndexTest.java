package dev.sortie.results;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.command.Threads;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Metric;
import dev.sortie.results.internal.RunIndex;
import dev.sortie.run.Figure;
import dev.sortie.run.Json;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.store.Home;
import dev.sortie.store.RunFolder;
import dev.sortie.store.internal.BareRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The store is changed behind the index's back, as an earlier release or a user would. */
class RunIndexTest {
  private static final int RUNS = 120;

  @TempDir Path folder;
  private Home home;
  private final List<String> notices = new CopyOnWriteArrayList<>();

  @BeforeEach
  void fill() throws IOException {
    home = Home.of(Map.of("SORTIE_HOME", folder.resolve("a home? 50%").toString()));
    for (int number = 0; number < RUNS; number++) {
      write(run("run-" + number, number, number % 2 == 0 ? "even" : "odd", number));
    }
    age();
  }

  @Test
  void answersAreThoseOfReadingEveryRun() {
    assertIndexAgreesWithTheStore();
    assertThat(latest(2)).map(RunSummary::id).containsExactly("run-119", "run-118");
    assertThat(ask(index -> index.resultsOf("even", 2)).total()).isEqualTo(RUNS / 2);
    assertThat(indexFile()).isNotEmptyFile();
    assertThat(notices).isEmpty();
  }

  @Test
  void runsThatAreAddedRemovedOrEditedByOthersShowAtOnce() throws IOException {
    assertIndexAgreesWithTheStore();

    write(run("new", 500, "even", 1));
    write(run("run-3", 501, "even", 2));
    write(run("run-4", 4, "odd", 3));
    FileUtils.deleteDirectory(runs().resolve("run-118").toFile());
    FileUtils.deleteDirectory(runs().resolve("run-116").resolve(key(116)).toFile());
    Files.delete(runs().resolve("run-114").resolve(key(114)).resolve("run.json"));

    assertThat(ask(index -> index.resultsOf("even", 3)).last())
        .map(Result::id)
        .containsExactly("run-112", "new", "run-3");
    assertIndexAgreesWithTheStore();
  }

  @Test
  void runWithABadNodeIsListedAsSuch() throws IOException {
    var bad =
        new RunRecord.NodeRecord(0, "a", "a", "", "")
            .judged(RunRecord.Verdict.BAD, List.of("burn: slow"), Map.of());
    write(run("bad", 500, "even", 1).withNodes(List.of(bad), List.of()));

    assertThat(latest(2)).map(RunSummary::outcome).containsExactly("bad-nodes", "succeeded");
  }

  @Test
  void runThatWasGoingShowsItsEnd() throws IOException {
    RunRecord going = running("going", 500, "even");
    home.store().folder(going.ref()).save(going);
    age();
    assertThat(List.copyOf(ask(RunIndex::unfinished)))
        .map(RunFolder::key)
        .containsExactly(going.key());

    home.store().folder(going.ref()).save(run("going", 500, "even", 1));

    assertThat(ask(index -> index.resultsOf("even", 1)).last())
        .map(Result::id)
        .containsExactly("going");
  }

  @Test
  void damagedRecordIsLeftOutWithANoticeEachTime() throws IOException {
    assertIndexAgreesWithTheStore();
    Path file = Files.writeString(runs().resolve("run-7").resolve(key(7)).resolve("run.json"), "{");

    for (int times = 1; times <= 2; times++) {
      assertThat(latest(RUNS)).hasSize(RUNS - 1);
      assertThat(notices).hasSize(times).allMatch(it -> it.contains(file + " is damaged"));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 4096})
  void damagedIndexIsMadeAnew(int from) throws IOException {
    assertIndexAgreesWithTheStore();
    byte[] bytes = Files.readAllBytes(indexFile());
    Arrays.fill(bytes, from, bytes.length, (byte) 'x');
    Files.write(indexFile(), bytes);

    assertIndexAgreesWithTheStore();
    assertThat(notices).isEmpty();
  }

  @Test
  void withNoRoomForAnIndexEveryRunIsRead() throws IOException {
    Files.createFile(home.path().resolve("index"));

    assertIndexAgreesWithTheStore();
    assertThat(notices).isNotEmpty().allMatch(it -> it.startsWith("Reading every run"));
  }

  @Test
  void manyMayBuildItAtOnce() {
    var sizes =
        Threads.map(
            List.of(1, 2, 3, 4, 5, 6),
            6,
            RuntimeException.class,
            unused -> latest(RUNS + 1).size());

    assertThat(sizes).containsOnly(RUNS);
    assertThat(notices).isEmpty();
  }

  @Test
  void baselineIsOfTheSeriesLastSevenOrFromTheAcceptedRunOn() throws IOException {
    assertThat(baseline("even")).isEqualTo(112);
    assertThat(baseline("another")).isNull();

    FileUtils.deleteDirectory(runs().resolve("run-118").toFile());
    Files.delete(runs().resolve("run-116").resolve(key(116)).resolve("run.json"));
    assertThat(baseline("even")).isEqualTo(108);

    home.store().latest("run-112").orElseThrow().accept();
    assertThat(baseline("even")).isEqualTo(113);
  }

  private Double baseline(String job) {
    RunRecord run = run("judged", 900, job, 1000);
    var step = ComparisonTest.step("step", Map.of(), 0, Map.of());
    var measured = List.of(new Comparison.Measured(run.figures().get(0), 0.05, step, false));
    return new Comparison(home).compare(run, measured).figures().get(0).baseline();
  }

  private void assertIndexAgreesWithTheStore() {
    assertThat(latest(Integer.MAX_VALUE))
        .isEqualTo(home.store().fromEach(it -> it.record().map(RunSummary::of), why -> {}));
    for (String job : List.of("even", "odd", "none")) {
      assertThat(ask(index -> index.resultsOf(job, Integer.MAX_VALUE)).last())
          .isEqualTo(Result.ofJob(home.store(), job));
    }
  }

  private List<RunSummary> latest(int most) {
    return ask(index -> index.latest(most));
  }

  private <T> T ask(Function<RunIndex, T> question) {
    try (var index = new RunIndex(home, notices::add)) {
      return question.apply(index);
    }
  }

  private Path indexFile() {
    return home.path().resolve("index").toFile().listFiles()[0].toPath();
  }

  private Path runs() {
    return home.store().root().resolve("runs");
  }

  private void write(RunRecord run) throws IOException {
    Path place = Files.createDirectories(runs().resolve(run.id()).resolve(run.key()));
    Files.write(place.resolve("run.json"), Json.MAPPER.writeValueAsBytes(run));
  }

  /** The index does not trust the times of files that have only just been written. */
  private void age() throws IOException {
    try (var files = Files.walk(runs())) {
      files.forEach(file -> file.toFile().setLastModified(1_000_000));
    }
  }

  private static RunRecord run(String id, int number, String job, double value) {
    var figure =
        new Figure("step", Map.of(), "speed", value, "", Metric.Better.HIGHER, null, false);
    return running(id, number, job)
        .endedAs(Status.SUCCEEDED, null, Instant.ofEpochSecond(number + 1))
        .judged(Map.of("nodes", "1"), List.of(figure), List.of());
  }

  private static RunRecord running(String id, int number, String job) {
    return BareRecords.of(
        id,
        key(number),
        1,
        job,
        Status.RUNNING,
        Instant.ofEpochSecond(number),
        null,
        new JobRequest("job.yaml", null, Map.of(), null, null, null));
  }

  private static String key(int number) {
    return RunRef.key(Instant.ofEpochSecond(number), "00000000");
  }
}
