package dev.sortie.cluster.ec2;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;

import dev.sortie.command.Threads;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.ec2.model.CapacityReservation;
import software.amazon.awssdk.services.ec2.model.CapacityReservationInstancePlatform;
import software.amazon.awssdk.services.ec2.model.CapacityReservationTenancy;
import software.amazon.awssdk.services.ec2.model.CapacityReservationType;
import software.amazon.awssdk.services.ec2.model.InstanceMatchCriteria;
import software.amazon.awssdk.services.ec2.model.InstanceTypeInfo;
import software.amazon.awssdk.services.ec2.model.InstanceTypeOffering;
import software.amazon.awssdk.services.ec2.model.LocationType;

/**
 * What one region says of the chances of a launch. Scores, reservations and quotas are only advice:
 * where AWS does not tell one, that costs a notice.
 */
final class Availability {
  private final AwsAccount cloud;
  private final Consumer<String> notice;
  private final Set<String> refused = new HashSet<>();
  private @Nullable Quotas quotas;
  private @Nullable List<CapacityReservation> reservations;

  Availability(AwsAccount cloud, Consumer<String> notice) {
    this.cloud = cloud;
    this.notice = notice;
  }

  /** By type. One that no zone offers is left out. */
  Map<String, List<String>> zones(List<String> types) {
    return cloud
        .ec2()
        .describeInstanceTypeOfferingsPaginator(
            request ->
                request
                    .locationType(LocationType.AVAILABILITY_ZONE)
                    .maxResults(Instances.PAGE)
                    .filters(Tags.filter("instance-type", types)))
        .instanceTypeOfferings()
        .stream()
        .sorted(Comparator.comparing(InstanceTypeOffering::location))
        .collect(
            groupingBy(
                InstanceTypeOffering::instanceTypeAsString,
                mapping(InstanceTypeOffering::location, toList())));
  }

  /**
   * By zone, for any of these types. They are asked about together, since AWS limits how many
   * different questions an account may ask in a day.
   */
  Map<String, Integer> spotScores(String region, List<String> types, int count) {
    return ifAnswered(
            "spot placement scores",
            () -> {
              var names = new HashMap<String, String>();
              cloud
                  .ec2()
                  .describeAvailabilityZones()
                  .availabilityZones()
                  .forEach(it -> names.put(it.zoneId(), it.zoneName()));
              Map<String, Integer> scores = new TreeMap<>();
              cloud
                  .ec2()
                  .getSpotPlacementScoresPaginator(
                      request ->
                          request
                              .instanceTypes(types)
                              .targetCapacity(count)
                              .singleAvailabilityZone(true)
                              .regionNames(region))
                  .spotPlacementScores()
                  .stream()
                  .filter(it -> names.containsKey(it.availabilityZoneId()))
                  .forEach(it -> scores.put(names.get(it.availabilityZoneId()), it.score()));
              return Optional.of(scores);
            })
        .orElse(Map.of());
  }

  /** By zone, how many instances the reservations have room for that a launch gets unasked. */
  Map<String, Integer> reserved(String type) {
    if (reservations == null) {
      reservations =
          ifAnswered("reservations", () -> Optional.of(openReservations())).orElse(List.of());
    }
    return reservations.stream()
        .filter(it -> type.equals(it.instanceType()))
        .collect(
            toMap(
                CapacityReservation::availabilityZone,
                CapacityReservation::availableInstanceCount,
                Integer::sum,
                TreeMap::new));
  }

  /** See {@link Quotas#room}. */
  Optional<Integer> room(InstanceTypeInfo type, boolean spot) {
    return ifAnswered(
        "quotas",
        () -> {
          if (quotas == null) {
            quotas = new Quotas(new Instances(cloud::ec2, Instances.PAUSE), cloud.quotas());
          }
          return quotas.room(type, spot);
        });
  }

  private List<CapacityReservation> openReservations() {
    return cloud
        .ec2()
        .describeCapacityReservationsPaginator(
            request ->
                request.filters(Tags.filter("state", List.of("active"))).maxResults(Instances.PAGE))
        .capacityReservations()
        .stream()
        .filter(
            it ->
                it.instanceMatchCriteria() == InstanceMatchCriteria.OPEN
                    && it.instancePlatform() == CapacityReservationInstancePlatform.LINUX_UNIX
                    && it.tenancy() == CapacityReservationTenancy.DEFAULT
                    && it.reservationType() != CapacityReservationType.CAPACITY_BLOCK
                    && Objects.toString(it.placementGroupArn(), "").isEmpty())
        .toList();
  }

  private <T> Optional<T> ifAnswered(String subject, Supplier<Optional<T>> question) {
    try {
      return refused.contains(subject) ? Optional.empty() : question.get();
    } catch (SdkException e) {
      Threads.checkInterrupt();
      refused.add(subject);
      notice.accept("%s are not known: %s".formatted(subject, Check.reason(e)));
      return Optional.empty();
    }
  }
}
