package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.AwsProxy.Call;
import dev.sortie.rig.AwsProxy.Reply;
import dev.sortie.rig.DoctorGaps;
import dev.sortie.rig.IamPolicy;
import dev.sortie.rig.MarketGaps;
import dev.sortie.rig.MockEc2;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** GPUs by name and price. Each run has an access key of its own name. */
class OffersIT {
  private static final String BOTH =
      "region: [us-east-1, us-west-2], zones: [us-east-1a, us-east-1b, us-west-2a]";

  @TempDir static Path folder;
  @AutoClose static MockEc2 aws;
  @AutoClose static Sortie sortie;

  @BeforeAll
  static void start() throws IOException {
    aws = MockEc2.start(2, false);
    sortie = Sortie.shared(folder);
    aws.proxy()
        .add(
            new MarketGaps()
                .onDemand("us-east-1", "p4d.24xlarge", 32)
                .onDemand("us-west-2", "p4d.24xlarge", 30)
                .spot("us-east-1a", "p4d.24xlarge", 12)
                .spot("us-west-2a", "p4d.24xlarge", 10)
                .score("us-west-2a", "usw2-az2", 9)
                .reservation("us-east-1b", "p4d.24xlarge", 1, "open")
                .reservation("us-east-1a", "p4d.24xlarge", 5, "targeted")
                .onDemand("us-east-1", "g4dn.8xlarge", 2)
                .onDemand("us-east-1", "g4dn.16xlarge", 4)
                .reservation("us-east-1b", "g4dn.16xlarge", 1, "open"));
  }

  @Test
  @Quick
  void offersAreCheapestFirstAndThoseWithNoPriceLast() throws Exception {
    JsonNode offers;
    try (var quota = aws.proxy().answer("GetServiceQuota", call -> DoctorGaps.quota(call, 100))) {
      offers =
          aws.as("offers", sortie)
              .call(
                  "offers",
                  "a100:8",
                  "--count",
                  2,
                  "--region",
                  "us-east-1",
                  "--region",
                  "us-west-2",
                  "--json")
              .succeeds()
              .json();
    }

    assertThat(offers.get(0).toString())
        .isEqualTo(
            """
            {"region":"us-west-2","zone":"us-west-2a","instance_type":"p4d.24xlarge","gpus":"A100-40GB:8",\
            "market":"spot","count":2,"dollars_per_hour":20.0,"spot_score":9,"reserved_nodes":0,"quota_nodes":1}""");
    List<String> prices =
        offers.valueStream().map(it -> it.get("dollars_per_hour").asText()).toList();
    assertThat(prices.stream().distinct()).containsExactly("20.0", "24.0", "60.0", "64.0", "null");
    assertThat(prices).isSorted();
    assertThat(offers.valueStream().filter(it -> it.get("reserved_nodes").asInt() > 0))
        .map(it -> it.get("zone").asText())
        .containsExactly("us-east-1b");
  }

