package dev.sortie.cli;

import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.lifecycle.JobCopy;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.reader.Reading;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Home;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how a job file is to be read. */
final class JobOptions {
  @Option(
      names = {"-p", "--param"},
      paramLabel = "NAME=VALUE",
      description = "Set one of the job's params.")
  Map<String, String> params = new LinkedHashMap<>();

  @Option(
      names = "--cluster",
      paramLabel = "FILE|NAME",
      description = "Replace the job's cluster block: by a file's, or by a cluster that is up.")
  @Nullable String cluster;

  JobRequest request(String job, List<String> steps) {
    return new JobRequest(job, null, params, cluster, null, null, null, steps, false, false);
  }

  JobRequest up(String job, @Nullable String name) {
    return new JobRequest(job, null, params, cluster, null, null, name, List.of(), true, false);
  }

  static Job read(Site site, JobRequest request, Predicate<String> secretIsSet)
      throws JobException {
    return readWhole(site, request, secretIsSet).first();
  }

  static Reading readWhole(Site site, JobRequest request, Predicate<String> secretIsSet)
      throws JobException {
    if (request.isOnS3()) {
      try (var copy = new JobCopy(request, site.environment())) {
        return copy.read(local -> readWhole(site, local, secretIsSet));
      }
    }
    return new JobReader(StepTypes.installed())
        .knowing(site.home().store()::specOf)
        .forWorkersElsewhere(site.workersAreElsewhere())
        .readWhole(request, Home.userHome(site.environment()), secretIsSet);
  }
}
