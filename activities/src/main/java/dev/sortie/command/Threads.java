package dev.sortie.command;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads that talk to nodes. An interrupt means "let go", and travels as a {@link
 * CancellationException}; it never stops a command.
 */
public final class Threads {
  public static final ExecutorService POOL = Executors.newCachedThreadPool(Threads::daemon);
  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, Threads::daemon);

  static {
    TIMER.setRemoveOnCancelPolicy(true);
  }

  private Threads() {}

  /** The task must be quick. */
  public static Future<?> every(Duration period, Runnable task) {
    return TIMER.scheduleWithFixedDelay(
        task, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
  }

  public static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw letGo();
    }
  }

  public static void checkInterrupt() {
    if (Thread.currentThread().isInterrupted()) {
      throw letGo();
    }
  }

  /** MINA tells of an interrupt by its exception alone, and leaves the thread's flag clear. */
  static void checkInterrupt(IOException failure) {
    checkInterrupt();
    if (failure instanceof InterruptedIOException && !(failure instanceof SocketTimeoutException)) {
      throw letGo();
    }
  }

  public static CancellationException letGo() {
    Thread.currentThread().interrupt();
    return new CancellationException("interrupted");
  }

  /**
   * Waits for a task, and throws what it threw: an exception of the given type or an unchecked one.
   */
  public static <T, E extends Exception> T join(Future<T> task, Class<E> checked) throws E {
    try {
      return task.get();
    } catch (InterruptedException e) {
      throw letGo();
    } catch (ExecutionException e) {
      if (checked.isInstance(e.getCause())) {
        throw checked.cast(e.getCause());
      }
      throw e.getCause() instanceof RuntimeException unchecked
          ? unchecked
          : new IllegalStateException(e.getCause());
    }
  }

  /** What {@link #map} does with one item. */
  public interface Work<T, R, E extends Exception> {
    R on(T item) throws E;
  }

  /** Works on so many items at a time, keeps their order, and stops at the first that fails. */
  public static <T, R, E extends Exception> List<R> map(
      List<T> items, int atOnce, Class<E> checked, Work<T, R, E> work) throws E {
    var threads = Executors.newFixedThreadPool(atOnce, Threads::daemon);
    try {
      var results = new ArrayList<R>();
      for (Future<R> task : items.stream().map(it -> threads.submit(() -> work.on(it))).toList()) {
        results.add(join(task, checked));
      }
      return List.copyOf(results);
    } finally {
      threads.shutdownNow();
    }
  }

  private static Thread daemon(Runnable work) {
    var thread = new Thread(work, "sortie-node");
    thread.setDaemon(true);
    return thread;
  }
}
