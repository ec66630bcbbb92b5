package dev.sortie.cluster.kubernetes;

import dev.sortie.api.CommandTransport;
import dev.sortie.api.Transport;
import dev.sortie.command.AccessRefused;
import dev.sortie.command.MachineGone;
import dev.sortie.command.Threads;
import dev.sortie.shell.internal.ShellFiles;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Reaches a pod with {@code kubectl exec}, which stays silent for ever when the node is lost. */
final class PodTransport implements Transport {
  private static final String EXEC = ShellFiles.withoutComments(PodTransport.class, "exec.sh");
  private static final Duration SILENCE = Duration.ofSeconds(10);
  private static final Duration TIME_TO_LOG_IN = Duration.ofHours(24);

  private final Kubectl kubectl;
  private final String pod;
  private final CommandTransport exec;
  private final AtomicInteger blocked = new AtomicInteger();
  private final AtomicBoolean probing = new AtomicBoolean();
  private volatile long lastMove = System.nanoTime();
  private @Nullable Future<?> checks;

  private interface Io<T> {
    T run() throws IOException;
  }

  PodTransport(Kubectl kubectl, String pod) {
    this.kubectl = kubectl;
    this.pod = pod;
    exec = new CommandTransport((program, terminal) -> kubectl.command(words(program, terminal)));
  }

  /** Makes these pods count as used, without waiting. */
  static void keepAlive(Kubectl kubectl, List<String> pods) {
    tryInEach(kubectl, pods, "true");
  }

  /**
   * Ends these deleted pods, without waiting. A kubelet does not shorten a grace that has begun.
   */
  static void dismiss(Kubectl kubectl, List<String> pods) {
    tryInEach(kubectl, pods, "kill -USR1 1");
  }

  private static void tryInEach(Kubectl kubectl, List<String> pods, String script) {
    Threads.POOL.execute(
        () ->
            Threads.map(
                pods,
                8,
                RuntimeException.class,
                pod -> new PodTransport(kubectl, pod).tryToRun(script)));
  }

  private boolean tryToRun(String script) {
    try {
      kubectl.run("", words(List.of("bash", "-pc", script), false), SILENCE.multipliedBy(2));
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  @Override
  public Channel open() throws IOException {
    try {
      return watched(exec.open());
    } catch (IOException e) {
      Threads.checkInterrupt();
      throw explain(e);
    }
  }

  @Override
  public Channel dial(String host, int port) throws IOException {
    return exec.dial(host, port);
  }

  @Override
  public ProcessBuilder command(List<String> program, boolean terminal) {
    return exec.command(program, terminal);
  }

  @Override
  public synchronized void close() {
    if (checks != null) {
      checks.cancel(false);
      checks = null;
    }
    exec.close();
  }

  private List<String> words(List<String> program, boolean terminal) {
    var words = new ArrayList<>(List.of("exec", pod, "--container=" + Manifest.CONTAINER));
    words.addAll(List.of("--stdin", "--tty=" + terminal, "--", "bash", "-pc", EXEC, "bash"));
    words.addAll(program);
    return words;
  }

  /** Nobody polls the cluster, so this is where a run learns of its pod's end. */
  private IOException explain(IOException failure) {
    String why = String.valueOf(failure.getMessage());
    if (Kubectl.lacksLogin(why)) {
      return new AccessRefused(why + ". Log in to the cluster again.", TIME_TO_LOG_IN);
    }
    if (Kubectl.lacksRight(why) && isStillRefused()) {
      return new AccessRefused(why + ". " + KubernetesProvider.ASK_FOR_ROLE);
    }
    try {
      Listing now = Listing.of(kubectl, Manifest.JOB + "=" + Pod.jobOf(pod));
      return now.pod(pod).filter(Pod::runs).isPresent()
          ? failure
          : now.endOf(pod).<IOException>map(MachineGone::new).orElse(failure);
    } catch (IOException e) {
      return failure;
    }
  }

  private boolean isStillRefused() {
    try {
      kubectl.run(words(List.of("true"), false));
      return false;
    } catch (IOException e) {
      return Kubectl.lacksRight(String.valueOf(e.getMessage()));
    }
  }

  private synchronized Channel watched(Channel channel) {
    if (checks == null) {
      checks = Threads.every(SILENCE.dividedBy(2), this::probeIfSilent);
    }
    var in =
        new FilterInputStream(channel.stdout()) {
          @Override
          public int read() throws IOException {
            return timed(super::read);
          }

          @Override
          public int read(byte[] bytes, int from, int count) throws IOException {
            return timed(() -> super.read(bytes, from, count));
          }
        };
    var out =
        new FilterOutputStream(channel.stdin()) {
          @Override
          public void write(byte[] bytes, int from, int count) throws IOException {
            timed(
                () -> {
                  channel.stdin().write(bytes, from, count);
                  channel.stdin().flush();
                  return count;
                });
          }
        };
    return new Watched(channel, in, out);
  }

  private <T> T timed(Io<T> io) throws IOException {
    if (blocked.getAndIncrement() == 0) {
      lastMove = System.nanoTime();
    }
    try {
      return io.run();
    } finally {
      lastMove = System.nanoTime();
      blocked.decrementAndGet();
    }
  }

  private void probeIfSilent() {
    long before = lastMove;
    if (blocked.get() > 0
        && System.nanoTime() - before > SILENCE.toNanos()
        && !probing.getAndSet(true)) {
      Threads.POOL.execute(
          () -> {
            if (!tryToRun("true") && lastMove == before) {
              exec.close();
            }
            lastMove = System.nanoTime();
            probing.set(false);
          });
    }
  }

  private record Watched(Channel channel, InputStream stdout, OutputStream stdin)
      implements Channel {
    @Override
    public void close() {
      channel.close();
    }
  }
}
