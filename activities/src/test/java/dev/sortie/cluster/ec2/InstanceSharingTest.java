package dev.sortie.cluster.ec2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static software.amazon.awssdk.services.ec2.model.InstanceStateName.RUNNING;
import static software.amazon.awssdk.services.ec2.model.InstanceStateName.STOPPED;
import static software.amazon.awssdk.services.ec2.model.InstanceStateName.STOPPING;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.run.Claim;
import dev.sortie.run.Estate;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.Placed;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.store.Home;
import dev.sortie.store.internal.BareRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.ec2.model.InstanceStateName;

/** Runs that have the same instances. */
class InstanceSharingTest {
  private final FakeEc2 ec2 = new FakeEc2();
  private Home home;

  @BeforeEach
  void makeHome(@TempDir Path folder) {
    home = Home.of(Map.of("HOME", folder.toString()));
    ec2.add(STOPPED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void lastRunToEndStopsThemWhicheverStartedThem(boolean starterEndsFirst) throws ClusterFailure {
    Run starter = new Run("a", "i-1").begin();
    Run joiner = new Run("b", "i-1").begin();
    Run last = starterEndsFirst ? joiner : starter;

    assertThat((starterEndsFirst ? starter : joiner).end())
        .singleElement()
        .asString()
        .contains("left running for run " + last.ref.id(), "i-1");
    assertThat(ec2.states()).containsExactly(RUNNING);
    assertThat(last.end()).isEmpty();
    assertThat(ec2.states()).containsExactly(STOPPING);
    assertThat(home.store().borrowers().all()).isEmpty();
  }

  @Test
  void onlyTheInstancesThatAreSharedWait() throws ClusterFailure {
    ec2.add(STOPPED);
    ec2.add(RUNNING);
    Run first = new Run("a", "i-1", "i-2", "i-3").begin();
    Run second = new Run("b", "i-2", "i-3").begin();

    first.end();
    assertThat(ec2.states()).containsExactly(STOPPING, RUNNING, RUNNING);
    second.end();
    assertThat(ec2.states()).endsWith(STOPPING, RUNNING);
  }

  @Test
  void stopThatARunAskedForIsLeftToOneThatFoundTheInstanceRunning() throws ClusterFailure {
    ec2.boxes.get("i-1").state = RUNNING;
    Run finder = new Run("a", "i-1").begin();
    new Run("b", "i-1").releasing(Machines.Release.STOP).begin().end();
    assertThat(ec2.states()).containsExactly(RUNNING);

    finder.end();

    assertThat(ec2.states()).containsExactly(STOPPING);
    assertThat(home.store().borrowers().all()).isEmpty();
  }

  @Test
  void lastRunMayKeepThemAndThenTheyAreTheUsers() throws ClusterFailure {
    Run starter = new Run("a", "i-1").begin();
    Run keeper = new Run("b", "i-1").releasing(Machines.Release.KEEP).begin();
    starter.end();
    keeper.end();

    new Run("c", "i-1").begin().end();

    assertThat(ec2.states()).containsExactly(RUNNING);
  }

  @Test
  void runThatClaimedJustBeforeTheOthersEndStartsThemAgain() throws ClusterFailure {
    Run first = new Run("a", "i-1").begin();
    Run second = new Run("b", "i-1").claim();
    first.end();

    assertThat(second.start()).isEqualTo(Placed.Outcome.RUNNING);
    second.end();

    assertThat(ec2.starts).hasSize(2);
    assertThat(ec2.states()).containsExactly(STOPPING);
  }

  @Test
  void runThatComesWhileAStopIsOnItsWayDoesNotTakeThemForRunning() throws ClusterFailure {
    Run first = new Run("a", "i-1").begin();
    Run second = new Run("b", "i-1").claim();
    ec2.beforeStop =
        () -> assertThatThrownBy(second::start).hasMessageContaining("for the run before");

    first.end();

    assertThat(second.start()).isEqualTo(Placed.Outcome.RUNNING);
    assertThat(ec2.starts).hasSize(2);
  }

  @RepeatedTest(20)
  void ofRunsThatEndAtOnceOneRemovesTheTimerAndStops() throws Exception {
    var together = new CyclicBarrier(3);
    var ends = new ArrayList<Callable<List<String>>>();
    for (String id : List.of("a", "b", "c")) {
      Run run = new Run(id, "i-1").begin();
      ends.add(
          () -> {
            together.await();
            List<String> timed = run.provider().leave(run.claim);
            run.end();
            return timed;
          });
    }
    var threads = Executors.newCachedThreadPool();
    var timersLeft = new ArrayList<List<String>>();
    try {
      for (var end : threads.invokeAll(ends)) {
        timersLeft.add(end.get());
      }
    } finally {
      threads.shutdown();
    }

    assertThat(timersLeft).contains(List.of());
    assertThat(ec2.states()).isSubsetOf(STOPPING, STOPPED);
    assertThat(home.store().borrowers().all()).isEmpty();
  }

  @Test
  void runThatLeftTheTimerToAnotherDoesNotStopTheInstanceBeforeItIsRemoved() throws ClusterFailure {
    Run first = new Run("a", "i-1").begin();
    Run second = new Run("b", "i-1").begin();

    assertThat(first.provider().leave(first.claim)).containsExactly("i-1");
    assertThat(second.provider().leave(second.claim)).isEmpty();
    first.end();

    assertThat(ec2.states()).containsExactly(RUNNING);
    second.end();
    assertThat(ec2.states()).containsExactly(STOPPING);
  }

  @Test
  void timerHasTheLatestDeadlineAndLongestIdleTimeOfItsUsers() throws ClusterFailure {
    Run brief =
        new Run("a", "i-1").limited(Duration.ofSeconds(100), Instant.ofEpochSecond(2000)).begin();
    Run patient =
        new Run("b", "i-1").limited(Duration.ofSeconds(500), Instant.ofEpochSecond(1000)).begin();
    assertThat(List.of(brief.timer(), patient.timer())).containsOnly("arm 500 2060");

    Run unlimited = new Run("c", "i-1").begin();
    assertThat(brief.timer()).isEqualTo("arm 0 0");

    unlimited.end();
    patient.end();
    assertThat(brief.timer()).isEqualTo("arm 100 2060");
  }

  @Test
  void lackOfCapacityStopsNothingUnderAnotherRun() throws ClusterFailure {
    ec2.add(STOPPED).refusesStart = "InsufficientInstanceCapacity";
    Run first = new Run("a", "i-1").begin();

    assertThat(new Run("b", "i-1", "i-2").claim().start()).isEqualTo(Placed.Outcome.NO_CAPACITY);

    assertThat(ec2.states()).containsExactly(RUNNING, STOPPED);
    first.end();
    assertThat(ec2.states()).containsExactly(STOPPING, STOPPED);
  }

  @Test
  void retryThatTakesThemOverDoesNotWaitForTheRunThatItRepeats() throws ClusterFailure {
    Run failed = new Run("a", "i-1").begin();
    var retry = new Run("b", "i-1");
    retry.claim = failed.claim;
    retry.start();

    assertThat(retry.end()).isEmpty();
    assertThat(ec2.states()).containsExactly(STOPPING);
  }

  @Test
  void namedClusterUsesThemBetweenItsRuns() throws ClusterFailure {
    Run up = new Run("up", "i-1").begin();
    var spec =
        new ClusterSpec(up.machines(), 1, Map.of(), Duration.ZERO, Duration.ZERO, null, 0, "dev");
    var holding =
        new NamedCluster.Holding(
            spec, Estate.NOTHING.with(up.claim), List.of(), up.ref, null, false);
    home.store().cluster("dev").save(new NamedCluster("dev", holding, null, List.of(), null));
    up.save(Status.SUCCEEDED);

    assertThat(new Run("b", "i-1").begin().end())
        .singleElement()
        .asString()
        .contains("the cluster dev");

    assertThat(ec2.states()).containsExactly(RUNNING);
    assertThat(home.store().clusters()).hasSize(1);
    up.provider().stop(up.claim);
    assertThat(ec2.states()).containsExactly(STOPPING);
  }

  @ParameterizedTest
  @CsvSource({"CANCELLED, 0, STOPPING", "RUNNING, 1, STOPPING", "RUNNING, 0, RUNNING"})
  void runThatNeverLeftCountsUntilItHasEndedOrTheInstanceIsStartedAnew(
      Status status, int daysToTheNextStart, InstanceStateName after) throws ClusterFailure {
    Run lost = new Run("a", "i-1").begin();
    Run next = new Run("b", "i-1").begin();
    lost.save(status);
    ec2.boxes.get("i-1").started = Instant.now().plus(Duration.ofDays(daysToTheNextStart));

    next.end();

    assertThat(ec2.states()).containsExactly(after);
  }

  @Test
  void storeThatCannotBeReadDoesNotKeepThemBilling() throws ClusterFailure, IOException {
    Run run = new Run("a", "i-1").begin();
    Files.writeString(home.store().root().resolve("clusters/.borrowers/other.json"), "{");

    run.end();

    assertThat(ec2.states()).containsExactly(STOPPING);
  }

  /** Each call has a provider of its own, as it would on another worker. */
  private final class Run {
    final RunRef ref;
    final List<String> ids;
    Claim claim;
    private Machines.Release release;
    private Duration idle;
    private Instant deadline;

    Run(String id, String... ids) {
      ref = new RunRef(id, "key-" + id, null);
      this.ids = List.of(ids);
      save(Status.RUNNING);
    }

    Run releasing(Machines.Release wanted) {
      release = wanted;
      return this;
    }

    Run limited(Duration idleTimeout, Instant until) {
      idle = idleTimeout;
      deadline = until;
      return this;
    }

    Run claim() throws ClusterFailure {
      claim = provider().claim();
      return this;
    }

    Placed.Outcome start() throws ClusterFailure {
      return provider().start(claim, deadline).outcome();
    }

    Run begin() throws ClusterFailure {
      assertThat(claim().start()).isEqualTo(Placed.Outcome.RUNNING);
      return this;
    }

    List<String> end() {
      List<String> warnings = provider().release(claim, false);
      save(Status.SUCCEEDED);
      return warnings;
    }

    /** The first arguments of the timer's script: the idle time and the deadline with its grace. */
    String timer() {
      return provider()
          .timer(claim, "i-1", deadline)
          .userData(false)
          .replace("'", "")
          .replaceFirst("(?s).*?(arm \\d+ \\d+).*", "$1");
    }

    void save(Status status) {
      var request = new JobRequest("job.yaml", null, Map.of(), null, null, null);
      home.store()
          .folder(ref)
          .save(
              BareRecords.of(ref.id(), ref.key(), 1, "job", status, Instant.EPOCH, null, request));
    }

    Machines.Ec2 machines() {
      var pool =
          new Pool(
              ids.size(),
              Map.of(),
              List.of(),
              null,
              null,
              false,
              Pool.Spot.FALSE,
              null,
              null,
              null);
      var login = new Machines.Login(null, null, null, List.of(), Duration.ZERO);
      return new Machines.Ec2(
          "us-east-1",
          null,
          ids,
          List.of(pool),
          null,
          Machines.Connect.PUBLIC,
          login,
          release,
          idle,
          Duration.ZERO);
    }

    Ec2Provider provider() {
      var variables = Map.of("HOME", home.path().toString());
      return new Ec2Provider(
          machines(),
          new Ec2Provider.Context(ref, home, variables, Optional::empty, text -> {}),
          ec2,
          Duration.ZERO);
    }
  }
}
