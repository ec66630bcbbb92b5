package dev.sortie.cluster.ec2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.job.Gpus;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.ec2.model.InstanceTypeInfo;

class GpuCatalogTest {
  private static final GpuCatalog CATALOG =
      new GpuCatalog(
          List.of(
              type("g4ad.xlarge", "AMD", "Radeon Pro V520", 1, 8192, "x86_64"),
              type("g4dn.xlarge", "NVIDIA", "T4", 1, 16384, "x86_64"),
              type("g5.xlarge", "NVIDIA", "A10G", 1, 22888, "x86_64"),
              type("g5g.xlarge", "NVIDIA", "T4g", 1, 16384, "arm64"),
              type("p4d.24xlarge", "NVIDIA", "A100", 8, 40960, "x86_64"),
              type("p4de.24xlarge", "NVIDIA", "A100", 8, 81920, "x86_64"),
              type("p5.48xlarge", "NVIDIA", "H100", 8, 81920, "x86_64"),
              type("p5.4xlarge", "NVIDIA", "H100", 1, 81920, "x86_64"),
              type("p5e.48xlarge", "NVIDIA", "H200", 8, 144384, "x86_64")));

  private final List<String> notices = new ArrayList<>();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          h100:8           | p5.48xlarge=0
          A100:8           | p4d.24xlarge=0 p4de.24xlarge=0
          a100-80gb:8      | p4de.24xlarge=0
          T4:1             | g4dn.xlarge=0
          t4g:1            | g5g.xlarge=0
          AMD:1            | g4ad.xlarge=0
          1                | g4dn.xlarge=0 g5.xlarge=0 p5.4xlarge=0
          H200:8,8         | p5e.48xlarge=0 p4d.24xlarge=1 p4de.24xlarge=1 p5.48xlarge=1
          """)
  void typesHaveTheModelAndExactlyTheCount(String gpus, String types) throws ClusterFailure {
    assertThat(matching(gpus)).containsExactly(types.split(" ", -1));
    assertThat(notices).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          H10:8   | no instance type has 8 H10 GPUs. The nearest: H100:8,
          A10:1   | The nearest: A10G:1, A100:8,
          H100:4  | no instance type has 4 H100 GPUs. The nearest: H100:1, H100:8.
          3       | no instance type has 3 GPUs. The nearest: 1, 8.
          """)
  void unknownGpusListTheNearest(String gpus, String message) {
    assertThatThrownBy(() -> matching(gpus))
        .hasMessageContaining(message)
        .hasCauseInstanceOf(GpuCatalog.NoMatch.class);
  }

  @Test
  void unknownEntryOfAListCostsANotice() throws ClusterFailure {
    assertThat(matching("B200:8,H100:8")).containsExactly("p5.48xlarge=1");
    assertThat(notices).singleElement().asString().contains("8 B200 GPUs", "H200:8");
  }

  @Test
  void labelInAnyCaseFindsItsType() throws ClusterFailure {
    var random = new Random(1);
    for (int i = 0; i < 200; i++) {
      InstanceTypeInfo type = CATALOG.types().get(random.nextInt(CATALOG.types().size()));
      String label =
          GpuCatalog.label(type)
              .chars()
              .mapToObj(
                  it ->
                      Character.toString(
                          random.nextBoolean()
                              ? Character.toUpperCase(it)
                              : Character.toLowerCase(it)))
              .collect(Collectors.joining());

      assertThat(matching(label)).as(label).containsExactly(type.instanceTypeAsString() + "=0");
    }
  }

  private List<String> matching(String gpus) throws ClusterFailure {
    var wanted = Stream.of(gpus.split(",", -1)).map(it -> Gpus.parse(it).orElseThrow()).toList();
    return CATALOG.matching(wanted, notices::add).entrySet().stream()
        .map(it -> it.getKey().instanceTypeAsString() + "=" + it.getValue())
        .toList();
  }

  private static InstanceTypeInfo type(
      String name, String maker, String model, int count, int memory, String architecture) {
    return InstanceTypeInfo.builder()
        .instanceType(name)
        .processorInfo(it -> it.supportedArchitecturesWithStrings(architecture))
        .gpuInfo(
            info ->
                info.gpus(
                    it ->
                        it.manufacturer(maker)
                            .name(model)
                            .count(count)
                            .memoryInfo(size -> size.sizeInMiB(memory))))
        .build();
  }
}
