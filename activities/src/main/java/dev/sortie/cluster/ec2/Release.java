package dev.sortie.cluster.ec2;

import dev.sortie.job.Machines;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.store.Home;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.InstanceLifecycleType;

/** Gives back what a claim owes, as far as the job's {@code release} wants it given back. */
record Release(Instances instances, Machines.Ec2 machines, Claim claim, Consumer<String> progress) {

  /** Returns what the user should know of what is left. */
  List<String> run(Home home, boolean failed) {
    Blueprint blueprint = claim.blueprint();
    if (blueprint == null) {
      stop(
          machines.release() == null
              ? claim.started()
              : machines.release() == Machines.Release.STOP ? claim.machines() : List.of());
      return List.of();
    }
    List<Instance> living =
        machines.terminates() && !failed
            ? List.of()
            : instances.describe(claim.machines()).values().stream()
                .filter(it -> !Instances.isGone(it))
                .toList();
    boolean asleep = machines.terminates() && living.stream().anyMatch(Instances::poweredItselfOff);
    List<String> kept =
        living.stream()
            .filter(
                it ->
                    !machines.terminates()
                        || (asleep && it.instanceLifecycle() != InstanceLifecycleType.SPOT))
            .map(Instance::instanceId)
            .sorted()
            .toList();
    new Termination(instances, blueprint.owner(), progress)
        .sparing(kept)
        .searchingFor(claim.unsettled() ? Termination.NEW_IDS : Duration.ZERO)
        .await(claim.launched(), Termination.OLD_IDS);
    var key = OwnKey.of(home, blueprint.owner());
    if (kept.isEmpty()) {
      new Fittings(instances, blueprint.owner()).remove();
      key.delete();
      return List.of();
    }
    if (machines.release() != Machines.Release.KEEP) {
      stop(kept);
    }
    return List.of(
        "%s %s%s"
            .formatted(
                String.join(", ", kept),
                asleep
                    ? "stay stopped, with their disks, since a node had powered itself off. `sortie gc` removes them."
                    : machines.release() == Machines.Release.KEEP
                        ? "are kept, and go on billing."
                        : "are stopped and kept.",
                Files.exists(key.fetch()) ? " Their key is " + key.file() : ""));
  }

  private void stop(List<String> ids) {
    new Shutdown(instances, ids).await(progress);
  }
}
