package dev.sortie.leaks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.AwsProxy.Call;
import dev.sortie.rig.AwsProxy.Reply;
import dev.sortie.rig.MockEc2;
import dev.sortie.rig.Moto;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.ec2.model.Tag;

/**
 * Every fault at every AWS call of a launch and a release, and at every call that changes something
 * in a move to another region. {@code dev/leaks} runs all the cells. CI runs a fixed sample: each
 * fault at {@code RunInstances} and at one other call, and at one call of a move.
 */
class LeakIT {
  private static final boolean ALL = Boolean.getBoolean("leaks.all");
  private static final int AT_ONCE = 12;

  /** It has a key pair, both kinds of group and addresses made for it. */
  private static final String JOB =
      """
      cluster: {provider: ec2, instance_type: p4d.24xlarge, count: 2, efa: true}
      steps: [{run: 'true'}]
      """;

  /** The same, in the second region once it has lost a node. */
  private static final String MOVING_JOB =
      """
      cluster: {provider: ec2, instance_type: p4d.24xlarge, count: 2, efa: true, recover: 1,
        region: [us-east-1, us-west-2], zones: [us-east-1a, us-west-2a]}
      steps:
        - gang: true
          checkpoint: {path: saves, every: 1s, settle: 1s}
          run: |
            [ ! -e saves/done ] || exit 0
            echo >saves/done
            until [[ $SORTIE_NODE_RANK == 1 && -e /tmp/$SORTIE_RUN_ID ]]; do sleep 0.5; done
            echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered'
            exit 1
      """;

  @TempDir Path folder;
  @AutoClose MockEc2 aws;
  @AutoClose Sortie sortie;

  /** By run, how many calls it had made when it lost a node. */
  private final Map<String, Integer> losses = new ConcurrentHashMap<>();

  @Test
  void noFaultAtAnyCallLeavesAnythingOrLaunchesTooMany() throws Exception {
    aws = MockEc2.start(2, true);
    sortie = Sortie.shared(folder);
    String stranger = aws.moto().runningInstance("10.77.0.200");
    aws.moto()
        .ec2()
        .createTags(
            request ->
                request
                    .resources(stranger)
                    .tags(Tag.builder().key("sortie:installation").value("another").build()));
    aws.as("clean", sortie).run("clean", JOB).succeeds();
    List<Cell> cells = cells(aws.proxy().calls("clean"));

    for (int from = 0; from < cells.size(); from += AT_ONCE) {
      strike(
          cells.subList(from, Math.min(cells.size(), from + AT_ONCE)),
          cell -> aws.as(cell.run(), sortie).run(cell.run(), JOB, "--detach").succeeds());
    }

    assertThat(aws.moto().state(stranger)).isEqualTo("running");
    assertThat(sortie.home().resolve("keys")).isEmptyDirectory();
    System.out.printf(
        "%d cells, at %d calls: nothing left%n",
        cells.size(), cells.stream().map(Cell::target).distinct().count());
  }

  @Test
  void noFaultInAMoveLeavesAnythingInEitherRegion() throws Exception {
    aws = MockEc2.start(2, true);
    sortie = Sortie.shared(folder);
    aws.proxy()
        .answer(
            "RunInstances",
            call ->
                call.region().equals(Moto.REGION) && losses.containsKey(call.user())
                    ? Reply.error(400, "InsufficientInstanceCapacity")
                    : null);

    List<Cell> cells =
        ALL
            ? changesOfAMove().stream()
                .flatMap(
                    target -> Stream.of(Cell.Fault.values()).map(fault -> new Cell(target, fault)))
                .toList()
            : List.of(
                new Cell(new Cell.Target("TerminateInstances", 2), Cell.Fault.KILLED),
                new Cell(new Cell.Target("CreateSecurityGroup", 1), Cell.Fault.CANCELLED),
                new Cell(new Cell.Target("RunInstances", 3), Cell.Fault.TERMINATED),
                new Cell(new Cell.Target("DeleteSecurityGroup", 1), Cell.Fault.DROPPED));
    for (int from = 0; from < cells.size(); from += AT_ONCE) {
      List<Cell> some = cells.subList(from, Math.min(cells.size(), from + AT_ONCE));
      startMoving(some.stream().map(Cell::run).toList());
      strike(some, cell -> loseANode(cell.run()));
    }

    assertThat(sortie.home().resolve("keys")).isEmptyDirectory();
    System.out.printf(
        "%d cells, at %d calls of a move: nothing left%n",
        cells.size(), cells.stream().map(Cell::target).distinct().count());
  }

