package dev.sortie.named;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobReader;
import dev.sortie.run.RunRef;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import dev.sortie.upload.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FingerprintsTest {
  private static final String JOB =
      """
      params: {epochs: 1, version: 1, mirror: a}
      upload: code
      env: {INDEX: a, LOGS: "${{ run.id }}"}
      setup:
        - {id: packages, run: 'pip install -r ./requirements.txt "torch==$version"'}
        - {id: after, run: make}
        - {id: script, needs: [], run: bash fetch.sh}
        - {id: data, needs: [], uses: upload, with: {from: data}}
      """;

  @TempDir Path folder;
  private Map<String, String> first;
  private int runs;

  @BeforeEach
  void firstRun() throws Exception {
    write("code/requirements.txt", "numpy");
    write("code/fetch.sh", "curl $mirror");
    write("code/train.py", "");
    write("data/a", "");
    first = fingerprints(JOB, Map.of());
  }

  @Test
  void whatAStepDoesNotNameIsNoChange() throws Exception {
    write("code/train.py", "print()");
    assertThat(changed(JOB + "steps: [run: x]", Map.of("epochs", "2"))).isEmpty();
  }

  @Test
  void changeReachesTheStepAndThoseThatNeedIt() throws Exception {
    assertThat(changed(JOB, Map.of("version", "2"))).containsOnly("packages", "after");
    assertThat(changed(JOB, Map.of("mirror", "b"))).containsOnly("script");
    assertThat(changed(JOB.replace("make", "make all"), Map.of())).containsOnly("after");
    assertThat(changed(JOB.replace("INDEX: a", "INDEX: b"), Map.of())).hasSize(4);
    write("code/requirements.txt", "scipy");
    write("data/b", "");
    assertThat(changed(JOB, Map.of())).containsOnly("packages", "after", "data");
  }

  private List<String> changed(String job, Map<String, String> params) throws Exception {
    var now = fingerprints(job, params);
    return first.keySet().stream().filter(id -> !first.get(id).equals(now.get(id))).toList();
  }

  private Map<String, String> fingerprints(String text, Map<String, String> params)
      throws Exception {
    Job job =
        new JobReader(StepTypes.installed())
            .read(new JobRequest(null, text, params, null, null, null), folder, name -> true);
    var store = new Store(folder.resolve("store"));
    RunFolder run = store.folder(new RunRef("run" + ++runs, "key", null));
    for (List<String> patterns : job.fileSelections()) {
      Snapshot.take(store, run, folder, folder, patterns);
    }
    return Fingerprints.of(job, store, run);
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), text);
  }
}
