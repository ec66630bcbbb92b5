package dev.sortie.worker;

import io.temporal.api.testservice.v1.LockTimeSkippingRequest;
import io.temporal.api.testservice.v1.TestServiceGrpc;
import io.temporal.api.testservice.v1.UnlockTimeSkippingRequest;
import io.temporal.common.interceptors.WorkerInterceptorBase;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptorBase;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.workflow.Workflow;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Stops the skipping of time just before a workflow ends. The client does so only once it has the
 * result, and by then the timer of a hold or a named cluster may have fired.
 */
final class ClockStop extends WorkerInterceptorBase {
  private final Set<String> awaited = ConcurrentHashMap.newKeySet();
  private volatile TestServiceGrpc.TestServiceBlockingStub server;

  /** Runs what starts this workflow and waits for its result. */
  <T> T atEndOf(String workflowId, WorkflowServiceStubs stubs, Supplier<T> result) {
    server = TestServiceGrpc.newBlockingStub(stubs.getRawChannel());
    awaited.add(workflowId);
    try {
      return result.get();
    } finally {
      if (!awaited.remove(workflowId)) {
        var unused = server.unlockTimeSkipping(UnlockTimeSkippingRequest.getDefaultInstance());
      }
    }
  }

  @Override
  public WorkflowInboundCallsInterceptor interceptWorkflow(WorkflowInboundCallsInterceptor next) {
    return new WorkflowInboundCallsInterceptorBase(next) {
      @Override
      public WorkflowOutput execute(WorkflowInput input) {
        String id = Workflow.getInfo().getWorkflowId();
        try {
          return super.execute(input);
        } finally {
          if (awaited.remove(id)) {
            var unused = server.lockTimeSkipping(LockTimeSkippingRequest.getDefaultInstance());
          }
        }
      }
    };
  }
}
