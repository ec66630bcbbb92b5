package dev.sortie.cluster.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.api.ProviderFailure;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.command.Threads;
import dev.sortie.job.Machines;
import dev.sortie.run.Json;
import dev.sortie.store.Event;
import dev.sortie.store.RunFolder;
import dev.sortie.store.StoreFailure;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Waits until all pods of one Job run. The scheduler places pods one by one, so two runs could each
 * hold half for ever. Unless Kueue has admitted it, a Job that is half placed is therefore given
 * back, and made again under its name after a pause.
 */
final class Gang {
  private static final String GIVEN_BACK = "sortie.dev/given-back";
  private static final String STARTED = "sortie.dev/started";
  private static final Duration HALF_PLACED = Duration.ofSeconds(10);
  private static final Duration NEW_NODES = Duration.ofMinutes(15);
  private static final Duration LONGEST_UNWATCHED = Duration.ofMinutes(5);
  private static final Duration LONGEST_BACKOFF = Duration.ofMinutes(2);

  private final Kubectl kubectl;
  private final Manifest manifest;
  private final Machines.Kubernetes settings;
  private final RunContext context;
  private final StartTrouble trouble;
  private final Duration timeToStart;
  private final int choices;
  private int choice;
  private int givenBack;
  private boolean restricted;
  private boolean placed;
  private String reason = "waiting for its pods";
  private String uid = "";
  private Instant seen = Instant.now();
  private Instant renewed = Instant.now();
  private Instant notBefore = Instant.EPOCH;
  private @Nullable Instant stuck;

  /** The pods by their index, and the place of their GPUs in the job's list. */
  record Running(List<Pod> pods, int choice) {}

  /** Unless it is free to choose, it asks only for this choice of GPUs. */
  Gang(Kubectl kubectl, Manifest manifest, int choice, boolean freeToChoose) {
    this.kubectl = kubectl;
    this.manifest = manifest;
    this.choice = choice;
    settings = manifest.settings();
    context = manifest.context();
    trouble = new StartTrouble(kubectl, manifest);
    choices = freeToChoose ? Math.max(1, settings.gpus().size()) : 1;
    timeToStart = Collections.min(List.of(settings.idleTimeout(), LONGEST_UNWATCHED));
  }

  /** A worker that was frozen must not make or change a Job that is in use, or released. */
  static void callOff(RunContext context, String job) {
    try {
      folder(context).remember("called-off." + job, Boolean.class, true);
    } catch (StoreFailure e) {
      // A release must go on without the store. A Job that is made late ends by itself.
      LoggerFactory.getLogger(Gang.class).warn("{}; {} is not called off", e.getMessage(), job);
    }
  }

  static boolean isCalledOff(RunContext context, String job) {
    return folder(context).recall("called-off." + job, Boolean.class).isPresent();
  }

  private static RunFolder folder(RunContext context) {
    return context.home().store().folder(context.run());
  }

  /** The latest reason why the pods do not run. */
  String reason() {
    return reason;
  }

  /**
   * Empty after the {@code capacity_wait}.
   *
   * @param meanwhile keeps the run's other pods from ending
   */
  Optional<Running> await(Instant since, Runnable meanwhile) throws ProviderFailure {
    while (true) {
      try {
        Optional<Running> running = look();
        if (running.isPresent()) {
          return running;
        }
      } catch (IOException e) {
        String why = String.valueOf(e.getMessage());
        if (Kubectl.isRefusal(why)) {
          throw StartTrouble.refusal(why);
        }
        if (!why.matches(".*(AlreadyExists|Conflict|NotFound).*")) {
          tell("waiting for Kubernetes: " + why);
        }
        Threads.pause(1000);
      }
      Duration limit = settings.capacityWait();
      if (!placed
          && limit != null
          && isOver(since, limit)
          && isOver(since, Duration.ofSeconds(5))) {
        return Optional.empty();
      }
      meanwhile.run();
      Threads.pause(Math.min(5000, 100 + Duration.between(seen, Instant.now()).toMillis() / 10));
    }
  }

