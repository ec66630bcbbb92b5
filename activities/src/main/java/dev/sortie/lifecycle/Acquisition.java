package dev.sortie.lifecycle;

import dev.sortie.access.SshAliases;
import dev.sortie.api.Capability;
import dev.sortie.api.StepFailure;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.internal.MachineRecords;
import dev.sortie.command.BootWait;
import dev.sortie.command.Caller;
import dev.sortie.command.NodeFailure;
import dev.sortie.command.Threads;
import dev.sortie.command.Workspace;
import dev.sortie.command.internal.NodeExecutor;
import dev.sortie.command.internal.NodeGreeting;
import dev.sortie.job.ClusterSpec;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Machine;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Watch;
import dev.sortie.session.EachNode;
import dev.sortie.session.Session;
import dev.sortie.session.internal.AllocatedMachines;
import dev.sortie.store.Event;
import dev.sortie.store.Standing;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Future;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Waits until each of a run's new machines has booted, and makes the run's folders on them. */
public final class Acquisition {
  private static final Duration RENEWALS = Duration.ofSeconds(30);

  private final Session session;
  private final AllocatedMachines wanted;
  private final Watcher watcher;
  private final ClusterSpec spec;
  private final NodeFolders folders;
  private final List<ClusterNode> earlier;
  private final Map<Integer, StepFailure> absent = new ConcurrentSkipListMap<>();
  private List<Machine> machines = List.of();

  /**
   * With {@code min_count} the run begins without the machines that cannot be used. A replacement
   * must answer.
   */
  private boolean mayLack;

  /** A retry names the previous run, in whose folders it goes on if it gets the same machines. */
  public Acquisition(Session session, Watch wanted, @Nullable RunRef previous) {
    this.session = session;
    this.wanted = new AllocatedMachines(session, wanted);
    watcher = new Watcher(session, wanted);
    spec = wanted.spec();
    folders = new NodeFolders(this.wanted);
    earlier = previous == null ? List.of() : session.home().store().folder(previous).nodes();
  }

  public List<ClusterNode> greet() throws ClusterFailure, StepFailure {
    machines =
        wanted.provider().ask(it -> it.machines(wanted.allocation())).stream()
            .map(MachineRecords::stored)
            .toList();
    if (machines.size() != spec.count()) {
      throw new ClusterFailure(
          "the provider has %s machines for a cluster of %s"
              .formatted(machines.size(), spec.count()));
    }
    List<ClusterNode> greeted = wanted.nodes();
    boolean same =
        earlier.stream()
            .map(node -> node.machine().identity())
            .toList()
            .equals(machines.stream().map(Machine::identity).toList());
    var known = new TreeMap<Integer, ClusterNode>();
    greeted.stream()
        .filter(node -> node.machine().identity().equals(machines.get(node.rank()).identity()))
        .forEach(node -> known.put(node.rank(), node));
    mayLack = spec.minCount() != null && greeted.isEmpty();
    List<NodeGreeting> arrived =
        awaitBoots(
            eachThatAnswers(
                IntStream.range(0, machines.size())
                    .filter(it -> !known.containsKey(it))
                    .boxed()
                    .toList(),
                rank -> rank,
                rank ->
                    greet(
                        rank,
                        greeted.isEmpty() ? 0 : greeted.get(rank).generation() + 1,
                        machines.get(rank),
                        same ? earlier.get(rank).runDirectory() : "")),
            List.copyOf(known.values()));
    var arrival =
        new NodeArrival(session, spec, local(), node -> caller(node.rank(), node.machine()));
    List<ClusterNode> settled =
        eachThatAnswers(arrived, it -> it.node().rank(), arrival::onNetwork);
    arrived = arrived.stream().filter(it -> !absent.containsKey(it.node().rank())).toList();
    if (settled.isEmpty() && !absent.isEmpty()) {
      var first = absent.entrySet().iterator().next();
      throw unusable(first.getKey(), machines.get(first.getKey()), first.getValue());
    }
    arrival.settle(settled, arrived);
    settled.forEach(node -> known.put(node.rank(), node));
    if (greeted.isEmpty()) {
      arrival.tellOf(settled, arrived, folders.former().orElse(""));
    }
    noteAbsent().forEach(node -> known.put(node.rank(), node));
    List<ClusterNode> nodes = List.copyOf(known.values());
    boolean moved = spec.machines().mayMove() && nodes.size() > 1 && arrived.size() == nodes.size();
    // Where all go with one, or only a container has gone, a replacement says nothing against a
    // host.
    if (!moved
        && !spec.machines().areReplacedTogether()
        && !wanted.provider().has(Capability.CONTAINER)) {
      noteReplaced(greeted, nodes);
    }
    session.folder().save(nodes);
    if (spec.name() != null) {
      try {
        new SshAliases(session.home(), session.environment(), spec.name())
            .write(machines, wanted.provider()::transport);
      } catch (IOException e) {
        session.notice("the cluster's ssh config could not be written: " + e.getMessage());
      }
    }
    return nodes;
  }

