package dev.sortie.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.rig.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs jobs again and again under random faults. {@code dev/chaos} sets the three numbers. */
class ChaosIT {
  private static final long SEED = Long.getLong("chaos.seed", 1);
  private static final int LABS = Integer.getInteger("chaos.labs", 1);

  @TempDir Path folder;

  @Test
  void onSshNothingRunsTwiceAndNothingIsLostOrLeft() throws Exception {
    rage(false, Integer.getInteger("chaos.faults", 10));
  }

  @Test
  void onKubernetesNothingRunsTwiceAndNothingIsLostOrLeft() throws Exception {
    rage(true, Integer.getInteger("chaos.faults", 4));
  }

  private void rage(boolean kubernetes, int faults) throws Exception {
    System.out.printf("seed %d: %d faults in %d labs, under %s%n", SEED, faults, LABS, folder);
    Tally sum =
        LABS == 1
            ? new ChaosLab(kubernetes, 0, faults, SEED, folder).run()
            : inLabsSideBySide(kubernetes, faults);

    System.out.printf("seed %d in all: %s%n", SEED, sum);
    assertThat(sum.faults()).isEqualTo(faults);
  }

  /** Each has a JVM, since a lab takes its controller's whole network. */
  private Tally inLabsSideBySide(boolean kubernetes, int faults)
      throws IOException, InterruptedException {
    var seeds = new Random(SEED);
    var labs = new ArrayList<Process>();
    for (int number = 0; number < LABS; number++) {
      Path own = Files.createDirectory(folder.resolve("lab-" + number));
      labs.add(
          start(new ChaosLab(kubernetes, number, (faults + number) / LABS, seeds.nextLong(), own)));
    }
    var exits = new ArrayList<Integer>();
    for (Process lab : labs) {
      exits.add(lab.waitFor());
    }
    assertThat(exits).as("the labs' exit statuses, with seed %d", SEED).containsOnly(0);
    var sum = new Tally();
    for (int number = 0; number < LABS; number++) {
      sum.addFrom(folder.resolve("lab-" + number));
    }
    return sum;
  }

  private static Process start(ChaosLab lab) throws IOException {
    var command =
        List.of(
            Program.PROJECT.resolve("dev/isolated/bin/java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            System.getProperty("java.class.path"),
            ChaosLab.class.getName(),
            Boolean.toString(lab.kubernetes()),
            Integer.toString(lab.number()),
            Integer.toString(lab.share()),
            Long.toString(lab.seed()),
            lab.folder().toString());
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    new Thread(() -> process.inputReader().lines().forEach(System.out::println)).start();
    return process;
  }
}
