package dev.sortie.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.command.CommandId;
import dev.sortie.command.Threads;
import dev.sortie.job.JobRequest;
import dev.sortie.results.Judge;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.session.Session;
import dev.sortie.store.internal.BareRecords;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreTest {
  @TempDir Path root;
  private Store store;
  private RunFolder run;

  @BeforeEach
  void open() {
    store = new Store(root);
    run = store.folder(new RunRef("run", "key", null));
  }

  @Test
  void workerThatWakesLateCannotPutAnOldRecordBack() {
    run.save(record("run", 5, Status.RUNNING));
    run.save(record("run", 4, Status.RUNNING));
    assertThat(run.record().orElseThrow().revision()).isEqualTo(5);

    run.save(record("run", 6, Status.CANCELLED));
    run.save(record("run", 9, Status.RUNNING));
    assertThat(run.record().orElseThrow().status()).isEqualTo(Status.CANCELLED);
  }

  @Test
  void latestOfRecordsSavedSideBySideStays() {
    for (int round = 0; round < 30; round++) {
      int first = round * 8;

      IntStream.range(first, first + 8)
          .mapToObj(
              revision ->
                  CompletableFuture.runAsync(
                      () -> run.save(record("run", revision, Status.RUNNING)), Threads.POOL))
          .toList()
          .forEach(CompletableFuture::join);

      assertThat(run.record().orElseThrow().revision()).isEqualTo(first + 7);
    }
  }

  @Test
  void logThatWasNamedInPersianDigitsIsFoundAndANewOneIsNotNamedSo() throws IOException {

    Path folder = Files.createDirectories(run.logs().resolve("train/node-0"));
    Files.writeString(folder.resolve("۱۲-main.stdout"), "old");
    Event command = Event.started(new CommandId("train", 12, "main", false), 0, Event.Role.MAIN);

    assertThat(run.log(command, "stdout").path()).hasContent("old");
    assertThat(run.logToWrite(command, "stdout").path()).hasFileName("12-main.stdout");
  }

  @Test
  void firstValueRememberedCounts() {
    run.remember("began", String.class, "first");

    assertThat(run.remember("began", String.class, "second")).isEqualTo("first");
  }

  @Test
  void anyWorkflowIdHasAFolderOfItsOwnInsideTheStore() {
    var ids = List.of("..", ".", "a/../../b", "%2E.", "größe *", "x".repeat(900));
    ids.forEach(
        id -> store.folder(new RunRef(id, "key", null)).save(record(id, 1, Status.RUNNING)));

    assertThat(store.all()).hasSameSizeAs(ids);
    assertThat(ids)
        .map(id -> store.latest(id).orElseThrow().record().orElseThrow().id())
        .isEqualTo(ids);
  }

  @Test
  void noArtifactsNameLeadsOutOfItsFolder() throws IOException {
    var random = new Random(1);
    List<String> pieces = List.of("../", "/", "./", "a/", "..", "~/", "\\");
    for (int round = 0; round < 200; round++) {
      var name = new StringBuilder();
      random.ints(6, 0, pieces.size()).forEach(i -> name.append(pieces.get(i)));
      run.keepArtifact("step", 0, name + "file" + round, false, InputStream.nullInputStream());
    }

    try (var files = Files.walk(run.artifacts().resolve("step/node-0"))) {
      assertThat(files.filter(Files::isRegularFile)).hasSize(200);
    }
  }

  @Test
  void journalGivesEachEventOnceAndGetsPastAWriteThatWasCutShort() throws IOException {
    Event one = Event.notice(0, "one\n{\"kind\"");
    Event two = Event.notice(1, "two");
    Journal reader = run.journal();
    run.journal().add(one);
    Files.writeString(
        root.resolve("runs/run/key/journal.jsonl"), "{\"kind\":\"sta", StandardOpenOption.APPEND);
    assertThat(reader.readNew()).containsExactly(one);

    run.journal().add(two);
    run.journal().add(one);

    assertThat(reader.readNew()).containsExactly(two);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{\"id\": \"da", "null", "{}", "[]", "{\"status\": \"odd\"}"})
  void damagedRecordIsLeftOutWithAWarning(String damage) throws IOException {
    run.save(record("run", 1, Status.SUCCEEDED));
    Path file = Files.createDirectories(root.resolve("runs/damaged/key")).resolve("run.json");
    Files.writeString(file, damage);
    var warnings = new ArrayList<String>();

    assertThat(store.fromEach(RunFolder::record, warnings::add))
        .map(RunRecord::id)
        .containsExactly("run");
    assertThat(warnings).singleElement().asString().contains(file + " is damaged");
  }

  @Test
  void pruneTakesOnlyTheCopiesThatHaveLongBeenUnused() throws IOException {
    Path old = Files.createFile(Files.createDirectories(root.resolve("logs")).resolve("old"));
    Path used = Files.createFile(old.resolveSibling("used"));
    for (Path file : List.of(old, used, root.resolve("logs"))) {
      Files.setLastModifiedTime(file, FileTime.from(Instant.EPOCH));
    }

    S3Cache.inUse(used);
    S3Cache.prune(root.toFile());

    assertThat(old).doesNotExist();
    assertThat(used).exists();
  }

  @Test
  void warningInTheJournalReachesTheFinalRecord(@TempDir Path home) {
    RunRecord ended = record("slow", 1, Status.SUCCEEDED);
    var session =
        new Session(Home.of(Map.of("SORTIE_HOME", home.toString())), ended.ref(), Map.of());
    session.folder().journal().add(Event.notice(1, "waiting for cloud-init"));
    session.folder().journal().add(Event.notice(1, Event.WARNING + "cloud-init is still busy"));

    assertThat(new Judge(session).conclude(ended).warnings())
        .containsExactly("node 1: cloud-init is still busy");
  }

  private static RunRecord record(String id, long revision, Status status) {
    var request = new JobRequest("job.yaml", null, Map.of(), null, null, null);
    return BareRecords.of(id, "key", revision, "job", status, Instant.EPOCH, null, request);
  }
}