  private List<Cell.Target> changesOfAMove() {
    startMoving(List.of("clean"));
    loseANode("clean");
    assertThat(
            sortie.call("wait", "clean", "--json").succeeds().json().at("/launch/region").asText())
        .isEqualTo("us-west-2");
    List<Call> calls = aws.proxy().calls("clean");
    return Cell.targets(calls.subList(losses.get("clean"), calls.size())).stream()
        .filter(it -> !it.action().matches("Describe.*|Get.*"))
        .toList();
  }

  /** Returns when each has a copy of its checkpoint. */
  private void startMoving(List<String> runs) {
    runs.forEach(run -> aws.as(run, sortie).run(run, MOVING_JOB, "--detach").succeeds());
    var store = new Store(sortie.home().resolve("store"));
    for (String run : runs) {
      await(run)
          .atMost(Duration.ofMinutes(2))
          .until(
              () ->
                  store.latest(run).stream()
                      .flatMap(it -> it.checkpoints().all().stream())
                      .anyMatch(it -> it.hasCopies()));
    }
  }

  /** By a fault of its GPU, since the runs share their lab nodes. */
  private void loseANode(String run) {
    losses.put(run, aws.proxy().calls(run).size());
    for (int node : List.of(1, 2)) {
      aws.lab().root(node, "touch /tmp/" + run);
    }
  }

  private static List<Cell> cells(List<Call> clean) {
    List<Cell.Target> targets = Cell.targets(clean);
    assertThat(targets)
        .map(Cell.Target::action)
        .contains("RunInstances", "TerminateInstances", "ReleaseAddress");
    var random = new Random(1);
    var cells = new ArrayList<Cell>();
    for (Cell.Fault fault : Cell.Fault.values()) {
      int other = random.nextInt(targets.size());
      for (int i = 0; i < targets.size(); i++) {
        if (ALL || i == other || targets.get(i).action().equals("RunInstances")) {
          cells.add(new Cell(targets.get(i), fault));
        }
      }
    }
    return cells;
  }

  /** The cells count a run's calls from its beginning on, which the function makes. */
  private void strike(List<Cell> cells, Consumer<Cell> beginning) throws Exception {
    var layers = cells.stream().map(aws.proxy()::add).toList();
    cells.forEach(beginning);
    for (Cell cell : cells) {
      await()
          .atMost(Duration.ofMinutes(5))
          .untilAsserted(() -> assertThat(cell.struck()).as(() -> story(cell)).isTrue());
    }
    JsonNode engine = sortie.engine();
    for (Cell cell : cells) {
      if (cell.fault() == Cell.Fault.CANCELLED || cell.fault() == Cell.Fault.TERMINATED) {
        String verb = cell.fault() == Cell.Fault.CANCELLED ? "cancel" : "terminate";
        Program.start(
                "temporal",
                "workflow",
                verb,
                "-w",
                cell.run(),
                "--address",
                engine.get("address").asText())
            .succeeds();
      }
    }
    if (cells.stream().anyMatch(cell -> cell.fault() == Cell.Fault.KILLED)) {
      var worker = ProcessHandle.of(engine.get("worker_pid").asLong()).orElseThrow();
      worker.destroyForcibly();
      await().until(() -> !worker.isAlive());
      sortie.call("server", "start").succeeds();
    }
    cells.forEach(Cell::letGo);
    cells.forEach(this::check);
    for (AutoCloseable layer : layers) {
      layer.close();
    }
  }

  private String story(Cell cell) {
    RunFolder run = new Store(sortie.home().resolve("store")).latest(cell.run()).orElseThrow();
    return "%s%n%s%n%s"
        .formatted(
            run.record(),
            run.journal().readNew(),
            aws.proxy().calls(cell.run()).stream().map(Call::action).toList());
  }

  private void check(Cell cell) {
    var store = new Store(sortie.home().resolve("store"));
    RunRecord record =
        await(cell.run())
            .atMost(Duration.ofMinutes(3))
            .until(
                () -> store.latest(cell.run()).flatMap(RunFolder::record).orElseThrow(),
                it -> it.status().ended());
    if (cell.fault() != Cell.Fault.CANCELLED && cell.fault() != Cell.Fault.TERMINATED) {
      assertThat(record.status()).as("%s: %s", cell, record.error()).isEqualTo(Status.SUCCEEDED);
    }
    assertThat(aws.gaps().mostLiving(cell.run())).as(cell.run()).isLessThanOrEqualTo(2);
    assertThat(aws.leftOf(cell.run())).as(cell.run()).isEmpty();
  }
}
