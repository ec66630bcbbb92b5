package dev.sortie.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.api.Script;
import dev.sortie.api.StepFailure;
import dev.sortie.cluster.local.LocalProvider;
import dev.sortie.command.internal.CommandEnd;
import dev.sortie.command.internal.Following;
import dev.sortie.command.internal.SessionsInUse;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Machine;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What a node pushes, from a real bash on this machine. */
@Timeout(120)
class FollowTest {
  private static final Machine MACHINE = new Machine("local", "127.0.0.1", "127.0.0.1", "", null);

  @TempDir Path folder;
  private final Line line = new Line();
  private final Link link = new Link(line);
  private final Caller caller = new Caller(link, 0, Duration.ofMinutes(1), false, why -> {});
  private ClusterNode node;
  private Commands commands;

  /** Counts shells and requests, and has room for only so many shells. */
  private static final class Line implements Transport {
    final Transport local = new LocalProvider(1, System.getenv()).transport(MACHINE);
    final Set<Channel> shells = ConcurrentHashMap.newKeySet();
    final AtomicInteger opened = new AtomicInteger();
    final AtomicInteger requests = new AtomicInteger();
    final AtomicInteger bytes = new AtomicInteger();
    volatile int room = Integer.MAX_VALUE;

    @Override
    public synchronized Channel open() throws IOException {
      if (shells.size() >= room) {
        throw new SessionsInUse("no room");
      }
      Channel bash = local.open();
      opened.incrementAndGet();
      shells.add(bash);
      return new Channel() {
        @Override
        public OutputStream stdin() {
          return new FilterOutputStream(bash.stdin()) {
            @Override
            public void write(byte[] source, int offset, int length) throws IOException {
              bytes.addAndGet(length);
              out.write(source, offset, length);
            }

            @Override
            public void flush() throws IOException {
              requests.incrementAndGet();
              out.flush();
            }
          };
        }

        @Override
        public InputStream stdout() {
          return bash.stdout();
        }

        @Override
        public void close() {
          bash.close();
          shells.remove(bash);
        }
      };
    }

    @Override
    public void close() {}
  }

  private static final class Log implements LogCopy.Target {
    final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    @Override
    public long size() {
      return bytes.size();
    }

    @Override
    public void write(long offset, byte[] more, int from, int to) {
      assertThat(offset).isEqualTo(bytes.size());
      bytes.write(more, from, to - from);
    }

    String text() {
      return bytes.toString(UTF_8);
    }

    void await(String end) {
      while (!text().endsWith(end)) {
        Threads.pause(10);
      }
    }
  }

  private record Followed(Log stdout, Log stderr, CompletableFuture<CommandEnd> end) {
    String succeeds() {
      assertThat(end.join().state().succeeded()).isTrue();
      return stdout.text();
    }
  }

  @BeforeEach
  void prepare() throws StepFailure {
    var place = new Workspace.Place("key", 0, 0, "", false);
    node = Workspace.prepare(caller, place, MACHINE, folder.resolve("run").toString(), "");
    commands = new Commands(caller, "key", node);
    line.requests.set(0);
  }

  @AfterEach
  void close() throws StepFailure {
    commands.stop(List.of(Commands.ALL));
    link.close();
  }

  @Test
  void commandWithItsOutputAndOutputsCostsOneRequestOnTheSameShell() throws Exception {
    for (int serial = 1; serial <= 5; serial++) {
      Followed command = start(serial, "echo a=b; echo oops >&2; echo k=v >$SORTIE_OUTPUT");
      assertThat(command.succeeds()).isEqualTo("a=b\n");
      assertThat(command.stderr.text()).isEqualTo("oops\n");
      assertThat(command.end.join().outputs().orElseThrow()).asString(UTF_8).isEqualTo("k=v\n");
    }
    assertThat(line.requests).hasValue(5);
    assertThat(line.opened).hasValue(1);
  }

  @Test
  void longTextThatTheLastCommandHadTooIsNotSentAgain() throws Exception {
    String text = "it's $long * ".repeat(4000);
    // Not printed, since long output may be fetched on a second shell, which has not had the text.
    String script = "cat >>got <<'END'\n%s\nEND".formatted(text);
    start(1, script).succeeds();
    line.bytes.set(0);
    start(2, script).succeeds();
    assertThat(line.bytes).hasValueLessThan(5000);
    start(3, script.replace("long", "LONG")).succeeds();
    assertThat(Files.readAllLines(Path.of(node.workDirectory(), "got")))
        .containsExactly(text, text, text.replace("long", "LONG"));
  }

  @Test
  void manyCommandsPushTheirLinesOverOneShellUnasked() throws Exception {
    var all = new ArrayList<Followed>();
    for (int serial = 1; serial <= 12; serial++) {
      all.add(start(serial, "seq 1500; %s; seq 1501 3000".formatted(awaiting("go"))));
    }
    all.forEach(command -> command.stdout.await("1500\n"));
    touch("go");
    assertThat(all).allSatisfy(command -> assertThat(command.succeeds()).isEqualTo(lines(3000)));
    assertThat(line.requests).hasValue(12);
    assertThat(line.opened).hasValue(1);
  }

