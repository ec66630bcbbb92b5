package dev.sortie.workflow;

import dev.sortie.job.Machines;
import dev.sortie.job.Step;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.RunRecord;
import dev.sortie.run.internal.Names;
import dev.sortie.workflow.internal.NodeLoss;
import dev.sortie.workflow.internal.Stubs;
import io.temporal.failure.ActivityFailure;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.Workflow;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Has lost nodes replaced, as often as {@code recover} allows. */
final class NodeRecovery implements NodeReplacer {
  private final ClusterWorkflow cluster;
  private final RunState state;
  private @Nullable String failure;
  private int deliveries;
  private int used;
  private boolean timeUp;

  NodeRecovery(ClusterWorkflow cluster, RunState state) {
    this.cluster = cluster;
    this.state = state;
  }

  @Override
  public boolean possible() {
    return (timeUp || used < state.job().cluster().recover())
        && failure == null
        && !CancellationScope.current().isCancelRequested();
  }

  /** A job with a checkpoint is meant to outlast an allocation, so that counts as no recovery. */
  @Override
  public void noteTimeUp() {
    timeUp =
        state.job().topLevel().stream()
            .flatMap(Step::asWritten)
            .anyMatch(it -> it.checkpoint() != null);
  }

  @Override
  public List<Integer> replace(List<Integer> ranks, IntFunction<String> why) {
    List<Integer> fresh = exchange(ranks, why);
    return fresh.isEmpty() || state.job().upload().isEmpty() ? fresh : sendFiles(fresh);
  }

  /** Returns these ranks, and any others that got new nodes since one was lost meanwhile. */
  List<Integer> sendFiles(List<Integer> ranks) {
    try {
      Stubs.run().sendFiles(state.run(), ranks);
      return ranks;
    } catch (ActivityFailure e) {
      int lost = NodeLoss.rankIn(e).filter(rank -> possible()).orElseThrow(() -> e);
      List<Integer> fresh = exchange(List.of(lost), rank -> "lost");
      if (fresh.isEmpty()) {
        throw e;
      }
      return sendFiles(Stream.concat(ranks.stream(), fresh.stream()).distinct().sorted().toList());
    }
  }

  private List<Integer> exchange(List<Integer> ranks, IntFunction<String> why) {
    boolean planned = timeUp;
    timeUp = false;
    used += planned ? 0 : 1;
    List<RunRecord.NodeRecord> before = state.nodes();
    int seen = deliveries;
    cluster.replace(ranks);
    Workflow.await(() -> deliveries != seen || failure != null);
    List<Integer> fresh = failure == null ? ranks : replacedAllTheSame(ranks, before);
    Machines machines = state.job().cluster().machines();
    boolean moved = machines.mayMove() && hasOtherNewNodes(ranks, before);
    boolean together = failure == null && (moved || machines.areReplacedTogether());
    if (together) {
      fresh = IntStream.range(0, before.size()).boxed().toList();
    }
    if (together && !planned) {
      List<String> causes =
          ranks.stream()
              .map(
                  rank ->
                      ClusterNode.label(rank, before.get(rank).address())
                          + " was "
                          + why.apply(rank))
              .toList();
      String outcome =
          moved
              ? " and could not be replaced in its zone, so the whole cluster moved"
              : ", so the run went on in a new allocation";
      state.warn(List.of(Names.some(causes) + outcome));
    }
    for (int rank : together ? List.<Integer>of() : ranks) {
      String old = ClusterNode.label(rank, before.get(rank).address());
      state.warn(
          List.of(
              fresh.contains(rank)
                  ? "%s was %s, and replaced by %s"
                      .formatted(old, why.apply(rank), state.nodes().get(rank).identity())
                  : "%s could not be replaced: %s".formatted(old, failure)));
    }
    return fresh;
  }

  private boolean hasOtherNewNodes(List<Integer> ranks, List<RunRecord.NodeRecord> before) {
    return before.stream()
        .filter(node -> !ranks.contains(node.rank()))
        .anyMatch(node -> !node.identity().equals(state.nodes().get(node.rank()).identity()));
  }

  /** A run can do without some of its bad nodes, so it takes what spares there were. */
  private List<Integer> replacedAllTheSame(List<Integer> ranks, List<RunRecord.NodeRecord> before) {
    if (ranks.stream().noneMatch(state.health()::isBad)) {
      return List.of();
    }
    state.nodes(Stubs.results().presentNodes(state.run()));
    return ranks.stream()
        .filter(rank -> !state.nodes().get(rank).identity().equals(before.get(rank).identity()))
        .toList();
  }

  void delivered() {
    deliveries++;
  }

  void failed(String why) {
    failure = why;
  }
}
