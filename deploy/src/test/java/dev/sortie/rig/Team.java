package dev.sortie.rig;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A Temporal server that Sortie has not started, a bucket, and homes that share nothing else. */
public final class Team implements AutoCloseable {
  public static final String BUCKET = "sortie-team";

  private final Path folder;
  private final Moto moto;
  private final String address;
  private final List<Program> started = new ArrayList<>();

  public Team(Path folder, Moto moto) throws IOException {
    Needs.tools("temporal");
    this.folder = folder;
    this.moto = moto;
    int port;
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    address = "127.0.0.1:" + port;
    String command = "temporal server start-dev --headless --ip 127.0.0.1 --namespace team --port ";
    Program server = Program.start((command + port).split(" ", -1));
    started.add(server);
    moto.s3().createBucket(request -> request.bucket(BUCKET));
    server.awaitUntil(() -> (server.outSoFar() + server.errSoFar()).contains("Server:"));
  }

  /** Someone with a home of their own, who finds the server through a profile. */
  public Sortie member(String name) {
    Sortie member = moto.exportTo(new Sortie(folder.resolve(name)));
    Path profiles =
        member.write(
            "temporal.toml",
            "[profile.lab]\naddress = \"%s\"\nnamespace = \"team\"\n".formatted(address));
    return member
        .export("TEMPORAL_CONFIG_FILE", profiles.toString())
        .export("TEMPORAL_PROFILE", "lab")
        .export("SORTIE_STORE", "s3://" + BUCKET + "/our store");
  }

  /** It may not be ready yet when this returns. */
  public Program worker(Sortie home, Map<String, String> more) {
    home.export("SORTIE_STORE_KEY", "the same on every worker, and long enough");
    more.forEach(home::export);
    Program worker = home.call("worker", "--listen", 0);
    started.add(worker);
    return worker;
  }

  /** Starts Temporal's own CLI. */
  public Program temporal(String... words) {
    return Program.start(
        Stream.of(List.of("temporal"), List.of(words), List.of("--address", address, "-n", "team"))
            .flatMap(List::stream)
            .toArray(String[]::new));
  }

  /** Of these workers, the one that has the run's only activity. */
  public Program busyWith(String run, List<Program> workers) {
    String identity =
        temporal("workflow", "describe", "-w", run, "-o", "json")
            .json()
            .at("/pendingActivities/0/lastWorkerIdentity")
            .asText();
    return workers.stream()
        .filter(worker -> identity.startsWith(worker.process().pid() + "@"))
        .findFirst()
        .orElseThrow(() -> new AssertionError("no worker is \"" + identity + "\""));
  }

  @Override
  public void close() {
    started.forEach(program -> program.process().destroyForcibly().onExit().join());
  }
}
