package dev.sortie.reader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Step;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code --step} and {@code up} pick. */
class PartTest {
  private static final String JOB =
      """
      cluster: {name: dev}
      setup: [{id: install, run: x}]
      steps:
        - {id: fetch, run: x}
        - {id: board, uses: tensorboard}
        - {id: box, uses: box, with: {image: i}}
        - {id: train, run: x}
        - id: checks
          steps:
            - {id: server, run: x, background: true}
            - {id: quick, run: x, in: box}
            - {id: slow, run: x, dir: "${{ steps.train.outputs.best }}"}
        - {id: dump, run: x, when: failure}
      """;

  @TempDir Path folder;

  @Test
  void stepBringsWhatItCannotDoWithout() throws JobException {
    assertThat(run(JOB, false, "fetch")).containsExactly("install", "fetch");
    assertThat(run(JOB, false, "quick"))
        .containsExactly("install", "board", "box", "checks", "server", "quick");
    assertThat(run(JOB, false, "slow"))
        .containsExactly("install", "board", "train", "checks", "server", "slow");
  }

  @Test
  void upStartsWhatKeepsRunningAndWhatThatWaitsFor() throws JobException {
    assertThat(run(JOB, true)).containsExactly("install", "fetch", "board", "box");
  }

  @Test
  void wrongCallsNameTheirRemedy() {
    assertThatThrownBy(() -> run(JOB, false, "trian"))
        .hasMessageContaining("Did you mean \"train\"?");
    assertThatThrownBy(() -> run("steps: [run: x]", true)).hasMessageContaining("--name");
  }

  private List<String> run(String text, boolean up, String... steps) throws JobException {
    Job job =
        new Jobs(folder)
            .read(
                new JobRequest(
                    null, text, Map.of(), null, null, null, null, List.of(steps), up, false));
    return job.allSteps().stream()
        .map(Step::id)
        .filter(id -> !job.part().omitted().contains(id))
        .toList();
  }
}
