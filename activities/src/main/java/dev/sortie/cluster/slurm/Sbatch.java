package dev.sortie.cluster.slurm;

import static java.util.stream.Collectors.joining;

import dev.sortie.cluster.internal.NodeNotice;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.command.Workspace;
import dev.sortie.job.Machines;
import dev.sortie.shell.internal.ShellFiles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Writes what {@code sbatch} is given: the job's script and its options. */
record Sbatch(Machines.Slurm settings, RunContext context) {
  /** For the last copy of a checkpoint, beside the steps' grace. */
  private static final Duration LAST_COPY = Duration.ofSeconds(50);

  private static final String RESIDENT =
      NodeNotice.FUNCTIONS + ShellFiles.withoutComments(Sbatch.class, "resident.sh");
  private static final String BATCH = ShellFiles.withoutComments(Sbatch.class, "batch.sh");

  String script(String name) {
    Duration warning = context.job().get().timeToStop().plus(LAST_COPY);
    boolean hasGpus =
        !settings.gpus().isEmpty()
            || settings.jobId() != null
            || settings.options().stream().anyMatch(it -> it.matches("--(exclusive|gres|gpus).*"));
    return "#!/bin/bash\nname=%s count=%s idle_seconds=%s warning_seconds=%s has_gpus=%s resident=%s\n%s"
        .formatted(
            name,
            context.count(),
            settings.idleTimeout().toSeconds(),
            warning.toSeconds(),
            hasGpus,
            Workspace.quote(RESIDENT),
            BATCH);
  }

  /** Of two like options sbatch takes the last. */
  List<String> options(SlurmProvider.Request request) {
    // A login node's low limits are not for a training.
    var options = new ArrayList<>(List.of("--propagate=NONE"));
    if (!request.gres().isEmpty()) {
      options.add("--gres=" + request.gres());
      options.add("--mincpus=" + request.gres().replaceFirst(".*:", ""));
    }
    options.addAll(settings.options());
    options.add("--nodes=" + context.count());
    if (!request.excluded().isEmpty()) {
      options.add(
          Stream.concat(values("--exclude=").stream(), request.excluded().stream())
              .collect(joining(",", "--exclude=", "")));
    }
    return options;
  }

  List<String> partitions() {
    return values("--partition=");
  }

  private List<String> values(String option) {
    return settings.options().stream()
        .filter(word -> word.startsWith(option))
        .flatMap(word -> Stream.of(word.substring(option.length()).split(",", -1)))
        .toList();
  }
}
