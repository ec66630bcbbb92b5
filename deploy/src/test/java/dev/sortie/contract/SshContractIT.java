package dev.sortie.contract;

import dev.sortie.rig.Lab;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;

class SshContractIT extends LabHostsContract {
  @AutoClose private static Lab lab;

  @BeforeAll
  static void start() {
    lab = new Lab(3);
  }

  @Override
  protected String cluster() {
    return lab.cluster() + "  count: 2\n";
  }
}
