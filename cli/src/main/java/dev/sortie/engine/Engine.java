package dev.sortie.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.store.Home;
import dev.sortie.worker.Connection;
import io.temporal.client.WorkflowClient;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The Temporal that a command talks to: the one at {@code TEMPORAL_ADDRESS}, or else the embedded
 * one.
 */
public final class Engine {
  private final EmbeddedEngine own;
  private final String given;
  private final String namespace;
  private @Nullable WorkflowClient client;
  private String dialled = "";

  public Engine(Home home, Map<String, String> environment) {
    own = new EmbeddedEngine(home, environment);
    given = environment.getOrDefault("TEMPORAL_ADDRESS", "");
    namespace = environment.getOrDefault("TEMPORAL_NAMESPACE", "default");
  }

  public EmbeddedEngine own() {
    return own;
  }

  /**
   * Also where the variable names the embedded server, as it does for the sake of Temporal's CLI.
   */
  public boolean embedded() {
    return given.isEmpty()
        || given.replace("localhost", "127.0.0.1").equals(own.status().address());
  }

  /** Starts what is missing of the embedded engine. */
  public void ensure() throws IOException {
    if (embedded()) {
      own.ensure();
    }
  }

  public boolean serverRuns() {
    return !embedded() || own.status().serverPid() != null;
  }

  public String address() {
    return given.isEmpty() ? Objects.requireNonNull(own.status().address()) : given;
  }

  /** The run's page in Temporal's UI; empty where that is not known. */
  public String link(String run) {
    String ui = own.status().ui();
    return embedded() && ui != null
        ? ui + "/namespaces/default/workflows/" + URLEncoder.encode(run, UTF_8)
        : "";
  }

  /** A server that was restarted may have had to take another port. */
  public WorkflowClient client() {
    if (client == null || !dialled.equals(address())) {
      dialled = address();
      client = Connection.to(dialled, embedded() ? "default" : namespace);
    }
    return client;
  }

  public Workflows workflows() {
    return new Workflows(client());
  }

  public Schedules schedules() {
    return new Schedules(client());
  }
}
