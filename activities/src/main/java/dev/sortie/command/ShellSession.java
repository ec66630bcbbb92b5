package dev.sortie.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.sortie.api.Transport;
import dev.sortie.shell.internal.ShellFiles;
import java.io.BufferedOutputStream;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** One bash on a node that has been given {@code serve.sh}, and answers one request at a time. */
final class ShellSession implements AutoCloseable {
  private static final String INTAKE = withoutComments("intake.sh");
  private static final String FUNCTIONS =
      withoutComments(
          "record.sh",
          "commands.sh",
          "look.sh",
          "follow.sh",
          "keep.sh",
          "upload.sh",
          "checkpoint.sh",
          "facts.sh",
          "gpus.sh",
          "network.sh",
          "logind.sh",
          "reserve.sh",
          "serve.sh");

  /** For a node that keeps its connection alive and yet does nothing, as with a hung disk. */
  static final Duration STALL = Duration.ofMinutes(10);

  private static final Duration LOGIN = Duration.ofMinutes(1);
  private static final int LONG_WORD = 500;

  private final Transport.Channel channel;
  private final BoundedReader replies;
  private volatile long lastProgress;
  private final String greeting = boundary();
  private volatile String boot = "";
  private List<String> longWords = List.of();

  /** The function failed, and the message is what it wrote to stderr. */
  static final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    Refusal(String message) {
      // Where in Sortie's own functions bash was tells the user nothing.
      super(message.replaceAll("(?m)^\\w+: line \\d+: ", ""));
    }
  }

  private ShellSession(Transport.Channel channel) {
    this.channel = channel;
    this.replies =
        new BoundedReader(
            new FilterInputStream(channel.stdout()) {
              @Override
              public int read(byte[] target, int offset, int length) throws IOException {
                noteProgress();
                return in.read(target, offset, length);
              }
            });
  }

  static ShellSession open(Transport transport) throws IOException {
    var shell = new ShellSession(transport.open());
    try {
      shell.sendFunctions();
      return shell;
    } catch (IOException | RuntimeException e) {
      shell.close();
      throw e;
    }
  }

  /** The node's boot id, once the shell has answered. A shell does not outlive a boot. */
  String boot() {
    return boot;
  }

  boolean hasBeenIdleFor(Duration time) {
    return System.nanoTime() - lastProgress > TimeUnit.NANOSECONDS.convert(time);
  }

  /** After any exception but a refusal, and after a request with a payload, the shell is spent. */
  <T> T ask(Request<T> request) throws IOException, Refusal {
    String boundary = boundary();
    String words = boundary + " " + quote(request.words().get(), List.of());
    Future<?> watchdog = closeAfter(STALL);
    try {
      // In braces, a request that is cut off is a syntax error instead of a shorter request.
      if (request.payload() == null) {
        send("{ " + (request.here() ? "serve_here " : "serve ") + words + " </dev/null; }\n");
        awaitGreeting();
      } else {
        awaitGreeting();
        send("{ serve_last " + words + "; }\n");
        try (var stdin = new BufferedOutputStream(watched(channel.stdin()), 64 * 1024)) {
          request.payload().writeTo(stdin);
        }
      }
      return readReply(replies, boundary, request.reader());
    } finally {
      watchdog.cancel(false);
    }
  }

  /** Reads what {@code serve} has printed. */
  static <T> T readReply(BoundedReader replies, String boundary, Request.Reader<T> reader)
      throws IOException, Refusal {
    InputStream stdout = replies.upTo(boundary);
    T result = reader.read(stdout);
    replies.skip(stdout);
    String trailer = replies.textUpTo(boundary);
    if (!trailer.startsWith("0 ")) {
      String complaint = trailer.substring(trailer.indexOf(' ') + 1).strip();
      throw new Refusal(complaint.isEmpty() ? "exit status " + trailer.strip() : complaint);
    }
    return result;
  }

  /**
   * Calls a function whose output is for the caller to read from {@link #stdout}. Long words that
   * the last call had too, such as a large cluster's hostfile, are not sent again.
   */
  void tell(List<String> words) throws IOException {
    List<String> earlier = longWords;
    longWords = words.stream().filter(word -> word.length() > LONG_WORD).toList();
    send(
        "{ sortie_long=(%s); %s </dev/null; }\n"
            .formatted(quote(longWords, earlier), quote(words, longWords)));
  }

  InputStream stdout() throws IOException {
    awaitGreeting();
    return channel.stdout();
  }

  /** The first request need not wait for the answer to this. */
  private void sendFunctions() throws IOException {
    Future<?> watchdog = closeAfter(LOGIN);
    try {
      channel.stdin().write(INTAKE.getBytes(UTF_8));
      send(FUNCTIONS + "printf %s '" + greeting + "' \"$boot\" '" + greeting + "'\n");
    } finally {
      watchdog.cancel(false);
    }
  }

  /** Drops whatever the login scripts have printed. */
  private void awaitGreeting() throws IOException {
    if (!boot.isEmpty()) {
      return;
    }
    Future<?> watchdog = closeAfter(LOGIN);
    try {
      replies.skip(replies.upTo(greeting));
      boot = replies.textUpTo(greeting);
    } finally {
      watchdog.cancel(false);
    }
    if (boot.isEmpty()) {
      throw new AccessRefused("the node's boot id cannot be read");
    }
  }

  private Future<?> closeAfter(Duration stall) {
    noteProgress();
    return Threads.every(
        stall.dividedBy(4),
        () -> {
          if (hasBeenIdleFor(stall)) {
            close();
          }
        });
  }

  static String text(InputStream stdout) throws IOException {
    return new String(stdout.readAllBytes(), UTF_8);
  }

  /** Its first character is rare in output, which keeps the search for it quick. */
  static String boundary() {
    return "%" + UUID.randomUUID();
  }

  /** Shell text as it is sent to nodes, where every byte of it is read many times. */
  static String withoutComments(String... files) {
    return ShellFiles.withoutComments(ShellSession.class, files);
  }

  private void send(String text) throws IOException {
    noteProgress();
    byte[] bytes = text.getBytes(UTF_8);
    channel
        .stdin()
        .write(("take_in " + bytes.length + " && eval \"$sortie_request\"\n").getBytes(UTF_8));
    channel.stdin().write(bytes);
    channel.stdin().flush();
  }

  private OutputStream watched(OutputStream stdin) {
    return new FilterOutputStream(stdin) {
      @Override
      public void write(byte[] source, int offset, int length) throws IOException {
        noteProgress();
        out.write(source, offset, length);
      }
    };
  }

  private void noteProgress() {
    Threads.checkInterrupt();
    lastProgress = System.nanoTime();
  }

  /** The known words are those that the shell has in its array {@code sortie_long}. */
  private static String quote(List<String> words, List<String> known) {
    return words.stream()
        .map(it -> known.contains(it) ? "\"${sortie_long[" + known.indexOf(it) + "]}\"" : quote(it))
        .collect(joining(" "));
  }

  static String quote(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }

  @Override
  public void close() {
    channel.close();
  }
}
