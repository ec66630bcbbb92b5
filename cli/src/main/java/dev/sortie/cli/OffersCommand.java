package dev.sortie.cli;

import dev.sortie.client.OffersClient;
import dev.sortie.run.GpuOffer;
import dev.sortie.view.Summary;
import dev.sortie.view.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "offers",
    description = "List what nodes with some GPUs cost on EC2, cheapest first.")
final class OffersCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "GPUS",
      description = "On each node: N or MODEL:N, such as H100:8. Several with commas.")
  String gpus;

  @Option(names = "--count", paramLabel = "N", description = "How many nodes. Default: 1.")
  int count = 1;

  @Option(
      names = "--region",
      paramLabel = "REGION",
      split = ",",
      description = "Look here; may be repeated. Default: your shell's region.")
  List<String> regions = new ArrayList<>();

  @Option(names = "--json", description = "Print a list.")
  boolean json;

  @Override
  public Integer call() throws IOException {
    OffersClient.Offers found = ShellClient.open().offers().list(gpus, count, regions);
    found.notices().forEach(System.err::println);
    if (json) {
      JsonOutput.print(found.offers());
    } else if (found.offers().isEmpty()) {
      System.err.println(
          "No zone there offers them on demand or as spot instances. Try another --region.");
    } else {
      System.out.print(table(found.offers()));
    }
    return 0;
  }

  private static Table table(List<GpuOffer> offers) {
    var table = new Table();
    table.row("PER HOUR", "TYPE", "GPUS", "ZONE", "MARKET", "SCORE", "NOTE");
    for (GpuOffer it : offers) {
      table.row(
          it.dollarsPerHour() == null ? "unknown" : Summary.dollars(it.dollarsPerHour()),
          it.instanceType(),
          it.gpus(),
          it.zone(),
          it.market().replace('_', ' '),
          it.spotScore() == null ? "" : it.spotScore() + "/10",
          note(it));
    }
    return table;
  }

  /** What a reservation holds counts against the quota already. */
  private static String note(GpuOffer offer) {
    var notes = new ArrayList<String>();
    if (offer.reservedNodes() > 0) {
      notes.add(offer.reservedNodes() + " reserved");
    }
    if (offer.quotaNodes() != null
        && offer.quotaNodes() < offer.count()
        && offer.reservedNodes() < offer.count()) {
      notes.add("the quota has room for " + offer.quotaNodes());
    }
    return String.join("; ", notes);
  }
}
