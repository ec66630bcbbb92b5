package dev.sortie.contract;

import dev.sortie.rig.Lab;
import dev.sortie.rig.OneTimeCode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Two hosts behind ControlMasters, and a spare to which ssh logs in by itself. */
class OpenSshContractIT extends LabHostsContract {
  @TempDir private static Path home;
  @AutoClose private static Lab lab;
  @AutoClose private static OneTimeCode masters;

  @BeforeAll
  static void start() throws IOException {
    lab = new Lab(3);
    masters = new OneTimeCode(lab, home, List.of(1, 2));
    masters.openAll();
  }

  @Override
  protected String cluster() {
    return lab.cluster() + "  count: 2\n  ssh_client: openssh\n";
  }

  @Override
  protected Map<String, String> variables() {
    return Map.of("HOME", home.toString());
  }
}
