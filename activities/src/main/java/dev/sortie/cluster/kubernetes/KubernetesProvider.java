package dev.sortie.cluster.kubernetes;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.api.Allocation;
import dev.sortie.api.Diagnosis;
import dev.sortie.api.Goal;
import dev.sortie.api.Machine;
import dev.sortie.api.NodeState;
import dev.sortie.api.Progress;
import dev.sortie.api.Provider;
import dev.sortie.api.ProviderFailure;
import dev.sortie.api.Transport;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Machines;
import dev.sortie.store.Event;
import dev.sortie.store.RunFolder;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Has a Job for a run's first pods, and one more for each replacement. */
final class KubernetesProvider implements Provider {
  static final String ASK_FOR_ROLE =
      "Ask the cluster's admins for the Role in Sortie's deploy/kubernetes/role.yaml.";

  private final Machines.Kubernetes settings;
  private final RunContext context;
  private volatile Instant pinged = Instant.EPOCH;
  private volatile String deadlineSet = "";

  /**
   * The allocation.
   *
   * @param serial counts the Jobs that have been planned
   * @param wanted the ranks that the last of those is for, until its pods run
   * @param seats by rank; a wanted rank has its former pod, if any
   * @param choice the place of the pods' GPUs in the job's list
   * @param excluded nodes on which a pod was given up while it ran
   */
  record State(
      String context,
      String namespace,
      String key,
      int serial,
      List<Integer> wanted,
      List<Seat> seats,
      int choice,
      List<String> excluded) {
    String job() {
      return "sortie-" + key + "-" + serial;
    }

    String selector() {
      return Manifest.RUN_KEY + "=" + key;
    }

    /** A selector for the Jobs of the ranks' pods, and none that is planned. */
    String seatedJobs() {
      return seats.stream()
          .map(it -> Pod.jobOf(it.pod()))
          .distinct()
          .collect(joining(",", Manifest.JOB + " in (", ")"));
    }

    State next(List<Integer> ranks, List<String> bad) {
      return new State(context, namespace, key, serial + 1, ranks, seats, choice, bad);
    }
  }

  /** One rank's pod. */
  record Seat(String pod, String node, String ip) {}

  KubernetesProvider(Machines.Kubernetes settings, RunContext context) {
    this.settings = settings;
    this.context = context;
  }

  @Override
  public Allocation plan() throws ProviderFailure, IOException {
    Kubectl kubectl = Kubectl.pin(context.environment(), settings);
    var state =
        new State(
            kubectl.context(),
            kubectl.namespace(),
            context.runKey(),
            1,
            allRanks(),
            List.of(),
            0,
            List.of());
    try {
      Listing.of(kubectl, state.selector());
    } catch (IOException e) {
      // Trouble now is most likely a mistake, and is not waited for as later trouble is.
      String why = String.valueOf(e.getMessage());
      if (Kubectl.lacksRight(why) || Kubectl.lacksLogin(why)) {
        throw new ProviderFailure(
            "kubectl is not let in: %s. %s"
                .formatted(why, Kubectl.lacksRight(why) ? ASK_FOR_ROLE : "Log in to the cluster."));
      }
      context.notice("waiting for Kubernetes: " + why);
      throw new IOException("kubectl cannot reach the cluster: " + why, e);
    }
    return context.write(state);
  }

  @Override
  public Progress advance(Allocation allocation, Goal goal) throws ProviderFailure, IOException {
    State state = context.read(allocation, State.class);
    if (!(goal instanceof Goal.Running running)) {
      Gang.callOff(context, state.job());
      Listing.remove(kubectl(state), state.selector());
      return new Progress.Reached(context.write(state));
    }
    if (state.wanted().isEmpty()) {
      return replaceIfNeeded(state, running.replace());
    }
    if (Gang.isCalledOff(context, state.job())) {
      return askFor(state.next(state.wanted(), state.excluded()));
    }
    return place(state, running.since());
  }

