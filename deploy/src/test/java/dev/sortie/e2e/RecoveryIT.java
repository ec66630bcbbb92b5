package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.AwsProxy.Reply;
import dev.sortie.rig.Fixtures;
import dev.sortie.rig.Lab;
import dev.sortie.rig.MockEc2;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nodes that are lost or power themselves off, and runs that go on. */
class RecoveryIT {
  @TempDir static Path folder;
  @AutoClose static MockEc2 aws;
  @AutoClose static Sortie sortie;

  @BeforeAll
  static void start() throws IOException {
    aws = MockEc2.start(3, false);
    sortie = Sortie.shared(folder);
  }

  @Test
  void spotExampleGoesOnFromItsLastSaveOnANewNode() {
    aws.power().bake(Fixtures.spotImage());
    var run =
        aws.as("spot", sortie)
            .call(
                "run",
                "examples/spot-training/job.yaml",
                "--id",
                "spot",
                "--json",
                "-p",
                "steps=2000",
                "-p",
                "save_every=500");
    run.awaitErr("made copy 1");
    List<String> before = sortie.status("spot").get("nodes").findValuesAsText("identity");

    aws.lab().root(2, "touch /run/reclaim");

    JsonNode record = run.succeeds().json();
    assertThat(run.err())
        .containsPattern("(?s)(starting from step (500|1000|1500)\n.*){2}")
        .containsOnlyOnce("| step 100 ");
    assertThat(record.get("nodes").findValuesAsText("identity"))
        .startsWith(before.get(0))
        .hasSize(2)
        .doesNotContain(before.get(1));
    assertThat(
            run.err().lines().filter(line -> line.startsWith("data[") && line.contains("| wrote")))
        .map(line -> line.substring(0, 7))
        .containsExactlyInAnyOrder("data[0]", "data[1]", "data[1]");
    assertThat(step(record, "train").get("attempts").asInt()).isOne();
    assertThat(step(record, "train").at("/metrics/accuracy").asDouble()).isGreaterThan(0.9);
    assertThat(aws.proxy().calls("spot", "RunInstances"))
        .map(call -> call.params().get("MaxCount"))
        .containsExactly("2", "1");
    assertThat(aws.gaps().mostLiving("spot")).isEqualTo(2);
    assertThat(aws.leftOf("spot")).isEmpty();
  }

  @Test
  void spotNoticeOnOneNodeGivesAllTheSignalAndAGraceThatEndsBeforeTheNodeDoes() {
    aws.power().bake(Fixtures.spotImage());
    String job =
        """
        cluster: {provider: ec2, instance_type: m5.large, count: 2, spot: true, max_duration: 1h}
        steps:
          - id: train
            stop_signal: USR1
            stop_grace: 30m
            run: |
              save() {
                until [ -e /tmp/go ]; do echo saving; sleep 0.5; done
                sleep $((2 * SORTIE_NODE_RANK))
                echo "saved with $(($(cat "$SORTIE_COMMAND/cutoff") - $(date +%s))) s left"
              }
              trap save USR1; trap 'echo TERM' TERM
              echo "powers off in $((($(cut -d' ' -f3 /var/lib/sortie-timer) - $(date +%s)) / 600))0 minutes"
              sleep 1000
        """;
    var run = aws.as("notice", sortie).run("notice", job);
    run.awaitErr("train[0] | powers off in ");
    run.awaitErr("train[1] | powers off in ");

    aws.lab().root(2, "touch /run/reclaim");
    for (int node : List.of(1, 2)) {
      run.awaitUntil(() -> !aws.lab().root(node, "find /home -name signalled").isEmpty());
    }
    aws.lab().root(1, "touch /tmp/go");
    aws.lab().root(2, "touch /tmp/go");

    assertThat(run.exits(1).json().get("error").asText()).contains("node 1", "taking it back");
    for (int rank : List.of(0, 1)) {
      assertThat(sortie.raw("notice", "train", rank))
          .matches("powers off in [89]0 minutes\n(saving\n)*saved with [1-6]?\\d s left\n");
    }
    assertThat(aws.leftOf("notice")).isEmpty();
  }

  @Test
  void peerThatFailsFirstCostsNoAttemptAndRecoveriesRunOut() {
    String job =
        """
        cluster: {provider: ec2, instance_type: m5.large, count: 2, recover: 1}
        setup: [{run: 'touch ~/prepared'}]
        steps:
          - {id: beside, run: 'test -e ~/prepared; echo "round $(echo >>mine; wc -l <mine)"; sleep 1000'}
          - id: train
            needs: [setup-1]
            gang: true
            run: |
              test -e ~/prepared; echo "round $(echo >>rounds; wc -l <rounds)"
              until sudo rm /tmp/reset 2>/dev/null; do sleep 0.2; done; false
        """;
    var run = aws.as("dead", sortie).run("dead", job);
    run.awaitErr("train[0] | round 1");
    run.awaitErr("train[1] | round 1");

    aws.power().reclaim(2);
    aws.lab().root(1, "touch /tmp/reset");
    run.awaitErr("train[0] | round 2");
    run.awaitErr("beside[0] | round 2");
    run.awaitUntil(
        () ->
            Stream.of(1, 2)
                .allMatch(
                    node -> aws.lab().root(node, "pgrep -cfx 'sleep 1000' || true").equals("1")));
    aws.power().reclaim(2);

    JsonNode record = run.exits(1).json();
    assertThat(record.get("error").asText())
        .contains("node 1", "is lost", "Server.SpotInstanceTermination");
    assertThat(record.get("warnings").toString()).containsOnlyOnce("was lost, and replaced by i-");
    assertThat(aws.leftOf("dead")).isEmpty();
  }

