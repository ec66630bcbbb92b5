package dev.sortie.client;

import dev.sortie.job.Action;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Step;
import dev.sortie.job.Template;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.store.ClusterFolder;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import dev.sortie.store.StoreFailure;
import dev.sortie.upload.Frozen;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who needs which runs and blobs, from the store itself and never from its index. It can be brought
 * up to date, which reads again only the runs that may have changed.
 */
final class StoreSurvey {
  private final ClientContext context;
  private final Store store;
  private final NavigableMap<String, RunOutline> runs = new TreeMap<>(Comparator.reverseOrder());
  private final Map<String, List<RunOutline>> byId = new HashMap<>();
  private final Set<String> scanned = new HashSet<>();
  private final Set<String> neededBlobs = new HashSet<>();
  private final Set<String> frozenJobs = new HashSet<>();
  private final List<Need> outside = new ArrayList<>();
  private final Set<String> damage = new ConcurrentSkipListSet<>();
  private List<RunFolder> folders = List.of();

  /** The reason goes on from "The run stays, since". */
  private record Need(String key, String reason) {}

  StoreSurvey(ClientContext context) {
    this.context = context;
    store = context.store();
  }

  /** Temporal is asked first, so that a run which gets its record meanwhile is seen in either. */
  void update() throws IOException {
    Map<String, JobRequest> starting = Map.of();
    Map<String, String> scheduled = store.blobs().scheduled();
    if (context.engine().mayHaveWork()) {
      starting = context.ask(engine -> engine.workflows().openRequests(this::lacksRecord));
      scheduled.putAll(context.ask(engine -> engine.schedules().frozenJobs()));
    }
    readRuns();
    outside.clear();
    starting.forEach(this::noteStarting);
    scheduled.forEach((frozen, name) -> noteFrozen(frozen, "the schedule " + name));
    store.clusters().forEach(this::noteCluster);
  }

  /** The latest first. */
  List<RunOutline> runs() {
    return List.copyOf(runs.values());
  }

  /** Says which records are damaged. Those runs are left as they are. */
  List<String> damage() {
    return List.copyOf(damage);
  }

  /** For each of these keys whose run must stay though the others go, the reason. */
  Map<String, String> spared(Set<String> chosen) {
    Deque<Need> needs = new ArrayDeque<>();
    for (RunOutline run : runs.values()) {
      if (run.hasMachines()) {
        String state = run.status().ended() ? "it holds machines" : "it is still going";
        needs.add(new Need(run.key(), state));
      } else if (!chosen.contains(run.key()) && !run.removed()) {
        needs.add(new Need(run.key(), "it is kept"));
      }
    }
    needs.addAll(outside);
    var reasons = new HashMap<String, String>();
    while (!needs.isEmpty()) {
      Need need = needs.remove();
      RunOutline run = runs.get(need.key());
      if (run != null && !run.removed() && reasons.putIfAbsent(run.key(), need.reason()) == null) {
        needsOf(run).forEach(needs::add);
      }
    }
    reasons.keySet().retainAll(chosen);
    return reasons;
  }

  /** The blobs of schedules and of all runs but these. A later call returns no fewer. */
  Set<String> blobsNeededBeside(Set<String> going) {
    var unread = new ArrayList<RunFolder>();
    for (RunFolder folder : folders) {
      RunOutline run = runs.get(folder.key());
      if (run == null
          || run.hasMachines()
          || (!run.removed() && !going.contains(run.key()) && scanned.add(run.key()))) {
        unread.add(folder);
      }
    }
    neededBlobs.addAll(store.blobs().namedBy(unread, frozenJobs));
    return neededBlobs;
  }

  private boolean lacksRecord(String id, String runId) {
    return store.withId(id).stream()
        .noneMatch(it -> it.key().endsWith(RunRef.keySuffix(runId)) && it.record().isPresent());
  }

  private void readRuns() {
    folders = store.all();
    var unsettled =
        folders.stream()
            .filter(it -> !runs.containsKey(it.key()) || runs.get(it.key()).hasMachines())
            .toList();
    store.runDirectory().each(unsettled, this::read).stream()
        .flatMap(Optional::stream)
        .forEach(run -> runs.put(run.key(), run));
    byId.clear();
    runs.values().forEach(run -> byId.computeIfAbsent(run.id(), id -> new ArrayList<>()).add(run));
  }

  private Optional<RunOutline> read(RunFolder folder) {
    try {
      return folder.record().map(record -> RunOutline.of(store, folder, record));
    } catch (StoreFailure e) {
      if (e.mayPass()) {
        throw e;
      }
      damage.add("a run is left as it is: " + e.getMessage());
      return Optional.empty();
    }
  }

