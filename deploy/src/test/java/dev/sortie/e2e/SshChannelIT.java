package dev.sortie.e2e;

import static dev.sortie.rig.SshUser.login;
import static dev.sortie.rig.SshUser.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sortie.api.Transport;
import dev.sortie.command.AccessRefused;
import dev.sortie.rig.Lab;
import dev.sortie.rig.SshUser;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What the engine may count on from a channel to a real sshd. */
@Timeout(180)
class SshChannelIT {
  @AutoClose private static Lab lab;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private SshUser user;

  @BeforeAll
  static void boot() {
    lab = new Lab(2);
    lab.root(1, "for n in 0 1 2; do /usr/sbin/sshd -p 220$n -o MaxSessions=$n; done");
    lab.root(1, "/usr/sbin/sshd -p 2203 -o MaxStartups=100");
  }

  @BeforeEach
  void logIn(@TempDir Path home) throws IOException {
    user = new SshUser(home);
  }

  @AfterEach
  void logOut() {
    user.close();
    threads.shutdownNow();
  }

  @Test
  void bytesArriveUnchangedBothWaysAndStderrIsDropped() throws Exception {
    var channel = reach(Lab.address(1)).open();
    say(channel, "head -c 5000000 /dev/zero >&2; echo; exec cat");
    assertThat(channel.stdout().read()).isEqualTo('\n');
    var sent = MessageDigest.getInstance("MD5");
    var received = MessageDigest.getInstance("MD5");
    var sending =
        threads.submit(
            () -> {
              var random = new Random(1);
              var block = new byte[100_003];
              try (var stdin = new DigestOutputStream(channel.stdin(), sent)) {
                for (int i = 0; i < 500; i++) {
                  random.nextBytes(block);
                  stdin.write(block);
                }
              }
              return null;
            });
    long count =
        channel
            .stdout()
            .transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), received));
    sending.get();
    assertThat(count).isEqualTo(500 * 100_003L);
    assertThat(HexFormat.of().formatHex(received.digest()))
        .isEqualTo(HexFormat.of().formatHex(sent.digest()));
  }

  @Test
  void unreadOutputWaitsOnTheNodeAndHoldsUpNoOtherChannel() throws Exception {
    var transport = reach(Lab.address(1));
    var flood = transport.open();
    say(flood, "exec cat /dev/zero");
    await().until(() -> flood.stdout().available() > 1 << 20);
    String connection = run(transport, "head -c 20000000 /dev/zero | cksum >&2; echo $SSH_CLIENT");
    assertThat(flood.stdout().available()).isLessThanOrEqualTo(2 << 20);
    flood.stdout().skipNBytes(1 << 20);
    flood.close();
    await().until(() -> run(transport, "pgrep -fxc 'cat /dev/zero'").equals("0"));
    assertThat(run(transport, "echo $SSH_CLIENT")).isEqualTo(connection);
  }

  @Test
  void closingFreesABlockedReaderAndWriter() throws Exception {
    var channel = reach(Lab.address(1)).open();
    say(channel, "echo; exec sleep 1000");
    assertThat(channel.stdout().read()).isEqualTo('\n');
    var reading = blocked(() -> channel.stdout().read());
    var writing = blocked(() -> writeForEver(channel));
    channel.close();
    assertThatThrownBy(reading::get).hasCauseInstanceOf(IOException.class);
    assertThatThrownBy(writing::get).hasCauseInstanceOf(IOException.class);
  }

  @Test
  void cutCableFailsTheStreamsWhereSilenceDoesNot() throws Exception {
    var quiet = threads.submit(() -> run(reach(Lab.address(1)), "sleep 13; echo still here"));
    var transport = reach(Lab.address(2));
    var channel = transport.open();
    lab.lab("cut", 2).succeeds();
    try {
      var writing = threads.submit(() -> writeForEver(channel));
      assertThatThrownBy(() -> channel.stdout().read())
          .hasMessage("lost the connection to " + Lab.address(2));
      assertThatThrownBy(writing::get).hasCauseInstanceOf(IOException.class);
    } finally {
      lab.lab("join", 2).succeeds();
    }
    assertThat(run(transport, "hostname")).isEqualTo("node2");
    assertThat(quiet.get()).isEqualTo("still here");
  }

  @Test
  void nodeThatIsOffIsNotUpYetAndIsReachedOnceItIs() throws Exception {
    var transport = reach(Lab.address(2));
    assertThat(run(transport, "hostname")).isEqualTo("node2");
    lab.lab("off", 2).succeeds();
    try {
      assertThatThrownBy(transport::open)
          .isNotInstanceOf(AccessRefused.class)
          .hasMessage("cannot reach %s: Connection refused", Lab.address(2));
    } finally {
      lab.lab("on", 2).succeeds();
    }
    assertThat(run(transport, "hostname")).isEqualTo("node2");
  }

  @Test
  void thirtyChannelsAreOpenAtOnceUnderMaxSessions() throws Exception {
    var transport = reach(Lab.address(1) + ":2202");
    Callable<Transport.Channel> open = transport::open;
    for (var opened : threads.invokeAll(Collections.nCopies(30, open))) {
      say(opened.get(), "echo -n x");
      assertThat(opened.get().stdout().read()).isEqualTo('x');
    }
  }

  @Test
  void closedChannelsLeaveRoomForNewOnes() throws Exception {
    var transport = reach(Lab.address(1) + ":2201");
    var connections = new ArrayList<String>();
    for (int i = 0; i < 30; i++) {
      connections.add(run(transport, "echo $SSH_CLIENT"));
    }
    assertThat(connections.stream().distinct()).hasSizeLessThan(10);
  }

  @Test
  void hostThatRunsNoCommandsIsRefused() {
    assertThatThrownBy(() -> reach(Lab.address(1) + ":2200").open())
        .isInstanceOf(AccessRefused.class)
        .hasMessageContaining("MaxSessions");
  }

  @Test
  void manyLoginsThroughOneJumpHostStayUnderMaxStartups() throws Exception {
    var logins = new ArrayList<Callable<String>>();
    for (int i = 0; i < 24; i++) {
      // Each address is a host of its own to Sortie, so only the jump host's cap holds them back.
      var transport = throughJumpHost("127.0.0.%d:2203".formatted(i + 1));
      logins.add(() -> run(transport, "hostname"));
    }
    for (var login : threads.invokeAll(logins)) {
      assertThat(login.get()).isEqualTo("node1");
    }
  }

  @Test
  void targetThatHangsUpBehindAJumpHostIsNoticedAsSuch() throws Exception {
    try (var busy = new ServerSocket(0)) {
      var opening = threads.submit(throughJumpHost("10.77.0.1:" + busy.getLocalPort())::open);
      try (var socket = busy.accept()) {
        socket.getInputStream().read(new byte[4096]);
        socket.shutdownOutput();
        assertThatThrownBy(opening::get).hasMessageContaining("hung up without a word");
      }
    }
  }

  @Test
  void closingTheTransportEndsItsChannelsForGood() throws Exception {
    var transport = reach(Lab.address(1));
    var channel = transport.open();
    transport.close();
    assertThatThrownBy(() -> channel.stdout().read()).isInstanceOf(IOException.class);
    assertThatThrownBy(transport::open).hasMessageContaining("is closed");
  }

  private Transport reach(String host) throws Exception {
    synchronized (this) {
      return user.reach(host, login("ubuntu", lab.key()));
    }
  }

  private Transport throughJumpHost(String host) throws Exception {
    return user.reach(host, login("ubuntu", lab.key(), "ubuntu@" + Lab.address(1)));
  }

  private static void say(Transport.Channel channel, String line) throws IOException {
    channel.stdin().write((line + "\n").getBytes(UTF_8));
    channel.stdin().flush();
  }

  private static int writeForEver(Transport.Channel channel) throws IOException {
    while (true) {
      channel.stdin().write(new byte[65536]);
    }
  }

  private static Future<Integer> blocked(Callable<Integer> work) {
    var task = new FutureTask<>(work);
    var thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    await()
        .during(Duration.ofMillis(200))
        .until(() -> thread.getState().name().endsWith("WAITING"));
    return task;
  }
}
