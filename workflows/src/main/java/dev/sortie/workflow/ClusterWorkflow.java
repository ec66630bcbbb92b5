package dev.sortie.workflow;

import dev.sortie.job.ClusterSpec;
import dev.sortie.run.Estate;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Owns a run's machines and has the last word in its {@code run.json}. It is a child of the run
 * that is asked to cancel when the run closes, so it does its duty even after a terminate.
 */
@WorkflowInterface
public interface ClusterWorkflow {
  /** The error of a run that has reached its deadline. */
  String OVERDUE =
      "the run has reached its max_duration. Raise it, or use `sortie extend` in time.";

  /** The error of a run that has used its budget. */
  String OVER_BUDGET =
      "the run has used its budget. Raise `budget`; with a checkpoint, `sortie run --resume` goes on from the last copy.";

  /** What the error starts with when a workflow has thrown what it should not. */
  String BUG = "a bug in Sortie itself, not in the job, has ended the run";

  /** Returns the final record. */
  @WorkflowMethod(name = "SortieCluster")
  RunRecord own(RunRecord run);

  /** From the run: get these machines. */
  @SignalMethod
  void acquire(Order order);

  /** From the run: these nodes are lost, so get others for their ranks. */
  @SignalMethod
  void replace(List<Integer> ranks);

  /** From a user: the deadline is now this one, if that is later. */
  @SignalMethod
  void extend(Instant deadline);

  /** From the run: the steps are over, with this outcome. */
  @SignalMethod
  void end(RunRecord outcome);

  /** From a user: hold the machines no longer. */
  @SignalMethod
  void release();

  /**
   * From a retry's cluster workflow, which wants the held machines and the duty to release them.
   */
  @SignalMethod
  void handOver(String workflowId);

  /** The answer to {@link #handOver}: what is still owed. */
  @SignalMethod
  void inherit(Estate estate);

  /** From a named cluster: it is this run's turn. There are no machines yet if this is null. */
  @SignalMethod
  void grant(NamedCluster.@Nullable Holding holding);

  /** From a named cluster: this run has it. */
  @SignalMethod
  void queued(String holder);

  /**
   * What to get.
   *
   * @param previous the run that this one retries, if it asked for the same machines
   * @param replace whether to cancel the run that has the named cluster
   * @param timeToStop the job's; null from an earlier release
   */
  record Order(
      ClusterSpec spec,
      @Nullable RunRef previous,
      @Nullable Instant deadline,
      boolean replace,
      @Nullable Duration timeToStop) {
    /** For a job with no grace of its own. */
    public Order(
        ClusterSpec spec, @Nullable RunRef previous, @Nullable Instant deadline, boolean replace) {
      this(spec, previous, deadline, replace, null);
    }
  }
}
