package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.AwsProxy.Call;
import dev.sortie.rig.AwsProxy.Reply;
import dev.sortie.rig.Ec2Gaps;
import dev.sortie.rig.MockEc2;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs that launch their instances. Each has an access key of its own name. */
class LaunchIT {
  private static final String NOTHING = "steps: [{run: 'true'}]\n";

  @TempDir static Path folder;
  @AutoClose static MockEc2 aws;
  @AutoClose static Sortie sortie;

  @BeforeAll
  static void start() throws IOException {
    aws = MockEc2.start(4, false);
    sortie = Sortie.shared(folder);
  }

  @Test
  void typeAloneIsEnoughAndSecretsFromAwsArriveMasked() {
    aws.moto().putParameter("/sortie/token", "t0ken from ssm");
    String job =
        """
        cluster: {provider: ec2, instance_type: g4dn.xlarge, count: 2}
        secrets: {TOKEN: "ssm:/sortie/token"}
        forward_aws: true
        steps:
          - id: look
            run: |
              [[ ${TOKEN^^} == 'T0KEN FROM SSM' && ${AWS_SECRET_ACCESS_KEY^^} == SECRET-OF-PLAIN ]]
              echo "$USER $SORTIE_INSTANCE_TYPE $AWS_REGION $TOKEN $AWS_SECRET_ACCESS_KEY"
              pgrep -cf sbin/sortie-time[r]
        """;

    var run = run("plain", job).succeeds();

    assertThat(run.err())
        .contains(
            "launching 2 g4dn.xlarge in us-east-1a from "
                + aws.gaps().deepLearningImage()
                + ": $62.50 an hour, no deadline");
    assertThat(sortie.raw("plain", "look", 1))
        .matches("ubuntu g4dn.xlarge us-east-1 \\*{14} \\*{15}\n[1-9]\n");
    JsonNode cost = run.json().get("cost");
    assertThat(cost.get("node_hours").asDouble()).isBetween(0.0001, 0.2);
    assertThat(cost.get("dollars").asDouble() / cost.get("node_hours").asDouble())
        .isBetween(31.24, 31.26);
    assertThat(aws.proxy().calls("plain", "AuthorizeSecurityGroupIngress").get(0).all(".*CidrIp"))
        .containsExactly(Ec2Gaps.OWN_ADDRESS + "/32");
    assertThat(aws.leftOf("plain")).isEmpty();
    assertThat(sortie.home().resolve("keys")).isEmptyDirectory();
    assertThat(
            sortie
                .shell(
                    "grep",
                    "-rla",
                    "-e",
                    "t0ken from",
                    "-e",
                    "secret-of-plain",
                    sortie.home() + "/store",
                    sortie.home() + "/environments",
                    sortie.home() + "/engine/temporal.db-wal")
                .out())
        .isEmpty();
  }

  @Test
  void groupsGoThroughZonesThenTypesThenWaitAndArePlacedTogether() throws Exception {
    String job =
        """
        cluster:
          provider: ec2
          instance_type: [p5.48xlarge, p4d.24xlarge]
          efa: true
          zones: [us-east-1b, us-east-1a]
          capacity_wait: 5m
          groups:
            ps: {count: 1, instance_type: m5.large, efa: false}
            worker: 2
        steps: [{id: type, run: echo $SORTIE_GROUP $SORTIE_INSTANCE_TYPE}]
        """;
    var tried = new CopyOnWriteArrayList<String>();
    var atLastTry = new AtomicReference<JsonNode>();
    aws.gaps().lag(2);
    try (var scarce =
        aws.proxy()
            .answer(
                "RunInstances",
                call -> {
                  String type = call.params().get("InstanceType");
                  tried.addAll(type.startsWith("p") ? List.of(type + " " + zone(call)) : List.of());
                  if (type.startsWith("p") && tried.size() == 5) {
                    atLastTry.set(sortie.status("scarce"));
                  }
                  return type.startsWith("p") && tried.size() < 5
                      ? Reply.error(400, "InsufficientInstanceCapacity")
                      : null;
                })) {
      assertThat(run("scarce", job).succeeds().err())
          .contains("2 p4d.24xlarge with EFA in us-east-1a: InsufficientInstanceCapacity");
    } finally {
      aws.gaps().lag(0);
    }

    assertThat(atLastTry.get().get("waiting_for").asText()).isEqualTo("waiting for capacity");
    assertThat(tried)
        .containsExactly(
            "p5.48xlarge b", "p5.48xlarge a", "p4d.24xlarge b", "p4d.24xlarge a", "p5.48xlarge b");
    assertThat(sortie.call("logs", "scarce").out())
        .contains("[0] | ps m5.large", "[2] | worker p5.48xlarge");
    assertThat(aws.proxy().calls("scarce", "AssociateAddress")).hasSize(2);
    assertThat(aws.gaps().mostLiving("scarce")).isEqualTo(3);
    assertThat(aws.leftOf("scarce")).isEmpty();
  }

