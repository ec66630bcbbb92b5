package dev.sortie.web.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Throwables;
import dev.sortie.client.ClientOptions;
import dev.sortie.client.CostQuery;
import dev.sortie.client.LogQuery;
import dev.sortie.client.RunHandle;
import dev.sortie.client.RunQuery;
import dev.sortie.client.RunRequest;
import dev.sortie.client.SortieClient;
import dev.sortie.client.WrongCall;
import dev.sortie.client.internal.Api;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.run.Json;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.store.Event;
import dev.sortie.store.RunFolder;
import dev.sortie.store.internal.BareRecords;
import dev.sortie.view.View;
import dev.sortie.web.Role;
import dev.sortie.web.TestServer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The API over a store of ended runs, which needs no engine. */
class ApiTest {
  private static final String JOB =
      "{name: %s, steps: [{id: a, run: x, metrics: {n: 'n=(\\d+)'}}]}";

  @TempDir static Path folder;
  private static TestServer server;
  private static String token;
  private static SortieClient local;
  private static SortieClient remote;

  private interface Question {
    Object of(SortieClient client) throws Exception;
  }

  private record Seen(List<String> calls) implements View {
    @Override
    public void event(Event event, RunRecord record) {
      calls.add(event + " " + record.id());
    }

    @Override
    public void line(Event command, String text) {
      calls.add(View.source(command) + " " + text);
    }

    @Override
    public void received(Instant time) {
      if (!calls.contains("at " + time)) {
        calls.add("at " + time);
      }
    }

    @Override
    public void unfinishedLine(Event command, String text) {}

    @Override
    public void refresh(RunRecord record) {}

    @Override
    public boolean wantsEveryLine() {
      return true;
    }

    @Override
    public void close() {}
  }

  @BeforeAll
  static void start() throws Exception {
    server = TestServer.start(folder);
    token = server.token("ann", Role.RUNNER);
    local = SortieClient.open(new ClientOptions(TestServer.variables(folder), folder, text -> {}));
    remote = remote(token);
    for (int i = 1; i <= 7; i++) {
      add("run-" + i, i % 2 == 0 ? "even" : "odd", i == 3 ? Status.FAILED : Status.SUCCEEDED, i);
    }
    add("run-1", "odd", Status.SUCCEEDED, 8);
    add("a b/ü?", "odd", Status.CANCELLED, 9);
  }

  @AfterAll
  static void stop() {
    server.close();
    local.close();
  }

  @Test
  void pagesGiveEachRunOnceTheNewestFirst() throws IOException {
    var ids = new ArrayList<String>();
    for (String after = ""; after != null; ) {
      JsonNode page = json("/runs?job=odd&status=succeeded,failed&limit=2&after=" + after);
      page.get("runs").forEach(run -> ids.add(run.get("id").asText()));
      after = page.get("next").textValue();
    }

    assertThat(ids).containsExactly("run-1", "run-7", "run-5", "run-3", "run-1");
    assertThat(json("/runs?job=even&limit=3").get("next").isNull()).isTrue();
  }

  @Test
  void keyNamesAnEarlierRunWithThatId() throws IOException {
    String earlier = json("/runs").get("runs").get(8).get("key").asText();

    assertThat(json("/runs/run-1").get("key").asText()).isGreaterThan(earlier);
    assertThat(json("/runs/run-1?key=" + earlier).get("key").asText()).isEqualTo(earlier);
    assertThat(get("/runs/run-2?key=" + earlier).statusCode()).isEqualTo(404);
  }

  @Test
  void logsAreTheLatestAttemptsBytesFromAnyOffset() {
    String all = "n=1\n<b>n=2</b>\r\nné";

    assertThat(get("/runs/run-2/logs?step=a&node=0").body()).isEqualTo(all);
    assertThat(get("/runs/run-2/logs?step=a&node=&offset=4").body()).isEqualTo(all.substring(4));
    assertThat(get("/runs/run-2/logs?step=a&offset=999").body()).isEmpty();
    assertThat(get("/runs/run-2/logs?step=a&attempt=1&offset=2").body()).isEqualTo("rst\n" + all);
    assertThat(get("/runs/run-2/logs?step=a&stream=stderr").body()).hasLineCount(30_000);
    assertThat(get("/runs/run-2/logs").body()).startsWith("a[0] | first\na[0] | n=1\n");
    assertThat(get("/runs/run-2/logs?step=a").headers().map())
        .containsEntry("content-type", List.of("text/plain;charset=utf-8"))
        .containsEntry("sortie-attempt", List.of("2"));
  }

