package dev.sortie.reader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.job.Gpus;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.run.Json;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LaunchTermsReaderTest {
  @TempDir Path folder;

  @Test
  void groupMayHaveATypeBesideTheClustersGpus() throws Exception {
    Machines.Ec2 ec2 =
        read(
            "gpus: [h100:8, 8], region: 'us-east-1, us-west-2', groups: {worker: 2, ps: {count: 1, instance_type: m5.large}}");

    assertThat(ec2.pools())
        .map(Pool::gpus)
        .containsExactly(List.of(new Gpus("h100", 8), new Gpus("", 8)), List.of());
    assertThat(ec2.region()).isEqualTo("us-east-1");
    assertThat(ec2.regions()).containsExactly("us-east-1", "us-west-2");
  }

  @Test
  void jobWithoutTheKeysIsStoredAsAnEarlierReleaseStoredIt() throws Exception {
    Machines.Ec2 ec2 =
        read(
            "instance_type: m5.large, region: [us-east-1], gpus: 0, max_price: '', budget: '', launch_tags: {}");

    assertThat(ec2).isEqualTo(read("instance_type: m5.large, region: us-east-1"));
    assertThat(Json.MAPPER.writeValueAsString(ec2))
        .doesNotContain("gpus", "more_regions", "max_price", "budget", "launch_tags");
  }

  @Test
  void dollarsAndTagsAreReadAsWrittenAndSurviveTheHistory() throws Exception {
    var random = new Random(1);
    String letters = "aZ09 _.:/=+-@é名'";
    for (int i = 0; i < 200; i++) {
      BigDecimal dollars = BigDecimal.valueOf(1 + random.nextInt(10_000_000), 2);
      var tags = new TreeMap<String, String>();
      while (tags.size() < i % 5) {
        String text =
            random
                .ints(random.nextInt(20), 0, letters.length())
                .mapToObj(it -> letters.substring(it, it + 1))
                .collect(Collectors.joining());
        tags.put("k" + text, text);
      }

      Machines.Ec2 ec2 =
          read(
              "gpus: 1, max_price: %s, budget: '%s%s', launch_tags: %s"
                  .formatted(
                      dollars,
                      random.nextBoolean() ? "$" : " ",
                      dollars,
                      Json.MAPPER.writeValueAsString(tags)));

      assertThat(List.of(ec2.maxPrice(), ec2.budget())).containsOnly(dollars.doubleValue());
      assertThat(ec2.launchTags()).isEqualTo(tags);
      assertThat(Json.MAPPER.readValue(Json.MAPPER.writeValueAsString(ec2), Machines.class))
          .isEqualTo(ec2);
    }
  }

  private Machines.Ec2 read(String keys) throws Exception {
    return (Machines.Ec2)
        new Jobs(folder)
            .read("cluster: {provider: ec2, %s}\nsteps: [{run: x}]".formatted(keys))
            .cluster()
            .machines();
  }
}
