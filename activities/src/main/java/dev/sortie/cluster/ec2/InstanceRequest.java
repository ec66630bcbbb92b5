package dev.sortie.cluster.ec2;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.cluster.ec2.internal.LaunchOption;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Placement;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.ec2.model.BlockDeviceMapping;
import software.amazon.awssdk.services.ec2.model.HttpTokensState;
import software.amazon.awssdk.services.ec2.model.InstanceNetworkInterfaceSpecification;
import software.amazon.awssdk.services.ec2.model.MarketType;
import software.amazon.awssdk.services.ec2.model.ResourceType;
import software.amazon.awssdk.services.ec2.model.RunInstancesRequest;
import software.amazon.awssdk.services.ec2.model.ShutdownBehavior;
import software.amazon.awssdk.services.ec2.model.SpotInstanceType;
import software.amazon.awssdk.services.ec2.model.TagSpecification;
import software.amazon.awssdk.services.ec2.model.VolumeType;

/**
 * The instances of one pool in one placement. Its request is made of recorded values alone: EC2
 * takes a repeated client token only with the very same parameters.
 */
record InstanceRequest(Machines.Ec2 machines, Blueprint blueprint, Placement placement, int place) {
  Pool pool() {
    return machines.pools().get(place);
  }

  Blueprint.Offer offer() {
    return blueprint.offer(place, placement.choice().type());
  }

  int count() {
    return (int) placement.ranks().stream().filter(rank -> machines.poolOf(rank) == place).count();
  }

  boolean spot() {
    return LaunchOption.isSpot(pool(), placement.choice());
  }

  Optional<Double> price() {
    return LaunchOption.price(pool(), offer(), placement.choice());
  }

  RunInstancesRequest request(String userData) {
    var request =
        RunInstancesRequest.builder()
            .clientToken("%s-%s-%s".formatted(blueprint.name(), placement.serial(), place))
            .minCount(count())
            .maxCount(count())
            .instanceType(offer().type())
            .imageId(offer().image())
            .keyName(
                Objects.requireNonNullElse(machines.surroundings().keyName(), blueprint.name()))
            .networkInterfaces(interfaces())
            .blockDeviceMappings(
                BlockDeviceMapping.builder()
                    .deviceName(offer().rootDevice())
                    .ebs(
                        ebs ->
                            ebs.volumeSize(offer().diskGb())
                                .volumeType(VolumeType.GP3)
                                .deleteOnTermination(true))
                    .build())
            // With one hop, a container on a bridge would never get its token.
            .metadataOptions(
                it -> it.httpTokens(HttpTokensState.REQUIRED).httpPutResponseHopLimit(2))
            .userData(Base64.getEncoder().encodeToString(userData.getBytes(UTF_8)))
            .tagSpecifications(tags());
    // Unlike types in one group make a lack of capacity likelier, so only those join that gain by
    // it.
    boolean grouped =
        pool().efa()
            || pool().reservation() != null
            || machines.surroundings().placementGroup() != null;
    // In a placement group it would miss the open reservation.
    String group =
        grouped && !LaunchOption.isReserved(pool(), offer(), placement.choice())
            ? blueprint.placementGroup()
            : null;
    if (group != null || offer().tenancy() != null) {
      request.placement(it -> it.groupName(group).tenancy(offer().tenancy()));
    }
    String profile = pool().iamProfile();
    if (profile != null) {
      request.iamInstanceProfile(
          it ->
              it.arn(profile.startsWith("arn:") ? profile : null)
                  .name(profile.startsWith("arn:") ? null : profile));
    }
    if (pool().reservation() != null) {
      request.capacityReservationSpecification(
          it ->
              it.capacityReservationTarget(
                  target -> target.capacityReservationId(pool().reservation())));
    }
    if (offer().block()) {
      request.instanceMarketOptions(it -> it.marketType(MarketType.CAPACITY_BLOCK));
    }
    // A persistent request could be stopped, but would launch again by itself after the release.
    return spot()
        ? request
            .instanceMarketOptions(
                it ->
                    it.marketType(MarketType.SPOT)
                        .spotOptions(
                            options ->
                                options
                                    .spotInstanceType(SpotInstanceType.ONE_TIME)
                                    .maxPrice(spotLimit())))
            .build()
        : request.instanceInitiatedShutdownBehavior(ShutdownBehavior.STOP).build();
  }

  /** EC2 takes the instance back when the price passes this. Null for no limit. */
  private @Nullable String spotLimit() {
    return placement.priceLimits().isEmpty()
        ? null
        : BigDecimal.valueOf(placement.priceLimits().get(place))
            .round(new MathContext(12))
            .setScale(6, RoundingMode.DOWN)
            .stripTrailingZeros()
            .toPlainString();
  }

  private List<InstanceNetworkInterfaceSpecification> interfaces() {
    var all = NetworkCards.of(offer()).stream().map(this::specify).toList();
    var primary = all.get(0);
    if (all.size() == 1 && machines.connect() == Machines.Connect.PUBLIC) {
      primary.associatePublicIpAddress(true);
    }
    if (offer().idleTcpSeconds() != null) {
      primary.connectionTrackingSpecification(
          it -> it.tcpEstablishedTimeout(offer().idleTcpSeconds()));
    }
    return all.stream().map(InstanceNetworkInterfaceSpecification.Builder::build).toList();
  }

  private InstanceNetworkInterfaceSpecification.Builder specify(Blueprint.Interface wanted) {
    return InstanceNetworkInterfaceSpecification.builder()
        .networkCardIndex(wanted.card())
        .deviceIndex(wanted.device())
        .interfaceType(wanted.type())
        .subnetId(placement.choice().zone().subnet())
        .groups(blueprint.securityGroups())
        .deleteOnTermination(true);
  }

  private List<TagSpecification> tags() {
    var types =
        new ArrayList<>(
            List.of(ResourceType.INSTANCE, ResourceType.VOLUME, ResourceType.NETWORK_INTERFACE));
    if (spot()) {
      types.add(ResourceType.SPOT_INSTANCES_REQUEST);
    }
    var release = Objects.requireNonNullElse(machines.release(), Machines.Release.TERMINATE);
    var more = Map.of(Tags.RELEASE, release.name().toLowerCase(Locale.ROOT));
    return types.stream()
        .map(type -> Tags.on(type, blueprint.owner(), machines.launchTags(), more))
        .toList();
  }

  @Override
  public String toString() {
    return "%s %s%s%s"
        .formatted(
            count(), spot() ? "spot " : "", offer().type(), offer().efas() > 0 ? " with EFA" : "");
  }
}
