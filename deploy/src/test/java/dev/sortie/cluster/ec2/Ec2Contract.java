package dev.sortie.cluster.ec2;

import dev.sortie.api.Provider;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.contract.ProviderContract;
import dev.sortie.job.Machines;
import dev.sortie.rig.Moto;
import dev.sortie.settings.ConfiguredProvider;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.services.ec2.model.Instance;

/** The contract with hardly a pause between two looks at EC2, where a release may take 150. */
abstract class Ec2Contract extends ProviderContract {
  @Override
  protected Provider open(ConfiguredProvider<?> configured, RunContext context) {
    var settings = (Machines.Ec2) configured.settings();
    var run =
        new Ec2Provider.Context(
            context.run(), context.home(), context.environment(), Optional::empty, context::notice);
    return new Ec2Nodes(
        settings,
        new Ec2Regions(
            settings,
            context,
            region ->
                new Ec2Provider(
                    settings,
                    run,
                    new PinnedAwsAccount(context.environment(), Optional::empty, region, null),
                    Duration.ofMillis(1))),
        context);
  }

  static List<String> running(Moto moto) {
    return moto
        .ec2()
        .describeInstances(
            request ->
                request.filters(it -> it.name("instance-state-name").values("pending", "running")))
        .reservations()
        .stream()
        .flatMap(reservation -> reservation.instances().stream())
        .map(Instance::instanceId)
        .toList();
  }
}
