package dev.sortie.e2e;

import static dev.sortie.rig.Sortie.step;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Inbox;
import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sweeps, matrices and their results, on local nodes. */
class MatrixIT {
  @TempDir private static Path folder;
  @AutoClose private static Inbox inbox;
  @AutoClose private static Sortie sortie;

  @BeforeAll
  static void start() throws IOException {
    inbox = new Inbox();
    sortie = Sortie.shared(folder).export("HOOK", inbox.url()).export("MARKS", folder.toString());
  }

  @Test
  void crashResumesAtTheIterationAndARetryAtTheOneThatFailed() {
    String job =
        """
        steps:
          - {id: base, run: 'echo n=100 >>"$SORTIE_OUTPUT"'}
          - id: bench
            foreach: {a: [1, 2, 3], b: [1, 2, 3, 4]}
            env: {base: "${{ steps.base.outputs.n }}"}
            run: |
              echo "$a$b" | tee -a "$MARKS/order" >result
              [[ $a$b != 23 ]] || { echo seventh; until [[ -f $MARKS/go ]]; do sleep 0.1; done; }
              [[ $a$b != 32 || -f $MARKS/mended ]]
              echo "score: $((base + $a$b))"
            metrics: {score: {pattern: 'score: (\\d+)', better: lower}}
            artifacts: [result]
        """;
    Program run = sortie.run("crash", job);
    run.awaitErr("seventh");
    assertThat(sortie.call("status", "crash").out())
        .containsPattern("bench: 7 of 12, about \\d+s left");
    sortie.kill("worker_pid", "server_pid");
    sortie.write("go", "");
    assertThat(run.exits(1).json().get("error").asText())
        .startsWith("in iteration 10 of 12: step \"bench\" failed");
    assertThat(Sortie.steps(run.json(), "bench").get(6).at("/metrics/score").asInt())
        .isEqualTo(123);

    sortie.write("mended", "");
    Program retried = sortie.call("retry", "crash", "--json").succeeds();
    assertThat(retried.err()).contains("best of 12: bench score 111 with a=1, b=1");
    assertThat(Sortie.steps(retried.json(), "bench"))
        .extracting(it -> it.at("/metrics/score").asInt())
        .hasSize(12)
        .endsWith(131, 132, 133, 134);
    assertThat(folder.resolve("order"))
        .content()
        .isEqualToIgnoringNewLines("11121314212223243132323334");
    sortie.call("fetch", "crash", folder.resolve("crash")).succeeds();
    assertThat(folder.resolve("crash/artifacts/bench/7/node-0/result")).hasContent("23");
  }

  @Test
  @Quick
  void sweepsNestEachIterationIsAScopeAndFailuresMayBeTolerated() {
    sortie.write(
        "say.yaml", "params: {what: }\nsteps: [{run: 'echo \"said $what\"; [[ $what != y2 ]]'}]");
    Program run =
        sortie.run(
            "nested",
            """
            steps:
              - id: outer
                foreach: [{name: x, sizes: [1]}, {name: y, sizes: [2, 3]}, {name: z, sizes: []}]
                steps:
                  - {id: server, background: true, ready: test -f pid, run: '! kill -0 "$(cat pid)"; echo $$ >pid; sleep 7000'}
                  - id: inner
                    foreach: {size: "${{ vars.sizes }}"}
                    uses: ./say.yaml
                    with: {what: "${{ vars.name }}${{ vars.size }}"}
                    continue_on_error: true
              - {id: after, run: 'if kill -0 "$(cat pid)"; then exit 1; fi'}
            """);
    assertThat(Sortie.steps(run.succeeds().json(), "inner"))
        .extracting(
            it ->
                it.at("/vars/name").asText()
                    + it.at("/vars/size").asText()
                    + " "
                    + it.get("status").asText())
        .containsExactly("x1 succeeded", "y2 failed", "y3 succeeded", "z skipped");
    assertThat(sortie.call("logs", "nested", "--step", "inner").out())
        .containsSubsequence("1 of 3: name=x", "said x1", "2 of 2", "said y3");
  }

  @Test
  @Quick
  void matrixRunsSomeAtATimeFromOneSnapshotAndOutlastsAFailure() {
    sortie.write("matrix/score.txt", "1");
    String job =
        """
        name: grid
        matrix: {count: [1, 2], speed: [10, 20]}
        max_parallel: 2
        cluster: {count: "${{ vars.count }}"}
        upload: matrix
        notify: {webhook: HOOK}
        steps:
          - id: work
            nodes: head
            run: |
              echo "in $count$speed"; until [[ -f $MARKS/open ]]; do sleep 0.1; done
              [[ $count$speed != 120 || -f $MARKS/fixed ]]
              echo "score: $((speed * SORTIE_NUM_NODES * $(<score.txt)))"
            metrics: {score: {pattern: 'score: (\\d+)', better: higher}}
        """;
    Program run = sortie.run("grid", job);
    run.awaitErr("1/work[0] | in 110");
    run.awaitErr("in 120");
    assertThat(sortie.status("grid").get("runs").valueStream().map(it -> it.get("status").asText()))
        .containsExactly("running", "running", "pending", "pending");
    sortie.write("matrix/score.txt", "1000");
    sortie.write("open", "");

    JsonNode runs = run.exits(1).json().get("runs");
    assertThat(runs.valueStream().map(it -> it.get("status").asText()))
        .containsExactly("succeeded", "failed", "succeeded", "succeeded");
    assertThat(step(runs.get(3), "work").at("/metrics/score").asInt()).isEqualTo(20);
    assertThat(runs.get(3).get("nodes")).hasSize(2);
    assertThat(run.err()).contains("best of 3: work score 20 with count=2, speed=20");
    assertThat(inbox.take())
        .singleElement()
        .asString()
        .contains("1 of 4 runs failed", "grid-2 (count=1, speed=20)");

    sortie.write("matrix/score.txt", "1");
    sortie.write("fixed", "");
    assertThat(
            sortie
                .call("retry", "grid", "--id", "again", "--json")
                .succeeds()
                .json()
                .get("runs")
                .valueStream()
                .map(it -> it.get("id").asText()))
        .containsExactly("grid-1", "again-2", "grid-3", "grid-4");
    sortie.awaitNoStoredVariables();
  }

