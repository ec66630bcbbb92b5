package dev.sortie.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.awaitility.Awaitility.await;

import dev.sortie.api.Allocation;
import dev.sortie.api.Capability;
import dev.sortie.api.Goal;
import dev.sortie.api.Machine;
import dev.sortie.api.NodeState;
import dev.sortie.api.Progress;
import dev.sortie.api.Provider;
import dev.sortie.api.ProviderFailure;
import dev.sortie.api.Transport;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.rig.SshUser;
import dev.sortie.run.RunRef;
import dev.sortie.session.internal.OpenProvider.Call;
import dev.sortie.settings.ConfiguredProvider;
import dev.sortie.settings.ProviderTypes;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Home;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What {@link Provider} promises, as tests that each provider inherits. Every call goes to a newly
 * opened provider, as if another worker had taken over.
 */
@Timeout(300)
public abstract class ProviderContract {
  private static final int MOST_MOVES = 20;

  @TempDir private Path folder;
  private Job job;
  private ConfiguredProvider<?> configured;
  private RunRef run;

  /** What befalls a call whose answer Sortie never gets. */
  enum Fault {
    /** It is carried out whole. */
    LOST,
    /** Its thread is interrupted, unless it is over by then. */
    INTERRUPTED
  }

  /** A cluster of two nodes, with another machine to be had if the provider replaces nodes. */
  protected abstract String cluster();

  /** Those of the shell that submits the run. */
  protected abstract Map<String, String> variables();

  /** The rank that one of a run's first machines should have, by what the cluster says. */
  protected abstract int rankOf(Machine machine);

  /** The machines that are on because of this run, as their own system tells it. */
  protected abstract List<String> running(RunRef run);

  /** All that a release must not leave behind. */
  protected List<String> left(RunRef run) {
    return running(run);
  }

  protected ProviderTypes providers() {
    return ProviderTypes.installed();
  }

  protected Provider open(ConfiguredProvider<?> configured, RunContext context) {
    return configured.open(context);
  }

  @BeforeEach
  void readTheJob() throws JobException {
    var request =
        new JobRequest(null, "steps: [{run: x}]\n" + cluster(), Map.of(), null, null, null);
    job =
        new JobReader(new StepTypes(List.of()))
            .withProviders(providers())
            .read(request, folder, secret -> false);
    configured = providers().configure(job.cluster().machines());
    beginRun();
  }

  @Test
  void planChangesNothingAndCanBeReleased() throws Exception {
    suffer(Fault.INTERRUPTED, 5, Provider::plan);
    suffer(Fault.LOST, 0, Provider::plan);
    Allocation plan = ask(Provider::plan);
    ask(it -> it.observe(plan));

    assertThat(left(run)).isEmpty();
    release(plan);
  }

  @ParameterizedTest
  @EnumSource
  void machinesAreMadeOnceReplacedStoppedAndReleasedThoughEachMoveIsRepeated(Fault fault)
      throws Exception {
    Allocation allocation = pursue(ask(Provider::plan), runningGoal(List.of()), fault);
    List<Machine> machines = upMachines(allocation, fault);
    assertThat(machines).map(this::rankOf).containsExactly(0, 1);

    if (configured.has(Capability.REPLACE_NODE)) {
      List<String> before = identities(machines);
      allocation = pursue(allocation, runningGoal(List.of(0)), fault);
      machines = upMachines(allocation, fault);
      assertThat(machines.get(0).identity()).isNotIn(before);
      assertThat(machines.get(1).identity().equals(before.get(1)))
          .isNotEqualTo(job.cluster().machines().areReplacedTogether());
    }
    if (configured.has(Capability.STOP)) {
      allocation = pursue(allocation, new Goal.Stopped(false), fault);
      assertThat(running(run)).isEmpty();
      allocation = pursue(allocation, runningGoal(List.of()), fault);
      assertThat(identities(upMachines(allocation, fault))).isEqualTo(identities(machines));
    }
    allocation = pursue(allocation, new Goal.Released(false), fault);
    assertThat(left(run)).isEmpty();
    release(allocation);
  }

  /** A run for each move of a start, and of a replacement after it, which ends at that move. */
  @Test
  void releaseAfterALostMoveLeavesNothing() throws Exception {
    for (int answered = 0; ; answered++) {
      var course = new Course(configured.has(Capability.REPLACE_NODE));
      Allocation allocation = course.follow(answered);
      course.advance(allocation);
      release(new Allocation(allocation.json(), true));
      if (course.goals.isEmpty()) {
        return;
      }
    }
  }

  /** The interrupt meets the move that would have brought the machines up. */
  @Test
  void releaseAfterAnInterruptedMoveLeavesNothing() throws Exception {
    var first = new Course(false);
    Allocation allocation = first.follow(0);
    int moves = 0;
    for (; !first.goals.isEmpty(); moves++) {
      allocation = first.advance(allocation);
    }
    release(allocation);

    var second = new Course(false);
    allocation = second.follow(moves - 1);
    suffer(Fault.INTERRUPTED, 150, move(allocation, second.goals.get(0)));
    release(new Allocation(allocation.json(), true));
  }

  /** The goals that a new run has yet to reach. */
  private final class Course {
    final List<Goal> goals = new ArrayList<>(List.of(runningGoal(List.of())));