  @Test
  void idleNodeOutlastsItsCommandThenStopsAndTheRunStartsItAgain() {
    String instance = sleepUnder("nap", "5m");

    JsonNode record = sortie.call("wait", "nap", "--json").succeeds().json();

    assertThat(sortie.raw("nap", "after", 0)).isEqualTo("prepared worked prepared\n");
    assertThat(record.get("nodes").findValuesAsText("identity")).containsExactly(instance);
    assertThat(aws.leftOf("nap")).isEmpty();
  }

  @Test
  void stoppedNodeThatCannotStartIsNeitherReplacedNorForgotten() throws Exception {
    try (var scarce =
        aws.proxy()
            .answer("StartInstances", call -> Reply.error(400, "InsufficientInstanceCapacity"))) {
      String id = sleepUnder("stuck", "2s");

      assertThat(sortie.call("wait", "stuck").exits(1).err())
          .contains("so it is not replaced", id + " stay stopped");
      assertThat(aws.states("stuck")).containsExactly("stopped");
      assertThat(aws.proxy().calls("stuck", "RunInstances")).hasSize(1);
      assertThat(sortie.call("clusters").out()).containsPattern("stuck +orphaned .*" + id);
    } finally {
      sortie.call("gc", "--yes").succeeds();
    }
    assertThat(aws.leftOf("stuck")).isEmpty();
  }

  private static Lab freshHosts() {
    Lab lab = aws.lab();
    for (int node = 1; node <= 3; node++) {
      lab.reinstall(node);
    }
    return lab;
  }

  @Test
  void hostThatIsLostDuringTheUploadIsTheCauseOrIsReplaced() {
    Lab lab = freshHosts();
    String job =
        """
          count: 2
          recover: %s
          lost_after: 2s
        upload: large
        steps: [{run: wc -c large}]
        """;
    sortie.write("large", "x".repeat(1 << 20));
    lab.root(
        2,
        "printf '#!/bin/sh\\nsudo poweroff; sleep 9' >/usr/local/bin/tar; chmod +x /usr/local/bin/tar");

    JsonNode cause =
        sortie.run("unsent", lab.cluster() + job.formatted(0)).exits(1).json().get("cause");
    assertThat(cause.get("kind").asText()).isEqualTo("node_lost");
    assertThat(cause.get("rank").asInt()).isOne();

    lab.lab("on", 2).succeeds();
    var run = sortie.run("resent", lab.cluster() + job.formatted(1)).succeeds();
    assertThat(run.err()).contains("[0] | 1048576 large", "[1] | 1048576 large");
    assertThat(run.json().get("nodes").findValuesAsText("address"))
        .containsExactly("10.77.0.11", "10.77.0.13");
  }

  @Test
  @Quick
  void spareHostTakesOverAndTheOldOneIsStoppedWhenItComesBack() {
    Lab lab = freshHosts();
    String job =
        """
          count: 2
          recover: 1
          lost_after: 2s
        upload: sent
        steps:
          - id: train
            run: test -e sent; echo "$SORTIE_NODE_RANK on $HOSTNAME"; until [ -e /tmp/go ]; do sleep 0.2; done
        """;
    sortie.write("sent", "");
    var run = sortie.run("spare", lab.cluster() + job);
    run.awaitErr("1 on node2");

    lab.lab("cut", 2).succeeds();
    try {
      run.awaitErr("1 on node3");
    } finally {
      lab.lab("join", 2).succeeds();
    }

    run.awaitErr("10.77.0.12 answers again");
    assertThat(lab.root(2, "pgrep -cf 'enter[.]sh' || true")).isEqualTo("0");
    lab.root(1, "touch /tmp/go");
    lab.root(3, "touch /tmp/go");
    assertThat(run.succeeds().json().get("nodes").findValuesAsText("address"))
        .containsExactly("10.77.0.11", "10.77.0.13");
  }

  /** The engine goes away under a run, until its node has stopped. Returns that instance. */
  private static String sleepUnder(String id, String lostAfter) {
    String job =
        """
        cluster: {provider: ec2, instance_type: m5.large, idle_timeout: 3s, recover: 1, lost_after: %s}
        setup: [{run: echo prepared >>tally}]
        steps:
          - run: echo up; until [ -e /tmp/go ]; do sleep 0.1; done; echo worked >>tally
          - {id: after, run: echo $(cat tally)}
        """
            .formatted(lostAfter);
    aws.as(id, sortie).run(id, job, "--detach").succeeds();
    sortie.awaitLog(id, "| up");
    String instance = sortie.status(id).at("/nodes/0/identity").asText();
    await().until(() -> aws.lab().root(1, "cut -d' ' -f2 /var/lib/sortie-timer").equals("3"));
    sortie.call("server", "stop").succeeds();

    await("a running command")
        .during(Duration.ofSeconds(7))
        .atMost(Duration.ofMinutes(1))
        .until(() -> aws.lab().isOn(1));
    aws.lab().root(1, "touch /tmp/go");
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(500))
        .until(() -> aws.states(id).equals(List.of("stopped")));
    return instance;
  }
}