  @Test
  void checkTellsTheLikelyCostOrWhyNot() {
    Path job =
        sortie.write(
            "check.yaml",
            "params: {gpus: 'A100:8'}\ncluster: {provider: ec2, gpus: '${{ params.gpus }}', count: 2, budget: 120, %s}\nsteps: [{run: x}]"
                .formatted(BOTH));

    assertThat(aws.as("check", sortie).call("check", job).succeeds().out())
        .contains("about $60.00 an hour for 2 p4d.24xlarge in us-west-2a; the budget lasts 1h59m");
    assertThat(sortie.call("check", job, "-p", "gpus=A110:8").exits(2).err())
        .contains("no instance type has 8 A110 GPUs. The nearest: ", "A100:8");
    assertThat(
            sortie
                .export("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
                .call("check", job)
                .succeeds()
                .out())
        .containsPattern("cost +not known: ");
  }

  /** Only the first region of the mock has a gateway to the internet. */
  @Test
  void doctorChecksEachRegionAndSaysWhichIsLeftOut() throws Exception {
    Path job =
        sortie.write(
            "doctor.yaml",
            "cluster: {provider: ec2, gpus: 'A100:8', region: [eu-west-1, us-west-2, us-east-1], zones: [us-west-2a, us-east-1b]}\nsteps: [{run: x}]");

    assertThat(aws.as("doctor", sortie).call("doctor", job).succeeds().out())
        .contains(
            "left out eu-west-1: ",
            "us-east-1: a run would try 1 p4d.24xlarge in us-east-1b",
            "us-west-2: a run could then try 1 p4d.24xlarge in us-west-2a")
        .containsPattern("note +route +us-west-2: as a fallback");
  }

  @Test
  void runTakesTheCheapestAndMovesToAnotherRegionWithItsCheckpoint() throws Exception {
    String job =
        """
        cluster: {provider: ec2, gpus: "A100:8", count: 2, spot: true, max_price: 25, recover: 1, launch_tags: {team: vision, Name: ours}, %s}
        setup: [{run: touch ~/prepared}]
        steps:
          - id: train
            gang: true
            checkpoint: {path: saves, every: 1s, settle: 1s}
            run: |
              test -e ~/prepared
              cat saves/$SORTIE_NODE_RANK 2>/dev/null && exit
              echo "work of $SORTIE_NODE_RANK" >saves/$SORTIE_NODE_RANK
              sleep 1000
        """
            .formatted(BOTH);
    var run = aws.as("moves", sortie).run("moves", job);
    run.awaitErr("2 files");
    assertThat(sortie.status("moves").get("launch").toString())
        .contains("\"zone\":\"us-west-2a\"", "\"spot_nodes\":2", "\"dollars_per_hour\":20.0");

    JsonNode record;
    try (var full =
        aws.proxy()
            .answer(
                "RunInstances",
                call ->
                    call.region().equals("us-west-2")
                        ? Reply.error(400, "InsufficientInstanceCapacity")
                        : null)) {
      aws.power().reclaim(2);
      record = run.succeeds().json();
    }

    assertThat(sortie.raw("moves", "train", 0)).isEqualTo("work of 0\n");
    assertThat(record.at("/launch/zone").asText()).isEqualTo("us-east-1a");
    assertThat(record.get("warnings").toString()).contains("node 1", "the whole cluster moved");
    assertThat(record.has("replaced_nodes")).isFalse();
    assertThat(aws.proxy().calls("moves", "RunInstances"))
        .map(call -> call.region() + " " + call.all("MaxCount|.*MaxPrice"))
        .containsExactly(
            "us-west-2 [12.5, 2]",
            "us-west-2 [12.5, 1]",
            "us-west-2 [12.5, 2]",
            "us-east-1 [12.5, 2]");
    assertThat(aws.proxy().calls("moves").stream().filter(call -> !call.tags().isEmpty()))
        .allSatisfy(
            call -> {
              assertThat(call.tags()).containsEntry("team", "vision").containsEntry("Name", "ours");
              assertThat(call.all("TagSpecification.*Value").stream().filter("vision"::equals))
                  .hasSameSizeAs(call.all(".*ResourceType"));
            })
        .map(Call::action)
        .contains("ImportKeyPair", "CreateSecurityGroup", "RunInstances");
    assertThat(aws.gaps().mostLiving("moves")).isEqualTo(2);
    assertThat(aws.leftOf("moves")).isEmpty();
  }

  @Test
  void gcFindsWhatOneRunHasLeftInTwoRegions() throws Exception {
    String job = "cluster: {provider: ec2, gpus: 'A100:8', %s}\nsteps: [{run: x}]".formatted(BOTH);
    try (var full =
            aws.proxy()
                .answer("RunInstances", call -> Reply.error(400, "InsufficientInstanceCapacity"));
        var denied =
            aws.proxy()
                .answer("DeleteSecurityGroup", call -> Reply.error(403, "UnauthorizedOperation"))) {
      aws.as("left", sortie).run("left", job).exits(1);
    }
    assertThat(aws.leftOf("left")).hasSize(2);

    assertThat(sortie.call("gc", "--yes").succeeds().out()).contains("us-east-1", "us-west-2");
    assertThat(aws.leftOf("left")).isEmpty();
  }

  /** The policy refuses the quotas, and the budget is for the eight minutes of a stop and 15 s. */
  @Test
  void budgetEndsARunInAnOpenReservationWithALastCopyUnderTheReleasedPolicy() throws Exception {
    String job =
        """
        cluster: {provider: ec2, gpus: "T4:1", efa: true, budget: 0.55}
        steps:
          - id: train
            checkpoint: {path: saves, every: 1h}
            run: |
              trap 'echo last >saves/model; exit' TERM
              cut -d' ' -f3 /var/lib/sortie-timer
              sleep 1000 & wait
        """;
    JsonNode record;
    try (var released = aws.proxy().enforce("budget", IamPolicy.released())) {
      var run = aws.as("budget", sortie).run("budget", job).exits(1);
      assertThat(run.err()).contains("quotas are not known");
      record = run.json();
    }

    assertThat(record.get("error").asText()).contains("has used its budget");
    assertThat(record.at("/cause/kind").asText()).isEqualTo("deadline");
    assertThat(Sortie.step(record, "train").at("/checkpoint/bytes").asInt())
        .isEqualTo("last\n".length());
    Instant end = Instant.parse(record.at("/launch/budget_deadline").asText());
    assertThat(Instant.ofEpochSecond(Long.parseLong(sortie.raw("budget", "train", 0).strip())))
        .isCloseTo(end.plus(Duration.ofMinutes(8)), within(3, ChronoUnit.SECONDS));
    Call launch = aws.proxy().calls("budget", "RunInstances").get(0);
    assertThat(launch.params())
        .containsEntry("InstanceType", "g4dn.16xlarge")
        .doesNotContainKey("Placement.GroupName");
    assertThat(record.at("/launch/zone").asText()).isEqualTo("us-east-1b");
    assertThat(aws.leftOf("budget")).isEmpty();
  }
}
