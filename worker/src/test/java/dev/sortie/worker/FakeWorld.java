package dev.sortie.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Iteration;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.run.AttemptResult;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Json;
import dev.sortie.run.Machine;
import dev.sortie.run.NodeResult;
import dev.sortie.run.Placed;
import dev.sortie.run.Placement;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.StepCall;
import dev.sortie.run.StepRecord;
import dev.sortie.run.StopCall;
import dev.sortie.run.Turn;
import dev.sortie.run.Watch;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Store;
import dev.sortie.workflow.ClusterActivities;
import dev.sortie.workflow.RunActivities;
import dev.sortie.workflow.RunActivities.Prepared;
import dev.sortie.workflow.internal.NodeLoss;
import dev.sortie.workflow.internal.StepFailures;
import io.temporal.activity.DynamicActivity;
import io.temporal.failure.ApplicationFailure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Activities that only note their calls, and fail when told to. The store is real. */
final class FakeWorld implements RunActivities, ClusterActivities {
  final List<String> calls = new CopyOnWriteArrayList<>();

  /**
   * How often each call, such as {@code release} or a step's id, has yet to fail; and how often the
   * {@code node under} a step or a call is lost.
   */
  final Map<String, Integer> failures = new ConcurrentHashMap<>();

  final List<Placement> placements = new CopyOnWriteArrayList<>();
  final List<Watch> watches = new CopyOnWriteArrayList<>();
  volatile RunRecord last;
  volatile Claim released;
  final Store store;

  /** How each attempt goes. By default, as {@link #failures} says. */
  volatile Function<StepCall, AttemptResult> attempts = this::attempt;

  volatile Function<StopCall, StopCall.Result> stops =
      call -> new StopCall.Result(List.of(), List.of());

  volatile Function<Job, List<StepRecord>> recalled = job -> List.of();

  /** How many times a whole record was sent to be saved. */
  final AtomicInteger wholeSaves = new AtomicInteger();

  private final Map<String, byte[]> sweeps = new ConcurrentHashMap<>();

  FakeWorld(Store store) {
    this.store = store;
  }

  DynamicActivity steps() {
    return arguments -> {
      StepCall call = arguments.get(0, StepCall.class);
      return StepFailures.throwIfFailed(
          store.folder(call.run()).results().slim(attempts.apply(call), true));
    };
  }

  private AttemptResult attempt(StepCall call) {
    String name = call.step() + (call.turn() == null ? "" : " " + call.turn().numbers());
    var outcome = fails(name) ? NodeResult.Outcome.FAILED : NodeResult.Outcome.SUCCEEDED;
    boolean lost = takeFailure("node under " + name);
    return new AttemptResult(
        List.of(NodeResult.of(0, lost ? NodeResult.Outcome.LOST : outcome, "exit status 1")),
        Map.of());
  }

  @Override
  public Prepared prepare(RunRef run, JobRequest request) {
    try {
      var reading =
          new JobReader(StepTypes.installed()).readWhole(request, Path.of("/"), name -> true);
      sweeps.putAll(reading.blobs());
      store.folder(run).save(reading.first());
      return new Prepared(reading.first(), null);
    } catch (JobException e) {
      throw ApplicationFailure.newNonRetryableFailure(e.getMessage(), "JobException");
    }
  }

  @Override
  public void save(RunRecord record) {
    wholeSaves.incrementAndGet();
    store.folder(record.ref()).save(record);
  }

  @Override
  public void sendFiles(RunRef run, List<Integer> ranks) {
    callOnNode("sendFiles");
    if (takeFailure("upload")) {
      throw ApplicationFailure.newNonRetryableFailure("no upload", "Fake");
    }
  }

  @Override
  public List<StepRecord> findKeptSteps(RunRef run, RunRef previous) {
    return List.of();
  }

  @Override
  public void borrowEnvironment(RunRef run, String lender) {}

  @Override
  public void announce(RunRef run, String text) {}

