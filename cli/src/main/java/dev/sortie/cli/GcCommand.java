package dev.sortie.cli;

import dev.sortie.client.CloudResource;
import dev.sortie.client.ClustersClient;
import dev.sortie.view.Table;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "gc",
    description =
        "List what this installation has on EC2 or Kubernetes and no run answers for; remove it with --yes.")
final class GcCommand implements Callable<Integer> {
  @Option(names = "--yes", description = "Terminate and delete what is listed.")
  boolean yes;

  @Mixin RegionOption where;

  private int failuresShown;

  @Override
  public Integer call() throws IOException {
    ClustersClient clusters = ShellClient.open().clusters();
    ClustersClient.Orphans orphans;
    if (yes) {
      orphans = clusters.removeOrphans(where.regions, this::print, System.err::println);
      orphans.failures().stream().skip(failuresShown).forEach(System.err::println);
    } else {
      orphans = clusters.orphans(where.regions);
      print(orphans);
    }
    return orphans.failures().isEmpty() ? 0 : Main.FAILED;
  }

  private void print(ClustersClient.Orphans orphans) {
    orphans.failures().forEach(System.err::println);
    failuresShown = orphans.failures().size();
    if (orphans.found().isEmpty()) {
      System.err.println(
          failuresShown == 0
              ? "Nothing is orphaned."
              : "Nothing is orphaned where there was an answer.");
      return;
    }
    var table = new Table();
    table.row("RUN", "REGION", "KIND", "ID", "STATE");
    for (ClustersClient.Orphan orphan : orphans.found()) {
      for (CloudResource it : orphan.resources()) {
        table.row(orphan.run(), orphan.region(), it.kind(), it.id(), it.state());
      }
    }
    System.out.print(table);
    if (!yes) {
      System.err.println("Remove all of it, disks included, with: sortie gc --yes");
    }
  }
}
