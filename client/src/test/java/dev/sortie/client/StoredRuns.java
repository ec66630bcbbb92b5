package dev.sortie.client;

import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobException;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import dev.sortie.run.Transfer;
import dev.sortie.store.RunFolder;
import dev.sortie.store.internal.BareRecords;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Writes runs into a store as a worker would, so that a client can be tested with no engine. */
final class StoredRuns {
  final List<Transfer> transfers = new ArrayList<>();
  private final Path folder;
  private int keys = 10_000_000;

  StoredRuns(Path folder) {
    this.folder = folder;
  }

  /** All share one store. */
  ClientContext context(String home, String user) {
    var variables =
        Map.of(
            "HOME",
            folder.toString(),
            "USER",
            user,
            "SORTIE_HOME",
            home,
            "SORTIE_STORE",
            "team/store");
    return ClientContext.of(new ClientOptions(variables, folder, notice -> {}, transfers::add));
  }

  RunsClient client() {
    return new RunsClient(context("home", "ann"));
  }

  RunFolder add(String id, Status status, String yaml) throws JobException {
    ClientContext context = context("home", "ann");
    Job job = new JobsClient(context).check(RunRequest.ofYaml(yaml)).jobs().get(0);
    var request = new JobRequest(null, yaml, Map.of(), null, null, null);
    var record =
        BareRecords.of(
            id,
            "k-" + keys++,
            1,
            job.name(),
            status,
            Instant.EPOCH,
            status.ended() ? Instant.EPOCH : null,
            request);
    RunFolder run = context.store().folder(record.ref());
    run.save(job);
    run.save(record);
    return run;
  }

  /** Its record has the job's steps, each of which has ended as the run did. */
  RunFolder addWithSteps(String id, Status status, String yaml) throws JobException {
    RunFolder run = add(id, status, yaml);
    List<StepRecord> steps =
        run.job().allSteps().stream()
            .map(step -> StepRecord.pending(step, null, 1).endedAs(status, null, Instant.EPOCH))
            .toList();
    run.save(run.record().orElseThrow().withParts(steps, List.of(), List.of()));
    return run;
  }

  RunFolder add(String id) throws JobException {
    return add(id, Status.SUCCEEDED, "{name: job, steps: [{id: a, run: x}, {id: b, run: x}]}");
  }

  RunFolder startedBy(ClientContext user, String id) throws JobException {
    RunFolder run = add(id);
    new OwnRuns(user).add(new RunHandle(user, id, run.key()));
    return run;
  }
}
