package dev.sortie.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.job.JobRequest;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import dev.sortie.store.Store;
import dev.sortie.store.internal.BareRecords;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RetryChainTest {
  @TempDir Path root;
  private int keys = 100;

  @Test
  void chainLeadsToItsFirstRunAlsoWhereIdsWereUsedAgain() {
    RunRecord first = run("a", retryOf(null));
    run("b", retryOf("a"));
    run("b", retryOf("b"));
    run("a", retryOf("other"));

    assertThat(firstId(first)).isEmpty();
    assertThat(firstId(run("c", retryOf("b")))).contains("a");
  }

  @Test
  void combinationOfAMatrixContinuesTheRunThatHadItsValues() {
    RunRecord grid = run("grid", retryOf(null));
    RunRecord small = child(grid, 1, "small");
    save(grid.withParts(List.of(), List.of(), List.of(small, child(grid, 2, "large"))));
    run("cancelled", retryOf("grid"));
    RunRecord again = run("again", retryOf("cancelled"));

    assertThat(firstId(small)).isEmpty();
    assertThat(firstId(child(again, 1, "large"))).contains("grid-2");
    assertThat(firstId(child(again, 2, "new"))).isEmpty();
  }

  private Optional<String> firstId(RunRecord run) {
    return new RetryChain(new Store(root)).firstId(run.ref(), run.request());
  }

  private RunRecord child(RunRecord parent, int number, String size) {
    return run(
        parent.id() + "-" + number, parent.request().child(parent.id(), Map.of("size", size), ""));
  }

  private static JobRequest retryOf(@Nullable String id) {
    return new JobRequest("job.yaml", null, Map.of(), null, null, id);
  }

  private RunRecord run(String id, JobRequest request) {
    return save(
        BareRecords.of(
            id, "key" + keys++, 1, "job", Status.FAILED, Instant.EPOCH, Instant.EPOCH, request));
  }

  private RunRecord save(RunRecord record) {
    new Store(root).folder(record.ref()).save(record);
    return record;
  }
}