  @Test
  void streamGoesOnFromTheMarksOfAnyOfItsLines() throws IOException {
    List<JsonNode> whole = follow("{}");
    assertThat(whole).hasSizeGreaterThan(3);

    var marks = Json.MAPPER.createObjectNode();
    for (int i = 0; i < whole.size(); i++) {
      marks.setAll((ObjectNode) whole.get(i).get("marks"));
      assertThat(lines(follow("{\"marks\": " + marks + "}")))
          .isEqualTo(lines(whole.subList(i + 1, whole.size())));
    }
  }

  @Test
  void remoteClientAnswersAndFailsAsALocalOne() throws Exception {
    Files.writeString(folder.resolve("odd.yaml"), JOB.formatted("odd"));
    Files.writeString(
        folder.resolve("wrong.yaml"), "{upload: gone, steps: [{run: x, retires: 2}]}");
    List<Question> questions =
        List.of(
            it -> it.runs().list(100),
            it -> it.runs().records(new RunQuery("odd.yaml", List.of("failed"), 5)),
            it -> it.runs().stored("a b/ü?").status(),
            it -> it.runs().get("run-3").awaitEnd(),
            it -> it.runs().get("run"),
            it -> it.runs().get(""),
            it -> it.runs().complete(""),
            it -> it.runs().complete("run-"),
            it -> it.runs().complete("a b"),
            it -> it.runs().isStored("run-2") && !it.runs().isStored("run"),
            it -> it.runs().stored("run-2").hasArtifacts(),
            it -> seen(it, new LogQuery(null, null, false)),
            it -> seen(it, new LogQuery("a", 0, true, "99$", 3, true)),
            it -> seen(it, new LogQuery("b", null, false)),
            it -> seen(it, new LogQuery(null, null, false, "(", null, false)),
            it -> raw(it, new LogQuery("a", null, true)),
            it -> raw(it, new LogQuery(null, null, false)),
            it -> fetched(it.runs().stored("run-2")),
            it -> it.jobs().check(RunRequest.ofFile(folder + "/odd.yaml")),
            it -> it.jobs().check(RunRequest.ofFile(folder + "/wrong.yaml")),
            it -> it.jobs().check(RunRequest.ofFile(folder + "/odd.yaml").withCluster("gone")),
            it -> it.results().history("odd", 5),
            it -> it.results().compare("run-2", "run-3"),
            it -> it.results().report("run-2", true),
            it -> it.verdicts().ofRun("run-2"),
            it -> it.verdicts().history(30),
            it -> it.costs().spending(CostQuery.ALL),
            it -> it.clusters().exists("gone") || it.clusters().exists("a/b"),
            it -> it.clusters().guide(it.runs().stored("run-2").status()),
            it -> it.clusters().status("gone"));

    for (Question question : questions) {
      assertThat(answer(question, remote))
          .as("question " + questions.indexOf(question))
          .isEqualTo(answer(question, local));
    }
    assertThat(folder.resolve("remote-home")).doesNotExist();
  }

  @Test
  void jobsNameComesFromItsTextOrItsPathAndNeedsNoParams() {
    assertThat(nameOf("/work/job.yaml", "{name: odd, params: {n: {help: x}}}").body())
        .isEqualTo("{\"name\":\"odd\"}");
    assertThat(nameOf("/my work/job.yaml", "steps: []").body()).contains("\"my-work\"");
    assertThat(nameOf("job.yaml", "steps: []").body()).contains("\"job\"");
    refused(nameOf("/job.yaml", "- a list"), "must be a map");
  }

