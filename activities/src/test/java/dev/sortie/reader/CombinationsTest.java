package dev.sortie.reader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.job.Action;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Step;
import dev.sortie.settings.StepTypes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CombinationsTest {
  @TempDir Path folder;

  @Test
  void filesComeInTheOrderOfTheirNumbersWithTheirKeysAsText() throws Exception {
    var jobs = new Jobs(folder);
    jobs.write("exp/10/config.json", "{\"lr\": 1}");
    jobs.write(
        "exp/9/config.json",
        "\uFEFF{\r\n\t\"lr\": 1e-4, \"layers\": [1, 2], \"a-b\": \"${{ run.id }}\", \"PATH\": null\r\n}\r\n");
    jobs.write("exp/11/config.json", "{broken");
    Step first =
        sweep(
                jobs.read(
                    "steps: [{run: x, foreach: {files: exp/*/config.json, limit: 2}, dir: '${{ vars.dir }}'}]"))
            .first();
    assertThat(first.place().env())
        .hasToString("{file=exp/9/config.json, dir=exp/9, lr=1e-4, layers=[1,2]}");
    assertThat(jobs.problems("steps: [{run: x, foreach: {files: exp/*/config.json}}]"))
        .singleElement()
        .asString()
        .startsWith("exp/11/config.json:1:");
    assertThat(
            jobs.problems(
                "steps: [{run: x, foreach: {files: exp/*/config.json, limit: 2}, dir: '${{ vars.a-b }}'}]"))
        .singleElement()
        .asString()
        .contains("file=exp/10/config.json", "unknown var \"a-b\"");
  }

  @Test
  void productHasEveryCombinationOnceWithTheLastNameFastest() throws Exception {
    var spellings = List.of("010", "1.10", "no", "1e-4", "é", "a b");
    var random = new Random(6);
    for (int round = 0; round < 30; round++) {
      List<String> as = spellings.subList(random.nextInt(6), 6);
      List<String> bs = spellings.subList(0, random.nextInt(1, 7));
      var request =
          new JobRequest(
              null,
              "matrix: {a: %s, b: %s}\nsteps: [run: x]".formatted(as, bs),
              Map.of(),
              null,
              null,
              null);
      assertThat(
              new JobReader(StepTypes.installed()).readWhole(request, folder, name -> true).jobs())
          .extracting(job -> job.env().get("a") + "|" + job.env().get("b"))
          .isEqualTo(as.stream().flatMap(a -> bs.stream().map(b -> a + "|" + b)).toList());
    }
  }

  @Test
  void sweepKnowsWhatItUsesOfTheStepsOutside() throws Exception {
    Job job =
        new Jobs(folder)
            .read(
                """
                steps:
                  - {id: one, uses: box, with: {image: i}}
                  - {id: two, uses: box, with: {image: i}}
                  - foreach: {where: [one, two]}
                    steps:
                      - {id: own, run: x, in: "${{ vars.where }}", if: "${{ steps.one.outputs.y }}"}
                      - {run: x, dir: "${{ steps.own.log }}"}
                """);
    assertThat(sweep(job).containers()).containsExactly("one", "two");
    assertThat(sweep(job).references()).hasToString("[steps.one.outputs.y]");
  }

  private static Action.Sweep sweep(Job job) {
    return (Action.Sweep) job.steps().get(job.steps().size() - 1).action();
  }
}
