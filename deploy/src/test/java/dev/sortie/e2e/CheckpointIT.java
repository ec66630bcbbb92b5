package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Fixtures;
import dev.sortie.rig.Lab;
import dev.sortie.rig.MockEc2;
import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checkpoints across attempts, runs and providers. */
class CheckpointIT {
  /**
   * Counts until /tmp/go is there, and saves only when it is stopped, for longer than the usual
   * grace.
   */
  private static final String COUNTER =
      """
      steps:
        - id: train
          checkpoint: {path: saves, to: "%s"}
          run: |
            cd "$SORTIE_CHECKPOINT_DIR"
            echo "first run $SORTIE_FIRST_RUN_ID, found" $(cat rank-* 2>/dev/null)
            trap 'sleep %s; echo "saved-$SORTIE_NODE_RANK" >"rank-$SORTIE_NODE_RANK"; exit' TERM
            [[ ! -e rank-0 ]] || exit 0
            echo "is ready"
            while :; do sleep 0.2; done
      """;

  @TempDir static Path folder;
  @AutoClose static MockEc2 aws;
  @AutoClose static Sortie sortie;

  @BeforeAll
  static void start() throws IOException {
    aws = MockEc2.start(3, false);
    aws.moto().s3().createBucket(request -> request.bucket("sortie-saves"));
    sortie = Sortie.shared(folder);
  }

  @Test
  @Quick
  void furtherAttemptAndRetryGoOnButOtherParamsNeedResume() {
    String job =
        """
        params: {rate: 1}
        steps:
          - id: train
            attempts: 2
            retry_delay: 0s
            checkpoint: {path: saves, settle: 50ms}
            run: |
              echo >>"$SORTIE_CHECKPOINT_DIR/count"
              echo "count $(wc -l <saves/count)"
              sleep 0.2; false
        """;
    JsonNode first = sortie.run("first", job).exits(1).json();
    assertThat(sortie.raw("first", "train", 0)).contains("count 2");
    assertThat(step(first, "train").get("checkpoint").toString())
        .contains("\"copies\":2", "\"bytes\":2", "\"restarts\":1");
    assertThat(sortie.call("status", "first").out())
        .containsPattern("train: checkpoint copy 2 has 2 B, saved .*s ago; .*s lost in 1 restart");

    assertThat(sortie.call("retry", "first", "--id", "other", "-p", "rate=2").exits(1).err())
        .contains("sortie retry first --resume", "| count 1")
        .doesNotContain("count 3");
    Program again = sortie.call("retry", "first", "-p", "rate=2", "--resume", "--json").exits(1);
    assertThat(again.err()).contains("| count 3", "| count 4");
    assertThat(again.json().at("/provenance/checkpoint").asText())
        .isEqualTo("copy 2 of train in run first");
  }

  @Test
  void iterationsStartEmptyAndARetryContinuesTheUnfinishedOne() {
    String job =
        """
        steps:
          - id: train
            foreach: {size: [small, large]}
            checkpoint: {path: saves, settle: 50ms}
            run: echo "$size" >>saves/seen; echo $(cat saves/seen); sleep 0.2; [[ $(<saves/seen) != large ]]
        """;
    assertThat(sortie.run("sweep", job).exits(1).err()).doesNotContain("small large");
    Program retry = sortie.call("retry", "sweep", "--json").succeeds();
    assertThat(retry.err()).contains("| large large");
    assertThat(Sortie.steps(retry.json(), "train").get(1).at("/checkpoint/restored_from").asText())
        .isEqualTo("copy 1 of train.2 in run sweep");
    assertThat(
            sortie
                .run(
                    "none", "steps: [{id: other, run: 'true', checkpoint: a}]", "--resume", "sweep")
                .exits(2)
                .err())
        .contains("no copy of the checkpoint of step other");
  }

