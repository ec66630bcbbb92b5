package dev.sortie.contract;

import dev.sortie.api.Machine;
import dev.sortie.rig.Lab;
import dev.sortie.run.RunRef;
import java.util.List;
import java.util.Map;

/** The contract of the ssh provider, on two lab nodes and a spare. */
abstract class LabHostsContract extends ProviderContract {
  @Override
  protected Map<String, String> variables() {
    return Map.of();
  }

  @Override
  protected int rankOf(Machine machine) {
    return List.of(Lab.address(1), Lab.address(2)).indexOf(machine.identity());
  }

  @Override
  protected List<String> running(RunRef run) {
    return List.of();
  }
}
