package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.Lab;
import dev.sortie.rig.OneTimeCode;
import dev.sortie.rig.Program;
import dev.sortie.rig.Sortie;
import dev.sortie.rig.SshUser;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whole runs whose login ends under them, with a {@code lost_after} that would soon strike. */
class ExpiredLoginIT {
  private static final String WAITING = "waiting for a new login";
  private static final String CLUSTER =
      "cluster:\n  provider: ssh\n  hosts: [%s]\n  lost_after: 1s\n".formatted(Lab.address(1));
  private static final String STEPS =
      """
      steps:
        - id: work
          run: echo begun | tee -a ~/starts; until [ -e ~/go ]; do sleep 0.1; done; echo ended | tee ~/ended
      """;

  @TempDir Path folder;
  @AutoClose private Lab lab;
  @AutoClose private Sortie sortie;

  @BeforeEach
  void boot() {
    lab = new Lab(1);
    sortie = Sortie.shared(folder);
  }

  @Test
  void runWaitsForAClosedMasterAcrossAKilledWorkerAndItsClusterIsUsedThroughTheNext()
      throws IOException {
    try (var masters = new OneTimeCode(lab, folder.resolve("user"))) {
      sortie.write("data.txt", "uploaded");
      String job = CLUSTER + "  name: box\nupload: data.txt\n" + STEPS;
      var doctor = sortie.call("doctor", sortie.write("job.yaml", job)).exits(1);
      masters.openAsTold(1, doctor.out()).succeeds();
      Program run = sortie.call("run", folder.resolve("job.yaml"), "--id", "code");
      run.awaitErr("begun");

      masters.close(1);
      run.awaitErr(WAITING);
      sortie.kill("worker_pid");
      letTheCommandEnd();
      masters.openAsTold(1, sortie.call("status", "code").succeeds().out()).succeeds();
      assertThat(run.succeeds().err()).containsOnlyOnce(WAITING).contains("ended");
      assertThat(lab.root(1, "cat ~ubuntu/starts")).isEqualTo("begun");

      sortie.call("cp", "box:data.txt", folder.resolve("back.txt")).succeeds();
      assertThat(folder.resolve("back.txt")).hasContent("uploaded");
      Program server =
          sortie.call("exec", "box", "--", "python3 -um http.server --bind 127.0.0.1 8123");
      server.awaitUntil(() -> server.outSoFar().contains("Serving"));
      Program forward = sortie.call("forward", "box", 8123);
      try (var page = URI.create(forward.awaitUrl() + "data.txt").toURL().openStream()) {
        assertThat(page).hasContent("uploaded");
      } finally {
        forward.process().destroy();
        server.process().destroy();
      }
      await().until(() -> lab.root(1, "pgrep -cf 'http[.]server' || true").equals("0"));
      assertThat(sortie.call("down", "box").succeeds().err()).doesNotContain("still be running");
      assertThat(masters.isOpen(1)).isTrue();
    }
  }

  @Test
  void runWaitsForAnAgentThatHasGoneAndTakesTheOneOfALaterCommand() throws Exception {
    Program run;
    try (var first = new SshUser(folder.resolve("first"))) {
      run = startWithAgentOf(first);
    }
    cutConnections();
    run.awaitErr(WAITING);
    assertThat(sortie.status("latest").get("waiting_for").asText())
        .contains(WAITING, "ssh-agent", "does not answer", "ssh-add");
    letTheCommandEnd();

    try (var second = new SshUser(folder.resolve("second"))) {
      second.addToAgent(lab.key());
      sortie.export("SSH_AUTH_SOCK", second.variables().get("SSH_AUTH_SOCK"));
      sortie.call("ls").succeeds();
      assertThat(run.succeeds().err()).contains("logged in again", "ended");
    }
    assertThat(lab.root(1, "cat ~ubuntu/starts")).isEqualTo("begun");
  }

  @Test
  void hostThatTurnsAwayAKeyWhichIsStillThereIsLost() throws Exception {
    try (var user = new SshUser(folder.resolve("first"))) {
      Program run = startWithAgentOf(user);
      lab.root(1, "rm ~ubuntu/.ssh/authorized_keys");
      cutConnections();
      assertThat(run.exits(1).err()).contains("the node is lost").doesNotContain(WAITING);
    }
  }

  @Test
  void runWaitsForItsCertificateToBeRenewed() throws Exception {
    try (var user = new SshUser(folder.resolve("user"))) {
      Path authority = user.newKey("authority");
      Path key = user.newKey("id_ed25519");
      lab.root(
          1,
          "echo 'cert-authority %s' >~ubuntu/.ssh/authorized_keys"
              .formatted(Files.readString(user.file("authority.pub")).strip()));
      SshUser.certify(authority, key, "-1h:+1h");
      Program run = start();

      SshUser.certify(authority, key, "-2h:-1h");
      cutConnections();
      run.awaitErr(WAITING);
      assertThat(run.errSoFar()).contains(key + "-cert.pub is out of date: renew it");
      letTheCommandEnd();
      SshUser.certify(authority, key, "-1h:+1h");
      assertThat(run.succeeds().err()).contains("ended");
    }
  }

  private Program startWithAgentOf(SshUser user) {
    user.addToAgent(lab.key());
    sortie.export("SSH_AUTH_SOCK", user.variables().get("SSH_AUTH_SOCK"));
    return start();
  }

  private Program start() {
    Program run =
        sortie.call("run", sortie.write("job.yaml", CLUSTER + "  user: ubuntu\n" + STEPS));
    run.awaitErr("begun");
    return run;
  }

  private void cutConnections() {
    lab.root(1, "pkill -9 -f '^sshd.*: ubuntu'");
  }

  /** It does so with nobody connected. */
  private void letTheCommandEnd() {
    lab.root(1, "cd ~ubuntu; touch go; timeout 60 sh -c 'until [ -e ended ]; do sleep 0.1; done'");
  }
}