  private Optional<Running> look() throws ProviderFailure, IOException {
    Listing now = Listing.of(kubectl, selector());
    if (now.jobs().isEmpty()) {
      placed = false;
      if (Instant.now().isAfter(notBefore)) {
        create();
      }
      return Optional.empty();
    }
    JsonNode job = now.jobs().get(0);
    requireWanted();
    if (job.at("/metadata/labels").has(GIVEN_BACK)) {
      kubectl.delete(selector() + "," + GIVEN_BACK, false);
      return Optional.empty();
    }
    notice(job);
    List<Pod> pods =
        now.pods().stream()
            .filter(it -> it.owner().equals(uid))
            .sorted(Comparator.comparingInt(Pod::index))
            .toList();
    if (job.at("/spec/suspend").asBoolean()) {
      placed = false;
      tell("waiting in Kueue's queue " + Objects.toString(settings.queue(), "of the namespace"));
      return Optional.empty();
    }
    for (Pod pod : pods) {
      trouble.requireStartable(pod);
    }
    Optional<String> end = pods.stream().flatMap(it -> it.end().stream()).findFirst();
    if (end.isPresent() || job.at("/status/failed").asInt() > 0 || hasEnded(job)) {
      giveBack(
          job, "asking again, since " + end.orElse("its pods have ended before all ran"), true);
      return Optional.empty();
    }
    if (pods.size() == manifest.pods() && pods.stream().allMatch(Pod::runs)) {
      setDeadline(job, null);
      return Optional.of(new Running(pods, choice));
    }
    lookAtPending(job, pods);
    return Optional.empty();
  }

  /** Takes note of a Job that is new, which another worker may have made. */
  private void notice(JsonNode job) {
    if (!job.at("/metadata/uid").asText().equals(uid)) {
      uid = job.at("/metadata/uid").asText();
      seen = Instant.now();
      renewed = Instant.EPOCH;
      stuck = null;
      choice = job.at("/metadata/annotations").path(Manifest.CHOICE).asInt();
    }
  }

  private void create() throws ProviderFailure, IOException {
    String json = manifest.job(choice, nodes(), restricted, timeToStart).toString();
    requireWanted();
    JsonNode job = kubectl.jsonFor(json, "create", "--filename=-");
    requireWanted();
    notice(job);
    renewed = Instant.now();
    if (settings.queue() != null && !job.at("/spec/suspend").asBoolean()) {
      context.notice(
          Event.WARNING
              + "Kueue has not taken the Job, so the run does not wait in "
              + settings.queue());
    }
  }

  private void requireWanted() throws ProviderFailure, IOException {
    if (isCalledOff(context, manifest.name())) {
      kubectl.run(
          List.of("delete", "jobs", "--wait=false", "--selector=" + selector() + ",!" + STARTED));
      throw new ProviderFailure("the pods are no longer wanted");
    }
  }

  private List<JsonNode> nodes() throws IOException {
    try {
      return settings.gpus().stream().anyMatch(GpuLabels::needsLabels)
          ? kubectl.nodes().path("items").valueStream().toList()
          : List.of();
    } catch (Kubectl.Failure e) {
      if (!Kubectl.lacksRight(String.valueOf(e.getMessage()))) {
        throw e;
      }
      return List.of();
    }
  }