  /**
   * Leaves out the machines for which the work fails, or fails itself if the run needs them all.
   */
  private <A, T> List<T> eachThatAnswers(
      List<A> some, ToIntFunction<A> rankOf, EachNode.Work<A, T> work) throws StepFailure {
    return EachNode.<A, Optional<T>>map(
            some,
            one -> {
              int rank = rankOf.applyAsInt(one);
              try {
                return Optional.of(work.run(one));
              } catch (StepFailure e) {
                if (!mayLack) {
                  throw unusable(rank, machines.get(rank), e);
                }
                absent.put(rank, e);
                return Optional.empty();
              }
            })
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  private void noteReplaced(List<ClusterNode> before, List<ClusterNode> now) {
    for (ClusterNode old : before) {
      ClusterNode next = now.get(old.rank());
      if (next.generation() != old.generation()) {
        var reasons = List.of("it was replaced by " + next.machine().identity());
        session
            .folder()
            .nodeNotes()
            .add(
                "replaced.%s.%s".formatted(old.rank(), old.generation()),
                "recover",
                List.of(old.forUsers().judged(RunRecord.Verdict.BAD, reasons, Map.of())),
                false);
      }
    }
  }

  private List<ClusterNode> noteAbsent() {
    var nodes = new ArrayList<ClusterNode>();
    var records = new ArrayList<RunRecord.NodeRecord>();
    absent.forEach(
        (rank, failure) -> {
          var node = ClusterNode.absent(rank, spec.groupByRank().get(rank), machines.get(rank));
          nodes.add(node);
          records.add(
              node.forUsers()
                  .judged(
                      RunRecord.Verdict.BAD,
                      List.of(String.valueOf(failure.getMessage())),
                      Map.of()));
        });
    session.folder().nodeNotes().add("connect", "connect", records, true);
    return nodes;
  }

  private NodeGreeting greet(int rank, int generation, Machine machine, String previous)
      throws StepFailure {
    Caller caller = caller(rank, machine);
    String key = session.run().key();
    var place =
        new Workspace.Place(
            key, rank, generation, spec.groupByRank().get(rank), spec.name() != null);
    NodeGreeting greeting =
        Workspace.greet(
            caller,
            place,
            machine,
            folders.of(rank),
            previous,
            new NodeGreeting.Questions(!local(), folders.former().orElse("")));
    watcher.renewTimer(caller, greeting.node(), true);
    OptionalInt gpus =
        wanted
            .provider()
            .provider()
            .grantedGpus(wanted.allocation(), MachineRecords.provided(machine));
    return gpus.isPresent() ? greeting.withGpus(gpus.getAsInt()) : greeting;
  }

  /** Nothing else renews the timers yet, and one node may keep all the others waiting. */
  private List<NodeGreeting> awaitBoots(List<NodeGreeting> arrived, List<ClusterNode> others)
      throws StepFailure {
    var all = Stream.concat(others.stream(), arrived.stream().map(NodeGreeting::node)).toList();
    var threads = new NodeExecutor();
    Future<?> renewals =
        Threads.every(RENEWALS, () -> all.forEach(it -> threads.execute(() -> renewTimer(it))));
    try {
      return eachThatAnswers(
          arrived, it -> it.node().rank(), it -> it.booting() ? awaitBoot(it.node()) : it);
    } finally {
      renewals.cancel(false);
    }
  }

  /** A node is greeted anew after a wait, in which it may have rebooted or got its GPUs' driver. */
  private NodeGreeting awaitBoot(ClusterNode node) throws StepFailure {
    int rank = node.rank();
    Caller caller = caller(rank, node.machine()).waitingAtLeast(connectTimeout());
    var wait =
        new BootWait(
            caller, text -> notice(rank, text), text -> notice(rank, Event.WARNING + text));
    wait.await();
    return greet(rank, node.generation(), node.machine(), node.runDirectory());
  }

  private boolean local() {
    return wanted.provider().has(Capability.WORKER_HOST);
  }

  private void renewTimer(ClusterNode node) {
    watcher.renewTimer(
        Caller.inPassing(session.link(spec, node.machine()), node.rank()), node, true);
  }

  private Caller caller(int rank, Machine machine) {
    return new Caller(
        session.link(spec, machine),
        rank,
        connectTimeout(),
        true,
        why -> notice(rank, "waiting for a connection: " + why + hint(machine)));
  }

  /** MPI's hostfiles write a host's slots that way. */
  private static String hint(Machine machine) {
    return machine.identity().matches("[^:]+:(?!22)\\d\\d?")
        ? ". The number after the colon is a port: slots are set in the step that launches"
        : "";
  }

  private void notice(int rank, String text) {
    session.folder().journal().tryToAdd(Event.notice(rank, text));
  }

  /** Silence is no loss here: it is most likely a mistake, which another machine would meet too. */
  private StepFailure unusable(int rank, Machine machine, StepFailure cause) {
    String message =
        ClusterNode.label(rank, machine.address()) + " cannot be used: " + cause.getMessage();
    return session.folder().standing(machine.identity()).map(Standing::gone).isPresent()
        ? NodeFailure.loss(rank, message)
        : new NodeFailure(rank, message, System.nanoTime());
  }

  private Duration connectTimeout() {
    return wanted.provider().configured().connectTimeout();
  }
}
