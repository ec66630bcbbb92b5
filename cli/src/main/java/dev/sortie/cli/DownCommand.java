package dev.sortie.cli;

import dev.sortie.access.KeeperFiles;
import dev.sortie.job.ClusterSpec;
import dev.sortie.metrics.Lines;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRef;
import dev.sortie.store.Journal;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "down",
    description = "End a named cluster: cancel its runs, undo its setup and release its machines.")
final class DownCommand implements Callable<Integer> {
  @Parameters(paramLabel = "NAME", description = "The cluster's name.")
  String name;

  @Option(
      names = "--stop",
      description = "Only stop the machines, with their disks. The next use starts them.")
  boolean stop;

  @Override
  public Integer call() throws IOException {
    Site site = Site.here();
    var cluster = new KeptCluster(site, name);
    NamedCluster before = cluster.record();
    if (stop && before.spec().filter(ClusterSpec::canStop).isEmpty()) {
      throw new WrongCall(
          "EC2 cannot stop the spot instances of %1$s. To release them: sortie down %1$s"
              .formatted(name));
    }
    site.engine().ensure();
    if (!site.engine().workflows().keeps(name)) {
      KeeperFiles.remove(site.home(), name);
      System.err.printf(
          "The workflow of %s is gone, so it is only forgotten: nothing on its machines was stopped. See `sortie gc`.%n",
          name);
      return Main.FAILED;
    }
    Stream.concat(Stream.ofNullable(before.holder()), before.waiting().stream())
        .forEach(tenant -> System.err.println("Cancelling run " + tenant.run().id() + "."));
    Runnable progress = progressOf(site, before);
    Instant asked = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    site.engine().workflows().down(name, stop, asked);
    boolean kept =
        cluster
            .await(
                now -> {
                  progress.run();
                  return now.obeyed() != null && !now.obeyed().isBefore(asked);
                })
            .filter(now -> now.holding() != null)
            .isPresent();
    progress.run();
    System.out.println(
        "The cluster "
            + name
            + (stop && kept ? " is stopped. Its next use starts it." : " is down."));
    return 0;
  }

  /** Prints what is new in the cluster's own journal, which goes by the key of its last run. */
  private Runnable progressOf(Site site, NamedCluster cluster) {
    List<Journal> journals =
        Stream.concat(
                Stream.ofNullable(cluster.holding()).map(NamedCluster.Holding::run),
                Stream.ofNullable(cluster.holder()).map(NamedCluster.Tenant::run))
            .map(RunRef::key)
            .distinct()
            .map(
                key ->
                    site.home()
                        .store()
                        .folder(new RunRef(NamedCluster.workflowId(name), key, null))
                        .journal())
            .toList();
    journals.forEach(Journal::readNew);
    return () ->
        journals.forEach(
            journal ->
                journal.readNew().forEach(event -> System.err.println(Lines.plain(event.text()))));
  }
}