  private static HttpResponse<String> nameOf(String file, String text) {
    String content = Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    return server.post(
        Api.ROOT + "/job-name",
        token,
        "{\"file\": \"%s\", \"base64\": \"%s\"}".formatted(file, content));
  }

  @Test
  void remoteClientSaysWhatItCannotDoAndWhy() {
    assertThatThrownBy(remote::nodes)
        .isInstanceOf(WrongCall.class)
        .hasMessageContaining("a direct way to the nodes");
    assertThatThrownBy(remote.engine()::start).hasMessageContaining("with SORTIE_URL unset");
    assertThatThrownBy(() -> remote("wrong").runs().list(1))
        .hasMessageContaining("SORTIE_TOKEN is wrong");
    assertThatThrownBy(() -> remote("")).hasMessageContaining("SORTIE_TOKEN must hold a token");
    assertThatThrownBy(() -> remote.runs().get("run-2").cancel(false))
        .isInstanceOf(WrongCall.class)
        .hasMessageContaining("admin");
    assertThatThrownBy(() -> remote.runs().complete(null)).hasMessageContaining("started no run");
  }

  @Test
  void badInputIsRefusedWithItsName() {
    Map.of(
            "/runs?limit=many",
            "limit",
            "/runs?limit=1001",
            "from 1 to 1000",
            "/runs?state=failed",
            "It takes: after, brief, job, limit, status",
            "/runs?status=lost",
            "is no status",
            "/runs?after=run-2",
            "an earlier page",
            "/runs/run-2/logs?step=a&offset=-1",
            "offset",
            "/results",
            "is required",
            "/clusters?region=Ohio",
            "is no region")
        .forEach((path, text) -> refused(get(path), text));
    Map.of(
            "{}", "give either",
            "[]", "a JSON object",
            "{\"yaml\": \"x\", \"param\": {}}", "takes no \\\"param\\\"",
            "{\"yaml\": \"x\", \"steps\": [null]}", "steps.0",
            "{\"yaml\": \"x\", \"files\": {\"directory\": \"here\"}}", "absolute",
            "{\"yaml\": \"x\", \"files\": {\"entries\": {\"a\\u0000\": {}}}}", "no path",
            "{\"yaml\": \"steps: [{run: x, retires: 1}]\"}", "\"problems\":[\"<yaml>:1:")
        .forEach((body, text) -> refused(server.post(Api.ROOT + "/runs", token, body), text));
    String deep =
        "{\"yaml\": \"x\", \"files\": {\"entries\": {\"%s\": {}}}}".formatted("a/".repeat(9000));
    refused(server.post(Api.ROOT + "/uploads", token, deep), "too long");
    assertThat(get("/runs/run-2/artifacts/a/node-0/..%2F..%2F..%2Fjob.json").statusCode())
        .isIn(400, 404);
  }

  @Test
  void noDamagedBodyMakesTheServerFail() {
    String body =
        """
        {"yaml": "{params: {n: 1}, upload: [a, l], steps: [{run: x}]}", "params": {"n": [2]}, "steps": [], "files":
          {"home": "/h", "entries": {"/": {"kind": "folder", "listed": true, "git": {"ignored": ["b"]}}, ".git": {},
          "a": {"base64": "YQ==", "size": 1}, "l": {"kind": "link", "target": "a"}, ".gitignore": {"text": "b"}}}}""";
    assertThat(server.post(Api.ROOT + "/uploads", token, body).body()).contains("\"nothing\"");
    var words = Pattern.compile("\"[^\"]*\"|\\d|true|\\[]|\\{}").matcher(body).results().toList();
    List<String> others =
        List.of(
            "null",
            "\"\"",
            "-1",
            "[]",
            "{}",
            "\"..\"",
            "\"\\u0000\"",
            "\"/\"",
            "\"none\"",
            "\"file\"");
    var random = new Random(20);
    for (int i = 0; i < 150; i++) {
      var word = words.get(random.nextInt(words.size()));
      String damaged =
          body.substring(0, word.start())
              + others.get(random.nextInt(others.size()))
              + body.substring(word.end());
      assertThat(
              server
                  .post(Api.ROOT + (i % 2 == 0 ? "/uploads" : "/check"), token, damaged)
                  .statusCode())
          .as(damaged)
          .isIn(200, 400);
    }
  }

