package dev.sortie.temporal;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.job.JobRequest;
import dev.sortie.job.Machines;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.settings.StepTypes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WorkersTest {
  private final Workers spread = new Workers(List.of("one", "two"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"provider: local | `local`", "provider: ec2, instance_type: m5.large | `ssh_from`"})
  void machinesThatOnlyOneHostCouldReachAreRefusedWhereWorkersAreOnSeveral(
      String cluster, String remedy) throws JobException {
    Machines machines = machines(cluster);
    assertThatThrownBy(() -> spread.requireAllReach(machines))
        .hasMessageContainingAll("workers on one, two", remedy);
    assertThatNoException().isThrownBy(() -> new Workers(List.of("one")).requireAllReach(machines));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "provider: ssh, hosts: [a]",
        "provider: ec2, instance_type: m5.large, ssh_from: [10.0.0.0/16]",
        "provider: ec2, instance_ids: [i-0123456789abcdef0]"
      })
  void othersAreTaken(String cluster) throws JobException {
    Machines machines = machines(cluster);
    assertThatNoException().isThrownBy(() -> spread.requireAllReach(machines));
  }

  private static Machines machines(String cluster) throws JobException {
    String job = "cluster: {%s}\nsteps: [{run: ls}]".formatted(cluster);
    return new JobReader(StepTypes.installed())
        .read(new JobRequest(null, job, Map.of(), null, null, null), Path.of("/"), name -> true)
        .cluster()
        .machines();
  }
}
