package dev.sortie.cluster.ec2;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.job.Surroundings;
import dev.sortie.rules.Capacity;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.ec2.model.CapacityReservation;
import software.amazon.awssdk.services.ec2.model.CapacityReservationState;
import software.amazon.awssdk.services.ec2.model.CapacityReservationTenancy;
import software.amazon.awssdk.services.ec2.model.CapacityReservationType;
import software.amazon.awssdk.services.ec2.model.Image;
import software.amazon.awssdk.services.ec2.model.InstanceTypeHypervisor;
import software.amazon.awssdk.services.ec2.model.InstanceTypeInfo;
import software.amazon.awssdk.services.ec2.model.Subnet;
import software.amazon.awssdk.services.ec2.model.Tenancy;

/** Looks up all that a launch needs, and refuses what could not work. Changes nothing. */
final class LaunchPlanner {
  /** EC2's longest, and its default before Nitro v6, which forgets a connection after 350 s. */
  private static final int IDLE_TCP_SECONDS = 432_000;

  /** Holds the default image, which comes with 75 GB, and training images while they unpack. */
  private static final int TRAINING_DISK_GB = 200;

  private final AwsAccount cloud;
  private final Machines.Ec2 machines;
  private final Images images;
  private final Availability availability;
  private final Outlooks outlooks;
  private final Map<String, InstanceTypeInfo> types = new HashMap<>();
  private final Consumer<String> notice;
  private final Map<String, Optional<Double>> prices = new HashMap<>();
  private final List<CapacityReservation> reservations = new ArrayList<>();

  LaunchPlanner(AwsAccount cloud, Machines.Ec2 machines, Consumer<String> notice) {
    this.notice = notice;
    this.cloud = cloud;
    this.machines = machines;
    images = new Images(cloud);
    availability = new Availability(cloud, notice);
    outlooks = new Outlooks(cloud, machines, availability);
  }

  /** Without the worker's variables, the plan only serves to tell a price, and lets nobody in. */
  Claim draw(
      Claim.Account account, Blueprint.Owner owner, @Nullable Map<String, String> environment)
      throws ClusterFailure {
    Map<String, Integer> byGpus = machines.gpus().isEmpty() ? Map.of() : typesWithTheGpus();
    var network = new Network(cloud.ec2(), machines.surroundings());
    List<Subnet> subnets = network.subnets(machines.regions().size() > 1);
    String vpc = subnets.get(0).vpcId();
    var offers = new ArrayList<List<Blueprint.Offer>>();
    for (Pool pool : machines.pools()) {
      offers.add(offers(pool, account.region(), byGpus));
    }
    List<String> groups = network.securityGroups(vpc, efa());
    network.checkNames();
    var blueprint =
        new Blueprint(
            owner,
            vpc,
            subnets.stream()
                .map(it -> new Blueprint.Zone(it.availabilityZone(), it.subnetId()))
                .toList(),
            groups,
            groups.isEmpty() && environment != null
                ? sshFrom(network, subnets.get(0), environment)
                : List.of(),
            placementGroup(owner),
            offers);
    if (Capacity.choices(blueprint, machines.pools()).isEmpty()) {
      throw new ClusterFailure(
          "none of the zones %s has the instances: %s. Change `zones`, `subnet` or `region`."
              .formatted(
                  blueprint.zones().stream().map(Blueprint.Zone::name).toList(),
                  offers.stream()
                      .flatMap(List::stream)
                      .map(it -> it.type() + " is in " + it.zones())
                      .distinct()
                      .collect(Collectors.joining(", "))));
    }
    Claim claim =
        new Claim(
            List.of(),
            List.of(),
            account,
            outlooks.withRoom(outlooks.withSpotPrices(blueprint), types::get),
            List.of(),
            false,
            Map.of());
    return byGpus.isEmpty() ? claim : claim.with(outlooks.shortlist(claim));
  }

