package dev.sortie.cli;

import dev.sortie.client.JobsClient;
import dev.sortie.client.SortieClient;
import dev.sortie.job.Iteration;
import dev.sortie.job.Job;
import dev.sortie.metrics.Lines;
import dev.sortie.reader.JobException;
import dev.sortie.view.Plan;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "check",
    description =
        "Validate a job and print its plan. Needs no engine; asks AWS only for the likely cost of a launch.")
final class CheckCommand implements Callable<Integer> {
  @Parameters(paramLabel = "JOB", description = "The job file.")
  String file;

  @Mixin JobOptions reading;
  @Mixin StepOption steps;

  @Override
  public Integer call() throws JobException {
    SortieClient sortie = ShellClient.open();
    JobsClient.CheckedJob checked = sortie.jobs().check(reading.request(file).withSteps(steps.ids));
    Job first = checked.jobs().get(0);
    Optional<String> cost = sortie.offers().likelyCost(first);
    if (checked.matrix()) {
      System.out.printf(
          "A matrix of %s runs, %s at a time:%n", checked.jobs().size(), checked.maxParallel());
      checked
          .jobs()
          .forEach(one -> System.out.println("  " + Lines.plain(Iteration.label(one.vars()))));
      System.out.printf("%nThe first of them:%n");
    }
    System.out.print(Plan.of(first, cost));
    for (String name : checked.unsetSecrets()) {
      System.err.printf(
          "The secret %s is not set %s; a run needs it.%n",
          name, sortie.isRemote() ? "on the server" : "in this shell");
    }
    return 0;
  }
}
