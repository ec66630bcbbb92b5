package dev.sortie.cluster.ec2;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.job.Surroundings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.Ec2Exception;
import software.amazon.awssdk.services.ec2.model.IpPermission;
import software.amazon.awssdk.services.ec2.model.SecurityGroup;
import software.amazon.awssdk.services.ec2.model.Subnet;
import software.amazon.awssdk.services.ec2.model.VpcCidrBlockAssociation;
import software.amazon.awssdk.services.ec2.model.VpcCidrBlockStateCode;

/** Looks up where a launch can go, and checks the user's own parts of it. */
record Network(Ec2Client ec2, Surroundings wanted) {
  private static final String ALL_TRAFFIC = "-1";

  /** A security group takes 60 rules by default. */
  private static final int MOST_RANGES = 50;

  /**
   * At most one in each zone, all in one VPC, in the order in which to try them.
   *
   * @param ofSeveral whether the job's zones may be those of other regions
   */
  List<Subnet> subnets(boolean ofSeveral) throws ClusterFailure {
    List<Subnet> all = wanted.subnets().isEmpty() ? defaultSubnets() : namedSubnets();
    if (all.stream().map(Subnet::vpcId).distinct().count() > 1) {
      throw new ClusterFailure("the subnets are in several VPCs. List only one VPC's in `subnet`.");
    }
    var ordered = new ArrayList<>(wanted.zones().isEmpty() ? all : List.of());
    for (String zone : wanted.zones()) {
      Optional<Subnet> found =
          all.stream()
              .filter(
                  it -> zone.equals(it.availabilityZone()) || zone.equals(it.availabilityZoneId()))
              .findFirst();
      if (found.isEmpty() && !ofSeveral) {
        throw noSubnet(zone, all);
      }
      found.ifPresent(ordered::add);
    }
    if (ordered.isEmpty()) {
      throw noSubnet(String.join(" or ", wanted.zones()), all);
    }
    var zones = new HashSet<String>();
    return ordered.stream().filter(subnet -> zones.add(subnet.availabilityZone())).toList();
  }

  private static ClusterFailure noSubnet(String zone, List<Subnet> all) {
    return new ClusterFailure(
        "there is no subnet to use in zone %s, only in %s. Change `zones` or `subnet`."
            .formatted(zone, all.stream().map(Subnet::availabilityZone).toList()));
  }

  /** The ids of the user's groups. */
  List<String> securityGroups(String vpc, boolean efa) throws ClusterFailure {
    if (wanted.securityGroups().isEmpty()) {
      return List.of();
    }
    var all =
        ec2
            .describeSecurityGroupsPaginator(
                request ->
                    request.filters(Tags.filter("vpc-id", List.of(vpc))).maxResults(Instances.PAGE))
            .securityGroups()
            .stream()
            .toList();
    var groups = new ArrayList<SecurityGroup>();
    for (String name : wanted.securityGroups()) {
      groups.add(
          all.stream()
              .filter(it -> name.equals(it.groupId()) || name.equals(it.groupName()))
              .findFirst()
              .orElseThrow(
                  () ->
                      new ClusterFailure(
                          "%s has no security group %s. Check `security_groups`, or name a `subnet` in that group's VPC."
                              .formatted(vpc, name))));
    }
    if (efa
        && groups.stream()
            .noneMatch(
                it ->
                    namesItself(it, it.ipPermissions())
                        && namesItself(it, it.ipPermissionsEgress()))) {
      String id = groups.get(0).groupId();
      throw new ClusterFailure(
          """
          EFA needs a security group that allows all traffic from and to itself, and %1$s does not. Leave `security_groups` out, or run:
            aws ec2 authorize-security-group-ingress --group-id %1$s --protocol all --source-group %1$s
            aws ec2 authorize-security-group-egress --group-id %1$s --protocol all --source-group %1$s"""
              .formatted(id));
    }
    return groups.stream().map(SecurityGroup::groupId).toList();
  }

  /** The VPC's IPv4 ranges, or its subnets' where the identity may not ask for those. */
  List<String> ranges(String vpc, Consumer<String> notice) {
    try {
      return ec2.describeVpcs(request -> request.vpcIds(vpc)).vpcs().stream()
          .flatMap(it -> it.cidrBlockAssociationSet().stream())
          .filter(it -> it.cidrBlockState().state() == VpcCidrBlockStateCode.ASSOCIATED)
          .map(VpcCidrBlockAssociation::cidrBlock)
          .toList();
    } catch (Ec2Exception e) {
      if (Ec2Errors.passes(e)) {
        throw e;
      }
      notice.accept(
          "SSH is let in from the subnets of %s, since its own range is not known: %s"
              .formatted(vpc, Ec2Errors.text("DescribeVpcs", e)));
      return subnetsWith("vpc-id", vpc)
          .map(Subnet::cidrBlock)
          .filter(Objects::nonNull)
          .sorted()
          .limit(MOST_RANGES)
          .toList();
    }
  }

  void checkNames() {
    if (wanted.keyName() != null) {
      ec2.describeKeyPairs(request -> request.keyNames(wanted.keyName()));
    }
  }

  private List<Subnet> defaultSubnets() throws ClusterFailure {
    var subnets =
        subnetsWith("default-for-az", "true")
            .sorted(Comparator.comparing(Subnet::availabilityZone))
            .toList();
    if (subnets.isEmpty()) {
      throw new ClusterFailure(
          "this region has no default VPC. Name a `subnet`, or run `aws ec2 create-default-vpc`.");
    }
    return subnets;
  }

  private Stream<Subnet> subnetsWith(String filter, String value) {
    return ec2
        .describeSubnetsPaginator(
            request ->
                request.filters(Tags.filter(filter, List.of(value))).maxResults(Instances.PAGE))
        .subnets()
        .stream();
  }

  private List<Subnet> namedSubnets() {
    return ec2.describeSubnets(request -> request.subnetIds(wanted.subnets())).subnets().stream()
        .sorted(Comparator.comparing(subnet -> wanted.subnets().indexOf(subnet.subnetId())))
        .toList();
  }

  private static boolean namesItself(SecurityGroup group, List<IpPermission> rules) {
    return rules.stream()
        .filter(rule -> ALL_TRAFFIC.equals(rule.ipProtocol()))
        .flatMap(rule -> rule.userIdGroupPairs().stream())
        .anyMatch(pair -> group.groupId().equals(pair.groupId()));
  }
}