  /** Reservations and quotas decide only where a whole cluster goes. */
  Claim refresh(Claim claim) {
    Blueprint priced = outlooks.withSpotPrices(Objects.requireNonNull(claim.blueprint()));
    if (!claim.machines().isEmpty() || !machines.choosesByPrice()) {
      return claim.with(priced);
    }
    describe(
        priced.offers().stream()
            .flatMap(List::stream)
            .map(Blueprint.Offer::type)
            .distinct()
            .toList());
    return claim.with(outlooks.withRoom(priced, types::get));
  }

  /** Those that suit every pool with {@code gpus}, each with its place in that list. */
  private Map<String, Integer> typesWithTheGpus() throws ClusterFailure {
    var suitable = new LinkedHashMap<String, Integer>();
    var objections = new ArrayList<ClusterFailure>();
    for (var match : GpuCatalog.of(cloud.ec2()).matching(machines.gpus(), notice).entrySet()) {
      InstanceTypeInfo type = match.getKey();
      try {
        for (Pool pool : machines.pools()) {
          if (!pool.gpus().isEmpty()) {
            imageIfSuitable(pool, type);
          }
        }
        types.put(type.instanceTypeAsString(), type);
        suitable.put(type.instanceTypeAsString(), match.getValue());
      } catch (ClusterFailure e) {
        objections.add(e);
      }
    }
    if (suitable.isEmpty()) {
      throw objections.get(0);
    }
    return suitable;
  }

  private Image imageIfSuitable(Pool pool, InstanceTypeInfo type) throws ClusterFailure {
    if (pool.efa() && !Boolean.TRUE.equals(type.networkInfo().efaSupported())) {
      throw new ClusterFailure(
          "%s has no EFA. Remove `efa`, or choose a type from: aws ec2 describe-instance-types --filters Name=network-info.efa-supported,Values=true"
              .formatted(type.instanceTypeAsString()));
    }
    return images.of(pool, type);
  }

  private List<Blueprint.Offer> offers(Pool pool, String region, Map<String, Integer> byGpus)
      throws ClusterFailure {
    CapacityReservation reservation = reservation(pool);
    List<String> names =
        reservation != null
            ? List.of(reservation.instanceType())
            : pool.gpus().isEmpty() ? pool.types() : List.copyOf(byGpus.keySet());
    Map<String, List<String>> zones =
        reservation == null
            ? availability.zones(names)
            : Map.of(names.get(0), List.of(reservation.availabilityZone()));
    // Of several regions, each may have only some of the types.
    List<String> offered = names.stream().filter(zones::containsKey).toList();
    Map<String, Integer> scores =
        machines.choosesByPrice() && pool.spot() != Pool.Spot.FALSE && !offered.isEmpty()
            ? availability.spotScores(region, offered, pool.count())
            : Map.of();
    var offers = new ArrayList<Blueprint.Offer>();
    for (String name : machines.regions().size() > 1 && !offered.isEmpty() ? offered : names) {
      InstanceTypeInfo type = type(name);
      var network = type.networkInfo();
      var image = imageIfSuitable(pool, type);
      int preference = pool.gpus().isEmpty() ? names.indexOf(name) : byGpus.getOrDefault(name, 0);
      var interfaces = NetworkCards.layOut(network, pool.efa());
      boolean dedicated =
          reservation != null && reservation.tenancy() == CapacityReservationTenancy.DEDICATED;
      boolean block =
          reservation != null
              && reservation.reservationType() == CapacityReservationType.CAPACITY_BLOCK;
      boolean ask = pool.pricePerHour() == null;
      offers.add(
          new Blueprint.Offer(
              name,
              image.imageId(),
              ImageUser.guess(image),
              image.rootDeviceName(),
              diskGb(pool, type, image),
              Objects.requireNonNullElse(network.maximumNetworkCards(), 1),
              (int) interfaces.stream().filter(it -> it.type() != null).count(),
              zones.getOrDefault(name, List.of()),
              block,
              ask && !block && !dedicated && pool.spot() != Pool.Spot.TRUE
                  ? prices.computeIfAbsent(name, cloud::listPrice).orElse(null)
                  : null,
              Map.of(),
              interfaces,
              isNitro(type) ? IDLE_TCP_SECONDS : null,
              dedicated ? Tenancy.DEDICATED.toString() : null,
              machines.choosesByPrice()
                  ? new Blueprint.Outlook(preference, scores, List.of(), false, false)
                  : null));
    }
    return offers;
  }

