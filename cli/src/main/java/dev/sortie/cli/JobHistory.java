package dev.sortie.cli;

import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.results.Result;
import dev.sortie.store.Home;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Finds the stored results of the job that a user names. */
final class JobHistory {
  private JobHistory() {}

  /** By the job's name or its file, the oldest first. Empty if it has no run with figures. */
  static List<Result> of(Site site, String job) throws JobException {
    boolean file =
        job.contains("/")
            || (job.matches(".*\\.(ya?ml|json)") && Files.isRegularFile(Path.of(job)));
    return Result.ofJob(
        site.home().store(), file ? JobReader.nameOf(job, Home.userHome(site.environment())) : job);
  }

  static WrongCall none(String job) {
    return new WrongCall(
        "no run of the job \"%s\" has ended with a metric. `sortie ls` lists the runs and their jobs."
            .formatted(job));
  }
}
