package dev.sortie.chaos;

import dev.sortie.rig.Sortie;
import java.nio.file.Path;
import java.util.Random;

/**
 * One lab and its engine, which take the {@link Scenarios} in turn until their share of the faults
 * has struck. SSH hosts with an even number are far away.
 */
record ChaosLab(boolean kubernetes, int number, int share, long seed, Path folder) {
  public static void main(String[] words) {
    var lab =
        new ChaosLab(
            Boolean.parseBoolean(words[0]),
            Integer.parseInt(words[1]),
            Integer.parseInt(words[2]),
            Long.parseLong(words[3]),
            Path.of(words[4]));
    try {
      lab.run().saveIn(lab.folder);
      System.exit(0);
    } catch (Exception | AssertionError e) {
      System.out.printf("lab %d has failed, and its files stay in %s%n", lab.number, lab.folder);
      e.printStackTrace(System.out);
      System.exit(1);
    }
  }

  Tally run() throws Exception {
    var tally = new Tally();
    // On Kubernetes a few faults then meet a replacement, and two labs play all five turns.
    int first = kubernetes ? Scenarios.FIRST_RECOVERY + 2 * number : number;
    try (ChaosCluster cluster = kubernetes ? new Pods() : new SshHosts(number % 2 == 0);
        var sortie = new Sortie(folder)) {
      cluster.logIn(sortie);
      var faults = new Faults(sortie, cluster, new Random(seed), tally, share);
      var scenarios = new Scenarios(sortie, cluster, faults, new Audit(sortie, cluster, tally));
      for (int round = 1; tally.faults() < share; round++) {
        String name = scenarios.play(first + round - 1, "round-" + round, round % 2 == 1);
        tally.add("rounds of " + name, 1);
        System.out.printf("lab %d, round %d: %s%n", number, round, tally);
      }
    }
    return tally;
  }
}