  /** For a replacement, and for a run on a named cluster, whose pods may have ended since. */
  private Progress replaceIfNeeded(State state, List<Integer> replace) throws IOException {
    Listing now = Listing.of(kubectl(state), state.selector());
    List<Integer> ranks =
        replace.isEmpty()
            ? allRanks().stream()
                .filter(it -> now.endOf(state.seats().get(it).pod()).isPresent())
                .toList()
            : replace;
    if (ranks.isEmpty()) {
      return new Progress.Reached(context.write(state));
    }
    var excluded = new TreeSet<>(state.excluded());
    for (int rank : ranks) {
      Seat seat = state.seats().get(rank);
      Optional<String> end = now.endOf(seat.pod());
      end.ifPresent(
          why -> context.notice("node %s needs a new pod, since %s".formatted(rank, why)));
      // The loss of all pods at once says more of the way to them.
      if (end.isEmpty() && (ranks.size() < context.count() || ranks.size() == 1)) {
        excluded.add(seat.node());
      }
    }
    Gang.callOff(context, state.job());
    return askFor(
        state.next(settings.areReplacedTogether() ? allRanks() : ranks, List.copyOf(excluded)));
  }

  /** Not as {@link Progress.Planned}, after which the move could not wait. */
  private Progress askFor(State state) {
    return new Progress.Waiting(context.write(state), "waiting for new pods", Duration.ZERO);
  }

  private Progress place(State state, Instant since) throws ProviderFailure, IOException {
    Kubectl kubectl = kubectl(state);
    context.home().store().remember(PodInventory.placeOf(kubectl));
    if (!state.seats().isEmpty()) {
      removeFormer(state, kubectl);
    }
    var manifest =
        new Manifest(
            settings, context, state.key(), state.job(), state.wanted().size(), state.excluded());
    boolean all = state.wanted().size() == context.count();
    var gang = new Gang(kubectl, manifest, all ? 0 : state.choice(), all);
    Gang.Running running = gang.await(since, () -> keepAlive(state)).orElse(null);
    if (running == null) {
      return new Progress.Failed(
          context.write(state), "after its `capacity_wait` the run was still " + gang.reason());
    }
    var seats = new ArrayList<Seat>();
    for (int rank : allRanks()) {
      int index = state.wanted().indexOf(rank);
      Pod pod = index < 0 ? null : running.pods().get(index);
      seats.add(pod == null ? state.seats().get(rank) : new Seat(pod.name(), pod.node(), pod.ip()));
    }
    noteImages(running.pods());
    context.fact("kubernetes_job", state.job());
    return new Progress.Reached(
        context.write(
            new State(
                state.context(),
                state.namespace(),
                state.key(),
                state.serial(),
                List.of(),
                seats,
                running.choice(),
                state.excluded())));
  }

  /** A tag such as "latest" may have moved since some node, or the run's first pods, pulled it. */
  private void noteImages(List<Pod> pods) {
    RunFolder folder = context.home().store().folder(context.run());
    String first = folder.remember("pod-image", String.class, pods.get(0).imageId());
    pods.stream().map(Pod::imageId).distinct().forEach(id -> context.fact("container", id));
    for (Pod pod : pods) {
      if (!pod.imageId().replaceFirst(".*@", "").equals(first.replaceFirst(".*@", ""))) {
        context.notice(
            Event.WARNING
                + "%s is %s on %s, but %s in the run's first pod. Name the image by its digest"
                    .formatted(settings.image(), pod.imageId(), pod.node(), first));
      }
    }
  }

  /** Their GPUs and their part of the quota may be what the new pods need. */
  private void removeFormer(State state, Kubectl kubectl) throws IOException {
    List<String> pods = state.wanted().stream().map(rank -> state.seats().get(rank).pod()).toList();
    if (pods.size() == context.count()) {
      kubectl.delete(state.seatedJobs(), false);
    } else {
      var words =
          Stream.of("delete", "pods", "--wait=false", "--grace-period=1", "--ignore-not-found");
      kubectl.run(Stream.concat(words, pods.stream()).toList());
    }
    PodTransport.dismiss(kubectl, pods);
  }

