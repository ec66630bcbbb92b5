package dev.sortie.reader;

import static dev.sortie.reader.Jobs.step;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.api.Script;
import dev.sortie.job.Action;
import dev.sortie.job.Job;
import dev.sortie.job.NodeSelection;
import dev.sortie.job.Step;
import dev.sortie.job.Template;
import dev.sortie.steps.StandIns;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StepFileTest {
  @TempDir Path folder;
  private Jobs jobs;

  @BeforeEach
  void start() {
    jobs = new Jobs(folder);
  }

  @Test
  void fileOfOneStepTakesOnTheKeysOfTheStepThatUsesIt() throws Exception {
    jobs.write(
        "steps/greet.yaml",
        "\uFEFFparams: {who: world, times: }\r\nsteps:\r\n  - {id: own, run: echo $who, attempts: 2, nodes: head, env: {A: file, B: file}}\r\n");
    Job job =
        jobs.read(
            """
            params: {who: job}
            steps:
              - {id: first, run: x}
              - id: hello
                uses: ./steps/greet.yaml
                with: {times: "${{ steps.first.outputs.n }} and ${{ run.id }}!"}
                attempts: 7
                env: {B: "${{ params.who }}"}
                metrics: {n: '(\\d)'}
            """);
    Step hello = step(job, "hello");
    assertThat(hello.action()).isEqualTo(new Action.Run("echo $who", "./steps/greet.yaml"));
    assertThat(hello.tries().attempts()).isEqualTo(7);
    assertThat(hello.trigger().needs()).containsExactly("first");
    assertThat(hello.place().nodes().kind()).isEqualTo(NodeSelection.Kind.HEAD);
    assertThat(hello.place().env())
        .hasToString(
            "{who=world, times=${{ steps.first.outputs.n }} and ${{ run.id }}!, A=file, B=job}");
  }

  @Test
  void fileOfSeveralStepsHasItsOwnIdsAndPathsAndNoScope() throws Exception {
    jobs.write(
        "lib/inner.yaml",
        "params: {text: }\nsteps: [{run: a}, {run: b, dir: 'x/${{ params.text }}'}]");
    jobs.write("lib/helper.sh", "");
    jobs.write("mine.txt", "");
    jobs.write(
        "lib/outer.yaml",
        """
        params: {files: , outside: }
        steps:
          - {id: box, uses: box, with: {image: i}}
          - {id: send, uses: send, with: {from: [helper.sh, "${{ params.files }}"]}, needs: []}
          - {id: make, run: x, in: box, needs: [box]}
          - {id: deep, uses: inner.yaml, in: "${{ params.outside }}", with: {text: "${{ steps.make.outputs.y }}"}}
        """);
    Job job =
        jobs.read(
            """
            steps:
              - {id: box, uses: box, with: {image: i}}
              - {id: a, uses: lib/outer.yaml, with: &with {files: mine.txt, outside: box}}
              - {id: b, uses: lib/outer.yaml, with: *with}
              - {id: last, run: x, in: a-box}
            """);
    assertThat(step(job, "b-make").place().container()).isEqualTo("b-box");
    assertThat(step(job, "b-deep-2").place().container()).isEqualTo("box");
    assertThat(step(job, "b-deep-2").place().dir()).hasToString("x/${{ steps.b-make.outputs.y }}");
    assertThat(job.fileSelections()).containsExactly(List.of("lib/helper.sh", "mine.txt"));
    assertThat(step(job, "a").inItsScope().map(Step::id)).contains("a-box", "a-deep-1");
  }

  @Test
  void mistakesAreShownInTheFileThatHasThem() throws Exception {
    jobs.write("loop.yaml", "steps: [{run: x}, {uses: ./loop.yaml}]");
    jobs.write(
        "wrong.yaml",
        "params: {n: 1, who: {help: a name}}\nsteps:\n  - {run: x, attempts: '${{ params.n }}', nods: head}");
    assertThat(
            jobs.problems(
                """
                steps:
                  - {uses: wrong.yaml, with: {n: many, who: a}}
                  - {uses: wrong.yaml, with: {n: "${{ run.id }}"}}
                  - {uses: wrong.yaml, with: {who: "${{ steps.later.outputs.x }}"}}
                  - {id: later, run: x}
                  - {uses: loop.yaml, artifacts: [x]}
                """))
        .satisfiesExactly(
            it -> assertThat(it).startsWith("job.yaml:2:").contains("\"n\" of \"with\"", "many"),
            it ->
                assertThat(it)
                    .startsWith("job.yaml:3:")
                    .contains("has no \"who\", which (a name) is required"),
            it ->
                assertThat(it)
                    .startsWith("job.yaml:3:")
                    .contains("is needed before the run starts"),
            it -> assertThat(it).startsWith("job.yaml:4:").contains("does not wait for"),
            it ->
                assertThat(it)
                    .startsWith("job.yaml:6:")
                    .contains("cannot be on a file of several steps"),
            it -> assertThat(it).startsWith("loop.yaml:1:").contains("is itself part of"),
            it -> assertThat(it).startsWith("wrong.yaml:3:").contains("Did you mean \"nodes\"?"));
  }

  @Test
  @Timeout(20)
  void filesThatMultiplyAreRefusedQuickly() throws Exception {
    for (int level = 0; level < 12; level++) {
      jobs.write(
          level + ".yaml",
          "steps: [%s]".formatted("{uses: %d.yaml},".formatted(level + 1).repeat(9)));
    }
    jobs.write("12.yaml", "steps: [run: x]");
    assertThat(jobs.problems("steps: [uses: 0.yaml]"))
        .singleElement()
        .asString()
        .contains("more than 2,000 steps");
  }

  @Test
  void anyTextReachesTheFilesCommandsAsItIs() throws Exception {
    jobs.write("inner.yaml", "params: {value: }\nsteps: [run: x]");
    jobs.write(
        "outer.yaml",
        "params: {text: }\nsteps: [{uses: inner.yaml, with: {value: '${{ params.text }}'}}]");
    var pieces =
        List.of("${{ run.id }}", "${{", "}}", "'", "\"", "\n", "$x", "é", " ", "1.10", "[a]", "#");
    var random = new Random(5);
    for (int i = 0; i < 100; i++) {
      String text = random.ints(4, 0, pieces.size()).mapToObj(pieces::get).collect(joining());
      Job job =
          jobs.param("given", text)
              .read(
                  "params: {given: }\nsteps: [{uses: outer.yaml, with: {text: '${{ params.given }}'}}]");
      assertThat(job.steps().get(0).place().env().get("value")).isEqualTo(Template.literal(text));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"jupyter", "tensorboard"})
  void builtInFilesAreServicesWhoseShellPassesShellCheck(String name) throws Exception {
    Step step = jobs.read("steps: [{uses: %s, with: {port: 7000}}]".formatted(name)).steps().get(0);
    assertThat(step.service()).isEqualTo(new Step.Service(7000, null, false, 7000));
    var shell = new StandIns(folder);
    shell.need("shellcheck");
    var check =
        Script.of("shellcheck --shell bash - <<<\"$text\"")
            .with("text", ((Action.Run) step.action()).script());
    assertThat(shell.run(check)).isEqualTo(new StandIns.Result(0, ""));
  }
}
