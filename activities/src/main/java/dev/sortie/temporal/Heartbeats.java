package dev.sortie.temporal;

import dev.sortie.api.ProviderFailure;
import dev.sortie.api.StepFailure;
import dev.sortie.command.NodeFailure;
import dev.sortie.command.Threads;
import dev.sortie.reader.JobException;
import dev.sortie.store.StoreFailure;
import dev.sortie.temporal.internal.StoppingWorkers;
import dev.sortie.workflow.internal.NodeLoss;
import io.temporal.activity.Activity;
import io.temporal.client.ActivityWorkerShutdownException;
import io.temporal.failure.ApplicationFailure;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.LoggerFactory;

/**
 * Runs an activity's work on another thread while this one heartbeats.
 *
 * <p>A heartbeat throws for a cancel, but also when the server is merely out of reach or the worker
 * is shutting down. So it only ever makes the work let go; what ends a command is the stop
 * activity.
 */
final class Heartbeats {
  private static final long LETTING_GO_SECONDS = 30;

  private Heartbeats() {}

  /** An exception that was not foreseen fails the activity for good. */
  static <T> T once(Callable<T> work) {
    return during(work, false);
  }

  /** An exception that was not foreseen, such as an API's bad day, has Temporal try again. */
  static <T> T persistently(Callable<T> work) {
    return during(work, true);
  }

  private static <T> T during(Callable<T> work, boolean retry) {
    var left = new CountDownLatch(1);
    Future<T> task =
        Threads.POOL.submit(
            () -> {
              try {
                return work.call();
              } finally {
                left.countDown();
              }
            });
    try {
      try {
        return beatUntilDone(task);
      } finally {
        task.cancel(true);
        left.await(LETTING_GO_SECONDS, TimeUnit.SECONDS);
      }
    } catch (ExecutionException e) {
      throw failure(e.getCause() == null ? e : e.getCause(), retry);
    } catch (ActivityWorkerShutdownException e) {
      throw ApplicationFailure.newFailure(
          "its worker was stopped, and another takes it up", "WorkerStopped");
    } catch (InterruptedException e) {
      throw Threads.letGo();
    }
  }

  private static <T> T beatUntilDone(Future<T> task)
      throws ExecutionException, InterruptedException {
    var context = Activity.getExecutionContext();
    try (var pace = new HeartbeatPace(context)) {
      while (true) {
        try {
          return task.get(HeartbeatPace.TICK_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
          if (pace.isDue() || StoppingWorkers.any()) {
            context.heartbeat(null);
          }
        }
      }
    }
  }

  /** Carries the message alone, so that it reads the same in Temporal's UI as in the terminal. */
  static ApplicationFailure failure(Throwable cause, boolean retry) {
    boolean verdict =
        cause instanceof StepFailure
            || cause instanceof ProviderFailure
            || cause instanceof JobException;
    boolean foreseen = verdict || cause instanceof StoreFailure;
    if (!foreseen) {
      LoggerFactory.getLogger(Heartbeats.class).warn("an activity failed", cause);
    }
    String message = foreseen ? cause.getMessage() : cause.toString();
    var failure =
        cause instanceof NodeFailure node && node.isLoss()
            ? NodeLoss.failure(node.rank().orElseThrow(), String.valueOf(message))
            : ApplicationFailure.newFailure(message, cause.getClass().getSimpleName());
    boolean mayPass = cause instanceof StoreFailure store && store.mayPass();
    failure.setNonRetryable(verdict || !(retry || mayPass));
    failure.setStackTrace(new StackTraceElement[0]);
    return failure;
  }
}
