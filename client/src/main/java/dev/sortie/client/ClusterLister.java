package dev.sortie.client;

import dev.sortie.results.internal.RunIndex;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.store.RunFolder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Puts together the state of clusters from the store and the cloud. */
record ClusterLister(ClientContext context, Function<NamedCluster, Optional<ClusterCost>> meter) {
  /** One that asks the providers what their machines have cost. */
  ClusterLister(ClientContext context) {
    this(context, new ProviderSpecifics(context)::cost);
  }

  List<ClusterStatus> all(List<LaunchOwners.Found> inClouds) {
    var unlisted = new LinkedHashMap<String, LaunchOwners.Found>();
    inClouds.forEach(found -> unlisted.put(found.launched().runKey(), found));
    var clusters = new ArrayList<ClusterStatus>();
    var tenants = new HashSet<String>();
    for (NamedCluster kept : context.store().clusters()) {
      NamedClusterHandle.tenants(kept).forEach(it -> tenants.add(it.key()));
      Optional<LaunchOwners.Found> found =
          unlisted.keySet().stream()
              .filter(key -> ProviderSpecifics.holds(kept, key))
              .findAny()
              .or(() -> Optional.ofNullable(kept.holder()).map(it -> it.run().key()))
              .map(unlisted::get)
              .filter(it -> it.state() == LaunchOwners.State.ACTIVE);
      found.ifPresent(unlisted.values()::remove);
      clusters.add(named(kept, found));
    }
    for (RunFolder folder : context.index(RunIndex::unfinished)) {
      RunRecord run =
          folder
              .record()
              .filter(it -> it.hasMachines() && it.runs().isEmpty() && !tenants.contains(it.key()))
              .orElse(null);
      var found = run == null ? null : unlisted.get(folder.launchedBy().orElse(run.key()));
      if (run != null && (found == null || found.state() == LaunchOwners.State.ACTIVE)) {
        unlisted.values().remove(found);
        clusters.add(ofRun(run, found));
      }
    }
    for (LaunchOwners.Found found : unlisted.values()) {
      clusters.add(
          new ClusterStatus(
              "",
              found.launched().runId(),
              found.state().name().toLowerCase(Locale.ROOT),
              found.launched().region(),
              found.instances(),
              null,
              List.of(),
              null));
    }
    return List.copyOf(clusters);
  }

  ClusterStatus named(NamedCluster kept, Optional<LaunchOwners.Found> found) {
    Optional<ClusterCost> cost = meter.apply(kept);
    NamedCluster.Holding holding = kept.holding();
    List<String> machines =
        found
            .map(LaunchOwners.Found::instances)
            .orElse(holding == null ? List.of() : holding.estate().claim().machines());
    String state;
    if (holding == null || (kept.holder() != null && holding.stopped())) {
      state = "starting";
    } else if (kept.holder() != null) {
      state = "running";
    } else {
      state =
          holding.stopped()
                  || cost.filter(it -> it.running() == 0).isPresent()
                  || (found.isPresent()
                      && machines.stream().allMatch(it -> it.matches(".* stop(ped|ping)")))
              ? "stopped"
              : "idle";
    }
    return new ClusterStatus(
        kept.name(),
        kept.holder() == null ? "" : kept.holder().run().id(),
        state,
        found.map(it -> it.launched().region()).or(() -> ProviderSpecifics.region(kept)).orElse(""),
        machines,
        holding == null ? null : holding.deadline(),
        kept.waiting().stream().map(it -> it.run().id()).toList(),
        cost.orElse(null));
  }

  private ClusterStatus ofRun(RunRecord run, LaunchOwners.@Nullable Found found) {
    return new ClusterStatus(
        "",
        run.id(),
        run.heldUntil() == null ? "running" : "held",
        found == null ? new ProviderSpecifics(context).region(run) : found.launched().region(),
        found == null
            ? run.nodes().stream().map(RunRecord.NodeRecord::identity).toList()
            : found.instances(),
        run.deadline(),
        List.of(),
        null);
  }
}
