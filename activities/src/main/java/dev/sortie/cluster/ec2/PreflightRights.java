package dev.sortie.cluster.ec2;

import dev.sortie.job.Machines;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.DomainType;
import software.amazon.awssdk.services.ec2.model.Ec2Exception;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.IpPermission;
import software.amazon.awssdk.services.ec2.model.PlacementStrategy;
import software.amazon.awssdk.services.ec2.model.ResourceType;
import software.amazon.awssdk.services.ec2.model.RunInstancesRequest;
import software.amazon.awssdk.services.ec2.model.TagSpecification;
import software.amazon.awssdk.services.ec2.model.UserIdGroupPair;

/** Sends a run's calls as dry runs, which EC2 judges and does not carry out. */
final class PreflightRights {
  private static final String SUBJECT = "rights";
  private static final String NO_SUCH_ID = "-0123456789abcdef0";

  /** Well formed, and nobody has its private half. */
  private static final String PUBLIC_KEY =
      "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK6kffOJUDgdGQcHiaC4HOOfDWxN4gxQ7rBM7AQpDCta";

  private final Instances instances;
  private final Ec2Client ec2;
  private final Machines.Ec2 machines;

  /** Calls by name, whose refusal would be a run's too. */
  private final Map<String, Runnable> decisive = new LinkedHashMap<>();

  /** Calls on what is not made yet. A policy that goes by tags denies those, yet allows a run's. */
  private final Map<String, Runnable> tentative = new LinkedHashMap<>();

  PreflightRights(Instances instances, Machines.Ec2 machines) {
    this.instances = instances;
    this.machines = machines;
    ec2 = instances.ec2();
  }

  /** The real request, less the key pair and groups that a run would first make for itself. */
  Check toLaunch(InstanceRequest batch, String userData) {
    RunInstancesRequest real = batch.request(userData);
    String own = batch.blueprint().name();
    var request = real.toBuilder().dryRun(true).clientToken(null);
    if (own.equals(real.keyName())) {
      request.keyName(null);
    }
    if (real.placement() != null && own.equals(real.placement().groupName())) {
      request.placement(real.placement().toBuilder().groupName(null).build());
    }
    String what = batch + " in " + batch.placement().choice().zone().name();
    return refusal(() -> ec2.runInstances(request.build()))
        .map(e -> check("launch", what + ": " + Check.reason(e), endsALaunch(e)))
        .orElseGet(() -> Check.fine("launch", "a dry run passes for " + what));
  }

  /** What is made before a launch, and the release. */
  List<Check> aroundLaunch(Blueprint blueprint, boolean addresses) {
    if (machines.surroundings().keyName() == null) {
      addKeyPairCalls(blueprint);
    }
    if (blueprint.securityGroups().isEmpty()) {
      addSecurityGroupCalls(blueprint);
    }
    if (blueprint.name().equals(blueprint.placementGroup())) {
      addPlacementGroupCalls(blueprint);
    }
    if (addresses) {
      addAddressCalls(blueprint);
    }
    // Every release searches for all of these.
    decisive.put("DescribeInstances", () -> ec2.describeInstances(it -> it.dryRun(true)));
    decisive.put("DescribeAddresses", () -> ec2.describeAddresses(it -> it.dryRun(true)));
    decisive.put("DescribeKeyPairs", () -> ec2.describeKeyPairs(it -> it.dryRun(true)));
    decisive.put("DescribeSecurityGroups", () -> ec2.describeSecurityGroups(it -> it.dryRun(true)));
    decisive.put(
        "DescribePlacementGroups", () -> ec2.describePlacementGroups(it -> it.dryRun(true)));

    Optional<String> earlier = earlierInstance(blueprint.owner());
    var calls = earlier.isPresent() ? decisive : tentative;
    String id = earlier.orElse("i" + NO_SUCH_ID);
    calls.put(
        "TerminateInstances", () -> ec2.terminateInstances(it -> it.dryRun(true).instanceIds(id)));
    if (machines.release() == Machines.Release.STOP) {
      tentative.put(
          "StopInstances", () -> ec2.stopInstances(it -> it.dryRun(true).instanceIds(id)));
    }
    return send();
  }

  List<Check> toStartAndStop(Claim claim) {
    if (!claim.started().isEmpty()) {
      decisive.put(
          "StartInstances",
          () -> ec2.startInstances(it -> it.dryRun(true).instanceIds(claim.started())));
    }
    var toStop = machines.release() == Machines.Release.STOP ? claim.machines() : claim.started();
    if (!toStop.isEmpty() && machines.release() != Machines.Release.KEEP) {
      decisive.put(
          "StopInstances", () -> ec2.stopInstances(it -> it.dryRun(true).instanceIds(toStop)));
    }
    return send();
  }

  private void addKeyPairCalls(Blueprint blueprint) {
    decisive.put(
        "ImportKeyPair",
        () ->
            ec2.importKeyPair(
                it ->
                    it.dryRun(true)
                        .keyName(blueprint.name())
                        .publicKeyMaterial(SdkBytes.fromUtf8String(PUBLIC_KEY))
                        .tagSpecifications(tags(ResourceType.KEY_PAIR, blueprint))));
    tentative.put(
        "DeleteKeyPair",
        () -> ec2.deleteKeyPair(it -> it.dryRun(true).keyPairId("key" + NO_SUCH_ID)));
  }

