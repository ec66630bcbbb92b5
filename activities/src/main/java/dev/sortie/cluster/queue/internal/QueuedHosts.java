package dev.sortie.cluster.queue.internal;

import dev.sortie.api.Allocation;
import dev.sortie.api.Capability;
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
import dev.sortie.job.Durations;
import dev.sortie.job.Gpus;
import dev.sortie.job.Machines;
import dev.sortie.job.Sharing;
import dev.sortie.job.Step;
import dev.sortie.run.internal.Names;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Gets a run its GPUs on hosts that are shared. A run that has lost its lease queues again for the
 * same hosts, since its files are there.
 */
public final class QueuedHosts implements Provider {
  private static final Duration LIFE = Duration.ofMinutes(2);
  private static final Duration LIFE_OF_NAMED = Duration.ofMinutes(30);
  private static final Duration LONGEST_RENEWALS = Duration.ofSeconds(20);
  private static final Duration FOR_RELEASE = Duration.ofSeconds(10);

  private final SharedHosts hosts;
  private final Desks desks;
  private final QueueWords words;
  private final Sharing sharing;
  private final Duration connectTimeout;
  private final RunContext context;
  private volatile Instant renewed = Instant.EPOCH;

  public QueuedHosts(
      SharedHosts hosts, Sharing sharing, Duration connectTimeout, RunContext context) {
    this.hosts = hosts;
    this.sharing = sharing;
    this.connectTimeout = connectTimeout;
    this.context = context;
    desks = new Desks(hosts);
    words = new QueueWords(hosts, sharing);
  }

  /** A provider's own, and those that its queue adds if the cluster uses that. */
  public static Set<Capability> capabilities(Machines settings, Capability... own) {
    var all = EnumSet.copyOf(List.of(own));
    for (Sharing sharing : settings.queued().stream().toList()) {
      all.addAll(List.of(Capability.QUEUED, Capability.MAINTAINED));
      if (!sharing.exclusive()) {
        all.add(Capability.SHARED);
      }
    }
    return all;
  }

  @Override
  public Allocation plan() throws ProviderFailure {
    hosts.check();
    ClusterSpec cluster = context.job().get().cluster();
    Duration life =
        Objects.requireNonNullElse(
            sharing.idleTimeout(), cluster.name() == null ? LIFE : LIFE_OF_NAMED);
    String lease = Leases.of(cluster, context.run(), context.home().store()).orElseThrow();
    return context.write(
        new LeaseState(
            lease, life.toSeconds(), null, null, List.of(), Map.of(), List.of(), List.of()));
  }

  @Override
  public Progress advance(Allocation allocation, Goal goal) {
    LeaseState state = context.read(allocation, LeaseState.class);
    if (!(goal instanceof Goal.Running running)) {
      return new Progress.Reached(context.write(state), release(state));
    }
    LeaseState.Place place = placeOf(state, running.since());
    if (running.replace().isEmpty()) {
      return acquire(state.with(place), place, running.since());
    }
    LeaseState vacated = state.with(place.admitted(false)).vacating(running.replace());
    for (int rank : running.replace()) {
      var unused = desks.of(state.hosts().get(rank)).ask("release", state.lease());
    }
    return new Progress.Waiting(context.write(vacated), words.wish(rules(vacated)), Duration.ZERO);
  }

  private LeaseState.Place placeOf(LeaseState state, Instant since) {
    LeaseState.Place earlier = state.place();
    if (earlier != null && earlier.runKey().equals(context.runKey())) {
      return earlier;
    }
    boolean containers =
        context.job().get().allSteps().stream()
            .flatMap(Step::asWritten)
            .anyMatch(step -> step.place().container() != null);
    return new LeaseState.Place(
        context.runKey(),
        since.toEpochMilli(),
        false,
        containers || (earlier != null && earlier.sameGpus()));
  }