  private static int diskGb(Pool pool, InstanceTypeInfo type, Image image) {
    boolean trains = pool.image() == null || type.gpuInfo() != null || type.neuronInfo() != null;
    return Objects.requireNonNullElse(
        pool.diskGb(), Math.max(Images.rootSize(image), trains ? TRAINING_DISK_GB : 0));
  }

  /** Only these take a timeout for connection tracking. Bare metal names no hypervisor. */
  private static boolean isNitro(InstanceTypeInfo type) {
    return type.hypervisor() == InstanceTypeHypervisor.NITRO
        || Boolean.TRUE.equals(type.bareMetal());
  }

  private InstanceTypeInfo type(String name) throws ClusterFailure {
    if (!types.containsKey(name)) {
      describe(List.of(name));
    }
    return Optional.ofNullable(types.get(name))
        .orElseThrow(
            () ->
                new ClusterFailure(
                    "this region has no type %s. Check `instance_type`.".formatted(name)));
  }

  private void describe(List<String> names) {
    cloud
        .ec2()
        .describeInstanceTypesPaginator(request -> request.instanceTypesWithStrings(names))
        .instanceTypes()
        .forEach(type -> types.put(type.instanceTypeAsString(), type));
  }

  private @Nullable CapacityReservation reservation(Pool pool) throws ClusterFailure {
    String id = pool.reservation();
    if (id == null) {
      return null;
    }
    var found =
        cloud
            .ec2()
            .describeCapacityReservations(request -> request.capacityReservationIds(id))
            .capacityReservations()
            .stream()
            .findFirst()
            .orElseThrow(
                () ->
                    new ClusterFailure("there is no reservation %s in this region.".formatted(id)));
    if (found.state() != CapacityReservationState.ACTIVE) {
      throw new ClusterFailure(
          "the reservation %s is %s, not active. It runs from %s."
              .formatted(id, found.stateAsString(), found.startDate()));
    }
    if (!pool.types().contains(found.instanceType()) || found.totalInstanceCount() < pool.count()) {
      throw new ClusterFailure(
          "the reservation %s is for %s of %s. Change `instance_type` or `count`."
              .formatted(id, found.totalInstanceCount(), found.instanceType()));
    }
    reservations.add(found);
    return found;
  }

  /** Instances in a reservation must be in its placement group, or in none if it has none. */
  private @Nullable String placementGroup(Blueprint.Owner owner) throws ClusterFailure {
    String wanted = machines.surroundings().placementGroup();
    if (Surroundings.NO_GROUP.equals(wanted)) {
      return null;
    }
    if (wanted != null
        && reservations.stream()
            .anyMatch(it -> it.reservationType() == CapacityReservationType.CAPACITY_BLOCK)) {
      throw new ClusterFailure(
          "a capacity block cannot be used with a placement group. Remove `placement_group`.");
    }
    if (wanted == null && !reservations.isEmpty()) {
      String arn = reservations.get(0).placementGroupArn();
      return arn == null || arn.isEmpty() ? null : arn.substring(arn.indexOf('/') + 1);
    }
    if (wanted == null || wanted.equals(Surroundings.OWN_GROUP)) {
      return wanted != null || efa() ? owner.name() : null;
    }
    cloud.ec2().describePlacementGroups(request -> request.groupNames(wanted));
    return wanted;
  }

  private List<String> sshFrom(Network network, Subnet subnet, Map<String, String> environment)
      throws ClusterFailure {
    if (!machines.surroundings().sshFrom().isEmpty()) {
      return machines.surroundings().sshFrom();
    }
    if (machines.connect() == Machines.Connect.PUBLIC) {
      return List.of(OwnAddress.onTheInternet(environment));
    }
    // Through NAT the nodes see an address of the VPC; through a VPN or peering, this machine's.
    return Stream.concat(
            network.ranges(subnet.vpcId(), notice).stream(),
            Stream.of(OwnAddress.towards(subnet.cidrBlock())))
        .toList();
  }

  private boolean efa() {
    return machines.pools().stream().anyMatch(Pool::efa);
  }
}
