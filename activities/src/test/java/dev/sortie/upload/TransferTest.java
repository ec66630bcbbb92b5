package dev.sortie.upload;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sortie.api.StepFailure;
import dev.sortie.command.Commands;
import dev.sortie.command.Threads;
import dev.sortie.relay.internal.Relay;
import dev.sortie.relay.internal.ScratchFileCopy;
import dev.sortie.relay.internal.WorkerSupply;
import dev.sortie.run.RunRef;
import dev.sortie.session.Reach;
import dev.sortie.store.Event;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import dev.sortie.store.internal.TransferMeter;
import dev.sortie.upload.internal.UploadOrder;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What crosses the line, and what happens when it breaks. The nodes have no sshd. */
class TransferTest {
  private static final int MB = 1_000_000;
  private static final String NO_PYTHON = "python3() { return 127; }\n";
  private static final String NO_GZIP =
      "gzip() { return 127; }; command() { [[ $2 != gzip ]] && builtin command \"$@\"; }\n";

  /** Where {@code dev/install-tools} has installed them. */
  private static final String RUST_COREUTILS = "PATH=/usr/lib/cargo/bin/coreutils:$PATH";

  private final Random random = new Random(3);
  private final List<TestNode> nodes = new ArrayList<>();
  @TempDir Path folder;
  private Store store;
  private RunFolder run;
  private Path project;

  @BeforeEach
  void prepare() throws IOException {
    store = new Store(folder.resolve("store"));
    run = store.folder(new RunRef("run", "20270101-000000000-00000000", null));
    project = Files.createDirectory(folder.resolve("project"));
  }

  @AfterEach
  void close() {
    nodes.forEach(TestNode::close);
  }

  @Test
  void editOfOneFileTakesTwoRoundTripsAndNoWholeList() throws Exception {
    TestNode node = node("");
    for (int i = 0; i < 500; i++) {
      Files.writeString(project.resolve("file" + i), "first");
    }
    upload();
    upload();
    for (int edited : List.of(1, 1, 2)) {
      Files.writeString(project.resolve("file" + edited), "more", APPEND);
      node.resetCounts();

      assertThat(upload()).containsExactly(new Snapshot.Mirrored(1, 0));
      assertThat(node.roundTrips).hasValue(2);
      assertThat(node.sent).hasValueLessThan(10_000);
    }

    Files.delete(project.resolve("file1"));
    Path list = node.work.resolve("../.sortie/sent");
    Files.writeString(list, "unknown to this worker" + Files.readString(list));
    assertThat(upload()).containsExactly(new Snapshot.Mirrored(0, 1));
  }

