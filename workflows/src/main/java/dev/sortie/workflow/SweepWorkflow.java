package dev.sortie.workflow;

import dev.sortie.run.SweepCall;
import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A batch of a sweep's iterations. It is a child, so that the run's own history stays short. */
@WorkflowInterface
public interface SweepWorkflow {
  /** To its parent, of either type: these nodes have rebooted. The answer is {@link #restored}. */
  String RESTORE = "restoreSetup";

  /** Returns also after a failure or a cancel. */
  @WorkflowMethod(name = "SortieSweep")
  SweepCall.Result run(SweepCall call);

  /** From a sweep within one of its iterations. */
  @SignalMethod(name = RESTORE)
  void restoreSetup(String sweep, Map<Integer, String> boots);

  /** From its parent: setup has been repeated, unless there is an error. */
  @SignalMethod
  void restored(@Nullable String error);

  /** From its parent: no step may go on. */
  @SignalMethod
  void halt(String why);
}
