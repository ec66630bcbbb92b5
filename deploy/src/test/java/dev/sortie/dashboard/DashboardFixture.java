package dev.sortie.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.client.ClientOptions;
import dev.sortie.client.RunHandle;
import dev.sortie.client.RunQuery;
import dev.sortie.client.RunRequest;
import dev.sortie.client.SortieClient;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import dev.sortie.web.Role;
import dev.sortie.web.ServerSettings;
import dev.sortie.web.WebServer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * One Chromium, one server on the shared engine, and real runs that have ended. Each test starts
 * logged in as an admin, and fails on any complaint in the browser's console.
 *
 * <p>The runs: {@code train-a} and {@code train-b}, which has another param; {@code broken}; {@code
 * sweep}; and the matrix {@code grid}.
 */
abstract class DashboardFixture {
  /** A job prints it, and no page may take it for markup. */
  static final String MARKUP = "<img src=x onerror=alert(1)>";

  private static final String TRAIN =
      """
      name: train
      description: Prints a falling loss.
      params: {rate: 0.1}
      cluster: {provider: local, count: 2}
      steps:
        - {id: watch, uses: monitor, with: {interval: 200ms}}
        - {id: data, needs: [], run: echo ready}
        - id: fit
          needs: [watch, data]
          run: |
            awk -v rate="$rate" -v rank="$SORTIE_NODE_RANK" 'BEGIN {
              for (i = 1; i <= 300; i++) print "step", i, "loss", 0.2 + 2 / (1 + i * rate) + sin(i * (3 + rank)) / 30
            }'
            echo weights >'model one.html'
            echo state >"$SORTIE_CHECKPOINT_DIR/state"
            sleep 1
          metrics: {loss: {pattern: 'loss (\\S+)', better: lower}}
          artifacts: [model one.html]
          checkpoint: saved
        - {id: score, needs: [fit], run: echo accuracy 0.9, metrics: {accuracy: 'accuracy (\\S+)'}}
        - {id: export, needs: [fit], run: "true"}
      """;

  private static final String BROKEN =
      """
      name: broken
      params: {note: "%s"}
      steps:
        - {id: prepare, run: echo fine}
        - {id: crash, run: 'echo "$note" >&2; exit 3', attempts: 2, retry_delay: 0s}
        - {id: after, run: "true"}
      """
          .formatted(MARKUP);

  private static final String SPEED =
      "run: 'echo speed $((size * 3))', metrics: {speed: {pattern: 'speed (\\d+)', better: higher}}";

  private static final Map<List<Object>, String> TOKENS = new HashMap<>();

  @TempDir static Path folder;
  static Sortie sortie;
  static SortieClient client;
  static WebServer server;
  static Browser browser;

  /** Over a home that has nothing in it. */
  private static WebServer emptyServer;

  @BeforeAll
  static void start() throws Exception {
    System.setProperty(
        "sortie.lib", Program.PROJECT.resolve("deploy/target/sortie/lib").toString());
    sortie = Sortie.shared(folder);
    client = SortieClient.open(options(sortie.home()));
    RunHandle first = submit("train-a", TRAIN);
    List<RunHandle> others =
        List.of(
            submit("broken", BROKEN),
            submit(
                "sweep",
                "{name: sweep, steps: [{id: send, foreach: {size: [1, 2, 4]}, %s}]}"
                    .formatted(SPEED)),
            submit(
                "grid",
                "{name: grid, matrix: {size: [1, 2]}, steps: [{id: send, %s}]}".formatted(SPEED)));
    server = WebServer.start(options(sortie.home()), ServerSettings.loopback());
    emptyServer = WebServer.start(options(folder.resolve("empty")), ServerSettings.loopback());
    browser = new Browser(folder);
    assertThat(first.awaitEnd().error()).isNull();
    submit("train-b", TRAIN, Map.of("rate", "0.02")).awaitEnd();
    for (RunHandle run : others) {
      run.awaitEnd();
    }
  }

  @BeforeEach
  void logIn() {
    logInAs("admin", Role.ADMIN);
  }

  @AfterEach
  void consoleHasNoComplaint() {
    assertThat(browser.complaints()).isEmpty();
  }

  /** A test that has failed may have left one. */
  @AfterEach
  void cancelRuns() throws Exception {
    for (var run : client.runs().list(new RunQuery(null, List.of("running"), 100))) {
      client.runs().get(run.id()).cancel(true);
    }
  }

  @AfterAll
  static void stop() throws Exception {
    for (AutoCloseable part : new AutoCloseable[] {browser, emptyServer, server, client, sortie}) {
      if (part != null) {
        part.close();
      }
    }
  }

  static void logInAs(String name, Role role) {
    browser.logIn(server.url(), token(server, name, role));
  }

  static void logInToEmptyServer() {
    browser.logIn(emptyServer.url(), token(emptyServer, "admin", Role.ADMIN));
  }

  static RunHandle submit(String id, String yaml) throws Exception {
    return submit(id, yaml, Map.of());
  }

  private static RunHandle submit(String id, String yaml, Map<String, String> params)
      throws Exception {
    return client.runs().submit(RunRequest.ofYaml(yaml).withId(id).withParams(params));
  }

  private static String token(WebServer of, String name, Role role) {
    return TOKENS.computeIfAbsent(List.of(of, name), key -> of.tokens().create(name, role));
  }

  private static ClientOptions options(Path home) {
    var variables = new HashMap<>(System.getenv());
    variables.put("SORTIE_HOME", home.toString());
    variables.put("HOME", folder.resolve("user").toString());
    variables.put("USER", "admin");
    variables.put("SORTIE_JAVA_OPTIONS", Sortie.JAVA_OPTIONS);
    return new ClientOptions(variables, folder, notice -> {});
  }
}