  @Test
  void sshThatNeverComesUpOnOneNodeOfFourReleasesAll() {
    aws.power().dud(3);

    var run =
        run(
                "dud",
                "cluster: {provider: ec2, instance_type: m5.large, count: 4, connect_timeout: 4s}\n"
                    + NOTHING)
            .exits(1);

    assertThat(run.json().get("error").asText()).contains("node 2 (10.77.0.13) cannot be used");
    assertThat(aws.gaps().mostLiving("dud")).isEqualTo(4);
    assertThat(aws.leftOf("dud")).isEmpty();
  }

  @Test
  void expiredCredentialsHoldUpTheReleaseUntilALaterCommandHasFreshOnes() throws Exception {
    var run =
        run(
            "expiring",
            cluster("") + "steps: [{run: 'echo up; until [ -e /tmp/go ]; do sleep 0.1; done'}]");
    run.awaitErr("| up");
    try (var expired =
        aws.proxy()
            .add(
                (call, next) ->
                    call.user().equals("expiring")
                        ? Reply.error(403, "ExpiredToken")
                        : next.apply(call))) {
      aws.lab().root(1, "touch /tmp/go");
      run.awaitErr("the machines are not released yet");
      assertThat(aws.states("expiring")).containsExactly("running");

      aws.as("fresh", sortie).call("ls").succeeds();

      run.succeeds();
    }
    assertThat(aws.proxy().calls("fresh", "TerminateInstances")).hasSize(1);
    assertThat(aws.leftOf("expiring")).isEmpty();
    sortie.awaitNoStoredVariables();
  }

  @Test
  void keptInstancesAreFoundByTagAndGcTakesOnlyOrphans() throws Exception {
    String stranger = aws.moto().runningInstance("10.77.0.200");
    String own = cluster("release: stop, key: " + aws.lab().key());
    String id =
        run("kept", own + "steps: [{run: touch ~/result}]")
            .succeeds()
            .json()
            .at("/nodes/0/identity")
            .asText();
    String found =
        "cluster: {provider: ec2, tags: {'sortie:run': kept}, key: %s}\n"
            .formatted(aws.lab().key());
    run("found", found + "steps: [{run: test -e ~/result -a -e /var/lib/sortie-timer}]").succeeds();
    assertThat(aws.states("kept")).containsExactly("stopped");
    assertThat(aws.lab().key().resolveSibling("node1/upper/var/lib/sortie-timer")).doesNotExist();

    var orphan = run("orphan", cluster("efa: true") + "steps: [{run: echo up; sleep 1000}]");
    orphan.awaitErr("| up");
    assertThat(sortie.call("gc", "--yes").succeeds().err()).contains("Nothing is orphaned");
    assertThat(sortie.call("clusters").out())
        .containsPattern("orphan +running +us-east-1")
        .containsPattern("kept +kept .*" + id + " c5n.18xlarge stopped");
    sortie
        .temporal(
            "workflow",
            "terminate",
            "-w",
            "orphan/cluster/" + sortie.status("orphan").get("key").asText())
        .succeeds();
    sortie.call("cancel", "orphan").succeeds();

    assertThat(sortie.call("gc").succeeds().out())
        .contains("instance", "key pair", "security group", "placement group")
        .doesNotContain(id);
    assertThat(aws.leftOf("orphan")).hasSize(4);
    sortie.call("gc", "--yes").succeeds();
    assertThat(aws.leftOf("orphan")).isEmpty();
    assertThat(aws.moto().states(List.of(id, stranger))).containsExactly("stopped", "running");

    aws.terminate(id);
    sortie.call("gc", "--yes").succeeds();
    assertThat(aws.leftOf("kept")).isEmpty();
  }

