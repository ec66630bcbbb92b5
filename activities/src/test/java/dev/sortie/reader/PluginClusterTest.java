package dev.sortie.reader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sortie.api.Capability;
import dev.sortie.api.Default;
import dev.sortie.api.Provider;
import dev.sortie.api.ProviderContext;
import dev.sortie.api.ProviderType;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.JobRequest;
import dev.sortie.run.Json;
import dev.sortie.settings.ProviderTypes;
import dev.sortie.settings.StepTypes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Clusters whose provider a plugin brings. */
class PluginClusterTest {
  private static final ProviderTypes PROVIDERS = withFarm();

  @TempDir Path folder;

  /** Two of its keys are also a built-in provider's. */
  record Barn(String image, List<String> instanceIds, @Default("0") int spares) {
    Barn {
      if (spares < 0) {
        throw new IllegalArgumentException("spares cannot be owed.");
      }
    }
  }

  private record Farm(String name, Class<Barn> settings) implements ProviderType<Barn> {
    @Override
    public Set<Capability> capabilities(Barn settings) {
      return settings.spares() > 0 ? Set.of(Capability.REPLACE_NODE) : Set.of();
    }

    @Override
    public Provider open(Barn settings, ProviderContext context) {
      throw new AssertionError("reading a job opens nothing");
    }
  }

  @Test
  void ownKeysStandBesideTheCommonOnesAndSurviveTheStore() throws Exception {
    ClusterSpec spec =
        read(
            """
            provider: farm
              name: barn
              image: os-${{ params.size }}
              instance_ids: [x]
              spares: ${{ params.size }}
              groups: {worker: 2, ps: 1}
              recover: 1
            """,
            null);

    assertThat(spec.groupByRank()).containsExactly("worker", "worker", "ps");
    assertThat(spec.name()).isEqualTo("barn");
    assertThat(spec.recover()).isEqualTo(1);
    assertThat(PROVIDERS.configure(spec.machines()).settings())
        .isEqualTo(new Barn("os-3", List.of("x"), 3));
    assertThat(Json.MAPPER.readValue(Json.MAPPER.writeValueAsString(spec), ClusterSpec.class))
        .isEqualTo(spec);
  }

  @Test
  void clusterFileReplacesABlockWhosePluginIsMissing() throws JobException, IOException {
    Path file = Files.writeString(folder.resolve("farm.yaml"), "provider: Farm\nimage: a\n");

    ClusterSpec spec = read("{provider: ranch, region: west, cows: 2}", file.toString());

    assertThat(spec.count()).isEqualTo(1);
    assertThat(PROVIDERS.configure(spec.machines()).settings())
        .isEqualTo(new Barn("a", List.of(), 0));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          provider: ranch, image: a                     | 4:14 | one of local, ssh, ec2, slurm, kubernetes, farm, not "ranch". For a plugin
          provider: fram, image: a                      | 4:14 | Did you mean "farm"?
          provider: farm, recover: 1                    | 3:1  | has no "image", which is required
          provider: farm, imag: a                       | 4:20 | Did you mean "image"?
          provider: farm, image: a, cuont: 2            | 4:30 | Did you mean "count"?
          provider: farm, image: a, hosts: b            | 4:30 | has no key "hosts"
          provider: farm, image: a, spares: few         | 4:38 | must be a whole number
          provider: farm, image: a, spares: -1          | 3:1  | spares cannot be owed
          provider: farm, image: a, recover: 1          | 4:30 | farm cannot
          provider: farm, image: "${{ run.id }}"        | 4:   | run.id
          provider: farm, image: a, groups: {g: {count: 1, image: b}} | 4: | has no key "image"
          """)
  void mistakeIsToldOnceWithItsPlace(String keys, String place, String text) {
    var refusal = assertThrows(JobException.class, () -> read("{" + keys + "}", null));

    assertThat(refusal.problems()).singleElement().asString().contains(":" + place, text);
  }

  @Test
  void namedClusterWhosePluginIsGoneIsRefused() throws JobException {
    Optional<ClusterSpec> kept = Optional.of(read("{provider: farm, image: a}", null));
    var reader = new JobReader(new StepTypes(List.of())).knowing(name -> kept);
    var request = new JobRequest(null, "steps: [{run: x}]", Map.of(), "barn", null, null);

    assertThat(assertThrows(JobException.class, () -> reader.read(request, folder, any -> true)))
        .hasMessageContaining("no plugin here has the provider \"farm\"");
  }

  private ClusterSpec read(String block, String otherCluster) throws JobException {
    String job = "params: {size: 3}\nsteps: [{run: x}]\ncluster:\n  " + block;
    return new JobReader(new StepTypes(List.of()))
        .withProviders(PROVIDERS)
        .read(new JobRequest(null, job, Map.of(), otherCluster, null, null), folder, any -> true)
        .cluster();
  }

  private static ProviderTypes withFarm() {
    var all = new ArrayList<>(ProviderTypes.installed().all());
    all.removeAll(ProviderTypes.installed().ofPlugins());
    all.add(new Farm("farm", Barn.class));
    return new ProviderTypes(all);
  }
}