  @Override
  public List<Machine> machines(Allocation allocation) {
    State state = context.read(allocation, State.class);
    return state.wanted().isEmpty()
        ? state.seats().stream()
            .map(
                seat ->
                    new Machine(
                        "%s#%s/%s/%s"
                            .formatted(seat.node(), seat.pod(), state.namespace(), state.context()),
                        seat.pod(),
                        Optional.of(seat.ip()),
                        "",
                        Optional.empty()))
            .toList()
        : List.of();
  }

  @Override
  public OptionalInt grantedGpus(Allocation allocation, Machine machine) {
    return settings.gpus().isEmpty()
        ? OptionalInt.empty()
        : OptionalInt.of(
            settings.gpus().get(context.read(allocation, State.class).choice()).count());
  }

  @Override
  public Transport transport(Machine machine) {
    String[] parts = machine.identity().replaceFirst("^[^#]*#", "").split("/", 3);
    return new PodTransport(new Kubectl(context.environment(), parts[2], parts[1]), parts[0]);
  }

  @Override
  public List<NodeState> observe(Allocation allocation) throws IOException {
    State state = context.read(allocation, State.class);
    Listing now = Listing.of(kubectl(state), state.selector());
    return machines(allocation).stream()
        .map(
            it ->
                now.endOf(it.address())
                    .<NodeState>map(why -> new NodeState.Down(it.identity(), why))
                    .orElse(new NodeState.Up(it)))
        .toList();
  }

  /** A pod's end shows as a lost connection, and only then is the cluster asked. */
  @Override
  public List<NodeState> maintain(Allocation allocation, Optional<Instant> deadline) {
    keepAlive(context.read(allocation, State.class));
    return List.of();
  }

  private void keepAlive(State state) {
    if (Instant.now().isAfter(pinged.plus(settings.idleTimeout().dividedBy(4)))) {
      pinged = Instant.now();
      PodTransport.keepAlive(
          kubectl(state),
          IntStream.range(0, state.seats().size())
              .filter(rank -> !state.wanted().contains(rank))
              .mapToObj(rank -> state.seats().get(rank).pod())
              .toList());
    }
  }

  /** Leaves the run's deadline with the cluster, which keeps it with no worker there. */
  @Override
  public void renew(Allocation allocation, Optional<Instant> deadline) throws IOException {
    State state = context.read(allocation, State.class);
    String wanted = state.job() + " " + deadline;
    if (wanted.equals(deadlineSet) || !state.wanted().isEmpty()) {
      return;
    }
    // Only now is it certain that the workflow knows of these pods.
    Gang.callOff(context, state.job());
    Duration grace = context.job().get().timeToStop().plus(ClusterSpec.DEADLINE_GRACE);
    for (JsonNode job : Listing.of(kubectl(state), state.seatedJobs()).jobs()) {
      Instant began = Instant.parse(job.at("/status/startTime").asText(Instant.now().toString()));
      String seconds =
          deadline
              .map(it -> "" + Math.max(0, Duration.between(began, it.plus(grace)).toSeconds()))
              .orElse("null");
      if (!seconds.equals(job.at("/spec/activeDeadlineSeconds").asText("null"))) {
        kubectl(state).patch(job, "{\"spec\": {\"activeDeadlineSeconds\": %s}}".formatted(seconds));
      }
    }
    deadlineSet = wanted;
  }

  @Override
  public List<Diagnosis> check(Allocation plan) throws IOException {
    State state = context.read(plan, State.class);
    var manifest =
        new Manifest(settings, context, state.key(), state.job(), context.count(), List.of());
    return List.of(NamespaceCheck.of(kubectl(state), manifest));
  }

  private List<Integer> allRanks() {
    return IntStream.range(0, context.count()).boxed().toList();
  }

  private Kubectl kubectl(State state) {
    return new Kubectl(context.environment(), state.context(), state.namespace());
  }
}