  private Progress acquire(LeaseState state, LeaseState.Place place, Instant since) {
    QueueRules rules = rules(state);
    Instant began = Instant.now();
    return queue(
        rules,
        Duration.ofSeconds(state.life()),
        grant -> new Progress.Reached(context.write(state.granted(grant, hosts.names()))),
        (wait, reason) -> {
          if (isOverdue(since)) {
            return Optional.of(failed(state, words.overdue(reason)));
          }
          if (place.admitted()) {
            return Optional.empty();
          }
          if (wait.isPossible()) {
            context.notice(reason);
            Allocation admitted = context.write(state.with(place.admitted(true)));
            return Optional.of(new Progress.Waiting(admitted, reason, Duration.ZERO));
          }
          return wait.hasHeardFromAll() || Instant.now().isAfter(began.plus(connectTimeout))
              ? Optional.of(failed(state, words.impossible(rules, wait, !state.vacant().isEmpty())))
              : Optional.empty();
        });
  }

  private Progress failed(LeaseState state, String cause) {
    return new Progress.Failed(context.write(state.vacating(List.of())), cause);
  }

  /** Waits for a grant, or until {@code instead}, which is told why it waits, has a result. */
  private <T> T queue(
      QueueRules rules,
      Duration life,
      Function<QueueRules.Grant, T> granted,
      BiFunction<LeaseWait, String, Optional<T>> instead) {
    try (var wait = new LeaseWait(desks, rules, life)) {
      String told = "";
      while (true) {
        Optional<QueueRules.Grant> grant = wait.next();
        if (grant.isPresent()) {
          tell(grant.get(), wait.views());
          return granted.apply(grant.get());
        }
        String reason = words.reason(rules, wait);
        Optional<T> result = instead.apply(wait, reason);
        if (result.isPresent()) {
          return result.get();
        }
        if (!reason.equals(told)) {
          context.waitingFor(reason);
          told = reason;
        }
      }
    }
  }

  private QueueRules rules(LeaseState state) {
    LeaseState.Place place = Objects.requireNonNull(state.place());
    int count = context.count() / hosts.nodesPerHost();
    int open = state.hosts().isEmpty() ? count : state.vacant().size();
    List<Gpus> choices = sharing.gpus().isEmpty() ? List.of(new Gpus("", 0)) : sharing.gpus();
    var exact = new HashMap<>(state.units());
    exact.keySet().removeIf(host -> !place.sameGpus() || !state.kept().contains(host));
    return new QueueRules(
        new Ticket(
            state.lease(),
            sharing.priority(),
            place.since(),
            count,
            0,
            List.of(),
            Ticket.label(
                Objects.requireNonNullElse(context.job().get().cluster().name(), context.runId()))),
        state.choice() == null ? choices : List.of(state.choice()),
        sharing.exclusive(),
        hosts.nodesPerHost(),
        state.kept(),
        exact,
        open,
        hosts.names().stream()
            .filter(it -> open > 0 && !state.hosts().contains(it) && !state.givenUp().contains(it))
            .toList(),
        Set.copyOf(
            List.of(
                context
                    .home()
                    .store()
                    .folder(context.run())
                    .recall(Leases.FORMER_HOSTS, String[].class)
                    .orElse(new String[0]))));
  }

  private void tell(QueueRules.Grant grant, Map<String, HostView> views) {
    var shares = new ArrayList<String>();
    for (String host : hosts.names()) {
      List<String> gpus = gpus(grant.units().getOrDefault(host, List.of()));
      HostView view = views.get(host);
      if (view != null && !gpus.isEmpty()) {
        shares.add(host + ":" + String.join(",", gpus));
        context.fact("gpu", view.models(gpus));
        context.fact("leased_gpus", shares.get(shares.size() - 1));
      }
    }
    if (!shares.isEmpty()) {
      context.notice("has the GPUs " + Names.some(shares));
    }
  }

  private static List<String> gpus(List<String> units) {
    return units.stream().filter(unit -> !unit.equals(HostView.WHOLE)).toList();
  }