    Course(boolean replacing) {
      beginRun();
      if (replacing) {
        goals.add(runningGoal(List.of(1)));
      }
    }

    /** Plans, and makes this many moves. */
    Allocation follow(int moves) throws Exception {
      Allocation allocation = ask(Provider::plan);
      for (int made = 0; made < moves; made++) {
        allocation = advance(allocation);
      }
      return allocation;
    }

    Allocation advance(Allocation from) {
      Progress progress = answered(from, goals.get(0));
      goals.set(0, afterFirstMove(goals.get(0)));
      if (progress instanceof Progress.Reached) {
        goals.remove(0);
      }
      return progress.allocation();
    }
  }

  /** Checks what must hold whenever {@link Goal.Running} has been reached. */
  private List<Machine> upMachines(Allocation allocation, Fault fault) throws Exception {
    suffer(fault, 5, it -> it.machines(allocation));
    suffer(fault, 5, it -> it.maintain(allocation, Optional.empty()));
    List<Machine> machines = ask(it -> it.machines(allocation));
    assertThat(identities(machines)).hasSize(2).doesNotHaveDuplicates();
    List<NodeState> states = ask(it -> it.observe(allocation));
    assertThat(states)
        .hasOnlyElementsOfType(NodeState.Up.class)
        .map(NodeState::identity)
        .isEqualTo(identities(machines));
    if (!configured.has(Capability.PERMANENT)) {
      assertThat(running(run)).containsExactlyInAnyOrderElementsOf(identities(machines));
    }
    var hosts = new ArrayList<String>();
    for (Machine machine : machines) {
      try (Transport way = ask(it -> it.transport(machine))) {
        hosts.add(SshUser.run(way, "echo \"${BASH_VERSION:+bash} on $HOSTNAME\""));
      }
    }
    assertThat(hosts).allMatch(host -> host.startsWith("bash on "));
    if (!configured.has(Capability.WORKER_HOST)) {
      assertThat(hosts).doesNotHaveDuplicates();
    }
    return machines;
  }

  void release(Allocation allocation) throws Exception {
    pursue(allocation, new Goal.Released(true), null);
    assertThat(left(run)).isEmpty();
  }

  /** Makes moves as the workflow does. With a fault, each is first made in vain. */
  Allocation pursue(Allocation from, Goal first, Fault fault) throws Exception {
    Allocation allocation = from;
    Goal goal = first;
    for (int moves = 0; moves < MOST_MOVES; moves++) {
      // Early, and when its requests are under way.
      for (int millis : fault == Fault.INTERRUPTED ? List.of(0, 30, 150) : List.of(0)) {
        suffer(fault, millis, move(allocation, goal));
      }
      Progress progress = answered(allocation, goal);
      allocation = progress.allocation();
      if (progress instanceof Progress.Reached) {
        return allocation;
      } else if (progress instanceof Progress.Waiting waiting) {
        Thread.sleep(waiting.pause().toMillis());
      }
      goal = afterFirstMove(goal);
    }
    return fail("%s was not reached in %d moves", first, MOST_MOVES);
  }

  /** An exception means "try again", since what was interrupted may still be in the way. */
  private Progress answered(Allocation allocation, Goal goal) {
    Progress progress =
        await()
            .pollInSameThread()
            .pollDelay(Duration.ZERO)
            .atMost(Duration.ofMinutes(1))
            .ignoreExceptionsMatching(e -> !(e instanceof ProviderFailure))
            .until(() -> ask(move(allocation, goal)), answer -> true);
    assertThat(progress).isNotInstanceOf(Progress.Failed.class);
    return progress;
  }

  /** Makes a call and drops whatever comes of it. Does nothing without a fault. */
  private void suffer(Fault fault, int millisToInterrupt, Call<?> call) throws Exception {
    if (fault == Fault.LOST) {
      new FutureTask<>(() -> ask(call)).run();
    } else if (fault == Fault.INTERRUPTED) {
      var thread = new Thread(new FutureTask<>(() -> ask(call)));
      thread.start();
      thread.join(millisToInterrupt, 1);
      thread.interrupt();
      thread.join();
    }
  }

  <T> T ask(Call<T> call) throws Exception {
    var all = new HashMap<>(variables());
    all.putIfAbsent("PATH", System.getenv("PATH"));
    all.putIfAbsent("HOME", folder.toString());
    var context =
        new RunContext(run, job.cluster().count(), all, Home.of(all), () -> job, notice -> {});
    return call.to(open(configured, context));
  }

  private void beginRun() {
    String key = RunRef.key(Instant.now(), UUID.randomUUID().toString());
    run = new RunRef("contract-" + key, key, null);
  }

  private static Call<Progress> move(Allocation allocation, Goal goal) {
    return provider -> provider.advance(allocation, goal);
  }

  static Goal runningGoal(List<Integer> replace) {
    return new Goal.Running(replace, Optional.empty(), Instant.now());
  }

  /** The ranks to replace are named only once. */
  private static Goal afterFirstMove(Goal goal) {
    return goal instanceof Goal.Running running
        ? new Goal.Running(List.of(), running.deadline(), running.since())
        : goal;
  }

  private static List<String> identities(List<Machine> machines) {
    return machines.stream().map(Machine::identity).toList();
  }
}