  @Test
  void textIsCompressedForANodeThatHasGzip() throws Exception {
    TestNode with = node("");
    TestNode without = node(NO_GZIP);
    Files.writeString(project.resolve("text"), "some words\n".repeat(50_000));

    upload();

    assertAllHave("text");
    assertThat(with.sent).hasValueLessThan(100_000);
    assertThat(without.sent).hasValueGreaterThan(550_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", NO_GZIP, RUST_COREUTILS})
  void brokenUploadGoesOnFromWhatTheNodeHas(String startUp) throws Exception {
    TestNode node = node(startUp);
    String name = "long".repeat(40);
    write(project.resolve(name), 12 * MB);
    node.breakAfter = 3 * MB;

    upload();

    assertAllHave(name);
    assertThat(node.sent).hasValueLessThan(15 * MB);
  }

  @Test
  void uploadThatNeverGetsAnywhereFails() throws Exception {
    node("").breakAfter = 60_000;
    write(project.resolve("data"), MB);

    assertThatThrownBy(this::upload).hasMessageContaining("the upload to node 0");
  }

  @Test
  void interruptThatComesAsAnIoErrorEndsAnUploadAndAFetch() throws Exception {
    TestNode node = node("");
    write(project.resolve("data"), 3 * MB);
    write(node.work.resolve("model"), 3 * MB);
    node.breakAfter = 2 * MB;
    node.onBreak =
        () -> {
          throw new InterruptedIOException();
        };

    assertThatThrownBy(this::upload).isInstanceOf(CancellationException.class);
    assertThatThrownBy(() -> fetch(node, "model")).isInstanceOf(CancellationException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void damagedDataIsNeverUnpacked() throws Exception {
    TestNode node = node("");
    write(project.resolve("data"), 3 * MB);
    node.breakAfter = 2 * MB;
    node.onBreak =
        () -> {
          node.breakAfter = Long.MAX_VALUE;
          try (var transfers = Files.list(node.transfers());
              var data = new RandomAccessFile(transfers.toList().get(0) + "/data", "rw")) {
            data.seek(5000);
            data.writeUTF("damage");
          }
        };

    upload();

    assertAllHave("data");
  }

  @ParameterizedTest
  @ValueSource(strings = {"perl() { return 127; }", NO_PYTHON})
  void nodesPassFilesOnInATree(String startUp) throws Exception {
    for (int i = 0; i < 11; i++) {
      node(startUp);
    }
    write(project.resolve("data"), MB);

    upload();

    assertAllHave("data");
    assertThat(nodes.stream().filter(node -> node.sent.get() > MB / 2)).hasSize(1);
    assertThat(notices()).isEmpty();
  }

  @Test
  void workerSendsToNodesThatCannotListenAndFindsThatOutOnce() throws Exception {
    Path tries = folder.resolve("tries");
    for (int i = 0; i < 3; i++) {
      node(NO_PYTHON + "perl() { echo tried >>'%s'; return 127; }".formatted(tries));
    }
    for (String name : List.of("one", "two")) {
      write(project.resolve(name), 3 * MB);
      upload();
      assertAllHave(name);
    }

    assertThat(tries).hasContent("tried");
    assertThat(notices()).singleElement().asString().contains("from the worker", "node 2");
  }

  @Test
  void lastNodeOfAChainGetsDataWhileTheFirstStillLacksSome() throws Exception {
    var files = List.of(node("").files, node("").files, node("").files, node("").files);
    byte[] content = Files.readAllBytes(write(project.resolve("data"), 16 * MB));
    Path last = nodes.get(3).transfers().resolve("name/data");
    // As after a break, one node is ahead of the one before it.
    Files.createDirectories(last.getParent());
    Files.write(last, Arrays.copyOf(content, 2 * MB));
    Path first = Files.createDirectories(nodes.get(0).transfers().resolve("name")).resolve("data");
    Files.write(first, Arrays.copyOf(content, MB));
    WorkerSupply.Data rest =
        (line, offset) -> {
          await()
              .until(() -> nodes.get(2).transfers().resolve("name/data").toFile().length() == MB);
          line.write(content, (int) offset, 8 * MB - (int) offset);
          line.flush();
          await().until(() -> Files.size(last) > 7 * MB);
          line.write(content, 8 * MB, 8 * MB);
        };

    var reached =
        new Relay(run, "name", content.length)
            .spread(files, () -> WorkerSupply.fill(files.get(0), "name", 16 * MB, "plain", rest));

    assertThat(reached).isEqualTo(files);
    assertThat(last).hasBinaryContent(content);
  }

  @Test
  void nodesBehindOneThatCannotTakeAreServedByAnother() throws Exception {
    node("");
    TestNode broken = node("timeout() { return 1; }");
    List<TestNode> others = List.of(node(""), node(""));

    Path file = copyScratchFile(3 * MB);

    for (TestNode node : nodes) {
      assertThat(scratchFile(node)).hasSameBinaryContentAs(file);
      assertThat(node.transfers()).isEmptyDirectory();
    }
    assertThat(broken.sent).hasValueGreaterThan(3 * MB);
    assertThat(others).allMatch(node -> node.sent.get() < MB);
    assertThat(notices()).singleElement().asString().contains("node 1").doesNotContain("node 3");
  }

  @Test
  void nodeThatDiesDoesNotSendLaterTransfersThroughTheWorker() throws Exception {
    TestNode holder = node("");
    TestNode dead = node("");
    dead.breakAfter = 0;

    assertThat(new Relay(run, "name", 4).spread(List.of(holder.files, dead.files), () -> {}))
        .containsExactly(holder.files);

    nodes.remove(dead);
    dead.close();
    var replacement = new TestNode(folder, 2, "");
    nodes.add(replacement);
    Path file = copyScratchFile(MB);
    assertThat(scratchFile(replacement)).hasSameBinaryContentAs(file);
    assertThat(replacement.sent).hasValueLessThan(MB / 2);
  }

  @Test
  void listenerServesEachSecretOnceAndEndsWithTheRun() throws Exception {
    TestNode holder = node("");
    TestNode taker = node("");
    Path transfer = Path.of(holder.files.transferFolder("name"));
    new Relay(run, "name", 4)
        .spread(
            List.of(holder.files, taker.files),
            () ->
                holder.files.callOnce(
                    List.of(
                        "both",
                        "3",
                        "print_received",
                        transfer.toString(),
                        "4",
                        "receive",
                        transfer.toString(),
                        "4",
                        "0",
                        "plain"),
                    line -> line.write("data".getBytes(StandardCharsets.UTF_8))));
    assertThat(taker.transfers().resolve("name/data")).hasContent("data");
    String script = Files.readString(transfer.resolve("relay.sh"));
    String[] ticket =
        holder
            .files
            .call(
                List.of(
                    "relay",
                    transfer.toString(),
                    "4",
                    script,
                    "",
                    "offer",
                    "listener",
                    "1",
                    "127.0.0.1"))
            .split("\n", -1);

    assertThat(ask(ticket[0], "0".repeat(32))).isEmpty();
    assertThat(ask(ticket[0], ticket[1])).endsWith("\ndata");
    assertThat(ask(ticket[0], ticket[1])).isEmpty();

    new Commands(holder.caller, "key", holder.files.node()).discard();
    assertThat(transfer).doesNotExist();
  }

  @Test
  void nodeRemovesItsKeyByItselfWhenTheTransferVanishes() throws Exception {
    TestNode holder = node("export SSH_CONNECTION='a 1 b 22'");
    TestNode taker = node("timeout() { return 1; }");
    Path keys = write(Path.of(holder.files.node().home(), ".ssh/authorized_keys"), 0);
    Files.writeString(keys, "the user's own\n");
    run.remember("no-relay-by-listener", Boolean.class, true);
    new Relay(run, "name", 4).spread(List.of(holder.files, taker.files), () -> {});
    assertThat(keys).content().contains("restrict,command=");

    Files.move(holder.transfers(), folder.resolve("gone"));

    await().untilAsserted(() -> assertThat(keys).hasContent("the user's own"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"cp", "sync"})
  void keyThatIsBeingWrittenWhenTheRunEndsDoesNotStay(String slowTool) throws Exception {
    // It outlasts the offer's guard, which looks once a second.
    TestNode holder =
        node(
            """
            export SSH_CONNECTION='a 1 b 22'
            %1$s() {
              if mkdir '%2$s/held' 2>/dev/null; then
                until [[ -e '%2$s/ending' ]]; do sleep 0.05; done
                sleep 2
              fi
              command %1$s "$@"
            }
            """
                .formatted(slowTool, folder));
    TestNode taker = node("timeout() { return 1; }");
    Path keys = write(Path.of(holder.files.node().home(), ".ssh/authorized_keys"), 0);
    Files.writeString(keys, "the user's own\n");
    run.remember("no-relay-by-listener", Boolean.class, true);
    var relay =
        Threads.POOL.submit(
            () -> new Relay(run, "name", 4).spread(List.of(holder.files, taker.files), () -> {}));
    await().until(() -> Files.exists(folder.resolve("held")));

    holder.reach().commands().stop(List.of(Commands.ALL));
    Files.createFile(folder.resolve("ending"));
    holder.reach().commands().discard();

    assertThat(keys).hasContent("the user's own");
    relay.get();
    assertThat(keys).hasContent("the user's own");
    assertThat(keys.getParent().toFile().list()).containsExactly("authorized_keys");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", RUST_COREUTILS})
  void brokenFetchGoesOnFromItsLastByte(String startUp) throws Exception {
    TestNode node = node(startUp);
    List<String> names = List.of("B", "a", "b/é", "z");
    for (String name : names) {
      write(node.work.resolve(name), name.equals("b/é") ? 7 * MB : 900_000);
    }
    node.breakAfter = 3 * MB / 2;

    assertThat(fetch(node, "none", "[a-bB]", "z")).containsExactly("none");

    for (String name : names) {
      assertThat(fetched(name)).hasSameBinaryContentAs(node.work.resolve(name));
    }
    assertThat(node.received).hasValueLessThan(11 * MB);
  }

  @Test
  void fileThatChangesDuringABreakIsFetchedAnew() throws Exception {
    TestNode node = node("");
    Path file = write(node.work.resolve("model"), 3 * MB);
    node.breakAfter = 2 * MB;
    node.onBreak =
        () -> {
          node.onBreak = () -> {};
          var time = Files.getLastModifiedTime(file);
          Files.setLastModifiedTime(write(file, 3 * MB), time);
        };

    fetch(node, "model");

    assertThat(fetched("model")).hasSameBinaryContentAs(file);
  }

  @Test
  void fetchOfAFileThatChangesAtEveryBreakEnds() throws Exception {
    TestNode node = node("");
    Path file = write(node.work.resolve("model"), MB);
    node.breakAfter = MB / 2;
    node.onBreak = () -> write(file, MB);

    assertThatThrownBy(() -> fetch(node, "model")).hasMessageContaining("the line broke");
    assertThat(fetched("model")).doesNotExist();
  }

  @Test
  void fileThatGoesDuringABreakLeavesNothingAndIsReported() throws Exception {
    TestNode node = node("");
    Path file = write(node.work.resolve("model"), 3 * MB);
    node.breakAfter = 2 * MB;
    node.onBreak = () -> Files.delete(file);

    assertThatThrownBy(() -> fetch(node, "model")).hasMessageContaining("model could not be read");
    try (var all = Files.walk(folder.resolve("store"))) {
      assertThat(all.filter(Files::isRegularFile)).isEmpty();
    }
  }

  @Test
  void fetchDoesNotRunTheScriptThatAnEarlierReleaseLeft() throws Exception {
    TestNode node = node("");
    Files.writeString(node.transfers().resolveSibling("bin/artifacts.sh"), "exit 1");
    Path file = write(node.work.resolve("model"), 10);

    fetch(node, "model");

    assertThat(fetched("model")).hasSameBinaryContentAs(file);
  }

  private TestNode node(String startUp) throws IOException, StepFailure {
    var node = new TestNode(folder, nodes.size(), startUp);
    nodes.add(node);
    return node;
  }

  /** From the first node to the others. Returns the original. */
  private Path copyScratchFile(int size) throws IOException, StepFailure {
    Path file = write(scratchFile(nodes.get(0)), size);
    List<Reach> all = nodes.stream().map(TestNode::reach).toList();
    new ScratchFileCopy(run, "file", all.get(0)).to(all.subList(1, all.size()), true);
    return file;
  }

  private static Path scratchFile(TestNode node) {
    return Path.of(node.reach().commands().scratchDirectory(), "file");
  }

  private Path write(Path file, int size) throws IOException {
    var content = new byte[size];
    random.nextBytes(content);
    Files.createDirectories(file.getParent());
    return Files.write(file, content);
  }

  private List<Snapshot.Mirrored> upload() throws IOException, StepFailure {
    return Snapshot.take(store, project, folder, List.of("."))
        .sendTo(
            nodes.stream().map(node -> node.files).toList(),
            new UploadOrder(
                store, ".", true, true, false, run, text -> {}, TransferMeter.silent()));
  }

  private void assertAllHave(String name) {
    for (TestNode node : nodes) {
      assertThat(node.work.resolve(name)).hasSameBinaryContentAs(project.resolve(name));
      assertThat(node.transfers()).isEmptyDirectory();
    }
  }

  private List<String> notices() {
    return run.journal().readNew().stream().map(Event::text).toList();
  }

  private List<String> fetch(TestNode node, String... globs) throws StepFailure {
    return node.files.fetch(
        null,
        ".",
        List.of(globs),
        (name, executable, content) -> run.keepArtifact("step", 0, name, executable, content));
  }

  private Path fetched(String name) {
    return run.artifacts().resolve("step/node-0").resolve(name);
  }

  private static String ask(String port, String secret) throws IOException {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(port))) {
      socket.getOutputStream().write((secret + "\n0\n").getBytes(StandardCharsets.UTF_8));
      return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    } catch (SocketException reset) {
      return "";
    }
  }
}