  @Test
  void oneSlowNodeIsARegression() {
    String job =
        """
        name: fleet
        cluster: {count: 3}
        steps:
          - id: burn
            run: 'echo "speed: $((SORTIE_NODE_RANK == 2 ? LAST : 100))"'
            metrics: {speed: {pattern: 'speed: (\\d+)', better: higher}}
        """;
    sortie.run("even", job, "--env", "LAST=100").succeeds();
    Program slow = sortie.run("uneven", job, "--env", "LAST=80").exits(3);

    assertThat(slow.err()).contains("regression: burn: speed 100 → 80 (−20%) on node 2");
    assertThat(slow.json().get("node_regressions"))
        .hasToString(
            "[{\"step\":\"burn\",\"metric\":\"speed\",\"rank\":2,\"value\":80.0,\"baseline\":100.0}]");
  }

  @Test
  void cancelOfAMatrixEndsItsChildrenAndStartsNoMore() {
    Program run =
        sortie.run("halted", "matrix: {n: [1, 2]}\nsteps: [{run: 'echo begun; sleep 7000'}]");
    run.awaitErr("begun");
    JsonNode record = sortie.call("cancel", "halted", "--json").succeeds().json();
    assertThat(record.get("runs").valueStream().map(it -> it.get("status").asText()))
        .containsExactly("cancelled", "cancelled");
    assertThat(sortie.call("status", "halted-2").exits(2).err()).contains("there is no run");
  }

  @Test
  @Quick
  void regressionIsFlaggedUntilItIsAcceptedAndUsersTextStaysText() throws IOException {
    String job =
        """
        name: level
        params: {note: "=HYPERLINK(\\"x\\"),<script>alert(1)</script>"}
        notify: {webhook: HOOK, on: regression}
        steps: [{id: bench, run: 'echo "speed: $SPEED"', metrics: {speed: {pattern: 'speed: (\\S+)', better: higher, unit: <b>/s}}}]
        """;
    sortie.export("SPEED", "41.2").run("good", job).succeeds();
    JsonNode slow = sortie.export("SPEED", "36.1").run("slow", job).exits(3).json();
    assertThat(slow.at("/regressions/0").asText())
        .isEqualTo("bench: speed 41.2 → 36.1 <b>/s (−12%)");
    assertThat(slow.at("/provenance/kernel").asText()).isEqualTo(System.getProperty("os.version"));
    assertThat(inbox.take())
        .singleElement()
        .asString()
        .contains("level regressed (run slow)", "36.1 &lt;b&gt;/s");
    assertThat(sortie.call("compare", "good", "slow").succeeds().out())
        .startsWith("bench: speed 41.2 → 36.1 <b>/s (−12%)\nNothing else");
    Path damaged =
        Files.createDirectories(sortie.home().resolve("store/runs/damaged/1")).resolve("run.json");
    Files.writeString(damaged, "{cut");
    Program other = sortie.run("other-params", job, "-p", "note=plain").succeeds();
    assertThat(other.err()).containsPattern("new baseline: param note .* → plain, for bench.speed");
    assertThat(other.json().get("new_baselines")).hasSize(1);
    sortie.call("accept", "slow").succeeds();
    assertThat(sortie.run("later", job).succeeds().json().at("/figures/0/baseline").asDouble())
        .isEqualTo(36.1);
    Files.delete(damaged);

    assertThat(sortie.call("results", folder.resolve("later.yaml")).succeeds().out())
        .containsOnlyOnce("REGRESSED");
    assertThat(sortie.call("results", "level", "--csv").succeeds().out().lines().toList())
        .hasSize(5)
        .element(2)
        .asString()
        .contains(",bench,speed,36.1,<b>/s,41.2,true,\"'=HYPERLINK(\"\"x\"\"),<script>");
    assertThat(
            sortie
                .call("results", "level", "--best", "--where", "note=plain", "--json")
                .succeeds()
                .json())
        .extracting(it -> it.get("id").asText())
        .containsExactly("other-params");
    for (String subject : List.of("level", "slow")) {
      Path page = folder.resolve(subject + ".html");
      sortie.call("report", subject, "--out", page).succeeds();
      assertThat(Files.readString(page))
          .contains("&lt;script&gt;", "36.1 &lt;b&gt;/s")
          .doesNotContain("<script", "<b>", "http://", "https://", "NaN");
    }
    assertThat(sortie.call("results", "nothing").exits(2).err()).contains("no run of the job");
  }
}
