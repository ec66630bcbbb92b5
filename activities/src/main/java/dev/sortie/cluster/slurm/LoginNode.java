package dev.sortie.cluster.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.sortie.api.Transport;
import dev.sortie.command.Threads;
import dev.sortie.command.Workspace;
import dev.sortie.metrics.Lines;
import dev.sortie.shell.internal.ShellFiles;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Calls the functions of {@code login.sh}. Its connection stays open while anything uses it. */
final class LoginNode {
  private static final Duration LONGEST_CALL = Duration.ofMinutes(3);
  private static final String MARK = "sortie-slurm-call ";
  private static final String FUNCTIONS = ShellFiles.withoutComments(LoginNode.class, "login.sh");

  private final Supplier<Transport> ways;
  private @Nullable Transport way;
  private int users;

  /** The function has failed, and the message is what it printed. */
  static final class SlurmError extends IOException {
    private static final long serialVersionUID = 1;

    SlurmError(String message) {
      super(message);
    }
  }

  /** Keeps the connection open until it is closed. */
  interface Use extends AutoCloseable {
    @Override
    void close();
  }

  LoginNode(Supplier<Transport> ways) {
    this.ways = ways;
  }

  synchronized Use use() {
    users++;
    var closed = new AtomicBoolean();
    return () -> {
      if (!closed.getAndSet(true)) {
        leave();
      }
    };
  }

  private synchronized void leave() {
    if (--users == 0 && way != null) {
      way.close();
      way = null;
    }
  }

  /** Only within a {@link #use}. */
  synchronized Transport way() {
    if (way == null) {
      way = ways.get();
    }
    return way;
  }

  /** Returns the lines that it prints, on stdout or stderr. */
  @SuppressWarnings("try")
  List<String> call(List<String> words) throws IOException {
    try (var unused = use();
        Transport.Channel channel = way().open()) {
      String text = "echo; echo '%1$s'; (%2$s) </dev/null 2>&1; echo \"%1$s$?\"";
      send(channel, text.formatted(MARK, line(words)));
      Future<byte[]> reply =
          CompletableFuture.supplyAsync(() -> readAll(channel), Threads.POOL)
              .completeOnTimeout(new byte[0], LONGEST_CALL.toSeconds(), TimeUnit.SECONDS);
      String[] parts = new String(Threads.join(reply, IOException.class), UTF_8).split(MARK, -1);
      if (parts.length != 3) {
        throw new IOException("the login node gave no whole answer");
      }
      List<String> lines = parts[1].strip().lines().map(Lines::plain).toList();
      if (!parts[2].startsWith("0")) {
        throw new SlurmError(String.join("; ", lines));
      }
      return lines;
    }
  }

  /** Within a {@link #use}: the function has the channel's stdin and stdout. */
  Transport.Channel start(List<String> words) throws IOException {
    Transport.Channel channel = way().open();
    try {
      send(channel, line(words));
      return channel;
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  /** A whole program that calls the function. */
  static String line(List<String> words) {
    return FUNCTIONS
        + "find_slurm && "
        + words.stream().map(Workspace::quote).collect(joining(" "));
  }

  /** In braces, so that a program that is cut off is not run, and bash reads no further. */
  private static void send(Transport.Channel channel, String text) throws IOException {
    channel.stdin().write(("{ " + text + "; exit; }\n").getBytes(UTF_8));
    channel.stdin().flush();
  }

  private static byte[] readAll(Transport.Channel channel) {
    try {
      return channel.stdout().readAllBytes();
    } catch (IOException e) {
      return new byte[0];
    }
  }
}
