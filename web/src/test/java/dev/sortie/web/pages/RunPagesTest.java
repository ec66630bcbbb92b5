package dev.sortie.web.pages;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.client.ClientOptions;
import dev.sortie.client.RunRequest;
import dev.sortie.client.SortieClient;
import dev.sortie.job.Job;
import dev.sortie.run.Json;
import dev.sortie.run.RunRecord;
import dev.sortie.web.Role;
import dev.sortie.web.TestServer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The pages of stored runs that would take a browser's test too long to make. */
class RunPagesTest {
  private static final String TROUBLED =
      """
      {"id": "%s", "key": "20270101-%09d-aaaaaaaa", "job": "job", "status": "failed",
       "started": "2027-01-01T00:00:00Z", "ended": "2027-01-01T01:30:00Z", "error": "<x>error",
       "held_until": "2999-01-01T00:00:00Z", "cost": {"node_hours": 3, "dollars": 1234.5},
       "launch": {"region": "r", "zone": "<x>zone", "spot_nodes": 1, "dollars_per_hour": 823, "budget": 5000},
       "request": {"user": "ann"}, "params": {"p": "<x>param"}, "steps": [],
       "cause": {"kind": "gpu_fault", "rank": 0, "step": "a", "evidence": ["<x>Xid 79"], "remedy": "<x>remedy"},
       "nodes": [{"rank": 0, "address": "10.0.0.1", "identity": "<x>machine", "group": "", "instance_type": "",
                  "verdict": "bad", "reasons": ["<x>reason"], "facts": {"serial": "<x>fact"}}],
       "regressions": ["<x>slower"], "warnings": ["<x>warning"]}
      """;

  @TempDir static Path folder;
  private static TestServer server;
  private static String owner;

  @BeforeAll
  static void start() throws Exception {
    server = TestServer.start(folder);
    owner = server.token("ann", Role.RUNNER);
    for (int i = 0; i <= 50; i++) {
      RunRecord run = troubled(i == 0 ? "an odd?id#" : "run-" + i, i);
      server.home().store().folder(run.ref()).save(run);
    }
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void allThatHasGoneWrongIsShownAsText() {
    assertThat(page("/runs/run-1", owner).replace("&lt;x&gt;", ""))
        .contains("GPU fault in a on node 0", "Xid 79", "remedy", "1 of 1 node is bad", "reason")
        .contains(
            "1 regression", "slower", "1 warning", "machines are held", "$1,234.50", "1h 30m");
    for (String path : List.of("", "/run-1", "/run-1/logs", "/run-1/nodes", "/run-1/files")) {
      assertThat(page("/runs" + path + "?q=%3Cx%3E", owner)).doesNotContain("<x>");
    }
  }

  @Test
  void launchShowsItsZonePriceAndBudget() {
    assertThat(page("/runs/run-1", owner))
        .contains("&lt;x&gt;zone", "$823.00 an hour with 1 on spot", "$5,000.00");
  }

  @Test
  void onlyThoseWhoMayChangeARunGetItsButtons() {
    String other = server.token("bo", Role.RUNNER);

    assertThat(page("/runs/run-1", owner)).contains("Retry", "Release machines");
    assertThat(page("/runs/run-1", other)).doesNotContain("Retry", "Release machines");
    assertThat(server.post("/runs/run-1/cancel", other, "").statusCode()).isEqualTo(403);
    assertThat(page("/runs", server.token("vi", Role.VIEWER))).doesNotContain("\"/new\"");
  }

  @Test
  void olderRunsAreOnTheNextPageWithTheSameFilters() {
    String next = link(page("/runs?status=held", owner), "rel=\"next\" href");
    String older = page(next, owner);

    assertThat(next).startsWith("/runs?status=held&before=");
    assertThat(older).doesNotContain("run-1<", "rel=\"next\"");
    assertThat(page(link(older, "class=\"breaks\">\\s*<a href"), owner)).contains("<h1>an odd?id#");
  }

  @Test
  void wrongAddressesSayWhatIsWrong() {
    for (String path :
        List.of("?status=x", "/run-1?x=x", "/run-1/logs?node=x", "/run-1/curves?from=x&to=1")) {
      var answer = server.get("/runs" + path, owner);
      assertThat(answer.statusCode()).as(path).isEqualTo(400);
      assertThat(answer.body()).contains("\"x\"");
    }
    assertThat(server.get("/runs/none/lines", owner).statusCode()).isEqualTo(404);
  }

  @Test
  void graphPutsEachStepRightOfWhatItNeedsAndLeavesOutImpliedArrows() throws Exception {
    String yaml =
        """
        steps:
          - {id: last, needs: [group, first, aside], run: x}
          - {id: first, needs: [], run: x}
          - {id: group, needs: [first], steps: [{id: one, run: x}, {id: two, run: x}]}
          - {id: aside, needs: [], run: x}
        """;
    var options = new ClientOptions(TestServer.variables(folder), folder, notice -> {});
    try (var client = SortieClient.open(options)) {
      Job job = client.jobs().check(RunRequest.ofYaml(yaml)).jobs().get(0);

      StepGraph graph = StepGraph.of(job.topLevel(), troubled("run", 0));

      assertThat(graph.boxes())
          .map(box -> box.id() + " " + box.x() / 190 + "," + box.y() / 60)
          .containsExactlyInAnyOrder("first 0,0", "aside 0,1", "one 1,0", "two 2,0", "last 3,0");
      assertThat(graph.arrows()).hasSize(4);
    }
  }

  private static RunRecord troubled(String id, int number) throws Exception {
    return Json.MAPPER.readValue(TROUBLED.formatted(id, number), RunRecord.class);
  }

  private static String page(String path, String token) {
    var answer = server.get(path, token);
    assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
    return answer.body();
  }

  private static String link(String page, String attribute) {
    return page.replaceFirst("(?s).*?" + attribute + "=\"([^\"]*)\".*", "$1").replace("&amp;", "&");
  }
}
