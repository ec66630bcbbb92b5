package dev.sortie.cluster.ec2;

import dev.sortie.run.Blueprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.Address;
import software.amazon.awssdk.services.ec2.model.DomainType;
import software.amazon.awssdk.services.ec2.model.Ec2Exception;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.IpPermission;
import software.amazon.awssdk.services.ec2.model.IpRange;
import software.amazon.awssdk.services.ec2.model.Ipv6Range;
import software.amazon.awssdk.services.ec2.model.PlacementStrategy;
import software.amazon.awssdk.services.ec2.model.ResourceType;
import software.amazon.awssdk.services.ec2.model.TagSpecification;
import software.amazon.awssdk.services.ec2.model.UserIdGroupPair;

/**
 * What is made for a launch besides its instances: key pair, security group, placement group and
 * addresses. Each has a name or tag that a repeated call finds.
 */
record LaunchResources(Instances instances, Blueprint.Owner owner, Map<String, String> launchTags) {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** How long EC2 may deny the interface of an instance that it has just launched. */
  private static final Duration NEW_INTERFACES = Duration.ofMinutes(5);

  void importKey(String publicKey) {
    unlessThere(
        () ->
            ec2()
                .importKeyPair(
                    request ->
                        request
                            .keyName(owner.name())
                            .publicKeyMaterial(SdkBytes.fromUtf8String(publicKey))
                            .tagSpecifications(tags(ResourceType.KEY_PAIR))));
    awaitListed(() -> Leftover.Kind.KEY_PAIR.list(ec2(), Tags.of(owner)));
  }

  /** Returns its id. EFA needs the group to name itself both ways, whatever else it allows. */
  String makeSecurityGroup(String vpc, List<String> sshFrom) {
    unlessThere(
        () ->
            ec2()
                .createSecurityGroup(
                    request ->
                        request
                            .groupName(owner.name())
                            .description("The nodes of one Sortie run")
                            .vpcId(vpc)
                            .tagSpecifications(tags(ResourceType.SECURITY_GROUP))));
    String id = awaitListed(() -> Leftover.Kind.SECURITY_GROUP.list(ec2(), Tags.of(owner))).id();
    var peers =
        IpPermission.builder()
            .ipProtocol("-1")
            .userIdGroupPairs(UserIdGroupPair.builder().groupId(id).build())
            .build();
    var ssh =
        IpPermission.builder()
            .ipProtocol("tcp")
            .fromPort(22)
            .toPort(22)
            .ipRanges(
                sshFrom.stream()
                    .filter(it -> !it.contains(":"))
                    .map(it -> IpRange.builder().cidrIp(it).build())
                    .toList())
            .ipv6Ranges(
                sshFrom.stream()
                    .filter(it -> it.contains(":"))
                    .map(it -> Ipv6Range.builder().cidrIpv6(it).build())
                    .toList())
            .build();
    unlessThere(
        () ->
            ec2()
                .authorizeSecurityGroupIngress(
                    request -> request.groupId(id).ipPermissions(peers, ssh)));
    unlessThere(
        () ->
            ec2()
                .authorizeSecurityGroupEgress(request -> request.groupId(id).ipPermissions(peers)));
    return id;
  }

  void makePlacementGroup() {
    unlessThere(
        () ->
            ec2()
                .createPlacementGroup(
                    request ->
                        request
                            .groupName(owner.name())
                            .strategy(PlacementStrategy.CLUSTER)
                            .tagSpecifications(tags(ResourceType.PLACEMENT_GROUP))));
    awaitListed(() -> Leftover.Kind.PLACEMENT_GROUP.list(ec2(), Tags.of(owner)));
  }

  /** The call takes no client token, so a lost reply leaves a second address until the release. */
  void allocateAddresses(List<Integer> ranks) {
    Map<Integer, Address> known = addressesByRank();
    var made = new ArrayList<Integer>();
    try {
      for (int rank : ranks) {
        if (!known.containsKey(rank)) {
          var tags =
              Tags.on(
                  ResourceType.ELASTIC_IP,
                  owner,
                  launchTags,
                  Map.of(Tags.RANK, Integer.toString(rank)));
          ec2().allocateAddress(request -> request.domain(DomainType.VPC).tagSpecifications(tags));
          made.add(rank);
        }
      }
    } finally {
      // After a refusal too: the release follows at once, and goes by what is listed.
      instances.await(
          PATIENCE,
          "list the new addresses",
          () -> made.isEmpty() || addressesByRank().keySet().containsAll(made));
    }
  }

  Map<Integer, Address> addressesByRank() {
    var byRank = new HashMap<Integer, Address>();
    ec2().describeAddresses(request -> request.filters(Tags.of(owner))).addresses().stream()
        .sorted(Comparator.comparing(Address::allocationId))
        .forEach(it -> byRank.putIfAbsent(Integer.valueOf(Tags.value(it.tags(), Tags.RANK)), it));
    return byRank;
  }

  void associate(Address address, Instance instance) {
    String primary =
        instance.networkInterfaces().stream()
            .filter(it -> Objects.equals(it.privateIpAddress(), instance.privateIpAddress()))
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "EC2 does not yet list the interfaces of " + instance.instanceId()))
            .networkInterfaceId();
    if (!primary.equals(address.networkInterfaceId())) {
      instances.await(
          NEW_INTERFACES,
          "accept AssociateAddress for " + primary,
          () -> associated(address, primary));
    }
  }

  private boolean associated(Address address, String networkInterface) {
    try {
      ec2()
          .associateAddress(
              request ->
                  request
                      .allocationId(address.allocationId())
                      .networkInterfaceId(networkInterface)
                      .allowReassociation(true));
      return true;
    } catch (Ec2Exception e) {
      if (Ec2Errors.isUnknownId(e) || Ec2Errors.code(e).equals(Ec2Errors.WRONG_STATE)) {
        return false;
      }
      throw e;
    }
  }

  /**
   * A release finds things by their tags, so nothing counts as made before it can be found that
   * way.
   */
  private Leftover awaitListed(Supplier<List<Leftover>> lister) {
    var found = new ArrayList<Leftover>();
    instances.await(
        PATIENCE, "list what was made for " + owner.name(), () -> found.addAll(lister.get()));
    return found.get(0);
  }

  private static void unlessThere(Runnable creation) {
    try {
      creation.run();
    } catch (Ec2Exception e) {
      if (Ec2Errors.isUnknownId(e) && Ec2Errors.code(e).startsWith("InvalidGroup")) {
        throw new IllegalStateException("EC2 does not yet know the new security group", e);
      } else if (!Ec2Errors.code(e).endsWith(".Duplicate")) {
        throw e;
      }
    }
  }

  private TagSpecification tags(ResourceType type) {
    return Tags.on(type, owner, launchTags, Map.of());
  }

  private Ec2Client ec2() {
    return instances.ec2();
  }
}