  @Test
  void deadlineCanBeMovedAndThenOutranksAlwaysStepsAndTheHold() {
    var run =
        run(
            "late",
            cluster("max_duration: 40s, hold_on_failure: 1h")
                + "steps: [{run: sleep 1000}, {id: last, when: always, run: sleep 1000}]");
    run.awaitErr("launching");
    sortie.call("extend", "late", "5s").succeeds();
    JsonNode record = sortie.status("late");
    Instant deadline = Instant.parse(record.get("started").asText()).plusSeconds(45);
    assertThat(record.get("deadline").asText()).isEqualTo(deadline.toString());
    run.awaitUntil(
        () ->
            aws.lab()
                .lab("root", 1, "cat", "/var/lib/sortie-timer")
                .out()
                .contains(" " + (deadline.getEpochSecond() + 60) + " "));

    record = run.exits(1).json();

    assertThat(record.get("error").asText()).contains("max_duration");
    assertThat(Instant.parse(record.get("ended").asText())).isAfter(deadline);
    assertThat(step(record, "last").get("status").asText()).isEqualTo("skipped");
    assertThat(aws.leftOf("late")).isEmpty();
    assertThat(sortie.call("extend", "late", "1h").exits(2).err()).contains("has ended");
  }

  @Test
  void retryTakesHeldInstancesOverAndTerminatesThem() {
    run("held", cluster("hold_on_failure: 1h") + "steps: [{run: touch kept}, {run: 'false'}]")
        .exits(1);
    sortie.write(
        "held.yaml",
        cluster("hold_on_failure: 1h") + "steps: [{run: touch kept}, {run: test -e kept}]");

    var retry = sortie.call("retry", "held", "--json").succeeds().json();

    assertThat(retry.at("/steps/0/kept_from").asText()).isEqualTo("held");
    assertThat(aws.proxy().calls("held", "RunInstances")).hasSize(1);
    assertThat(aws.leftOf("held")).isEmpty();
  }

  @Test
  void shootoutLaunchesEachTypeForARunOfItsOwn() {
    Program run =
        aws.as("shootout", sortie)
            .call(
                "run",
                "examples/instance-shootout/job.yaml",
                "--id",
                "shootout",
                "--json",
                "-p",
                "seconds=0",
                "-p",
                "types=[c5.xlarge, m5.xlarge]");
    JsonNode runs = run.succeeds().json().get("runs");
    assertThat(runs.valueStream().map(it -> it.at("/provenance/instance_type").asText()))
        .containsExactly("c5.xlarge", "m5.xlarge");
    for (JsonNode child : runs) {
      assertThat(child.at("/provenance/image").asText()).startsWith("ami-");
      assertThat(child.at("/provenance/git_commit").asText()).matches("[0-9a-f]{12}(-dirty)?|");
      assertThat(child.at("/figures/0/value").asDouble()).isPositive();
      assertThat(aws.leftOf(child.get("id").asText())).isEmpty();
    }
  }

  private static String cluster(String more) {
    return "cluster: {provider: ec2, instance_type: c5n.18xlarge, %s}\n".formatted(more);
  }

  private static Program run(String id, String job) {
    return aws.as(id, sortie).run(id, job);
  }

  private static String zone(Call launch) {
    String subnet = launch.params().get("NetworkInterface.1.SubnetId");
    return aws.moto()
        .ec2()
        .describeSubnets(request -> request.subnetIds(subnet))
        .subnets()
        .get(0)
        .availabilityZone()
        .substring(9);
  }
}