  private void addSecurityGroupCalls(Blueprint blueprint) {
    decisive.put(
        "CreateSecurityGroup",
        () ->
            ec2.createSecurityGroup(
                it ->
                    it.dryRun(true)
                        .groupName(blueprint.name())
                        .description("A dry run")
                        .vpcId(blueprint.vpc())
                        .tagSpecifications(tags(ResourceType.SECURITY_GROUP, blueprint))));
    String id = "sg" + NO_SUCH_ID;
    var peers =
        IpPermission.builder()
            .ipProtocol("-1")
            .userIdGroupPairs(UserIdGroupPair.builder().groupId(id).build())
            .build();
    tentative.put(
        "AuthorizeSecurityGroupIngress",
        () ->
            ec2.authorizeSecurityGroupIngress(
                it -> it.dryRun(true).groupId(id).ipPermissions(peers)));
    tentative.put(
        "AuthorizeSecurityGroupEgress",
        () ->
            ec2.authorizeSecurityGroupEgress(
                it -> it.dryRun(true).groupId(id).ipPermissions(peers)));
    tentative.put(
        "DeleteSecurityGroup", () -> ec2.deleteSecurityGroup(it -> it.dryRun(true).groupId(id)));
  }

  private void addPlacementGroupCalls(Blueprint blueprint) {
    decisive.put(
        "CreatePlacementGroup",
        () ->
            ec2.createPlacementGroup(
                it ->
                    it.dryRun(true)
                        .groupName(blueprint.name())
                        .strategy(PlacementStrategy.CLUSTER)
                        .tagSpecifications(tags(ResourceType.PLACEMENT_GROUP, blueprint))));
    tentative.put(
        "DeletePlacementGroup",
        () -> ec2.deletePlacementGroup(it -> it.dryRun(true).groupName(blueprint.name())));
  }

  private void addAddressCalls(Blueprint blueprint) {
    decisive.put(
        "AllocateAddress",
        () ->
            ec2.allocateAddress(
                it ->
                    it.dryRun(true)
                        .domain(DomainType.VPC)
                        .tagSpecifications(tags(ResourceType.ELASTIC_IP, blueprint))));
    String id = "eipalloc" + NO_SUCH_ID;
    tentative.put(
        "AssociateAddress",
        () ->
            ec2.associateAddress(
                it -> it.dryRun(true).allocationId(id).networkInterfaceId("eni" + NO_SUCH_ID)));
    tentative.put(
        "ReleaseAddress", () -> ec2.releaseAddress(it -> it.dryRun(true).allocationId(id)));
  }

  /** One that bears the tags that a run's would. EC2 lists a terminated one for about an hour. */
  private Optional<String> earlierInstance(Blueprint.Owner owner) {
    try {
      return instances
          .matching(Tags.matching(Map.of(Tags.INSTALLATION, owner.installation())))
          .stream()
          .map(Instance::instanceId)
          .findFirst();
    } catch (SdkException reportedByItsDryRun) {
      return Optional.empty();
    }
  }

  private List<Check> send() {
    var checks = new ArrayList<Check>();
    var passed = new ArrayList<String>();
    var unknown = new ArrayList<String>();
    decisive.forEach(
        (name, call) ->
            refusal(call)
                .ifPresentOrElse(
                    e -> checks.add(check(SUBJECT, Check.reason(e), isDenial(e))),
                    () -> passed.add(name)));
    tentative.forEach((name, call) -> (refusal(call).isEmpty() ? passed : unknown).add(name));
    if (!passed.isEmpty()) {
      checks.add(0, Check.fine(SUBJECT, "a dry run passes for " + String.join(", ", passed)));
    }
    if (!unknown.isEmpty()) {
      checks.add(
          Check.notMade(
              SUBJECT,
              String.join(", ", unknown)
                  + ". EC2 judges these by what a run has yet to make. examples/first-ec2-run tries a release for a few cents."));
    }
    return checks;
  }

  private static Optional<SdkException> refusal(Runnable dryRun) {
    try {
      dryRun.run();
      return Optional.empty();
    } catch (SdkException e) {
      return e instanceof Ec2Exception answer && Ec2Errors.code(answer).equals("DryRunOperation")
          ? Optional.empty()
          : Optional.of(e);
    }
  }

  private static Check check(String subject, String text, boolean problem) {
    return problem ? Check.problem(subject, text) : Check.notMade(subject, text);
  }

  private static boolean isDenial(SdkException failure) {
    return failure instanceof Ec2Exception e && Ec2Errors.code(e).equals("UnauthorizedOperation");
  }

  /** After any other answer a run would try again, or elsewhere. */
  private static boolean endsALaunch(SdkException failure) {
    return failure instanceof Ec2Exception e
        && !Ec2Errors.passes(e)
        && !Ec2Errors.lacksCapacity(Ec2Errors.code(e))
        && !Ec2Errors.isOfPlace(Ec2Errors.code(e));
  }

  private TagSpecification tags(ResourceType type, Blueprint blueprint) {
    return Tags.on(type, blueprint.owner(), machines.launchTags(), Map.of());
  }
}
