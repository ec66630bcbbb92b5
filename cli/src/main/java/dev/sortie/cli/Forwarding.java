package dev.sortie.cli;

import dev.sortie.access.Tunnel;
import dev.sortie.command.Transport;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Job;
import dev.sortie.job.Machines;
import dev.sortie.job.Step;
import dev.sortie.metrics.Lines;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import dev.sortie.session.Session;
import dev.sortie.store.Event;
import dev.sortie.store.RunFolder;
import dev.sortie.store.StoreFailure;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The tunnels that one command keeps open. */
final class Forwarding implements AutoCloseable {
  private final Site site;
  private final List<Tunnel> tunnels = new ArrayList<>();
  private final Map<String, Tunnel> byStep = new HashMap<>();
  private final Set<String> shown = new HashSet<>();
  private final Queue<Event> news = new ConcurrentLinkedQueue<>();
  private @Nullable Session run;

  /** A background step that has a {@code port}, and is ready. */
  record Offer(String step, int rank, int port, String path) {
    static List<Offer> among(Job job, List<StepRecord> records) {
      var offers = new ArrayList<Offer>();
      for (Step step : job.allSteps()) {
        Integer port = step.service() == null ? null : step.service().port();
        if (port != null) {
          records.stream()
              .filter(it -> it.id().equals(step.id()) && it.done() && it.status() != Status.FAILED)
              .filter(it -> it.nodeCount() > 0)
              .forEach(
                  it ->
                      offers.add(
                          new Offer(
                              step.id(),
                              step.place().nodes().among(job.cluster().groupByRank()).get(0),
                              port,
                              Lines.plain(it.outputs().getOrDefault("path", "")))));
        }
      }
      return offers;
    }

    String url(int localPort) {
      return "http://localhost:" + localPort + (path.startsWith("/") ? "" : "/") + path;
    }
  }

  Forwarding(Site site) {
    this.site = site;
  }

  /** Forwards the ports of a run's steps as they get ready, and tells where to. */
  void keepUpWith(RunFolder folder, RunRecord record, Consumer<Event> tell) throws IOException {
    if (record.nodes().isEmpty() || record.status().ended()) {
      return;
    }
    if (run == null) {
      run = new Session(site.home(), record.ref(), site.environment());
    }
    if (Directions.onlyPrepares(run.job())) {
      return;
    }
    for (Offer offer : Offer.among(run.job(), record.steps())) {
      if (shown.add(offer.toString())) {
        ClusterNode node = folder.nodes().get(offer.rank());
        Consumer<String> note =
            text ->
                news.add(
                    new Event(
                        Event.Kind.NOTICE, offer.step(), 0, Event.NO_NODE, Event.Role.NONE, text));
        ClusterSpec spec = run.job().cluster();
        int local = offer.port();
        if (!(spec.machines() instanceof Machines.Local)) {
          if (!byStep.containsKey(offer.step())) {
            Transport way;
            try {
              way = run.transport(spec, node.machine());
            } catch (StoreFailure e) {
              note.accept("its port is not forwarded: " + e.getMessage());
              continue;
            }
            byStep.put(offer.step(), open(Tunnel.listenNear(local), way, node, offer.port(), note));
          }
          local = Objects.requireNonNull(byStep.get(offer.step())).localPort();
        }
        note.accept(offer.url(local));
      }
    }
    while (!news.isEmpty()) {
      tell.accept(news.remove());
    }
  }

  Tunnel open(
      ServerSocket listener,
      Transport way,
      ClusterNode node,
      int port,
      Consumer<String> onTrouble) {
    var tunnel = new Tunnel(listener, way, node.ip(), port, onTrouble);
    tunnels.add(tunnel);
    return tunnel;
  }

  @Override
  public void close() throws IOException {
    for (Tunnel tunnel : tunnels) {
      tunnel.close();
    }
  }
}
