package dev.sortie.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.worker.Connection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPOutputStream;

/**
 * Saves an engine's workflow histories for {@code ReplayTest}; see {@code dev/record-histories}.
 */
final class Histories {
  private Histories() {}

  static void save(String address, Path folder) {
    var client = Connection.to(address, "default");
    try {
      Files.createDirectories(folder);
      for (var info : client.listExecutions("").toList()) {
        var execution = info.getExecution();
        String json =
            client.fetchHistory(execution.getWorkflowId(), execution.getRunId()).toJson(false);
        if (!info.getWorkflowType().startsWith("Sortie")) {
          continue;
        }
        String name =
            execution
                    .getWorkflowId()
                    .replaceFirst("/cluster/.*", ".cluster")
                    .replaceFirst("/[-0-9a-f]{36}$", "")
                    .replaceAll("[/:]", ".")
                + ".json.gz";
        try (var file = new GZIPOutputStream(Files.newOutputStream(folder.resolve(name)))) {
          // Temporal names each client by its process or user, and its host.
          file.write(json.replaceAll("\"[\\w:-]+@[\\w.-]+", "\"worker").getBytes(UTF_8));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      client.getWorkflowServiceStubs().shutdownNow();
    }
  }
}