  private void lookAtPending(JsonNode job, List<Pod> pods) throws ProviderFailure, IOException {
    long held = pods.stream().filter(it -> !it.node().isEmpty()).count();
    placed = held == manifest.pods();
    Optional<Pod> unplaced = pods.stream().filter(it -> it.unschedulable().isPresent()).findFirst();
    Optional<String> why = unplaced.flatMap(Pod::unschedulable);
    if (why.isEmpty() && pods.size() < manifest.pods() && isOver(seen, Duration.ofMillis(500))) {
      why = trouble.whyMissing(job);
      if (why.filter(it -> it.contains("PodSecurity \"restricted")).isPresent() && !restricted) {
        restricted = true;
        giveBack(job, reason, false);
        return;
      }
      if (why.filter(Kubectl::isRefusal).isPresent()) {
        throw StartTrouble.refusal(why.get());
      }
    }
    if (why.isEmpty()) {
      stuck = null;
      if (placed && isOver(seen, Duration.ofSeconds(5))) {
        tell(trouble.slowStart(pods));
      }
    } else {
      String wanted =
          settings.gpus().isEmpty() ? "" : " with " + settings.gpus().get(choice).inWords();
      tell("waiting for %s%s: %s".formatted(count(), wanted, why.get()));
      stuck = Objects.requireNonNullElse(stuck, Instant.now());
      if ((held > 0 || choices > 1)
          && !isKueues(job)
          && isOver(stuck, HALF_PLACED)
          && (isOver(stuck, NEW_NODES) || !trouble.nodeIsComing(unplaced))) {
        if (held > 0) {
          context.notice(
              "not all pods were placed, so those that were are given back until the next try");
        }
        choice = choices > 1 ? (choice + 1) % choices : choice;
        giveBack(job, reason, choices == 1 || choice == 0);
        return;
      }
    }
    renew(job, pods);
  }

  private static boolean isKueues(JsonNode job) {
    return hasCondition(job, "Suspended");
  }

  private static boolean hasEnded(JsonNode job) {
    return hasCondition(job, "Failed|FailureTarget|Complete");
  }

  private static boolean hasCondition(JsonNode job, String types) {
    return job.at("/status/conditions")
        .valueStream()
        .anyMatch(it -> it.path("type").asText().matches(types));
  }

  /** Keeps the Job from its deadline, and the pods that run from their idle timeout. */
  private void renew(JsonNode job, List<Pod> pods) throws IOException {
    if (isOver(renewed, timeToStart.dividedBy(3))) {
      Instant now = Instant.now();
      // The earlier of the two, in case the cluster's clock is ahead of this one.
      Instant began =
          Collections.min(
              List.of(seen, Instant.parse(job.at("/status/startTime").asText(seen.toString()))));
      long seconds = Duration.between(began, now).plus(timeToStart).toSeconds();
      setDeadline(job, seconds);
      renewed = now;
      PodTransport.keepAlive(kubectl, pods.stream().filter(Pod::runs).map(Pod::name).toList());
    }
  }

  /** Marks the Job, so that its deletion cannot hit a later one of its name. */
  private void giveBack(JsonNode job, String why, boolean backOff) throws IOException {
    ObjectNode patch = patchOf(job);
    patch.withObject("/metadata/labels").put(GIVEN_BACK, "true");
    kubectl.patch(job, patch.toString());
    placed = false;
    if (backOff) {
      tell(why);
      long most = Math.min(LONGEST_BACKOFF.toMillis(), 8000L << Math.min(givenBack++, 10));
      notBefore = Instant.now().plusMillis(ThreadLocalRandom.current().nextLong(most / 4, most));
    }
  }

  private void setDeadline(JsonNode job, @Nullable Long seconds) throws IOException {
    ObjectNode patch = patchOf(job);
    patch.putObject("spec").put("activeDeadlineSeconds", seconds);
    if (seconds == null) {
      patch.withObject("/metadata/labels").put(STARTED, "true");
    }
    kubectl.patch(job, patch.toString());
  }

  /**
   * Holds only if the Job is still as it was seen, since this worker may have been frozen since.
   */
  private static ObjectNode patchOf(JsonNode job) {
    ObjectNode patch = Json.MAPPER.createObjectNode();
    patch.putObject("metadata").set("resourceVersion", job.at("/metadata/resourceVersion"));
    return patch;
  }

  private void tell(String text) {
    if (!text.equals(reason)) {
      reason = text;
      context.waitingFor(text);
      context.notice(text);
    }
  }

  private String count() {
    return manifest.pods() + (manifest.pods() == 1 ? " pod" : " pods");
  }

  private String selector() {
    return Manifest.JOB + "=" + manifest.name();
  }

  private static boolean isOver(Instant since, Duration time) {
    return Instant.now().isAfter(since.plus(time));
  }
}
