package dev.sortie.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.sortie.client.ClientOptions;
import dev.sortie.client.Retention;
import dev.sortie.client.RunRequest;
import dev.sortie.client.SortieClient;
import dev.sortie.client.WrongCall;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobException;
import dev.sortie.run.Json;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Status;
import dev.sortie.store.Home;
import dev.sortie.store.Store;
import dev.sortie.store.internal.BareRecords;
import dev.sortie.upload.Frozen;
import dev.sortie.upload.internal.PostedFiles;
import dev.sortie.web.AuditLog.Entry;
import dev.sortie.web.AuditLog.Outcome;
import io.javalin.http.TooManyRequestsResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules for changes. Each refusal comes before the engine is needed, so there is none. */
class ActionsTest {
  private static final String TRUE = "steps: [run: 'true']";

  @TempDir Path folder;
  private final Map<String, String> variables = new HashMap<>();
  private SortieClient client;
  private ServerHome home;
  private Store store;

  @BeforeEach
  void open() throws IOException {
    variables.putAll(TestServer.variables(folder));
    variables.put("HOOK", "https://hooks.example/1");
    client = SortieClient.open(new ClientOptions(variables, folder, notice -> {}));
    home = ServerHome.of(client);
    store = Home.of(variables).store();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          provider:local | description: plain
          provider:local, secret:HOOK | secrets: [HOOK]
          provider:local, ssm:/team/key | secrets: {KEY: 'ssm:/team/key'}
          provider:local, forward_aws | forward_aws: true
          provider:local, secret:HOOK | notify: {webhook: HOOK}
          provider:local, webhook:in.example:81 | notify: {webhook: 'http://hooks.example@in.example:81/'}
          provider:ssh, host:me@a1, host:you@b:23 | cluster: {provider: ssh, user: me, hosts: [a1, 'you@b:23']}
          provider:ssh, host:a, key:/k, known_hosts:/h, jump:j, ssh_client:openssh | cluster: {provider: ssh, hosts: a, key: /k, known_hosts: /h, jump: j, ssh_client: openssh}
          provider:ssh, host:a;b@c, provider:local | cluster: {provider: ssh, hosts: 'a;b@c'}
          provider:ec2 | cluster: {provider: ec2, instance_type: t3.micro, image: /aws/service/x}
          provider:ec2, profile:p, iam_profile:r, ssm:/team/x | cluster: {provider: ec2, instance_type: t3.micro, profile: p, iam_profile: r, image: /team/x}
          provider:ec2 | cluster: {provider: ec2, gpus: 8, region: [us-east-1, us-west-2], budget: 5}
          provider:ec2, existing_instances | cluster: {provider: ec2, tags: {team: a}}
          provider:ec2, existing_instances | cluster: {provider: ec2, instance_ids: [i-0123456789abcdef0]}
          provider:local, s3:bkt/c/ | setup: [{run: x, checkpoint: {path: c, to: 's3://bkt/c'}}]
          provider:local, webhook:a.example, s3:bkt/, cloudwatch:n | setup: [{steps: [{uses: submit, with: {webhook: 'https://a.example', s3: 's3://bkt', cloudwatch: n}}]}]
          provider:local, cloudwatch:a, cloudwatch:b | setup: [{foreach: {n: [a, b]}, uses: submit, with: {cloudwatch: '${{ vars.n }}'}}]
          provider:local, cloudwatch:ac, cloudwatch:ad, cloudwatch:bc, cloudwatch:bd | setup: [{foreach: {n: [a, b]}, steps: [{foreach: {m: [c, d]}, uses: submit, with: {cloudwatch: '${{ vars.n }}${{ vars.m }}'}}]}]
          provider:local, cloudwatch:hidden | setup: [uses: ./report.yaml]
          provider:local, step:beep | setup: [uses: beep]
          provider:slurm, host:me@login | cluster: {provider: slurm, login: login, user: me}
          provider:slurm, provider:local | cluster: {provider: slurm}
          provider:kubernetes | cluster: {provider: kubernetes, image: i, gpus: 'H100:8', queue: q, devices: {a.example/b: 1}}
          provider:kubernetes, context:prod, namespace:ml | cluster: {provider: kubernetes, image: i, context: prod, namespace: ml}
          provider:kubernetes, pod | cluster: {provider: kubernetes, image: i, pod: {serviceAccountName: sortie}}
          provider:farm | cluster: {provider: farm}
          provider:local | setup: [uses: monitor, uses: jupyter]
          """)
  void runnerNeedsEachPermissionAndNoOther(String needed, String keys) throws Exception {
    var files =
        Map.of(
            "report.yaml", "steps: [{uses: submit, with: {cloudwatch: hidden}}]".getBytes(UTF_8));
    String yaml = keys.startsWith("setup:") ? keys.replace("setup:", "steps:") : keys + "\n" + TRUE;
    var job = new PostedJob(RunRequest.ofYaml(yaml), PostedFiles.of(files));

    assertThatThrownBy(() -> runner("ann").submit(job))
        .isInstanceOf(Forbidden.class)
        .hasMessageContaining("a runner: " + needed + ". ");
    assertThat(runner("ann", needed.split(", ", -1)).check(job).jobs()).hasSize(1);
    assertThat(actions(new Caller("root", Role.ADMIN)).check(job).jobs()).hasSize(1);
  }

  @Test
  void offersNeedThePermissionOfAJobOnEc2AndARealRegion() {
    List<String> region = List.of("example.com/");

    assertThatThrownBy(() -> runner("ann").offers("8", 1, region))
        .isInstanceOf(Forbidden.class)
        .hasMessageContaining("provider:ec2");
    assertThatThrownBy(() -> runner("ann", "provider:ec2").offers("8", 1, region))
        .hasMessageContaining("is no region");
  }

  @Test
  void paramsMatricesAndReferencesHideNothing() {
    Actions ann = runner("ann", "provider:ssh", "host:gpu*", "webhook:*.example", "s3:bkt/*");
    String onHost = "cluster: {provider: ssh, hosts: '${{ %s.h }}'}\n" + TRUE;
    String later =
        "cluster: {provider: ssh, hosts: gpu1}\nsteps: [{id: a, run: x}, {uses: submit, with: {%s${{ steps.a.outputs.x }}%s'}}]";

    refused(
        () -> ann.submit(job("matrix: {h: [gpu1, db]}\n" + onHost.formatted("vars"))), "host:db");
    refused(
        () ->
            ann.submit(
                new PostedJob(
                    RunRequest.ofYaml("params: {h: gpu1}\n" + onHost.formatted("params"))
                        .withParams(Map.of("h", "gpu1.other.example")))),
        "host:gpu1.other.example");
    refused(() -> ann.submit(job(later.formatted("webhook: 'https://", ".example"))), "webhook:");
    refused(() -> ann.submit(job(later.formatted("s3: 's3://bkt/", ""))), "s3:bkt/");
  }

  @Test
  void runnerLearnsNothingOfTheServersVariables() {
    Stream.of("HOOK", "UNSET")
        .forEach(
            name ->
                refused(
                    () ->
                        runner("ann", "provider:local")
                            .submit(job("secrets: [%s]\n%s".formatted(name, TRUE))),
                    "secret:" + name));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "upload: FOLDER/private.yaml",
        "upload: ~/private.yaml",
        "upload: ../FOLDER/*.yaml",
        "upload: link",
        "upload: up/private.yaml",
        "params: {p: FOLDER}\nupload: '${{ params.p }}'",
        "setup: [uses: FOLDER/private.yaml]",
        "setup: [{uses: upload, with: {from: FOLDER}}]",
        "cluster: {provider: ssh, hosts_file: FOLDER/private.yaml}",
        "matrix: {files: FOLDER/*.yaml}"
      })
  void postedJobReachesNoFileOfTheServer(String keys) throws Exception {
    Files.writeString(folder.resolve("private.yaml"), "steps: [run: echo classified]");
    String entries =
        """
        {"directory": "/job", "home": "%1$s", "entries": {
          "link": {"kind": "link", "target": "%1$s/private.yaml"},
          "up": {"kind": "link", "target": "../../../../../..%1$s"}}}""";
    var files = Json.MAPPER.readValue(entries.formatted(folder), PostedFiles.class);
    var job = RunRequest.ofYaml(keys.replace("FOLDER", folder.toString()) + "\n" + TRUE);

    assertThatThrownBy(
            () -> actions(new Caller("root", Role.ADMIN)).submit(new PostedJob(job, files)))
        .isInstanceOf(JobException.class)
        .hasMessageMatching("(?s).*(no file|does not exist).*")
        .hasMessageNotContaining("classified");
  }

  @Test
  void postedRequestNamesNoFileOfTheServer() throws IOException {
    String file = Files.writeString(folder.resolve("private.yaml"), TRUE).toString();

    assertThat(
            Stream.of(
                RunRequest.ofFile(file),
                RunRequest.ofFile("private.yaml"),
                RunRequest.ofFile("s3://bkt/job.yaml"),
                RunRequest.ofYaml(TRUE).withCluster(file)))
        .allSatisfy(
            request ->
                assertThatThrownBy(() -> runner("ann").check(new PostedJob(request)))
                    .isInstanceOf(JobException.class)
                    .hasMessageMatching("(?s).*(does not exist|on S3).*"));
  }

  @Test
  void onlyItsOwnerChangesARun() throws Exception {
    stored("grid-2", "ann", TRUE);
    Actions bob = runner("bob", "provider:local");
    RunRequest plain = RunRequest.ofYaml(TRUE);

    Stream.<ThrowingCallable>of(
            () -> bob.cancel("grid-2", false),
            () -> bob.retry("grid-2", Actions.Retry.AS_IT_WAS),
            () -> bob.extendRun("grid-2", Duration.ofHours(1)),
            () -> bob.accept("grid-2"),
            () -> bob.remove(List.of("grid-2"), false),
            () -> bob.submit(new PostedJob(plain.withResume("grid-2"))),
            () -> bob.submit(new PostedJob(plain.withId("grid-2"))),
            () ->
                bob.submit(
                    new PostedJob(
                        RunRequest.ofYaml("matrix: {n: [1, 2]}\n" + TRUE).withId("grid"))))
        .forEach(call -> refused(call, "run grid-2 belongs to ann"));
    refused(() -> actions(new Caller("ann", Role.VIEWER)).cancel("grid-2", false), "a viewer");
    refused(() -> bob.prune(new Retention(null, 0, false), list -> true), "role admin");
    refused(() -> bob.removeOrphans(List.of(), found -> {}, text -> {}), "role admin");
    refused(() -> bob.audit(1), "role admin");
    assertThatThrownBy(() -> bob.submit(new PostedJob(plain.withId("latest"))))
        .isInstanceOf(WrongCall.class);

    assertThat(runner("ann").cancel("grid-2", false).user()).isEqualTo("ann");
    assertThat(actions(new Caller("root", Role.ADMIN)).cancel("grid-2", true).id())
        .isEqualTo("grid-2");
  }

  @Test
  void onlyItsOwnerUsesANamedCluster() throws Exception {
    String onBox = "cluster: {name: box}\n" + TRUE;
    Job job = client.jobs().check(RunRequest.ofYaml(onBox)).jobs().get(0);
    RunRef admins = stored("check", "root", onBox).ref();
    var holder = new NamedCluster.Tenant(admins, "", job.cluster(), false);
    store.cluster("box").save(new NamedCluster("box", null, holder, List.of(), null));
    store.cluster("box").saveUser("ann");
    Actions bob = runner("bob", "provider:local");

    Stream.<ThrowingCallable>of(
            () -> bob.submit(job(onBox)),
            () -> bob.submit(new PostedJob(RunRequest.ofYaml(TRUE).withCluster("box"))),
            () -> bob.up(job(TRUE), "box"),
            () -> bob.extendCluster("box", Duration.ofHours(1)),
            () -> bob.down("box", false, text -> {}))
        .forEach(call -> refused(call, "the cluster box belongs to ann"));
    Actions ann = runner("ann", "provider:local");
    assertThat(ann.check(job(onBox)).jobs()).hasSize(1);
    refused(
        () -> ann.submit(new PostedJob(RunRequest.ofYaml(onBox).withReplace(true))),
        "run check belongs to root");
    refused(
        () -> runner("ann").submit(new PostedJob(RunRequest.ofYaml(TRUE).withCluster("box"))),
        "provider:local");
  }

  @Test
  void retryNeedsThePermissionsOfToday() throws Exception {
    stored("first", "ann", "secrets: [HOOK]\n" + TRUE);

    refused(
        () -> runner("ann", "provider:local").retry("first", Actions.Retry.AS_IT_WAS),
        "secret:HOOK");
    assertThatThrownBy(() -> client.runs().retry("first", Map.of("n", "1"), Map.of(), null, false))
        .hasMessageContaining("can only be retried as it was");
  }

  @Test
  void auditLogHasEachChangeAndEachRefusal() throws Exception {
    stored("first", "ann", TRUE);
    refused(() -> runner("bob").cancel("first", false), "ann");
    runner("ann").cancel("first", true);
    assertThatThrownBy(() -> runner("ann").submit(job("classified: 1")))
        .isInstanceOf(JobException.class);
    Actions root = actions(new Caller("root", Role.ADMIN));
    String token = home.createToken("eve", Role.VIEWER);

    assertThat(root.audit(10))
        .extracting(Entry::user, Entry::action, Entry::target, Entry::outcome)
        .containsExactly(
            tuple("owner", "token create", "eve", Outcome.DONE),
            tuple("ann", "run", "", Outcome.FAILED),
            tuple("ann", "cancel", "first", Outcome.DONE),
            tuple("ann", "cancel", "first", Outcome.BEGUN),
            tuple("bob", "cancel", "first", Outcome.REFUSED));
    assertThat(home.folder().resolve("audit.jsonl")).content().doesNotContain(token, "classified");
  }

  @Test
  void rateIsLimitedForEachSender() {
    var limit = new RateLimit("changes", 3, 1);

    assertThatThrownBy(() -> Stream.generate(() -> "ann").limit(1000).forEach(limit::count))
        .isInstanceOf(TooManyRequestsResponse.class);
    Stream.of("bob", "bob", "bob").forEach(limit::count);
  }

  private RunRecord stored(String id, String user, String yaml) throws JobException {
    Job job = client.jobs().check(RunRequest.ofYaml(yaml)).jobs().get(0);
    JobRequest request =
        new JobRequest(null, yaml, Map.of(), null, null, null)
            .frozenAs(new Frozen(job, List.of(), "", List.of(), 1).keepIn(store))
            .by(user, true);
    var run =
        BareRecords.of(
            id, "k-10000000", 1, job.name(), Status.FAILED, Instant.EPOCH, Instant.EPOCH, request);
    store.folder(run.ref()).save(job);
    store.folder(run.ref()).save(run);
    return run;
  }

  private Actions runner(String name, String... allowed) {
    return actions(new Caller(name, Role.RUNNER), allowed);
  }

  private Actions actions(Caller caller, String... allowed) {
    var granted = Stream.of(allowed).map(Permission::parse).toList();
    var shared = new Actions.Shared(client, home, granted, new RateLimit("changes", 100, 5));
    return new Actions(shared, caller, "127.0.0.1", variables);
  }

  private static PostedJob job(String yaml) {
    return new PostedJob(RunRequest.ofYaml(yaml));
  }

  private static void refused(ThrowingCallable call, String reason) {
    assertThatThrownBy(call).isInstanceOf(Forbidden.class).hasMessageContaining(reason);
  }
}
