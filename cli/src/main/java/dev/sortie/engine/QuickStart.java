package dev.sortie.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.command.Threads;
import dev.sortie.job.JobRequest;
import dev.sortie.run.Json;
import dev.sortie.workflow.JobWorkflow;
import java.io.IOException;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.UUID;

/**
 * Starts a run through the embedded server's HTTP API. Loading gRPC and winding it down again would
 * take longer than a short run does.
 */
final class QuickStart {
  private static final int TRIES = 50;
  private static final int PATIENCE_MILLIS = 10_000;

  private QuickStart() {}

  /** Returns Temporal's id for the run; empty if it refused, for gRPC to find out why. */
  static Optional<String> start(int port, String id, JobRequest request) {
    ObjectNode body = Json.MAPPER.createObjectNode().put("requestId", UUID.randomUUID().toString());
    body.putObject("workflowType").put("name", Workflows.JOB_TYPE);
    body.putObject("taskQueue").put("name", JobWorkflow.TASK_QUEUE);
    body.putArray("input").addPOJO(request);
    // The request's id makes a repeat harmless.
    for (int tries = 1; ; tries++) {
      try {
        return post(port, id, Json.MAPPER.writeValueAsBytes(body));
      } catch (IOException e) {
        if (tries == 1 && e instanceof ConnectException) {
          return Optional.empty();
        } else if (tries == TRIES) {
          throw new EngineFailure("Temporal did not take the call: " + e);
        }
        Threads.pause(200);
      }
    }
  }

  private static Optional<String> post(int port, String id, byte[] body) throws IOException {
    var url =
        URI.create(
            "http://127.0.0.1:"
                + port
                + "/api/v1/namespaces/default/workflows/"
                + URLEncoder.encode(id, UTF_8));
    var call = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
    call.setReadTimeout(PATIENCE_MILLIS);
    call.setRequestProperty("Content-Type", "application/json");
    call.setDoOutput(true);
    try {
      call.getOutputStream().write(body);
      return call.getResponseCode() == HttpURLConnection.HTTP_OK
          ? Optional.of(Json.MAPPER.readTree(call.getInputStream()).path("runId").asText())
          : Optional.empty();
    } finally {
      call.disconnect();
    }
  }
}
