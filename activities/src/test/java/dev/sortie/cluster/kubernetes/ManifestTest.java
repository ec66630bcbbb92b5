package dev.sortie.cluster.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Machines;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.run.Json;
import dev.sortie.run.RunRef;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Home;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** From a job file to the Job that is sent. */
class ManifestTest {
  private static final String TERMS =
      "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

  @TempDir private Path folder;
  private List<String> excluded = List.of();
  private List<JsonNode> nodes = List.of();

  private Job read(String keys, String steps) throws JobException {
    String yaml = "cluster: {provider: kubernetes, %s}\nsteps: %s".formatted(keys, steps);
    return new JobReader(StepTypes.installed())
        .read(new JobRequest(null, yaml, Map.of(), null, null, null), folder, secret -> false);
  }

  private JsonNode template(String keys) throws Exception {
    Job job = read("image: a, " + keys, "[{run: x, stop_grace: 5m}]");
    var context =
        new RunContext(
            new RunRef("my run", "key", null),
            2,
            Map.of(),
            Home.of(Map.of("HOME", folder.toString())),
            () -> job,
            notice -> {});
    var settings = (Machines.Kubernetes) job.cluster().machines();
    return new Manifest(settings, context, "key", "name", 2, excluded)
        .job(0, nodes, false, Duration.ofMinutes(1))
        .at("/spec/template");
  }

  private JsonNode spec(String keys) throws Exception {
    return template(keys).get("spec");
  }

  private static List<String> values(JsonNode spec) {
    return spec.at(TERMS).findValues("values").stream()
        .flatMap(JsonNode::valueStream)
        .map(JsonNode::asText)
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          count: 1 | [{uses: container, with: {image: a}}, {uses: container, with: {image: b}}] | names "a" and "b"
          image: a | [{uses: container, with: {image: b}}]                                      | names "a" and "b"
          count: 1 | [{uses: container, with: {image: 'a:${{ run.id }}'}}]                      | known at the start
          image: a | [{uses: efa}]                                                              | needs root
          image: a | [{uses: image, with: {pull: a}}]                                           | no Docker
          image: a | [{uses: ssh-keys}]                                                         | no sshd
          """)
  void stepThatAPodCannotRunIsAMistake(String keys, String steps, String error) {
    assertThatThrownBy(() -> read(keys, steps)).hasMessageContaining(error);
  }

  @Test
  void modelSelectsItsNodesAndNoOthers() throws Exception {
    nodes =
        Stream.of("NVIDIA-A10-24GB", "NVIDIA-A10G")
            .<JsonNode>map(
                product -> {
                  ObjectNode node = Json.MAPPER.createObjectNode();
                  node.withObject("/metadata/labels").put("nvidia.com/gpu.product", product);
                  return node;
                })
            .toList();
    assertThat(values(spec("gpus: 'a10:1'")))
        .contains("NVIDIA-A10", "NVIDIA-A10-24GB", "a10")
        .noneMatch(it -> it.matches("(?i).*a10[0g].*"));
    assertThat(values(spec("gpus: 'H100:8'")))
        .contains("NVIDIA-H100-80GB-HBM3", "nvidia-h100-80gb");
  }

  @ParameterizedTest
  @CsvSource({"4, nvidia.com/gpu", "AMD:4, amd.com/gpu"})
  void gpusOfAnyModelNeedNoLabel(String gpus, String resource) throws Exception {
    JsonNode spec = spec("gpus: '%s'".formatted(gpus));
    assertThat(spec.at("/containers/0/resources/limits").path(resource).asInt()).isEqualTo(4);
    assertThat(spec.at("/tolerations/0/key").asText()).isEqualTo(resource);
    assertThat(spec.has("affinity")).isFalse();
    assertThat(spec.toString()).doesNotContain("NVIDIA_VISIBLE_DEVICES");
  }

  @Test
  void podWithoutGpusSeesNoneAndHasItsStepsGrace() throws Exception {
    JsonNode spec = spec("cpus: 2");
    assertThat(spec.at("/containers/0/env").toString()).contains("NVIDIA_VISIBLE_DEVICES", "void");
    assertThat(spec.at("/containers/0/resources")).hasToString("{\"requests\":{\"cpu\":\"2\"}}");
    assertThat(spec.get("terminationGracePeriodSeconds").asInt()).isGreaterThan(300);
  }

  @Test
  void eachWayToFitANodeKeepsTheUsersRuleTheModelAndTheExclusions() throws Exception {
    excluded = List.of("bad-1", "bad-2");
    String zone = "{matchExpressions: [{key: zone, operator: In, values: [%s]}]}";
    JsonNode spec =
        spec(
            "gpus: 'MI300X:8', pod: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s, %s]}}}}"
                .formatted(zone.formatted("east"), zone.formatted("west")));
    assertThat(spec.at(TERMS))
        .map(JsonNode::toString)
        .allSatisfy(term -> assertThat(term).contains("AMD_Instinct_MI300X_OAM", "bad-1", "bad-2"))
        .satisfiesExactly(
            first -> assertThat(first).contains("east").doesNotContain("west"),
            second -> assertThat(second).contains("west"));
  }

  @Test
  void podIsMergedByName() throws Exception {
    JsonNode template =
        template(
            """
            pod: {metadata: {labels: {team: a, sortie.dev/job: mine}}, volumes: [{name: sortie, hostPath: {path: /nvme}}, {name: b, secret: {defaultMode: 0400}}], \
            containers: [{env: [{name: A, value: '1'}]}, {name: side, image: b}]}""");
    assertThat(template.at("/metadata/labels/team").asText()).isEqualTo("a");
    assertThat(template.at("/metadata/labels").path(Manifest.JOB).asText()).isEqualTo("name");
    JsonNode spec = template.get("spec");
    assertThat(spec.has("metadata")).isFalse();
    assertThat(spec.at("/volumes/0"))
        .hasToString("{\"name\":\"sortie\",\"hostPath\":{\"path\":\"/nvme\"}}");
    assertThat(spec.at("/volumes/3/secret/defaultMode").intValue()).isEqualTo(256);
    assertThat(spec.get("containers"))
        .map(it -> it.get("image").asText())
        .containsExactly("a", "b");
    assertThat(spec.at("/containers/0/env").findValuesAsText("name")).contains("SORTIE_POD", "A");
  }

  @Test
  void anyJsonInPodArrivesWithItsTypes() throws Exception {
    var random = new Random(1);
    for (int i = 0; i < 100; i++) {
      String json = anyJson(random, 3).toString();
      assertThat(spec("pod: {extra: [%s]}".formatted(json)).at("/extra/0")).hasToString(json);
    }
  }

  private static JsonNode anyJson(Random random, int depth) {
    var texts = List.of("", "true", "12", "0400", "null", "a: b", "$(A) $$", "é\n\"", "[1]", "~");
    return Json.MAPPER.valueToTree(
        switch (random.nextInt(depth == 0 ? 3 : 5)) {
          case 0 -> random.nextBoolean();
          case 1 -> random.nextInt();
          case 2 -> texts.get(random.nextInt(texts.size()));
          case 3 ->
              Stream.generate(() -> anyJson(random, depth - 1)).limit(random.nextInt(3)).toList();
          default -> Map.of("a", anyJson(random, depth - 1), "b.c/d", anyJson(random, depth - 1));
        });
  }
}
