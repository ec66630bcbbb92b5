package dev.sortie.cli;

import dev.sortie.engine.EmbeddedEngine;
import dev.sortie.run.RunRecord;
import dev.sortie.store.RunFolder;
import java.io.IOException;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "server",
    description = "Start, stop or show the embedded Temporal server and its worker.")
final class ServerCommand {
  @Command(name = "start", description = "Start what is not running.")
  int start(@Option(names = "--json", description = "Print JSON.") boolean json)
      throws IOException {
    Site.here().engine().own().ensure();
    return status(json);
  }

  @Command(
      name = "stop",
      description = "Stop both. Commands on nodes go on, and their runs resume with the engine.")
  int stop() throws IOException {
    Site site = Site.here();
    site.engine().own().stop();
    var open =
        site.home().store().fromEach(RunFolder::record, System.err::println).stream()
            .filter(run -> !run.status().ended() || run.heldUntil() != null)
            .map(RunRecord::id)
            .toList();
    if (!open.isEmpty()) {
      System.err.println(
          "Until `sortie server start`, these runs stand still and keep their machines: "
              + String.join(", ", open));
    }
    return 0;
  }

  @Command(name = "status", description = "Show the address, the UI and the two processes.")
  int status(@Option(names = "--json", description = "Print JSON.") boolean json)
      throws IOException {
    EmbeddedEngine.Status status = Site.here().engine().own().status();
    if (json) {
      Site.printJson(status);
    } else {
      System.out.println(
          status.serverPid() == null
              ? "server: not running"
              : "server: %s (pid %d)%nUI:     %s"
                  .formatted(status.address(), status.serverPid(), Objects.toString(status.ui())));
      System.out.println(
          "worker: " + (status.workerPid() == null ? "not running" : "pid " + status.workerPid()));
    }
    return 0;
  }
}
