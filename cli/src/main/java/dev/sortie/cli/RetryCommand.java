package dev.sortie.cli;

import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobException;
import dev.sortie.run.RunRecord;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "retry",
    description =
        "Run a job again as its file now is, skipping the unchanged steps that succeeded.")
final class RetryCommand implements Callable<Integer> {
  @Parameters(paramLabel = "RUN", description = "The run to go on from.")
  String run;

  @Mixin StartOptions starting;

  @Override
  public Integer call() throws JobException, IOException {
    Site site = Site.here();
    RunRecord before = RunHandle.stored(site, run).awaitRecord();
    if (!before.status().ended()) {
      throw new WrongCall("%1$s is still going. First: sortie cancel %1$s".formatted(run));
    }
    JobRequest then = before.request();
    return starting.start(
        site,
        new JobRequest(
            then.job(),
            then.yaml(),
            then.params(),
            then.cluster(),
            null,
            run,
            then.name(),
            then.steps(),
            then.up(),
            false,
            then.vars(),
            null,
            null));
  }
}
