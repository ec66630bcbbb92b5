package dev.sortie.cli;

import dev.sortie.cluster.ssh.SshAccess;
import dev.sortie.command.Threads;
import dev.sortie.engine.Engine;
import dev.sortie.store.Store;
import dev.sortie.worker.Probes;
import dev.sortie.worker.SortieWorker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "worker",
    description =
        "Run a worker in the foreground, for your Temporal server or else the embedded engine.")
final class WorkerCommand implements Callable<Integer> {
  @Option(
      names = "--listen",
      paramLabel = "[HOST:]PORT",
      description = "Serve /healthz and /metrics there. Default host: 127.0.0.1.")
  @Nullable String listen;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Threads.POOL.execute(SshAccess::warmUp);
    Site site = Site.here();
    Engine engine = site.engine();
    Probes probes = listen == null ? null : serve(listen);
    Store store = site.home().store();
    if (store.isOnS3()) {
      // A wrong bucket or credential is to show now, and not in someone's run.
      store.installation();
    }
    if (!engine.isNamed()) {
      engine.ensure();
    }
    var client = probes == null ? engine.client() : engine.clientReportingTo(probes.scope());
    client.getWorkflowServiceStubs().connect(Duration.ofMinutes(1));
    SortieWorker worker = SortieWorker.launch(client, site.home(), site.environment());
    if (probes != null) {
      probes.watch(worker);
    }
    // The embedded worker has no other to hand over to, and its stop is to be quick.
    if (!engine.embedded()) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(worker)));
    }
    System.err.printf("Working for %s, with the store at %s%n", engine.address(), store.location());
    new CountDownLatch(1).await();
    return 0;
  }

  private static void stop(SortieWorker worker) {
    System.err.println("Stopping. Commands go on, and another worker takes up their steps.");
    worker.stop();
    // Java would give 143, which a service manager takes for a failure.
    Runtime.getRuntime().halt(0);
  }

  private static Probes serve(String address) {
    var parts = Pattern.compile("(?:(.+):)?(\\d{1,5})").matcher(address);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
      throw new WrongCall("--listen takes a port or HOST:PORT, such as 9464 or 0.0.0.0:9464.");
    }
    String host = Objects.requireNonNullElse(parts.group(1), "127.0.0.1");
    try {
      var probes = new Probes(new InetSocketAddress(host, Integer.parseInt(parts.group(2))));
      System.err.printf("Serving /healthz and /metrics at http://%s:%d%n", host, probes.port());
      return probes;
    } catch (IOException e) {
      throw new WrongCall("cannot listen on %s: %s".formatted(address, e.getMessage()));
    }
  }
}
