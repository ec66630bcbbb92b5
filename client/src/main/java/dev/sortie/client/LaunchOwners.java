package dev.sortie.client;

import dev.sortie.engine.Workflows;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRef;
import dev.sortie.store.RunFolder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Finds out whether a run or a named cluster still answers for what was launched. */
record LaunchOwners(ClientContext context) {
  /** Why something is there. */
  enum State {
    ACTIVE,
    KEPT,
    ORPHANED
  }

  record Found(ProviderSpecifics.Launched launched, State state) {
    List<String> instances() {
      return launched.resources().stream()
          .filter(it -> !it.state().isEmpty())
          .map(it -> it.id() + " " + it.state())
          .toList();
    }
  }

  /** The cloud is asked before Temporal, so that a run which starts meanwhile is no orphan. */
  List<Found> find(List<String> regions, Consumer<String> onFailure) throws IOException {
    var found = new ArrayList<Found>();
    var providers = new ProviderSpecifics(context);
    var all = new ArrayList<>(providers.launched(regions, onFailure));
    all.addAll(providers.pods(onFailure));
    for (var launched : all) {
      boolean inUse = context.ask(engine -> inUse(engine.workflows(), launched));
      found.add(
          new Found(
              launched, inUse ? State.ACTIVE : launched.kept() ? State.KEPT : State.ORPHANED));
    }
    return found;
  }

  /**
   * By the run that made it, or by a retry or a named cluster that took it over. An unfinished run
   * that Temporal has never heard of may be another engine's, so it counts until its instances have
   * stopped.
   */
  private boolean inUse(Workflows workflows, ProviderSpecifics.Launched launched) {
    String key = launched.runKey();
    for (NamedCluster cluster : context.store().clusters()) {
      if (ProviderSpecifics.holds(cluster, key) && workflows.keeps(cluster.name())) {
        return true;
      }
    }
    boolean running =
        launched.resources().stream().anyMatch(it -> it.state().matches(".* (pending|running)"));
    // Machines are terminated on this answer, so it comes from the store itself.
    for (RunFolder folder : context.store().all()) {
      var cluster =
          folder
              .record()
              .filter(
                  run ->
                      run.hasMachines()
                          && (run.key().equals(key) || run.request().retryOf() != null))
              .filter(run -> folder.launchedBy().orElse(key).equals(key))
              .map(run -> run.ref().clusterWorkflowId());
      if (cluster
          .filter(id -> workflows.mayBeOpen(id, "") || (running && !workflows.knows(id)))
          .isPresent()) {
        return true;
      }
    }
    return workflows.mayBeOpen(new RunRef(launched.runId(), key, null).clusterWorkflowId(), "");
  }
}
