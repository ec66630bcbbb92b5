package dev.sortie.cli;

import static java.util.stream.Collectors.joining;

import dev.sortie.access.Door;
import dev.sortie.access.SshAliases;
import dev.sortie.api.StepType;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.job.Job;
import dev.sortie.job.NodeSelection;
import dev.sortie.job.Step;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.session.Session;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.ClusterFolder;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Standing;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The nodes that a command such as {@code ssh} is aimed at: a named cluster's, or a run's.
 *
 * @param session of the run whose variables and work folder the command gets
 */
record Target(String name, Session session, List<ClusterNode> nodes) {
  /** The options of the commands that go in. */
  static final class Options {
    @Option(names = "--in", paramLabel = "STEP", description = "Go into this step's container.")
    @Nullable String container;

    @Option(
        names = "--job",
        paramLabel = "JOB",
        description =
            "Use the work folder of the job with this name. Default: the one that ran last.")
    @Nullable String job;
  }

  static Target find(Site site, String name, @Nullable String job)
      throws IOException, ClusterFailure {
    if (KeptCluster.exists(site, name)) {
      return ofCluster(new KeptCluster(site, name), job);
    }
    RunFolder folder =
        site.home()
            .store()
            .latest(name)
            .orElseThrow(
                () ->
                    new WrongCall(
                        "there is no cluster or run \"%s\". `sortie clusters` lists them."
                            .formatted(name)));
    RunRecord run = folder.record().orElseThrow();
    String cluster = run.job().isEmpty() ? null : folder.job().cluster().name();
    if (run.status().ended() && cluster != null && KeptCluster.exists(site, cluster)) {
      return ofCluster(new KeptCluster(site, cluster), run.job());
    }
    if (!run.hasMachines() || folder.nodes().isEmpty()) {
      throw new WrongCall(
          run.hasMachines()
              ? "run %s has no machines yet.".formatted(name)
              : "run %s has given its machines back. `hold_on_failure` or a cluster's `name` would keep them."
                  .formatted(name));
    }
    var nodes =
        folder.nodes().stream()
            .map(
                node ->
                    folder
                        .standing(node.machine().identity())
                        .map(Standing::address)
                        .map(address -> node.on(node.machine().at(address)))
                        .orElse(node))
            .toList();
    return new Target(name, new Session(site.home(), run.ref(), site.environment()), nodes);
  }

  private static Target ofCluster(KeptCluster cluster, @Nullable String job)
      throws IOException, ClusterFailure {
    Site site = cluster.site();
    List<ClusterNode> nodes = cluster.awakeNodes();
    RunRef run = Objects.requireNonNull(cluster.record().holding()).run();
    if (job != null) {
      Map<String, ClusterFolder.Memory> jobs = cluster.folder().memories();
      if (!jobs.containsKey(job)) {
        throw new WrongCall(
            "no job \"%s\" has run on %s. These have: %s"
                .formatted(job, cluster.name(), String.join(", ", jobs.keySet())));
      }
      run = jobs.get(job).run();
      nodes = nodes.stream().map(node -> node.forJob(job)).toList();
    }
    var session = new Session(site.home(), run, site.environment());
    new SshAliases(site.home(), site.environment(), cluster.name())
        .write(
            session.provider(session.job().cluster()),
            nodes.stream().map(ClusterNode::machine).toList());
    return new Target(cluster.name(), session, nodes);
  }

  ClusterNode node(int rank) {
    if (rank < 0 || rank >= nodes.size()) {
      throw new WrongCall(
          "%s has no node %d. Its ranks are 0 to %d.".formatted(name, rank, nodes.size() - 1));
    }
    return nodes.get(rank);
  }

  /** With no ranks: to every node, or each that has the container. */
  List<Door> doors(List<Integer> ranks, @Nullable String container) throws IOException {
    Job job = session.job();
    NodeSelection all =
        container == null ? NodeSelection.ALL : containerStep(container).place().nodes();
    var doors = new ArrayList<Door>();
    for (int rank :
        ranks.isEmpty() ? all.among(job.cluster().groupByRank()) : new TreeSet<>(ranks)) {
      doors.add(new Door(session, nodes, node(rank), container));
    }
    return doors;
  }

  /** With no rank: to the first node, or the first that has the container. */
  Door door(@Nullable Integer rank, @Nullable String container) throws IOException {
    int first =
        container == null
            ? 0
            : containerStep(container)
                .place()
                .nodes()
                .among(session.job().cluster().groupByRank())
                .stream()
                .findFirst()
                .orElse(0);
    return doors(List.of(Objects.requireNonNullElse(rank, first)), container).get(0);
  }

  private Step containerStep(String id) {
    StepTypes types = StepTypes.installed();
    List<Step> containers =
        session.job().allSteps().stream()
            .filter(
                step -> types.find(step.action().type()).filter(StepType::enterable).isPresent())
            .toList();
    return containers.stream()
        .filter(step -> step.id().equals(id))
        .findFirst()
        .orElseThrow(
            () ->
                new WrongCall(
                    "the job %s has no container step \"%s\". It has: %s"
                        .formatted(
                            session.job().name(),
                            id,
                            containers.isEmpty()
                                ? "none"
                                : containers.stream().map(Step::id).collect(joining(", ")))));
  }
}
