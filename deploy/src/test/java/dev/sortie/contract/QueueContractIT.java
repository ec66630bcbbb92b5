package dev.sortie.contract;

import dev.sortie.rig.Lab;
import dev.sortie.rig.SharedGpus;
import dev.sortie.run.RunRef;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;

class QueueContractIT extends LabHostsContract {
  @AutoClose private static Lab lab;

  @BeforeAll
  static void start() {
    lab = SharedGpus.lab(3);
  }

  @Override
  protected String cluster() {
    return lab.cluster() + "  count: 2\n  gpus: 2\n";
  }

  @Override
  protected List<String> running(RunRef run) {
    return IntStream.rangeClosed(1, lab.size())
        .mapToObj(node -> SharedGpus.entries(lab, node))
        .flatMap(List::stream)
        .toList();
  }
}
