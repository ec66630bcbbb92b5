package dev.sortie.reader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.job.JobRequest;
import dev.sortie.settings.StepTypes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReferencePageTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "README.md",
        "docs/job-file.md",
        "docs/ec2.md",
        "docs/launchers.md",
        "docs/sweeps.md",
        "docs/results.md"
      })
  void everyExampleOnThePageIsAValidJob(String file, @TempDir Path home) throws Exception {
    String page = Files.readString(Path.of("..", file));
    Files.writeString(home.resolve("train.py"), "");
    List<String> examples =
        Pattern.compile("(?s)```yaml\n(.*?)```")
            .matcher(page)
            .results()
            .map(match -> match.group(1).stripTrailing().stripIndent() + "\n")
            .toList();
    assertThat(examples).isNotEmpty();
    for (String example : examples) {
      var params = new LinkedHashMap<String, String>();
      for (String required : List.of("hosts", "image", "bucket")) {
        if (example.contains("\n  " + required + ":")) {
          params.put(required, "a");
        }
      }
      String text = example.contains("steps:") ? example : example + "steps: [{run: x}]";
      var request = new JobRequest(null, text, params, null, null, null);
      assertThat(
              new JobReader(StepTypes.installed())
                  .read(request, home, "ALERT_WEBHOOK"::equals)
                  .steps())
          .isNotEmpty();
    }
  }
}
