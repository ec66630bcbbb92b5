package dev.sortie.worker;

import io.temporal.common.interceptors.WorkerInterceptorBase;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptorBase;
import io.temporal.common.interceptors.WorkflowOutboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowOutboundCallsInterceptorBase;
import io.temporal.workflow.Workflow;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Keeps cancels from the fake watch, which returns at once. Unlike the real server, the test server
 * leaves a workflow stuck that cancels an activity just as that ends.
 */
final class UncancelledWatch extends WorkerInterceptorBase {
  @Override
  public WorkflowInboundCallsInterceptor interceptWorkflow(WorkflowInboundCallsInterceptor next) {
    return new WorkflowInboundCallsInterceptorBase(next) {
      @Override
      public void init(WorkflowOutboundCallsInterceptor calls) {
        super.init(new Calls(calls));
      }
    };
  }

  private static final class Calls extends WorkflowOutboundCallsInterceptorBase {
    Calls(WorkflowOutboundCallsInterceptor next) {
      super(next);
    }

    @Override
    public <R> ActivityOutput<R> executeActivity(ActivityInput<R> input) {
      if (!input.getActivityName().equals("Watch")) {
        return super.executeActivity(input);
      }
      var output = new AtomicReference<ActivityOutput<R>>();
      Workflow.newDetachedCancellationScope(() -> output.set(super.executeActivity(input))).run();
      return output.get();
    }
  }
}