  @ParameterizedTest
  @CsvSource({"peer, 6", "s3://sortie-saves/a b, 0"})
  void runThatIsCancelledOnSshHostsIsResumedOnEc2(String to, int secondsToSave) {
    String id = to.substring(0, 2);
    Lab lab = aws.lab();
    for (int node = 1; node <= 3; node++) {
      lab.reinstall(node);
    }
    as(id);
    String steps = COUNTER.formatted(to, secondsToSave);
    Program run = sortie.run(id, lab.cluster() + steps);
    run.awaitUntil(() -> run.errSoFar().split("is ready", -1).length > 3);
    sortie.call("cancel", id).succeeds();
    assertThat(run.json().get("warnings")).isEmpty();
    assertThat(run.err()).doesNotContain("from the worker");
    assertThat(lab.root(1, "cat ~ubuntu/.ssh/authorized_keys").lines()).hasSize(1);

    Program resumed =
        sortie
            .run(
                id + "-ec2",
                "cluster: {provider: ec2, instance_type: m5.large, count: 2}\n" + steps,
                "--resume",
                id)
            .succeeds();
    assertThat(resumed.err())
        .contains("train[1] | first run %s, found saved-0 saved-1 saved-2".formatted(id));
    assertThat(aws.leftOf(id + "-ec2")).isEmpty();
    assertThat(aws.proxy().calls(id, "PutObject")).isEmpty();

    sortie.call("rm", id + "-ec2", id).succeeds();
    assertThat(aws.moto().s3().listObjectsV2(request -> request.bucket("sortie-saves")).contents())
        .isEmpty();
  }

  @Test
  void spotNoticeOnOneNodeHasAllRanksSaveAndTheCopyMadeBeforeItGoes() {
    aws.power().bake(Fixtures.spotImage());
    Program run =
        as("notice")
            .run(
                "notice",
                "cluster: {provider: ec2, instance_type: m5.large, count: 2, spot: true, recover: 1}\n"
                    + COUNTER.formatted("store", 1));
    run.awaitErr("train[0] | is ready");
    run.awaitErr("train[1] | is ready");
    aws.lab().root(2, "touch /run/reclaim");

    assertThat(run.succeeds().err()).contains("train[1] | first run notice, found saved-0 saved-1");
    assertThat(aws.leftOf("notice")).isEmpty();
  }

  @Test
  void bucketThatRefusesIsAWarningAtOnceAndTheStepGoesOn() {
    String job =
        """
        steps:
          - checkpoint: {path: saves, settle: 50ms, to: "s3://sortie-missing"}
            run: echo a >saves/a; until [[ -e %s/go ]]; do sleep 0.1; done
        """;
    Program run = as("refused").run("refused", job.formatted(folder));
    run.awaitErr("could not be copied: s3://sortie-missing/");
    sortie.write("go", "");

    assertThat(run.succeeds().json().get("warnings").toString()).contains("bucket does not exist");
  }

  @Test
  void storeOnS3KeepsTheLatestCopies() {
    String job =
        """
        steps:
          - attempts: 3
            retry_delay: 0s
            checkpoint: {path: saves, settle: 50ms, keep: 1}
            run: echo "$SORTIE_ATTEMPT" >>saves/seen; echo $(cat saves/seen); sleep 0.2; false
        """;
    aws.moto().s3().createBucket(request -> request.bucket("sortie-store"));
    try (var user = aws.as("team", new Sortie(folder.resolve("team")))) {
      user.export("SORTIE_STORE", "s3://sortie-store/all");
      assertThat(user.run("far", job).exits(1).err()).contains("| 1 2 3");
    }
    assertThat(aws.moto().s3().listObjectsV2(request -> request.bucket("sortie-store")).contents())
        .filteredOn(it -> it.key().contains("/objects/"))
        .hasSize(1);
  }

  /** With an address of AWS that the nodes reach too. */
  private static Sortie as(String user) {
    return aws.as(user, sortie)
        .export("AWS_ENDPOINT_URL", "http://10.77.0.1:" + aws.proxy().port());
  }
}
