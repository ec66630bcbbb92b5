package dev.sortie.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.client.ClientOptions;
import dev.sortie.client.LogQuery;
import dev.sortie.client.NotFound;
import dev.sortie.client.RunHandle;
import dev.sortie.client.RunRequest;
import dev.sortie.client.SortieClient;
import dev.sortie.client.WrongCall;
import dev.sortie.command.Threads;
import dev.sortie.rig.Page;
import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import dev.sortie.run.Status;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Java API, used as a program other than the command line would. */
class ClientIT {
  @TempDir Path folder;

  /** This JVM has the jars from Maven's folders. */
  @BeforeAll
  static void nameTheInstallation() {
    System.setProperty("sortie.lib", lib().toString());
  }

  @Test
  @Quick
  void exampleOfTheManualRuns() throws IOException {
    try (var sortie = Sortie.shared(folder)) {
      String source =
          Page.of("docs/client.md").blocks().stream()
              .filter(block -> block.language().equals("java"))
              .findFirst()
              .orElseThrow()
              .text();

      Program example =
          sortie.shell(
              Path.of(System.getProperty("java.home"), "bin/java"),
              "-XX:TieredStopAtLevel=1",
              "-cp",
              lib() + "/*",
              sortie.write("Example.java", source));

      assertThat(example.succeeds().out()).matches("hello-\\w{4} succeeded\nspeed = 42.0\n");
    }
  }

  @Test
  void threadsShareAClientWhoseDirectoryIsNotTheProcesses() throws Exception {

    try (var sortie = Sortie.shared(folder);
        var client = open(sortie)) {
      sortie.write("work/job.yaml", "params: {n: 0}\nsteps: [{id: say, run: 'echo $n'}]");

      List<String> printed =
          Threads.map(
              List.of("1", "2", "3"),
              3,
              Exception.class,
              n -> {
                RunHandle run =
                    client.runs().submit(RunRequest.ofFile("job.yaml").withParams(Map.of("n", n)));
                assertThat(run.awaitEnd().status()).isEqualTo(Status.SUCCEEDED);
                var log = new ByteArrayOutputStream();
                run.rawLog(new LogQuery("say", null, false), false, log, () -> false);
                return log.toString(UTF_8);
              });

      assertThat(printed).containsExactly("1\n", "2\n", "3\n");
      RunHandle last = client.runs().get(client.runs().list(1).get(0).id());
      last.fetch(Path.of("out"));
      assertThat(folder.resolve("work/out/run.json")).exists();
      assertThatThrownBy(() -> last.extend(Duration.ofHours(1)))
          .isExactlyInstanceOf(WrongCall.class);
      assertThatThrownBy(() -> client.runs().get("never-used")).isInstanceOf(NotFound.class);
      assertThatThrownBy(() -> client.clusters().status("never-used")).isInstanceOf(NotFound.class);
      assertThatThrownBy(() -> client.schedules().pause("never-used")).isInstanceOf(NotFound.class);
    }
  }

  @Test
  void interruptEndsAWaitAndLeavesTheRunAlone() throws Exception {
    try (var sortie = Sortie.shared(folder);
        var client = open(sortie)) {
      RunRequest job = RunRequest.ofYaml("steps: [{run: sleep 600}]").withId("long");
      RunHandle run = client.runs().submit(job);
      run.awaitStart();

      Thread.currentThread().interrupt();
      assertThatThrownBy(run::awaitEnd).isInstanceOf(CancellationException.class);

      assertThat(Thread.interrupted()).isTrue();
      assertThatThrownBy(() -> client.runs().submit(job))
          .isInstanceOf(WrongCall.class)
          .hasMessageContaining("still going");
      assertThat(sortie.home().resolve("environments").toFile().list()).hasSize(1);
      assertThat(run.cancel(false).status()).isEqualTo(Status.CANCELLED);
    }
  }

  private SortieClient open(Sortie sortie) {
    var variables = new HashMap<>(System.getenv());
    variables.put("SORTIE_HOME", sortie.home().toString());
    variables.put("HOME", folder.resolve("user").toString());
    return SortieClient.open(new ClientOptions(variables, folder.resolve("work"), notice -> {}));
  }

  private static Path lib() {
    return Program.PROJECT.resolve("deploy/target/sortie/lib");
  }
}