  @Test
  void shellsThatDieAtRandomLoseAndRepeatNothing() throws Exception {
    var random = new Random(17);
    Followed command =
        start(
            1,
            """
            echo started >>starts
            for ((i = 0; i < 40; i++)); do seq $((i * 2500 + 1)) $((i * 2500 + 2500)); sleep 0.03; done
            """);
    for (int cuts = 0; cuts < 8; cuts++) {
      Threads.pause(random.nextInt(300));
      line.shells.forEach(Transport.Channel::close);
    }
    assertThat(command.succeeds()).isEqualTo(lines(100_000));
    assertThat(Path.of(node.workDirectory(), "starts")).hasContent("started");
  }

  @Test
  void oneSessionIsEnoughForNewsAndRequests() throws Exception {
    line.room = 1;
    Followed command = start(1, "seq 50000; %s; echo end".formatted(awaiting("go")));
    command.stdout.await("50000\n");
    assertThat(caller.askBoot()).isEqualTo(node.boot());
    touch("go");
    assertThat(command.succeeds()).isEqualTo(lines(50_000) + "end\n");
  }

  @Test
  void lettingGoClosesTheShellAndSparesTheCommand() throws Exception {
    String script = awaiting("go") + "; echo done";
    start(1, script).end.cancel(true);
    assertThat(line.shells).isEmpty();
    touch("go");
    assertThat(start(1, script).succeeds()).isEqualTo("done\n");
  }

  @Test
  void refusedStartSaysWhyAndLeavesTheShellUsable() throws Exception {
    assertThatThrownBy(() -> start(1, "true", "an earlier boot"))
        .hasMessage("the node has rebooted");
    assertThat(start(2, "echo 'é=n\001\177'").succeeds()).isEqualTo("é=n\001\177\n");
    assertThat(line.opened).hasValue(1);
  }

  @Test
  void nodeWithoutAHomeCanBeGreeted() throws Exception {
    var homeless = Map.of("PATH", System.getenv("PATH"), "HOME", folder + "/none");
    try (var other = new Link(new LocalProvider(1, homeless).transport(MACHINE))) {
      var place = new Workspace.Place("key", 1, 0, "", false);
      assertThat(Workspace.prepare(Caller.inPassing(other, 1), place, MACHINE, folder + "/run", ""))
          .returns(node.runDirectory(), ClusterNode::runDirectory);
    }
  }

  @Test
  void followerThatSaysNothingIsGivenUpSoonerThanASlowStart() {
    var subscription = new Subscription("boot", () -> {});
    assertThat(subscription.isOverdueAfter(Duration.ofMinutes(1))).isFalse();
    subscription.add('.', "running 0 0 0 0 0 0 0;");
    assertThat(subscription.isOverdueAfter(Duration.ofSeconds(20))).isFalse();
    assertThat(subscription.isOverdueAfter(Duration.ofSeconds(20))).isTrue();
  }

  @Test
  void silenceIsThatOfTheAttemptsLatestOutput() throws Exception {
    assertThat(commands.silence("step.1")).isEmpty();
    start(1, "echo once").succeeds();
    Path command = Path.of(commands.path(id(1)));
    Files.setLastModifiedTime(command.resolve("stdout"), hoursAgo(3));
    Files.setLastModifiedTime(command.resolve("stderr"), hoursAgo(2));
    assertThat(commands.silence("step.1").orElseThrow())
        .isBetween(Duration.ofMinutes(119), Duration.ofMinutes(125));
  }

  private Followed start(int serial, String script) throws StepFailure {
    return start(serial, script, node.boot());
  }

  private Followed start(int serial, String script, String boot) throws StepFailure {
    var stdout = new Log();
    var stderr = new Log();
    var masker = new Masker(List.of());
    return new Followed(
        stdout,
        stderr,
        commands.startAndFollow(
            id(serial),
            new CommandPlan(
                Script.of(script), "", node.workDirectory(), Map.of(), "", null, false, null),
            boot,
            Map.of(),
            new Following(
                new LogCopy(stdout, masker), new LogCopy(stderr, masker), Threads.POOL, () -> {})));
  }

  private static CommandId id(int serial) {
    return new CommandId("step", serial, "run", false);
  }

  private static String awaiting(String file) {
    return "until test -e %s; do sleep 0.1; done".formatted(file);
  }

  private void touch(String file) throws IOException {
    Files.createFile(Path.of(node.workDirectory(), file));
  }

  private static String lines(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(it -> it + "\n").collect(joining());
  }

  private static FileTime hoursAgo(int hours) {
    return FileTime.from(Instant.now().minus(Duration.ofHours(hours)));
  }
}