  @Override
  public OptionalInt grantedGpus(Allocation allocation, Machine machine) {
    LeaseState state = context.read(allocation, LeaseState.class);
    return OptionalInt.of(
        gpus(state.units().getOrDefault(hosts.hostOf(machine), List.of())).size());
  }

  private boolean isOverdue(Instant since) {
    return sharing.capacityWait() != null
        && Instant.now().isAfter(since.plus(sharing.capacityWait()));
  }

  /** A move that was cut off may have taken units on any host. */
  private List<String> release(LeaseState state) {
    boolean settled =
        !state.hosts().isEmpty() && state.vacant().isEmpty() && state.givenUp().isEmpty();
    Set<String> answered =
        desks
            .ask(
                settled ? state.hosts() : hosts.names(),
                host -> List.of("release", state.lease()),
                FOR_RELEASE)
            .keySet();
    List<String> silent = state.kept().stream().filter(host -> !answered.contains(host)).toList();
    return silent.isEmpty()
        ? List.of()
        : List.of(
            "%s did not answer, so the lease there ends %s after its last command"
                .formatted(Names.some(silent), Durations.format(Duration.ofSeconds(state.life()))));
  }

  /** Renews the lease. Where a host says that it has ended, this waits until it is back. */
  @Override
  public List<NodeState> maintain(Allocation allocation, Optional<Instant> deadline)
      throws ProviderFailure {
    LeaseState state = context.read(allocation, LeaseState.class);
    Duration life = Duration.ofSeconds(state.life());
    Instant now = Instant.now();
    if (now.isBefore(renewed.plus(Collections.min(List.of(life.dividedBy(4), LONGEST_RENEWALS))))) {
      return List.of();
    }
    renewed = now;
    var lost = new ArrayList<String>();
    desks
        .ask(state.kept(), host -> List.of("renew", state.lease(), state.life()), life.dividedBy(4))
        .forEach(
            (host, view) ->
                view.heldBy(state.lease()).ifPresentOrElse(it -> {}, () -> lost.add(host)));
    if (lost.isEmpty()) {
      return List.of();
    }
    context.notice(
        "the lease on %s has ended, so the run queues again".formatted(Names.some(lost)));
    QueueRules rules = rules(state);
    try {
      String overdue =
          queue(
              rules,
              life,
              grant -> "",
              (wait, reason) ->
                  isOverdue(now) ? Optional.of(words.overdue(reason)) : Optional.empty());
      return overdue.isEmpty()
          ? List.of()
          : hosts.machines(lost).stream()
              .<NodeState>map(it -> new NodeState.Down(it.identity(), overdue))
              .toList();
    } finally {
      context.waitingFor("");
    }
  }

  @Override
  public List<Machine> machines(Allocation allocation) throws ProviderFailure {
    List<String> chosen = context.read(allocation, LeaseState.class).hosts();
    return chosen.isEmpty() ? List.of() : hosts.machines(chosen);
  }

  @Override
  public Transport transport(Machine machine) {
    return hosts.transport(machine);
  }

  @Override
  public List<Diagnosis> check(Allocation plan) {
    var found = new ArrayList<Diagnosis>();
    var views = new HashMap<String, HostView>();
    for (Desks.Look look : desks.survey(Duration.ofSeconds(30))) {
      HostView view = look.view();
      if (view == null) {
        found.add(new Diagnosis(Diagnosis.Outcome.PROBLEM, look.host(), look.trouble()));
      } else {
        views.put(look.host(), view);
        found.add(
            new Diagnosis(Diagnosis.Outcome.FINE, look.host(), view.models(view.gpus().keySet())));
      }
    }
    LeaseState state = context.read(plan, LeaseState.class);
    QueueRules rules = rules(state.with(placeOf(state, Instant.now())));
    if (!rules.isPossible(views)) {
      String text =
          "they do not have %s. Ask for less, or list other hosts.".formatted(words.request(rules));
      found.add(new Diagnosis(Diagnosis.Outcome.PROBLEM, "hosts", text));
    }
    return found;
  }
}
