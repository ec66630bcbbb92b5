package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.aws.S3Prefix;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Metric;
import dev.sortie.results.Result;
import dev.sortie.results.RunSummary;
import dev.sortie.results.internal.RunIndex;
import dev.sortie.rig.AwsProxy;
import dev.sortie.rig.Moto;
import dev.sortie.run.Figure;
import dev.sortie.run.Json;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.store.Home;
import dev.sortie.store.internal.BareRecords;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.sync.RequestBody;

/** The index of runs against moto, with every request counted. */
class S3IndexIT {
  private static final String BUCKET = "sortie-index";

  @AutoClose static Moto moto;
  @AutoClose static AwsProxy proxy;
  @TempDir Path folder;
  private final String prefix = UUID.randomUUID().toString();

  @BeforeAll
  static void start() throws IOException {
    moto = new Moto();
    moto.s3().createBucket(request -> request.bucket(BUCKET));
    proxy = new AwsProxy(moto);
  }

  @Test
  void requestsDoNotGrowWithTheStore() {
    Home reader = home(proxy.variables("reader"));
    var counts = new ArrayList<Integer>();
    int stored = 0;
    for (int size : List.of(25, 100)) {
      for (; stored < size; stored++) {
        writeUnannounced(run("run-" + stored, stored));
      }
      assertThat(latest(reader, 1000)).hasSize(size);
      RunRecord fresh = run("fresh-" + size, size * 100);
      home(moto.variables()).store().folder(fresh.ref()).save(fresh);
      Result result = Result.of(fresh);
      List<List<Object>> series = List.of(result.series(result.figures().get(0)));

      int before = proxy.calls("reader").size();
      assertThat(latest(reader, 1000)).hasSize(size + 1);
      assertThat(ask(reader, index -> index.resultsOf("job", 20)).last()).hasSize(20);
      assertThat(List.copyOf(ask(reader, index -> index.inAnySeries(series, fresh.key(), 7))))
          .hasSize(7);
      counts.add(proxy.calls("reader").size() - before);
      delete(fresh);
    }
    // For each question two lists and at most 16 checks; then the new record twice, and 20 results.
    assertThat(counts).allMatch(count -> count <= 3 * 18 + 2 + 20);
  }

  @Test
  void changesOfOtherWorkersAndUsersShow() {
    Home reader = home(moto.variables());
    IntStream.range(0, 30).forEach(number -> writeUnannounced(run("run-" + number, number)));
    assertThat(latest(reader, 99)).hasSize(30);

    RunRecord announced = run("run-19", 40);
    home(moto.variables()).store().folder(announced.ref()).save(announced);
    writeUnannounced(run("of-an-old-worker", 41));
    writeUnannounced(run("run-29", 42));
    delete(run("run-28", 28));
    assertThat(latest(reader, 5))
        .map(RunSummary::id)
        .containsExactly("run-29", "of-an-old-worker", "run-19", "run-29", "run-27");

    writeUnannounced(run("run-9", 43));
    IntStream.range(0, 4).forEach(look -> latest(reader, 1));
    assertThat(latest(reader, 1)).map(RunSummary::id).containsExactly("run-9");
  }

  @Test
  void pageOfNamesStartsRightAfterTheLastOne() {
    Stream.of("a", "a-1", "a0", "b").forEach(id -> writeUnannounced(run(id, 1)));
    var s3 = new S3Prefix("s3://" + BUCKET + "/" + prefix, moto.variables());

    assertThat(s3.foldersAfter("runs/", "")).containsExactly("a-1", "a", "a0", "b");
    assertThat(s3.foldersAfter("runs/", "a-1")).containsExactly("a", "a0", "b");
    assertThat(s3.foldersAfter("runs/", "a")).containsExactly("a0", "b");
  }

  private static List<RunSummary> latest(Home home, int most) {
    return ask(home, index -> index.latest(most));
  }

  private static <T> T ask(Home home, Function<RunIndex, T> question) {
    try (var index = new RunIndex(home, Assertions::fail)) {
      return question.apply(index);
    }
  }

  private Home home(Map<String, String> aws) {
    var variables = new HashMap<>(aws);
    variables.put("SORTIE_HOME", folder.resolve(UUID.randomUUID().toString()).toString());
    variables.put("SORTIE_STORE", "s3://" + BUCKET + "/" + prefix);
    return Home.of(variables);
  }

  private void writeUnannounced(RunRecord run) {
    moto.s3()
        .putObject(
            it -> it.bucket(BUCKET).key(key(run)),
            RequestBody.fromString(Json.MAPPER.valueToTree(run).toString()));
  }

  private void delete(RunRecord run) {
    moto.s3().deleteObject(it -> it.bucket(BUCKET).key(key(run)));
  }

  private String key(RunRecord run) {
    return String.join("/", prefix, "runs", run.id(), run.key(), "run.json");
  }

  private static RunRecord run(String id, int second) {
    Instant time = Instant.ofEpochSecond(second);
    var figure = new Figure("step", Map.of(), "speed", 1, "", Metric.Better.HIGHER, null, false);
    return BareRecords.of(
            id,
            RunRef.key(time, "00000000"),
            1,
            "job",
            Status.SUCCEEDED,
            time,
            time,
            new JobRequest("job.yaml", null, Map.of(), null, null, null))
        .judged(Map.of(), List.of(figure), List.of());
  }
}
