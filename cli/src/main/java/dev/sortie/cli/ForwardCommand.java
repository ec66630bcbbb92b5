package dev.sortie.cli;

import dev.sortie.access.Tunnel;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.command.Transport;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Job;
import dev.sortie.job.Machines;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Remembered;
import java.io.IOException;
import java.net.BindException;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "forward",
    description = "Forward ports from the nodes' loopback to this machine's, until Ctrl-C.")
final class ForwardCommand implements Callable<Integer> {
  private static final Pattern PORTS = Pattern.compile("(?:(\\d{1,5}):)?(\\d{1,5})");
  private static final int HIGHEST_PORT = 65535;

  @Parameters(
      index = "0",
      paramLabel = "NAME",
      description = "The cluster's name, or the run's id.")
  String name;

  @Parameters(
      index = "1..*",
      paramLabel = "[LOCAL:]PORT",
      description = "Default: the ports of its background steps.")
  List<String> ports = new ArrayList<>();

  @Option(
      names = "--node",
      paramLabel = "RANK",
      description = "The node that has these ports. Default: the first.")
  int rank;

  /** The local port is null where any near the node's will do. */
  private record Wanted(Forwarding.Offer offer, @Nullable Integer local) {}

  @Override
  public Integer call() throws IOException, ClusterFailure, InterruptedException {
    var wanted = new ArrayList<>(ports.stream().map(this::read).toList());
    Site site = Site.here();
    Target target = Target.find(site, name, null);
    if (wanted.isEmpty()) {
      offers(site, target).forEach(offer -> wanted.add(new Wanted(offer, null)));
    }
    if (wanted.isEmpty()) {
      throw new WrongCall(
          "%1$s has no background step with a `port` now. Name one: sortie forward %1$s 8080"
              .formatted(name));
    }
    ClusterSpec spec = target.session().job().cluster();
    try (var forwarding = new Forwarding(site)) {
      for (Wanted one : wanted) {
        Forwarding.Offer offer = one.offer();
        ClusterNode node = target.node(offer.rank());
        int local = offer.port();
        if (!(spec.machines() instanceof Machines.Local)) {
          Transport way = target.session().provider(spec).transport(node.machine());
          local =
              forwarding
                  .open(listen(one), way, node, offer.port(), System.err::println)
                  .localPort();
        }
        System.out.println(offer.step() + ": " + offer.url(local));
      }
      System.out.flush();
      if (spec.machines() instanceof Machines.Local) {
        System.err.println("The nodes are on this machine, so nothing needs forwarding.");
      } else {
        System.err.println("Forwarding until Ctrl-C.");
        new CountDownLatch(1).await();
      }
    }
    return 0;
  }

  private Wanted read(String written) {
    var match = PORTS.matcher(written);
    if (!match.matches()
        || Stream.of(written.split(":", -1))
            .map(Integer::valueOf)
            .anyMatch(it -> it < 1 || it > HIGHEST_PORT)) {
      throw new WrongCall(
          "\"%s\" is no port. Write 6006, or 16006:6006 for another on this machine."
              .formatted(written));
    }
    int port = Integer.parseInt(match.group(2));
    return new Wanted(
        new Forwarding.Offer("port " + port, rank, port, ""),
        match.group(1) == null ? null : Integer.valueOf(match.group(1)));
  }

  private static ServerSocket listen(Wanted wanted) throws IOException {
    try {
      return wanted.local() == null
          ? Tunnel.listenNear(wanted.offer().port())
          : Tunnel.listenOn(wanted.local());
    } catch (BindException e) {
      throw new WrongCall(
          "port %d of this machine cannot be used: %s".formatted(wanted.local(), e.getMessage()));
    }
  }

  /** Those of the run in progress, and those that a named cluster keeps for any of its jobs. */
  private static Set<Forwarding.Offer> offers(Site site, Target target) {
    var offers = new LinkedHashSet<Forwarding.Offer>();
    Job job = target.session().job();
    target
        .session()
        .folder()
        .record()
        .filter(run -> !run.status().ended())
        .ifPresent(run -> offers.addAll(Forwarding.Offer.among(job, run.steps())));
    if (job.cluster().name() != null) {

      for (var memory : site.home().store().cluster(job.cluster().name()).memories().values()) {
        var lasting =
            memory.steps().values().stream()
                .filter(Remembered::lasting)
                .flatMap(it -> it.records().stream())
                .toList();
        offers.addAll(
            Forwarding.Offer.among(site.home().store().folder(memory.run()).job(), lasting));
      }
    }
    return offers;
  }
}
