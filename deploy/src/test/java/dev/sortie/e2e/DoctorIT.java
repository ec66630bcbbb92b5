package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.rig.Lab;
import dev.sortie.rig.Moto;
import dev.sortie.rig.Program;
import dev.sortie.rig.Quick;
import dev.sortie.rig.Sortie;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code sortie doctor} finds, and the remedies that it gives. */
class DoctorIT {
  @AutoClose private static Lab lab;
  private Sortie sortie;

  @BeforeAll
  static void boot() {
    lab = new Lab(3);
    lab.root(2, "rm $(type -P tar)");
    lab.root(3, "rm -f /usr/{,local/}bin/docker /etc/sudoers.d/ubuntu");
  }

  @BeforeEach
  void openShell(@TempDir Path folder) {
    sortie = new Sortie(folder);
  }

  @Test
  void runningEngineIsFoundAndABrokenAwsProfileIsOnlyANote() {
    try (var engine = sortie.export("AWS_PROFILE", "gone")) {
      engine.call("server", "start").succeeds();
      assertThat(findings(engine.call("doctor").succeeds()))
          .satisfiesExactly(
              java -> assertThat(java).startsWith("ok|Java|" + Runtime.version().feature()),
              home -> assertThat(home).contains("|home|" + engine.home()),
              temporal ->
                  assertThat(temporal).matches("ok\\|Temporal\\|server 1.* at 127.0.0.1:.*"),
              aws ->
                  assertThat(aws)
                      .startsWith("note|AWS|")
                      .endsWith("Run `aws configure --profile gone`."));
    }
  }

  @Test
  @Quick
  void everyHostGetsItsOwnVerdictAndRemedyAndNothingIsStarted() {
    Path job =
        sortie.write(
            "job.yaml",
            lab.cluster().replace("]", ", root@10.77.0.11, 10.77.0.11:9]")
                + """
                secrets: [GIVEN, FORGOTTEN]
                steps:
                  - {id: again, uses: reboot}
                  - {id: box, uses: container, nodes: rest, with: {image: debian}}
                """);
    var doctor = sortie.export("GIVEN", "hunter2").call("doctor", job).exits(1);
    assertThat(findings(doctor))
        .contains(
            "ok|secret GIVEN|set",
            "PROBLEM|secret FORGOTTEN|not set. Export it in this shell.",
            "ok|node 0 (10.77.0.11)|answers, and has the base tools",
            "PROBLEM|node 1 (10.77.0.12)|lacks tar. Install coreutils, findutils, grep and tar there.")
        .anyMatch(line -> line.matches("ok.Temporal.*started with the first run"))
        .anyMatch(
            line -> line.matches("note.node 2.*\"again\" may need root.*\"box\" needs docker.*"))
        .anyMatch(line -> line.matches("PROBLEM.node 3.*refused the login as \"root\".*`key`\\."))
        .anyMatch(
            line -> line.matches("PROBLEM.node 4.*Connection refused\\. Check the address.*"));
    assertThat(doctor.out()).doesNotContain("hunter2");
    assertThat(sortie.home().resolve("engine")).isEmptyDirectory();
    assertThat(lab.root(1, "ls -A ~ubuntu")).doesNotContain(".sortie");
  }

  @Test
  void awsIdentityAndRunningInstancesAreLookedAtAndStoppedOnesLeftSo() {
    try (var moto = new Moto()) {
      var ids = List.of(moto.runningInstance(Lab.address(1)), moto.stoppedInstance(Lab.address(2)));
      assertThat(findings(moto.exportTo(sortie).call("doctor", ec2Job(ids)).succeeds()))
          .anyMatch(line -> line.startsWith("ok|AWS|arn:aws:"))
          .contains(
              "ok|node 0 (10.77.0.11)|answers, and has the base tools",
              "note|node 1|not running, so not looked at; a run starts it");
      assertThat(moto.states(ids)).containsExactly("running", "stopped");
    }
  }

  @Test
  void temporalAndAwsThatDoNotAnswerAreProblems() {
    sortie
        .export("TEMPORAL_ADDRESS", "127.0.0.1:9")
        .export("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
        .export("AWS_ACCESS_KEY_ID", "testing")
        .export("AWS_SECRET_ACCESS_KEY", "testing");
    assertThat(findings(sortie.call("doctor", ec2Job(List.of("i-0abc"))).exits(1)))
        .contains(
            "PROBLEM|Temporal|127.0.0.1:9 does not answer. Check the address, and the TLS settings and API key.")
        .anyMatch(line -> line.matches("PROBLEM.AWS.no answer.*AWS_ENDPOINT_URL\\."));
  }

  private Path ec2Job(List<String> ids) {
    return sortie.write(
        "ec2.yaml",
        """
        cluster: {provider: ec2, region: %s, instance_ids: %s, connect: private, key: %s}
        steps: [{run: hostname}]
        """
            .formatted(Moto.REGION, ids, lab.key()));
  }

  /** The table's rows, with a bar between their cells. */
  private static List<String> findings(Program doctor) {
    return doctor.out().lines().map(line -> line.replaceAll(" {2,}", "|")).toList();
  }
}
