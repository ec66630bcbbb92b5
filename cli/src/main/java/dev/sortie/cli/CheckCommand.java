package dev.sortie.cli;

import dev.sortie.job.Job;
import dev.sortie.reader.JobException;
import dev.sortie.view.Plan;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "check",
    description = "Validate a job and print its plan. Needs no engine and no cloud.")
final class CheckCommand implements Callable<Integer> {
  @Parameters(paramLabel = "JOB", description = "The job file.")
  String file;

  @Mixin JobOptions reading;
  @Mixin StepOption steps;

  @Override
  public Integer call() throws JobException {
    Site site = Site.here();
    Job job = JobOptions.read(site, reading.request(file, steps.ids), name -> true);
    System.out.print(Plan.of(job));
    job.exportedSecrets().stream()
        .filter(name -> !site.environment().containsKey(name))
        .forEach(
            name ->
                System.err.println(
                    "The secret " + name + " is not set in this shell; a run needs it."));
    return 0;
  }
}
