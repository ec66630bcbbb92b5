package dev.sortie.reader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.job.Surroundings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterReaderTest {
  private static final String STEPS = "\nsteps: [{run: x, nodes: rest}]";

  @TempDir Path folder;
  Jobs jobs;

  @BeforeEach
  void start() {
    jobs = new Jobs(folder);
  }

  @Test
  void jobWithoutAClusterGetsOneLocalNode() throws Exception {
    assertThat(jobs.read(STEPS).cluster())
        .isEqualTo(
            new ClusterSpec(
                new Machines.Local(), 1, Map.of(), Duration.ofMinutes(10), Duration.ZERO, null, 0));
  }

  @Test
  void rangesAreWrittenOutInOrder() throws Exception {
    String ranges = "gpu[08-10,3],me@r[1-2]-n[9-10]:2200,[::1]:22";
    jobs.write("hosts", "gpu[08-10,3] slots=8\r\nme@r[1-2]-n[9-10]:2200\r\n[::1]:22\r\ngpu09");
    for (String key : List.of("hosts: " + ranges, "hosts_file: " + folder.resolve("hosts"))) {
      var machines =
          jobs.read("cluster:\n  provider: ssh\n  " + key + "\n" + STEPS).cluster().machines();
      assertThat(String.join(" ", ((Machines.Ssh) machines).hosts()))
          .isEqualTo(
              "gpu08 gpu09 gpu10 gpu3 me@r1-n9:2200 me@r1-n10:2200 me@r2-n9:2200 me@r2-n10:2200 [::1]:22");
    }
  }

  @Test
  void anyTextIsHostsOrHasAnObjection() {
    var random = new Random(9);
    List<String> pieces = List.of("[", "]", "-", ",", "0", "17", "n", "[1-3]", "[02,7]", ":", " ");
    int accepted = 0;
    for (int round = 0; round < 3000; round++) {
      var text = new StringBuilder("n");
      random.ints(random.nextInt(6), 0, pieces.size()).forEach(i -> text.append(pieces.get(i)));
      if (HostSyntax.objectionToRange(text.toString()).isEmpty()) {
        accepted++;
        assertThat(HostRanges.expand(text.toString()))
            .isNotEmpty()
            .allMatch(it -> it.matches("[\\w:-]+"));
      }
    }
    assertThat(accepted).isBetween(500, 2500);
  }

  @Test
  void hostsPastTheGroupsAreSpares() throws Exception {
    Path key = jobs.write("home/.ssh/lab", "");
    ClusterSpec cluster =
        jobs.read(
                """
                cluster:
                  provider: ssh
                  hosts: [gpu-1, me@10.0.0.2:2200, "[::1]:22", "fe80::1%eth0"]
                  groups: {worker: 2, ps: 0, eval: 1}
                  user: ubuntu
                  key: ~/.ssh/lab
                  known_hosts: ./known
                  jump: outer,me@inner
                  hold_on_failure: 1h
                """
                    + STEPS)
            .cluster();
    assertThat(cluster.groupByRank()).containsExactly("worker", "worker", "eval");
    assertThat(cluster.holdOnFailure()).hasHours(1);
    assertThat(cluster.machines())
        .isEqualTo(
            new Machines.Ssh(
                List.of("gpu-1", "me@10.0.0.2:2200", "[::1]:22", "fe80::1%eth0"),
                new Machines.Login(
                    "ubuntu",
                    key.toString(),
                    folder.resolve("known").toString(),
                    List.of("outer", "me@inner"),
                    Duration.ofMinutes(2))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"i-0b,i-0a", " i-0b, i-0a,", "[i-0b, i-0a]", "[\"i-0b\",\"i-0a\"]"})
  void instancesMayBeGivenAsAParam(String ids) throws Exception {
    ClusterSpec cluster =
        jobs.param("ids", ids)
            .read(
                "params: {ids: }\ncluster: {provider: ec2, instance_ids: '${{params.ids}}'}"
                    + STEPS)
            .cluster();
    assertThat(cluster.count()).isEqualTo(2);
    assertThat(cluster.machines())
        .isEqualTo(
            new Machines.Ec2(
                null,
                null,
                List.of("i-0b", "i-0a"),
                List.of(
                    new Pool(
                        2,
                        Map.of(),
                        List.of(),
                        null,
                        null,
                        false,
                        Pool.Spot.FALSE,
                        null,
                        null,
                        null)),
                new Surroundings(List.of(), List.of(), List.of(), null, List.of(), null),
                Machines.Connect.PUBLIC,
                new Machines.Login(null, null, null, List.of(), Duration.ofMinutes(25)),
                null,
                Duration.ofMinutes(30),
                Duration.ZERO));
  }

  @Test
  void clusterThatIsUpFitsAJobWithAnotherConnectTimeoutOnly() throws Exception {
    String job = "cluster: {provider: ec2, instance_type: m5.large, %s}" + STEPS;
    ClusterSpec up = jobs.read(job.formatted("connect_timeout: 10m")).cluster();

    assertThat(up.hasSameMachines(jobs.read(job.formatted("count: 1")).cluster())).isTrue();
    assertThat(up.hasSameMachines(jobs.read(job.formatted("user: me")).cluster())).isFalse();
  }

  @Test
  void groupsMachineKeysOutrankTheClusters() throws Exception {
    String groups =
        "groups: {worker: 3, none: 0, ps: {count: 1, instance_type: m5.large, spot: no}}";
    var job =
        jobs.read(
            "cluster: {provider: ec2, instance_type: 'p5.48xlarge, p4d.24xlarge', spot: prefer, disk_gb: 200, idle_timeout: never, "
                + groups
                + "}"
                + STEPS);

    var ec2 = (Machines.Ec2) job.cluster().machines();
    assertThat(ec2.pools())
        .map(
            pool -> "%d %s %s %d".formatted(pool.count(), pool.types(), pool.spot(), pool.diskGb()))
        .containsExactly("3 [p5.48xlarge, p4d.24xlarge] PREFER 200", "1 [m5.large] FALSE 200");
    assertThat(List.of(0, 2, 3)).map(ec2::poolOf).containsExactly(0, 0, 1);
    assertThat(ec2.idleTimeout()).isNull();
  }

  @Test
  void groupsMayNameTheirOwnHostsAndTheClustersAreSpares() throws Exception {
    var cluster =
        jobs.read(
                "cluster: {provider: ssh, hosts: s, recover: 1, groups: {a: {hosts: [x, y]}, b: {hosts: z}}}"
                    + STEPS)
            .cluster();

    assertThat(cluster.groupByRank()).containsExactly("a", "a", "b");
    assertThat(((Machines.Ssh) cluster.machines()).hosts()).containsExactly("x", "y", "z", "s");
  }

  @Test
  void tagsWithNoCountLeaveTheRanksOpen() throws Exception {
    var job = jobs.read("cluster: {provider: ec2, tags: {team: a}}\nsteps: [{run: x, nodes: [7]}]");

    assertThat(((Machines.Ec2) job.cluster().machines()).uncounted()).isTrue();
  }

  @Test
  void instancesPastTheCountAreLeftAlone() throws Exception {
    var job = jobs.read("cluster: {provider: ec2, instance_ids: [i-1, i-2], count: 1}" + STEPS);
    assertThat(((Machines.Ec2) job.cluster().machines()).instanceIds()).containsExactly("i-1");
  }

  @Test
  void hostsFileMayBeAnMpiHostfileSavedOnWindows() throws Exception {
    jobs.write(
        "hosts",
        "\uFEFF# rack 1\r\na slots=8 max_slots=8\r\n\r\n\tme@b:2200\tslots = 4 # new\r\na\r\nc");
    var job = jobs.read("cluster: {provider: ssh, hosts_file: hosts}" + STEPS);
    assertThat(((Machines.Ssh) job.cluster().machines()).hosts())
        .containsExactly("a", "me@b:2200", "c");
  }

  @Test
  void hostsFileProblemsNameItsLines() throws Exception {
    jobs.write("hosts", "a\n10.0.0.1 b\n[workers]\n");
    assertThat(jobs.problems("cluster: {provider: ssh, hosts_file: hosts}" + STEPS))
        .satisfiesExactly(
            first -> assertThat(first).startsWith("hosts:2:1: this line has \"b\" after its host"),
            second -> assertThat(second).startsWith("hosts:3:1:").contains("not a host"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{provider: ssh, hosts_file: hosts, count: '${{ params.n }}'}",
        "cluster: {provider: ssh, hosts_file: hosts, count: '${{ params.n }}'}"
      })
  void clusterFileReplacesABlockThatCouldNotRunHere(String text) throws Exception {
    jobs.write("site/hosts", "a\nb\nc\n");
    ClusterSpec cluster =
        jobs.cluster("site/lab.yaml", text)
            .read(
                """
                params: {n: 2, ids: ""}
                cluster: {provider: ec2, instance_ids: "${{ params.ids }}", key: gone.pem, count: 9}
                """
                    + STEPS)
            .cluster();
    assertThat(cluster.count()).isEqualTo(2);
    assertThat(((Machines.Ssh) cluster.machines()).hosts()).containsExactly("a", "b", "c");
  }

  @Test
  void stepsAreCheckedAgainstTheClusterFile() throws Exception {
    jobs.cluster("lab.yaml", "count: 2\nlost_aftr: 1m");
    assertThat(jobs.problems("cluster: {count: 4}\n\nsteps: [{run: x, nodes: [3]}]"))
        .satisfiesExactly(
            first -> assertThat(first).startsWith("job.yaml:3:").contains("last is 1"),
            second -> assertThat(second).startsWith("lab.yaml:2:1:").contains("\"lost_after\""));
  }

  @Test
  void brokenClusterFileDoesNotHideTheJobsProblems() throws Exception {
    assertThat(jobs.cluster("lab.yaml", "").problems("steps: [{rn: x, nodes: workers}]"))
        .satisfiesExactly(
            first -> assertThat(first).contains("Did you mean \"run\"?"),
            second -> assertThat(second).startsWith("lab.yaml:1:1: the cluster is empty."));
  }
}
