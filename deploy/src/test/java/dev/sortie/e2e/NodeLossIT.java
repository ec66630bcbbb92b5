package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Lab;
import dev.sortie.rig.MockEc2;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Real PyTorch DDP on three nodes, which lose their power at seeded moments. See {@code
 * dev/losses}.
 */
class NodeLossIT {
  private static final int LOSSES = Integer.getInteger("losses.count", 1);
  private static final int SEED = Integer.getInteger("losses.seed", 1);
  private static final List<Integer> LOSSES_IN_A_RUN = List.of(2, 3, 5, 5, 5);
  private static final int STEPS = 50 + 50 * Math.min(LOSSES, 5);
  private static final List<String> DESTINATIONS = List.of("store", "peer", "s3://sortie-saves");
  private static final String JOB =
      """
        count: 3
        recover: 5
        lost_after: 3s
      upload: ddp.py
      shell_init: export PATH=%s/bin:$PATH GLOO_SOCKET_IFNAME=$SORTIE_INTERFACE OMP_NUM_THREADS=1
      steps:
        - id: train
          %s
          checkpoint: {path: saves, every: 0s, settle: 300ms, to: "%s"}
      """;

  @TempDir static Path folder;
  @AutoClose static MockEc2 aws;
  @AutoClose static Sortie sortie;
  private static Lab lab;
  private static String undisturbed;

  @BeforeAll
  static void trainUndisturbed() throws IOException {
    aws = MockEc2.start(3 + Math.min(LOSSES, 5), true);
    lab = aws.lab();
    aws.moto().s3().createBucket(request -> request.bucket("sortie-saves"));
    sortie =
        aws.as("losses", Sortie.shared(folder))
            .export("AWS_ENDPOINT_URL", "http://10.77.0.1:" + aws.proxy().port());
    Files.copy(NodeLossIT.class.getResourceAsStream("ddp.py"), folder.resolve("ddp.py"));
    lab.root(1, "touch /tmp/hurry");
    undisturbed = weights(start("undisturbed", "rank0", "in-place", "store").succeeds()).get(0);
    lab.root(1, "rm /tmp/hurry");
  }

  @ParameterizedTest
  @CsvSource({"rank0, in-place rename folders", "sharded, in-place folders"})
  void weightsEqualAnUndisturbedRunsAndOnlyTheWorkSinceTheLastCopyIsRepeated(
      String saver, String layouts) {
    var random = new Random(SEED * 31L + saver.length());
    String[] ways = layouts.split(" ", -1);
    for (int round = 0, left = LOSSES; left > 0; round++) {
      int losses = Math.min(left, LOSSES_IN_A_RUN.get(round % LOSSES_IN_A_RUN.size()));
      left -= losses;
      String id = saver + "-" + round;
      String layout = ways[(round + round / 3) % ways.length];
      String to = DESTINATIONS.get((round + saver.length()) % DESTINATIONS.size());
      Program run = start(id, saver, layout, to);
      var hosts = new ArrayList<>(List.of(1, 2, 3));
      if (round == 0) {
        // In later runs a node may also be lost before the first copy.
        run.awaitErr("made copy 1");
      }
      for (int loss = 0; loss < losses; loss++) {
        String moment = loseANode(run, id, saver.equals("sharded"), hosts, loss, random);
        System.out.printf("%s, %s, to %s: %s%n", id, layout, to, moment);
      }
      lab.root(hosts.get(0), "touch /tmp/hurry");

      JsonNode train = step(run.succeeds().json(), "train");
      assertThat(weights(run)).containsExactly(undisturbed, undisturbed, undisturbed);
      assertThat(train.get("attempts").asInt()).isOne();
      assertThat(train.at("/checkpoint/restarts").asInt()).isEqualTo(losses);
      for (int node = 1; node <= 3 + losses; node++) {
        if (!hosts.contains(node)) {
          lab.reinstall(node);
        }
      }
      lab.root(hosts.get(0), "rm /tmp/hurry");
    }
  }

  /** Returns what has happened, once the training has started again. */
  private static String loseANode(
      Program run, String id, boolean sharded, List<Integer> hosts, int loss, Random random) {
    run.awaitUntil(() -> starts(run).size() > loss);
    int goal = starts(run).get(loss) + 2 + random.nextInt(25);
    run.awaitUntil(() -> lastStep(run) >= goal);
    int rank = random.nextInt(3);
    boolean midSave = loss % 2 == 0 ? random.nextBoolean() : random.nextInt(3) == 0;
    int writer = hosts.get(sharded ? rank : 0);
    if (midSave) {
      int seen = run.errSoFar().length();
      lab.root(writer, "touch /tmp/stall");
      run.awaitUntil(() -> run.errSoFar().indexOf("in mid-save", seen) >= 0);
      // Several times `settle`, so that a half-written save has had its chance to be copied.
      lab.root(writer, "sleep 1.5; rm /tmp/stall");
    }
    int copied = copiedStep(id);
    int reached = lastStep(run);
    lab.lab("off", hosts.get(rank)).succeeds();
    hosts.set(rank, 4 + loss);
    run.awaitUntil(() -> starts(run).size() > loss + 1);

    int resumed = starts(run).get(loss + 1);
    assertThat(resumed).as(run::toString).isGreaterThanOrEqualTo(copied);
    return "rank %s lost after step %s%s; the last copy had step %s; went on from %s"
        .formatted(rank, reached, midSave ? ", in mid-save" : "", copied, resumed);
  }

  private static Program start(String id, String saver, String layout, String to) {
    String program = String.join(" ", "ddp.py", saver, layout, Integer.toString(STEPS));
    // Only some runs use torchrun, which takes as long to load as the program does.
    String action =
        to.equals("store") && !id.equals("undisturbed")
            ? "uses: torchrun\n    with: {run: %s}".formatted(program)
            : "run: RANK=$SORTIE_NODE_RANK WORLD_SIZE=3 MASTER_ADDR=$SORTIE_HEAD_IP MASTER_PORT=29500 python "
                + program;
    return sortie.run(id, lab.cluster() + JOB.formatted(Needs.framework("torch"), action, to));
  }

  private static int copiedStep(String id) {
    return new Store(sortie.home().resolve("store"))
        .latest(id)
        .orElseThrow()
        .checkpoints()
        .named("train")
        .copies()
        .limit(1)
        .flatMap(copy -> copy.files())
        .map(file -> file.name())
        .filter(name -> name.startsWith("saved-"))
        .mapToInt(name -> Integer.parseInt(name.substring("saved-".length())))
        .max()
        .orElse(0);
  }

  private static int lastStep(Program run) {
    List<String> steps = matches(run, "(?:step|starts at) (\\d+);");
    return Integer.parseInt(steps.get(steps.size() - 1));
  }

  private static List<Integer> starts(Program run) {
    return matches(run, "starts at (\\d+);").stream().map(Integer::valueOf).toList();
  }

  private static List<String> weights(Program run) {
    return matches(run, "weights: (\\w{64})");
  }

  private static List<String> matches(Program run, String pattern) {
    return Pattern.compile(pattern)
        .matcher(run.errSoFar())
        .results()
        .map(it -> it.group(1))
        .toList();
  }
}