  @Test
  void documentHasEachRouteWithTheRoleThatItAsksFor() throws Exception {
    String viewer = server.token("vic", Role.VIEWER);
    var documented = new TreeSet<String>();
    for (var path : json("/openapi.json").get("paths").properties()) {
      for (var operation : path.getValue().properties()) {
        String method = operation.getKey().toUpperCase(Locale.ROOT);
        documented.add(method + " " + path.getKey());
        // The unknown name keeps the route from doing anything.
        var request =
            server
                .request(
                    Api.ROOT + path.getKey().replaceAll("\\{\\w+}", "x") + "?unknown=1", viewer)
                .method(
                    method,
                    method.equals("POST")
                        ? BodyPublishers.ofString("{\"unknown\": 1}")
                        : BodyPublishers.noBody());
        boolean open = operation.getValue().get("description").asText().contains("viewer");
        assertThat(server.send(request).statusCode())
            .as(method + path.getKey())
            .isEqualTo(open ? 400 : 403);
      }
    }

    for (var field : Api.class.getFields()) {
      if (field.get(null) instanceof Api.Route<?, ?> route) {
        assertThat(documented)
            .contains(route.method() + " " + route.path().replace("<name>", "{name}"));
      }
    }
    String manual = Files.readString(Path.of("../docs/api.md"));
    assertThat(documented)
        .allSatisfy(
            route ->
                assertThat(manual)
                    .contains("`" + route.replace("{id}", "ID").replace("{name}", "NAME")));
  }

  @Test
  void repliesHaveTheFieldsAndTypesThatTheDocumentGives() throws IOException {
    JsonNode document = json("/openapi.json");
    for (String path :
        List.of(
            "/me",
            "/runs",
            "/runs?brief=true",
            "/runs/{id}",
            "/runs/{id}/artifacts",
            "/runs/{id}/series",
            "/runs/{id}/cluster",
            "/queue",
            "/cost",
            "/find?run=run-2",
            "/compare?before=run-2&after=run-3")) {
      JsonNode schema =
          document
              .get("paths")
              .get(path.split("\\?", -1)[0])
              .at("/get/responses/200/content/application~1json/schema");
      assertThat(misfits(json(path.replace("{id}", "run-2")), schema, document)).as(path).isEmpty();
    }
    assertThat(misfits(json("/runs"), document.at("/components/schemas/Queue"), document))
        .isNotEmpty();
  }

  /** The values within this one that the schema does not allow. */
  private static Stream<String> misfits(JsonNode value, JsonNode schema, JsonNode document) {
    if (schema.has("$ref")) {
      return misfits(value, document.at(schema.get("$ref").asText().substring(1)), document);
    }
    if (schema.has("anyOf")) {
      var each =
          schema
              .get("anyOf")
              .valueStream()
              .map(it -> misfits(value, it, document).toList())
              .toList();
      return each.contains(List.<String>of()) ? Stream.empty() : each.get(0).stream();
    }
    String type =
        value.isIntegralNumber() && schema.path("type").asText().equals("integer")
            ? "integer"
            : value.getNodeType().name();
    if (!schema.equals(Json.MAPPER.createObjectNode())
        && !type.equalsIgnoreCase(schema.path("type").asText())) {
      return Stream.of(value + " for " + schema);
    }
    if (schema.has("items")) {
      return value.valueStream().flatMap(it -> misfits(it, schema.get("items"), document));
    }
    return schema.isEmpty()
        ? Stream.empty()
        : value
            .propertyStream()
            .flatMap(
                it ->
                    misfits(
                            it.getValue(),
                            schema.has("properties")
                                ? schema.get("properties").path(it.getKey())
                                : schema.path("additionalProperties"),
                            document)
                        .map(text -> it.getKey() + ": " + text));
  }

