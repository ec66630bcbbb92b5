package dev.sortie.cluster.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.api.Script;
import dev.sortie.shell.internal.ShellFiles;
import dev.sortie.steps.StandIns;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a busy node, the time of a {@code read} runs out while a line is arriving. */
class JobScriptsTest {
  private static final String FUNCTIONS =
      """
      in_two() { printf %s "$1"; sleep 1.5; echo "$2"; }
      list_commands() { :; }
      list_own_processes() { :; }
      has_foreground_command() { false; }
      export -f in_two list_commands list_own_processes has_foreground_command
      """;

  private StandIns node;

  @BeforeEach
  void prepare(@TempDir Path root) throws Exception {
    node = new StandIns(root);
    node.need("timeout ssh-keygen");
  }

  @Test
  void residentObeysAnOrderThatArrivesInPieces() throws Exception {
    node.tool("sshd", "echo served");

    var result =
        run(
            "resident.sh",
            """
            mkfifo stdin said
            timeout 30 bash -c "$script" resident "$name" 0 0 node 1 <stdin >said &
            exec 3>stdin 4<said
            read -r -u 4 _
            cd "/tmp/$name"
            mkdir pipe-1 && : >pipe-1/in && mkfifo pipe-1/out
            in_two pi pe-1 >door
            timeout 20 cat pipe-1/out
            in_two e nd >door
            wait $!
            """);

    assertThat(result).isEqualTo(new StandIns.Result(0, "served\n"));
  }

  @Test
  void jobLogsTheWordsOfItsResidentsWhole() throws Exception {
    node.tool("squeue", "echo '1:00|node'");
    node.tool("scontrol", "echo node");
    node.tool("srun", "in_two r eady; in_two pre empted");

    var result =
        run(
            "batch.sh",
            """
            export name count=1 idle_seconds=60 warning_seconds=1 resident=: has_gpus=false
            bash -c "$script"
            """);

    assertThat(result).isEqualTo(new StandIns.Result(0, "ready\npreempted\n"));
  }

  private StandIns.Result run(String file, String test) throws Exception {
    return node.run(
        Script.of(FUNCTIONS + test)
            .with("name", "sortie-test-" + UUID.randomUUID())
            .with("script", ShellFiles.withoutComments(Sbatch.class, file)));
  }
}
