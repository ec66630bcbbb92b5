package dev.sortie.store.internal;

import dev.sortie.job.JobRequest;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes records of runs that have no params, nodes or steps. */
public final class BareRecords {
  private BareRecords() {}

  /** What stands in for the record of a run whose job has not been read yet. */
  public static RunRecord unprepared(String id, String key, Instant started, JobRequest request) {
    return of(id, key, 0, "", Status.RUNNING, started, null, request);
  }

  public static RunRecord of(
      String id,
      String key,
      long revision,
      String job,
      Status status,
      Instant started,
      @Nullable Instant ended,
      JobRequest request) {
    return new RunRecord(
        RunRecord.FORMAT,
        id,
        key,
        revision,
        job,
        status,
        null,
        started,
        ended,
        null,
        null,
        null,
        request,
        Map.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of());
  }
}