  @Override
  public Iteration beginIteration(RunRef run, Turn turn, String progress) {
    List<String> lines = new String(sweeps.get(turn.blob()), UTF_8).lines().toList();
    try {
      return Json.MAPPER.readValue(lines.get(turn.number() - 1), Iteration.class);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void saveIteration(RunRef run, Turn turn, Instant at, List<StepRecord> steps) {}

  @Override
  public List<StepRecord> recallSetup(RunRef run) {
    return recalled.apply(store.folder(run).job());
  }

  @Override
  public void rememberSetup(RunRecord record, List<String> done, Map<Integer, String> boots) {}

  @Override
  public List<String> fetchArtifacts(StepCall call) {
    call("fetchArtifacts");
    return List.of();
  }

  @Override
  public Claim claim(RunRef run, ClusterSpec spec) {
    call("claim");
    var offer =
        new Blueprint.Offer(
            "m5.large",
            "ami-1",
            "ubuntu",
            "/dev/sda1",
            8,
            1,
            0,
            List.of("a", "b"),
            false,
            2.0,
            Map.of());
    var zones = List.of(new Blueprint.Zone("a", "subnet-a"), new Blueprint.Zone("b", "subnet-b"));
    var blueprint =
        new Blueprint(
            new Blueprint.Owner("here", run.id(), run.key()),
            "vpc-1",
            zones,
            List.of(),
            List.of(),
            null,
            List.of(List.of(offer)));
    return new Claim(
        List.of(), List.of(), new Claim.Account("1", "r"), blueprint, List.of(), false, Map.of());
  }

  @Override
  public Blueprint provide(RunRef run, ClusterSpec spec, Claim claim) {
    return claim.blueprint();
  }

  /** Fails for lack of capacity. */
  @Override
  public Placed launch(RunRef run, ClusterSpec spec, Claim claim, Placement placement) {
    placements.add(placement);
    if (takeFailure("answer")) {
      throw ApplicationFailure.newFailure("no answer", "Fake");
    }
    if (takeFailure("quota")) {
      return new Placed(Placed.Outcome.PASSING, List.of(), Map.of(), "the quota is full");
    }
    List<String> ids =
        IntStream.range(0, spec.count())
            .mapToObj(
                rank -> "i-" + placement.serial() + (rank == 0 ? "" : "%016x".formatted(rank)))
            .toList();
    return fails("launch")
        ? new Placed(
            Placed.Outcome.NO_CAPACITY,
            List.of(),
            Map.of(),
            "none in " + placement.choice().zone().name())
        : new Placed(
            Placed.Outcome.RUNNING, ids, ids.stream().collect(toMap(id -> id, id -> 2.0)), "");
  }

  @Override
  public Placed start(RunRef run, ClusterSpec spec, Claim claim, Instant deadline) {
    call("start");
    return new Placed(Placed.Outcome.RUNNING, claim.machines(), Map.of(), "");
  }

  @Override
  public List<ClusterNode> greet(Watch machines, RunRef previous) {
    callOnNode("greet");
    var nodes = new ArrayList<ClusterNode>();
    for (int rank = 0; rank < machines.spec().count(); rank++) {
      var machine = new Machine(machines.claim().machines().get(rank), "10.0.0.1", null, "", null);
      nodes.add(
          new ClusterNode(rank, 0, "", machine, "/home", "/run", "10.0.0.1", "eth0", 0, "boot"));
    }
    store.folder(machines.run()).save(nodes);
    return nodes;
  }

  /** Returns at once, since time is not skipped while an activity runs. */
  @Override
  public void watch(Watch machines) {
    watches.add(machines);
    if (failures.containsKey("watch")) {
      throw ApplicationFailure.newNonRetryableFailure("watch had a bad day", "Fake");
    }
  }

  @Override
  public void retire(RunRef run, ClusterSpec spec, Claim claim, ClusterNode node) {
    call("retire");
  }

  @Override
  public void disarm(RunRef run, ClusterSpec spec, Claim claim) {
    call("disarm");
  }

  @Override
  public StopCall.Result stop(StopCall call) {
    call(call.scope() == null ? "stop" : "undo " + call.scope());
    return stops.apply(call);
  }

  @Override
  public List<String> cleanUp(Watch machines) {
    call("cleanUp");
    return List.of();
  }

  @Override
  public List<String> release(RunRef run, ClusterSpec spec, Claim claim, boolean failed) {
    released = claim;
    call("release");
    return List.of();
  }

  @Override
  public RunRecord recall(RunRecord first) {
    return first;
  }

  @Override
  public List<String> finish(RunRecord record) {
    call("finish");
    last = record;
    return List.of();
  }

  void call(String name) {
    if (fails(name)) {
      throw ApplicationFailure.newFailure(name + " had a bad day", "Fake");
    }
  }

  private void callOnNode(String name) {
    call(name);
    if (takeFailure("node under " + name)) {
      throw NodeLoss.failure(0, "it is gone");
    }
  }

  private boolean fails(String name) {
    calls.add(name);
    return takeFailure(name);
  }

  /** Counts one off, and returns whether there was one left. */
  private boolean takeFailure(String name) {
    return failures.merge(name, -1, Integer::sum) >= 0;
  }
}
