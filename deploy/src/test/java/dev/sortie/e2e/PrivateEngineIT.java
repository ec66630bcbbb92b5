package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two users without root, in the tests' own network namespace. */
class PrivateEngineIT {
  private static final int OWNER = 41_501;
  private static final int OTHER = 41_502;

  /** The checkout and the tools may be where only root can read. */
  private static final String INSTALL =
      "cd \"$0\" && cp -a \"$1/deploy/target/sortie/\"{bin,lib} . && cp \"$(command -v temporal)\" bin"
          + " && chmod -R a+rX . && install -d -o \"$2\" home";

  private static final String JOB =
      """
      name: demo
      steps:
        - {id: hold, run: 'until [ -e %s ]; do sleep 0.1; done'}
        - {id: train, run: exit 3}
      """;

  @TempDir Path folder;

  @Test
  void privateEngineServesOnlyItsOwnerUntilItIsOpenedAgain() throws IOException {
    Needs.tools("temporal", "setpriv", "nsenter", "ss", "curl");
    Needs.that(Boolean.getBoolean("sortie.isolated"), "root");
    Path go = folder.resolve("go");
    Path job = Files.writeString(folder.resolve("job.yaml"), JOB.formatted(go));
    Program.start("bash", "-c", INSTALL, folder + "", Program.PROJECT + "", OWNER + "").succeeds();
    try {
      JsonNode engine =
          as(OWNER, "sortie", "server", "start", "--private", "--json").succeeds().json();
      assertThat(engine.get("private").asBoolean()).isTrue();
      String address = engine.get("address").asText();
      String page = engine.get("ui").asText() + "/api/v1/namespaces/default/workflows";
      as(OWNER, "sortie", "run", job, "--id", "mine", "--detach").succeeds();

      assertThat(portsOfOwner()).hasSize(3).allSatisfy(this::assertClosedToOthers);
      as(OTHER, "temporal", "workflow", "terminate", "-w", "mine", "--address", address).exits(1);
      awaitListed(OWNER, page);

      ProcessHandle.of(engine.get("worker_pid").asLong()).orElseThrow().destroyForcibly();
      Files.createFile(go);
      assertThat(as(OWNER, "sortie", "wait", "mine").exits(1).err()).contains("exit status 3");
      assertThat(portsOfOwner()).hasSize(3).allSatisfy(this::assertClosedToOthers);
      assertThat(
              as(OWNER, "temporal", "workflow", "describe", "-w", "mine", "--address", address)
                  .out())
          .contains("demo on 1 node", "SortieJobName", "SortieUser");
      assertThat(as(OWNER, "curl", "-sS", page + "/mine/history").succeeds().out())
          .containsOnlyOnce("EVENT_TYPE_ACTIVITY_TASK_FAILED");

      assertThat(as(OWNER, "sortie", "server", "start", "--no-private").succeeds().out())
          .contains("open to all users");
      awaitListed(OTHER, page);
    } finally {
      as(OWNER, "sortie", "server", "stop").succeeds();
    }
  }

  /** A UI that started before its server waits a moment before it connects again. */
  private void awaitListed(int uid, String page) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(as(uid, "curl", "-sS", page).out()).contains("mine"));
  }

  /** To curl, 52 is an empty reply and 56 a reset. */
  private void assertClosedToOthers(String port) {
    assertThat(as(OTHER, "curl", "-sS", "http://127.0.0.1:" + port).exit()).isIn(52, 55, 56);
  }

  private static List<String> portsOfOwner() {
    return Program.start("ss", "-Hltne")
        .succeeds()
        .out()
        .lines()
        .filter(line -> line.contains(" uid:" + OWNER + " "))
        .map(line -> line.split(" +", -1)[3].replaceFirst(".*:", ""))
        .toList();
  }

  private Program as(int uid, Object... words) {
    Stream<Object> user =
        Stream.of(
            "setpriv",
            "--reuid=" + uid,
            "--regid=" + uid,
            "--clear-groups",
            "env",
            "--ignore-environment",
            "--chdir=" + folder,
            "PATH=" + folder.resolve("bin") + ":/usr/bin:/bin",
            "JAVA_HOME=" + System.getProperty("java.home"),
            "HOME=" + (uid == OWNER ? folder.resolve("home") : folder),
            // Where no class archive can be made, which would cost more than it saves.
            "XDG_CACHE_HOME=" + folder,
            "SORTIE_JAVA_OPTIONS=" + Sortie.JAVA_OPTIONS);
    return new Program(
        Stream.concat(user, Stream.of(words)).map(Object::toString).toList(), Map.of());
  }
}
