package dev.sortie.steps.sagemaker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.api.Script;
import dev.sortie.steps.StandIns;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HyperparametersTest {
  /**
   * Reads each line as the SageMaker contract says, and prints it as an argument and as a variable.
   */
  private static final String PYTHON =
      """
      import json, sys
      for line in sys.argv[1:]:
          try: value = json.loads(line)
          except ValueError: value = line
          if isinstance(value, dict): print(",".join(f"{k}={v}" for k, v in sorted(value.items())))
          else: print("" if value is None else value)
          print("" if value is None else value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), sort_keys=True))
      """;

  @Test
  void argumentsAreSortedAndOneLetterHasOneDash() {
    var values =
        Hyperparameters.read(Map.of("lr", "1e-5", "b", "true", "name", "it's", "none", "null"));
    assertThat(Hyperparameters.arguments(values))
        .containsExactly("-b", "True", "--lr", "1e-05", "--name", "it's", "--none", "");
    assertThat(Hyperparameters.variable(values))
        .isEqualTo("{\"b\":true,\"lr\":1e-05,\"name\":\"it's\",\"none\":null}");
  }

  @Test
  void valuesAreSpelledAsPythonSpellsThem(@TempDir Path folder) throws Exception {
    var texts =
        new ArrayList<>(
            List.of(
                "",
                "010",
                "1.10",
                "1.0",
                "0.0",
                "1e2",
                "no",
                "\"7\"",
                "[1, \"a\", null, [false]]",
                "[\"it's\"]",
                "{\"b\": 1.50, \"a\": {\"c\": true}}",
                "1 2",
                "{a",
                "12345678901234567890"));
    var random = new Random(5);
    for (int i = 0; i < 300; i++) {
      texts.add(
          "%d.%de%d"
              .formatted(
                  random.nextInt(-999, 999), random.nextInt(1, 9999), random.nextInt(-25, 25)));
    }
    var expected = new StringBuilder();
    for (String text : texts) {
      var values = Hyperparameters.read(Map.of("x", text));
      expected.append(
          Hyperparameters.arguments(values).get(1)
              + "\n"
              + Hyperparameters.variable(values.get("x"))
              + "\n");
    }
    var shell = new StandIns(folder);
    shell.need("python3");
    var python =
        Script.of("python3 -c \"$program\" \"${texts[@]}\"")
            .with("program", PYTHON)
            .with("texts", texts);
    assertThat(expected).hasToString(shell.run(python).output());
  }
}