  private static void add(String id, String name, Status status, int second) throws Exception {
    String yaml = JOB.formatted(name);
    Job job = local.jobs().check(RunRequest.ofYaml(yaml)).jobs().get(0);
    Instant time = Instant.ofEpochSecond(second);
    var request = new JobRequest(null, yaml, Map.of(), null, null, null);
    var record =
        BareRecords.of(
            id, RunRef.key(time, "0000000" + second), 1, name, status, time, time, request);
    RunFolder run = server.home().store().folder(record.ref());
    run.save(job);
    run.save(record);
    if (id.equals("run-2")) {
      print(run, 1, "first\n", "");
      print(
          run,
          2,
          "n=1\n<b>n=2</b>\r\nné",
          String.join(
              "",
              Stream.iterate(0, i -> i + 1).limit(30_000).map(i -> "line " + i + "\n").toList()));
      run.journal().add(Event.notice(0, "a notice"));
      run.keepArtifact(
          "a", 0, "bin/" + "tööl".repeat(30), true, new ByteArrayInputStream(new byte[1500]));
      run.keepArtifact("a", 0, "logs/plain", false, new ByteArrayInputStream(new byte[0]));
    }
  }

  private static void print(RunFolder run, int serial, String stdout, String stderr) {
    var command = new Event(Event.Kind.STARTED, "a", serial, 0, Event.Role.MAIN, "main");
    run.journal().add(command);
    Map.of("stdout", stdout.getBytes(UTF_8), "stderr", stderr.getBytes(UTF_8))
        .forEach(
            (stream, bytes) -> run.logToWrite(command, stream).write(0, bytes, 0, bytes.length));
    run.journal().add(command.as(Event.Kind.ENDED));
  }

  private static SortieClient remote(String secret) {
    var variables =
        Map.of(
            "SORTIE_URL",
            server.url() + "/",
            "SORTIE_TOKEN",
            secret,
            "HOME",
            folder.resolve("remote-home").toString());
    return SortieClient.remote(new ClientOptions(variables, folder, text -> {}));
  }

  private static Object answer(Question question, SortieClient client) {
    try {
      return question.of(client);
    } catch (Exception e) {
      assertThat(e.getClass().getSimpleName())
          .as(() -> Throwables.getStackTraceAsString(e))
          .isIn(Set.of("WrongCall", "NotFound", "JobException"));
      return e.toString();
    }
  }

  private static List<String> seen(SortieClient client, LogQuery query) throws IOException {
    var view = new Seen(new ArrayList<>());
    client.runs().stored("run-2").logs(query, view, () -> false);
    return view.calls();
  }

  private static String raw(SortieClient client, LogQuery query) throws IOException {
    var bytes = new ByteArrayOutputStream();
    client.runs().stored("run-2").rawLog(query, false, bytes, () -> false);
    return bytes.toString(UTF_8);
  }

  /** Into a folder that is there already, so that the marks are within it. */
  private static Object fetched(RunHandle run) throws IOException {
    Path target = Files.createTempDirectory(folder, "fetched");
    RunHandle.Fetched fetched = run.fetch(target);
    var files = new TreeMap<Path, String>();
    try (Stream<Path> all = Files.walk(target)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        files.put(target.relativize(file), Files.isExecutable(file) + Files.readString(file));
      }
    }
    return List.of(
        files, fetched.logs(), fetched.artifacts().stream().map(target::relativize).toList());
  }

  private static List<JsonNode> follow(String body) throws IOException {
    String stream = server.post(Api.ROOT + "/runs/run-2/follow", token, body).body();
    return Json.MAPPER.readerFor(JsonNode.class).<JsonNode>readValues(stream).readAll();
  }

  private static List<String> lines(List<JsonNode> batches) {
    return batches.stream()
        .flatMap(it -> it.findValues("lines").stream())
        .flatMap(JsonNode::valueStream)
        .map(JsonNode::asText)
        .toList();
  }

  private static void refused(HttpResponse<String> reply, String text) {
    assertThat(reply.body()).contains(text);
    assertThat(reply.statusCode()).isEqualTo(400);
  }

  private static JsonNode json(String path) throws IOException {
    HttpResponse<String> reply = get(path);
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
    return Json.MAPPER.readTree(reply.body());
  }

  private static HttpResponse<String> get(String path) {
    return server.get(Api.ROOT + path, token);
  }
}
