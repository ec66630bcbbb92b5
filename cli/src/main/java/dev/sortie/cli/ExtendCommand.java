package dev.sortie.cli;

import dev.sortie.job.Durations;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.view.Summary;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "extend",
    description = "Move the deadline of a run or a named cluster, which its max_duration set.")
final class ExtendCommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      paramLabel = "RUN|NAME",
      description = "The run's id, or the cluster's name.")
  String id;

  @Parameters(index = "1", paramLabel = "DURATION", description = "By how much, such as 2h.")
  String more;

  @Override
  public Integer call() throws IOException {
    Duration extra =
        Durations.parse(more)
            .orElseThrow(
                () -> new WrongCall("DURATION must have its unit, such as 90s, 5m, 1h30m or 2d."));
    Site site = Site.here();
    if (KeptCluster.exists(site, id)) {
      return extend(new KeptCluster(site, id), extra);
    }
    RunHandle run = RunHandle.current(site, id);
    RunRecord record =
        run.await(it -> !it.job().isEmpty() || it.status().ended(), (folder, it) -> {});
    if (!record.hasMachines() || record.deadline() == null) {
      throw new WrongCall(
          "run %s has %s."
              .formatted(
                  id, record.hasMachines() ? "no max_duration, and so no deadline" : "ended"));
    }
    Instant wanted = record.deadline().plus(extra);
    site.engine().ensure();
    site.engine().workflows().extend(record.ref(), wanted);
    RunRecord after =
        run.await(
            it -> !it.hasMachines() || (it.deadline() != null && !it.deadline().isBefore(wanted)),
            (folder, it) -> {});
    if (!after.hasMachines()) {
      System.err.println("Too late: run " + id + " has ended.");
      return Main.FAILED;
    }
    return moved(wanted);
  }

  private int extend(KeptCluster cluster, Duration extra) throws IOException {
    Instant wanted =
        cluster
            .await(it -> it.holding() != null)
            .flatMap(ExtendCommand::deadline)
            .orElseThrow(
                () ->
                    new WrongCall(
                        "the cluster %s has no deadline: it has no max_duration, or is stopped."
                            .formatted(id)))
            .plus(extra);
    cluster.site().engine().ensure();
    cluster.site().engine().workflows().extend(id, wanted);
    if (cluster
        .await(it -> deadline(it).filter(wanted::isAfter).isEmpty())
        .flatMap(ExtendCommand::deadline)
        .isEmpty()) {
      System.err.println("Too late: the deadline of " + id + " has struck.");
      return Main.FAILED;
    }
    return moved(wanted);
  }

  private static Optional<Instant> deadline(NamedCluster cluster) {
    return Optional.ofNullable(cluster.holding()).map(NamedCluster.Holding::deadline);
  }

  private int moved(Instant deadline) {
    System.out.println("The deadline of " + id + " is now " + Summary.clock(deadline) + ".");
    return 0;
  }
}