  private void noteStarting(String id, JobRequest request) {
    String who = "run " + id;
    Stream.concat(
            Stream.concat(withId(request.retryOf()).limit(1), withId(request.resume()).limit(1))
                .map(it -> new Need(it.key(), who + " continues it")),
            store.withId(id).stream()
                .limit(1)
                .flatMap(
                    it ->
                        Stream.concat(
                            artifactNeeds(it, who), checkpointNeed(it.checkpoints().needs(), who))))
        .forEach(outside::add);
    Optional.ofNullable(request.frozen()).ifPresent(frozen -> noteFrozen(frozen, who));
  }

  private void noteFrozen(String hash, String who) {
    frozenJobs.add(hash);
    for (String name : stepsOf(hash).flatMap(StoreSurvey::artifactSource).distinct().toList()) {
      Stream<RunOutline> successes =
          runs.values().stream()
              .filter(it -> it.job().equals(name) && it.status() == Status.SUCCEEDED)
              .filter(it -> !it.removed());
      Stream.concat(withId(name).limit(1), successes.limit(1))
          .forEach(it -> outside.add(new Need(it.key(), who + " uses its artifacts")));
    }
  }

  private void noteCluster(NamedCluster cluster) {
    var keys = new ArrayList<String>();
    Optional.ofNullable(cluster.holding()).ifPresent(it -> keys.add(it.run().key()));
    for (ClusterFolder.Memory memory : store.cluster(cluster.name()).memories().values()) {
      keys.add(memory.run().key());
      Optional.ofNullable(memory.up()).map(JobRequest::frozen).ifPresent(frozenJobs::add);
    }
    keys.forEach(key -> outside.add(new Need(key, "the cluster " + cluster.name() + " is up")));
  }

  private Stream<Need> needsOf(RunOutline run) {
    String who = "run " + run.id();
    var needs = new ArrayList<Need>();
    run.children().forEach(key -> needs.add(new Need(key, "it is part of the matrix " + who)));
    for (RunOutline.KeptStep step : run.kept()) {
      origin(run, step)
          .ifPresent(it -> needs.add(new Need(it.key(), who + " has kept steps from it")));
    }
    // One that failed before it had a job stands for the run that it was to continue.
    if (run.hasMachines() || run.job().isEmpty()) {
      Stream.concat(retried(run).stream(), earlier(run, run.resume()).limit(1))
          .forEach(it -> needs.add(new Need(it.key(), who + " continues it")));
    }
    // A retry takes the same artifacts.
    if (run.hasMachines() || run.status() != Status.SUCCEEDED) {
      artifactNeeds(run.folder(), who).forEach(needs::add);
    }
    return Stream.concat(needs.stream(), checkpointNeed(run.restoresFrom(), who));
  }

  private static Stream<Need> artifactNeeds(RunFolder run, String who) {
    return run.recall("artifact-sources", RunRef[].class).stream()
        .flatMap(Stream::of)
        .map(it -> new Need(it.key(), who + " uses its artifacts"));
  }

  private static Stream<Need> checkpointNeed(Optional<RunRef> source, String who) {
    return source.stream().map(it -> new Need(it.key(), who + " would go on from its checkpoint"));
  }

  /** Ids are reused, so the runs that it continues come first. */
  private Optional<RunOutline> origin(RunOutline run, RunOutline.KeptStep step) {
    return Stream.concat(
            Stream.iterate(retried(run), Optional::isPresent, it -> it.flatMap(this::retried))
                .flatMap(Optional::stream),
            earlier(run, step.fromRun()))
        .filter(it -> it.id().equals(step.fromRun()) && it.ran().contains(step.step()))
        .findFirst();
  }

  private Optional<RunOutline> retried(RunOutline run) {
    return earlier(run, run.retryOf()).findFirst();
  }

  private Stream<RunOutline> earlier(RunOutline run, @Nullable String id) {
    return withId(id).filter(it -> it.key().compareTo(run.key()) < 0);
  }

  private Stream<RunOutline> withId(@Nullable String id) {
    return byId.getOrDefault(id, List.of()).stream();
  }

  /** None where the job lies in another store. */
  private Stream<Step> stepsOf(String hash) {
    if (!store.blobs().has(hash)) {
      return Stream.empty();
    }
    Frozen frozen = store.read(hash, Frozen.class);
    return Stream.concat(
        new SweptSteps(store, Map.of()).of(frozen.job()),
        frozen.combinations().stream().flatMap(it -> stepsOf(it.frozen())));
  }

  private static Stream<String> artifactSource(Step step) {
    return step.action() instanceof Action.Uses uses && uses.type().equals("artifact")
        ? Stream.ofNullable(uses.with().fields().get("run"))
            .flatMap(value -> value.templates().map(Template::toString))
        : Stream.empty();
  }
}
