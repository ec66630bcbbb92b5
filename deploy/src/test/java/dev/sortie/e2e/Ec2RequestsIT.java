package dev.sortie.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.Ec2Provider;
import dev.sortie.cluster.ec2.Inventory;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.reader.JobReader;
import dev.sortie.rig.AwsProxy;
import dev.sortie.rig.AwsProxy.Call;
import dev.sortie.rig.AwsProxy.Reply;
import dev.sortie.rig.Ec2Gaps;
import dev.sortie.rig.Moto;
import dev.sortie.rules.Capacity;
import dev.sortie.run.Claim;
import dev.sortie.run.Json;
import dev.sortie.run.Placed;
import dev.sortie.run.Placement;
import dev.sortie.run.RunRef;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Home;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.ec2.model.Tag;

/**
 * What the provider asks of EC2 and what it refuses, with no engine. Moto forgets most of a
 * request.
 */
class Ec2RequestsIT {
  private static final AtomicInteger RUNS = new AtomicInteger();

  @AutoClose static Moto moto;
  @AutoClose static AwsProxy proxy;
  private static Ec2Gaps gaps;

  private final String run = "run" + RUNS.incrementAndGet();
  @TempDir Path home;
  private final List<String> progress = new ArrayList<>();
  private Machines.Ec2 machines;
  private Ec2Provider provider;
  private Claim claim;

  @BeforeAll
  static void start() throws IOException {
    moto = new Moto();
    proxy = new AwsProxy(moto);
    gaps = new Ec2Gaps(moto);
    proxy.add(gaps);
  }

  @Test
  void everyCardGetsAnEfaAndEverythingItsTags() throws Exception {
    launch(
        "instance_type: p4d.24xlarge, count: 2, efa: true, disk_gb: 500, iam_profile: sortie-trainer, ssh_from: [198.51.100.1, '2001:db8::/32']");

    Call call = request();
    assertThat(
            IntStream.rangeClosed(1, 5)
                .mapToObj(
                    i ->
                        call.all(
                                "NetworkInterface."
                                    + i
                                    + ".(DeviceIndex|InterfaceType|NetworkCardIndex)")
                            .toString()))
        .containsExactly(
            "[0, 0]",
            "[1, efa-only, 0]",
            "[0, efa-only, 1]",
            "[0, efa-only, 2]",
            "[0, efa-only, 3]");
    assertThat(call.all(".*SubnetId"))
        .hasSize(5)
        .containsOnly(claim.blueprint().zones().get(0).subnet());
    assertThat(call.all(".*AssociatePublicIpAddress")).isEmpty();
    assertThat(call.all("TagSpecification.*ResourceType"))
        .containsExactly("instance", "volume", "network-interface");
    assertThat(call.params())
        .containsAllEntriesOf(
            Map.of(
                "MinCount", "2",
                "Placement.GroupName", "sortie-" + run,
                "MetadataOptions.HttpTokens", "required",
                "BlockDeviceMapping.1.Ebs.VolumeSize", "500",
                "IamInstanceProfile.Name", "sortie-trainer",
                "InstanceInitiatedShutdownBehavior", "stop"));
    assertThat(Base64.getDecoder().decode(call.params().get("UserData"))).hasSizeLessThan(16_384);
    assertThat(proxy.calls(run))
        .filteredOn(it -> it.action().matches("(Create|Import|Allocate|Run).*"))
        .hasSize(6)
        .allSatisfy(
            it ->
                assertThat(it.tags())
                    .containsKey("sortie:installation")
                    .containsEntry("sortie:key", run));
    assertThat(proxy.calls(run, "AuthorizeSecurityGroupIngress").get(0).all(".*CidrIp.*"))
        .containsExactly("198.51.100.1/32", "2001:db8::/32");
    String group = claim.blueprint().securityGroups().get(0);
    assertThat(
            claim("instance_type: p4d.24xlarge, efa: true, security_groups: " + group)
                .blueprint()
                .securityGroups())
        .as("Sortie's own group passes its own test")
        .containsExactly(group);
  }

  @Test
  void singleCardGetsOneEfaWithAPublicAddress() throws Exception {
    launch("instance_type: p3dn.24xlarge, efa: true, placement_group: false, spot: true");

    assertThat(request().all("NetworkInterface.*(InterfaceType|PublicIpAddress)"))
        .containsExactly("true", "efa");
    assertThat(request().all("InstanceMarketOptions.*")).containsExactly("spot", "one-time");
    assertThat(request().all("Placement.*|InstanceInitiated.*")).isEmpty();
    assertThat(proxy.calls(run, "AllocateAddress")).isEmpty();
    assertThat(proxy.calls(run, "DescribeSpotPriceHistory")).hasSize(1);
  }

  @Test
  void cardsThatHoldOneInterfaceGetOneEach() throws Exception {
    String zone =
        "<instanceTypeOfferingSet><item><instanceType>hpc6id.32xlarge</instanceType><location>us-east-1a</location></item></instanceTypeOfferingSet>";
    try (var offered =
        proxy.answer("DescribeInstanceTypeOfferings", call -> Reply.ok(call, zone))) {
      launch("instance_type: hpc6id.32xlarge, efa: true");
    }

    assertThat(request().all("NetworkInterface.*(DeviceIndex|InterfaceType|NetworkCardIndex)"))
        .containsExactly("0", "efa", "0", "0", "efa-only", "1");
  }

  @Test
  void nitroTracksIdleConnectionsForDaysAndTheDefaultImageGetsRoom() throws Exception {
    launch(
        "groups: {a: {count: 1, instance_type: p4d.24xlarge, efa: true}, b: {count: 1, instance_type: t2.micro, image: ami-785db401}}");

    assertThat(proxy.calls(run, "RunInstances"))
        .map(it -> it.all(".*(VolumeSize|TcpEstablishedTimeout)"))
        .containsExactly(List.of("200", "432000"), List.of("15"));
    assertThat(request().params())
        .containsKey("NetworkInterface.1.ConnectionTrackingSpecification.TcpEstablishedTimeout");
  }

  @Test
  void blueprintOfFormatOneIsLaunchedWithNoneOfTheLaterChoices() throws Exception {
    JsonNode stored =
        Json.MAPPER.valueToTree(
            claim("instance_type: p4d.24xlarge, efa: true").with(provider.provide(claim)));
    ((ObjectNode) stored).remove("holder");
    ((ObjectNode) stored.at("/blueprint/offers/0/0"))
        .remove(List.of("interfaces", "idle_tcp_seconds", "tenancy"));
    claim = Json.MAPPER.treeToValue(stored, Claim.class);

    place();

    assertThat(request().all(".*(Tenancy|ConnectionTracking.*)")).isEmpty();
    assertThat(request().all("NetworkInterface.*DeviceIndex"))
        .containsExactly("0", "1", "0", "0", "0");
  }

  @Test
  void dedicatedReservationIsLaunchedWithItsTenancy() throws Exception {
    String dedicated =
        "<capacityReservationSet><item><instanceType>m5.large</instanceType><availabilityZone>us-east-1b</availabilityZone>"
            + "<state>active</state><totalInstanceCount>1</totalInstanceCount><tenancy>dedicated</tenancy></item></capacityReservationSet>";
    try (var reserved =
        proxy.answer("DescribeCapacityReservations", call -> Reply.ok(call, dedicated))) {
      launch("instance_type: m5.large, capacity_reservation: cr-0a");
    }

    assertThat(request().params()).containsEntry("Placement.Tenancy", "dedicated");
  }

  @Test
  void privateConnectionIsLetInFromTheVpcOrFailingThatItsSubnets() throws Exception {
    // Of loopback, to which this machine always has a route.
    String vpc = moto.ec2().createVpc(it -> it.cidrBlock("127.8.0.0/16")).vpc().vpcId();
    String subnet =
        moto.ec2()
            .createSubnet(
                it -> it.vpcId(vpc).cidrBlock("127.8.1.0/24").availabilityZone("us-east-1a"))
            .subnet()
            .subnetId();
    moto.ec2().createSubnet(it -> it.vpcId(vpc).cidrBlock("127.8.2.0/24"));
    String keys = "instance_type: m5.large, connect: private, subnet: " + subnet;

    assertThat(claim(keys).blueprint().sshFrom()).containsExactly("127.8.0.0/16", "127.0.0.1/32");
    assertThat(progress).isEmpty();
    try (var denied =
        proxy.answer("DescribeVpcs", call -> Reply.error(403, "UnauthorizedOperation"))) {
      assertThat(claim(keys).blueprint().sshFrom())
          .containsExactly("127.8.1.0/24", "127.8.2.0/24", "127.0.0.1/32");
    }
    assertThat(progress).singleElement().asString().contains("DescribeVpcs");
  }

  @Test
  void listsArePagedAndTheKeyPairIsDeletedByItsId() throws Exception {
    launch(
        "instance_type: m5.large, spot: true, image: 'Deep Learning*', security_groups: default");

    assertThat(provider.release(claim, false)).isEmpty();

    var lists =
        proxy.calls(run).stream()
            .filter(
                it ->
                    it.action()
                        .matches(
                            "Describe(Images|Instances|InstanceTypeOfferings|SecurityGroups|SpotPriceHistory|Subnets)"))
            .toList();
    assertThat(lists.stream().map(Call::action).distinct()).hasSize(6);
    assertThat(lists).allMatch(it -> it.params().containsKey("MaxResults"));
    assertThat(proxy.calls(run, "DeleteKeyPair").get(0).params())
        .containsKey("KeyPairId")
        .doesNotContainKey("KeyName");
    assertThat(inventory().holdings()).isEmpty();
  }

  @Test
  void addressWaitsForTheNewInterfaceAndIsReleased() throws Exception {
    launch("instance_type: p4d.24xlarge, efa: true");
    try (var lagging =
        proxy.answer(
            "AssociateAddress",
            call ->
                proxy.calls(run, call.action()).size() == 1
                    ? Reply.error(400, "InvalidNetworkInterfaceID.NotFound")
                    : null)) {
      assertThat(provider.machines(claim)).hasSize(1);
    }

    assertThat(proxy.calls(run, "AssociateAddress")).hasSize(2);
    assertThat(provider.release(claim, false)).isEmpty();
    assertThat(inventory().holdings()).isEmpty();
  }

  @Test
  void addressThatIsNotYetListedWhenTheNextIsRefusedIsReleased() throws Exception {
    claim("instance_type: p4d.24xlarge, count: 2, efa: true");
    try (var quota =
            proxy.answer(
                "AllocateAddress",
                call ->
                    proxy.calls(run, call.action()).size() == 2
                        ? Reply.error(400, "AddressLimitExceeded")
                        : null);
        var lagging =
            proxy.answer(
                "DescribeAddresses",
                call ->
                    proxy.calls(run, call.action()).size() <= 2
                        ? Reply.ok(call, "<addressesSet/>")
                        : null)) {
      assertThatThrownBy(() -> provider.provide(claim)).hasMessageContaining("Elastic IP");
      provider.release(claim, true);
    }

    assertThat(proxy.calls(run, "ReleaseAddress")).hasSize(1);
    assertThat(inventory().holdings()).isEmpty();
  }

  @Test
  void gcFindsWhatARefusedCleanUpHasLeftAlsoWhileAListIsRefused() throws Exception {
    launch("instance_type: m5.large");
    var reasons = new ArrayList<String>();
    try (var list =
            proxy.answer(
                "DescribePlacementGroups", call -> Reply.error(403, "UnauthorizedOperation"));
        var delete =
            proxy.answer(
                "DeleteSecurityGroup", call -> Reply.error(403, "UnauthorizedOperation"))) {
      assertThat(provider.release(claim, false)).hasSize(2);

      assertThat(inventory().holdings(reasons::add))
          .flatMap(Inventory.Holding::items)
          .map(Inventory.Item::id)
          .isEqualTo(claim.blueprint().securityGroups());
      assertThatThrownBy(() -> inventory().remove(claim.blueprint().owner(), progress::add))
          .hasMessageContaining("DeleteSecurityGroup");
    }
    assertThat(reasons).singleElement().asString().contains("DescribePlacementGroups");
  }

  @Test
  void spotQuotaPassesWhileItMayCountAnInstanceThatWasJustTerminated() throws Exception {
    launch("instance_type: m5.large, spot: true");
    provider.retire(claim, claim.machines().get(0));

    try (var full =
        proxy.answer("RunInstances", call -> Reply.error(400, "MaxSpotInstanceCountExceeded"))) {
      assertThat(place().outcome()).isEqualTo(Placed.Outcome.PASSING);
    }
  }

  @Test
  void instanceThatFallsByEc2sOwnFaultIsWorthAnotherLaunch() throws Exception {
    try (var falling =
        proxy.add(
            (call, next) -> {
              Reply reply = next.apply(call);
              if (call.action().equals("RunInstances")) {
                moto.ec2().terminateInstances(it -> it.instanceIds(reply.texts("instanceId")));
              }
              return new Reply(
                  reply.status(),
                  reply.body().replace("Client.UserInitiatedShutdown", "Server.InternalError"));
            })) {
      assertThat(launch("instance_type: m5.large").outcome()).isEqualTo(Placed.Outcome.PASSING);
    }
  }

  @Test
  void imageByNameIsTheNewestAndTellsTheUser() throws Exception {
    moto.image("debian-12-old");
    Instant made = Instant.now();
    await("the next second").until(() -> Instant.now().getEpochSecond() > made.getEpochSecond());
    String newest = moto.image("debian-12-new");

    var offer = claim("instance_type: m5.large, image: 'debian-12-*'").blueprint().offer(0, 0);

    assertThat(List.of(offer.image(), offer.user())).containsExactly(newest, "admin");
  }

  @Test
  void capacityBlockIsLaunchedInItsZoneWithNoPlacementGroup() throws Exception {
    String block =
        "<capacityReservationSet><item><instanceType>p4d.24xlarge</instanceType><availabilityZone>us-east-1b</availabilityZone>"
            + "<state>active</state><totalInstanceCount>2</totalInstanceCount><reservationType>capacity-block</reservationType></item></capacityReservationSet>";
    String keys = "instance_type: p4d.24xlarge, efa: true, capacity_reservation: cr-0a, ";
    try (var reserved =
        proxy.answer("DescribeCapacityReservations", call -> Reply.ok(call, block))) {
      assertThatThrownBy(() -> claim(keys + "placement_group: true"))
          .hasMessageContaining("Remove `placement_group`");
      assertThatThrownBy(() -> claim(keys + "count: 3"))
          .hasMessageContaining("is for 2 of p4d.24xlarge");

      launch(keys);
    }

    assertThat(progress.get(0)).contains("us-east-1b", "price unknown");
    assertThat(request().all("InstanceMarketOptions.*|CapacityReservation.*|Placement.*"))
        .containsExactly("cr-0a", "capacity-block");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          instance_type: m5.large, efa: true                              | m5.large has no EFA. Remove `efa`
          instance_type: p4d.24xlarge, efa: true, security_groups: default | authorize-security-group-egress
          instance_type: m5.large, security_groups: none-such             | has no security group none-such
          instance_type: m5.large, zones: us-east-1z                      | no subnet to use in zone us-east-1z
          instance_type: p4d.24xlarge, zones: us-east-1e                  | p4d.24xlarge is in [us-east-1a
          instance_type: z9.huge                                          | z9.huge
          instance_type: m5.large, image: /sortie/none                      | no SSM parameter /sortie/none
          instance_type: m5.large, image: none-such-*                     | has no x86_64 image none-such-*
          instance_type: m5.large, disk_gb: 1                             | Raise `disk_gb`
          instance_type: m5.large, key_name: none-such                    | InvalidKeyPair.NotFound
          instance_type: m5.large, placement_group: none-such             | InvalidPlacementGroup.Unknown
          tags: {team: none}                                              | tagged {team=none}, and us-east-1 has 0
          """)
  void whatCannotWorkIsRefusedBeforeAnythingIsMade(String keys, String message) {
    assertThatThrownBy(() -> claim(keys))
        .isInstanceOf(ClusterFailure.class)
        .hasMessageContaining(message);
    assertThat(proxy.calls(run)).allMatch(call -> call.action().matches("(Describe|Get).*"));
  }

  @ParameterizedTest
  @CsvSource({
    "false, 400, VcpuLimitExceeded, REFUSED, \"Running On-Demand P instances\"",
    "true, 400, MaxSpotInstanceCountExceeded, REFUSED, \"All P Spot Instance Requests\"",
    "prefer, 400, MaxSpotInstanceCountExceeded, NO_CAPACITY, 1 spot p4d.24xlarge",
    "false, 403, UnauthorizedOperation, REFUSED, ec2:RunInstances is denied",
    "false, 500, InsufficientInstanceCapacity, NO_CAPACITY, InsufficientInstanceCapacity",
    "false, 400, Unsupported, NOT_HERE, Unsupported",
    "false, 400, InvalidPlacementGroup.InUse, PASSING, InvalidPlacementGroup.InUse"
  })
  void refusalsAreToldFromLackOfCapacity(
      String spot, int status, String code, Placed.Outcome outcome, String text) throws Exception {
    try (var failing = proxy.answer("RunInstances", call -> Reply.error(status, code))) {
      Placed placed = launch("instance_type: p4d.24xlarge, spot: " + spot);

      assertThat(placed.outcome()).isEqualTo(outcome);
      assertThat(placed.answer()).contains(text);
    }
  }

  @Test
  void priceThatCannotBeHadBlocksNothingAndAGivenOneIsNotAskedFor() throws Exception {
    try (var failing =
        proxy.answer("GetProducts", call -> Reply.error(403, "AccessDeniedException"))) {
      launch("instance_type: m5.large, groups: {a: 1, b: {count: 1, price_per_hour: $2.5}}");
    }

    assertThat(progress.get(0)).contains("price unknown");
    assertThat(claim.prices()).containsExactly(Map.entry(claim.machines().get(1), 2.5));
    assertThat(proxy.calls(run, "GetProducts")).hasSize(1);
  }

  @Test
  void instancesFoundByTagKeepTheirRanksAndEachServesOneGroup() throws Exception {
    var ids = new ArrayList<String>();
    for (String name : List.of("node-10", "node-2", "node-1")) {
      ids.add(moto.stoppedInstance("10.77.0.100"));
      var tags =
          Map.of("Name", name, "team", "found", "role", name.equals("node-1") ? "ps" : "any");
      tags.forEach(
          (key, value) ->
              moto.ec2()
                  .createTags(
                      request ->
                          request
                              .resources(ids.get(ids.size() - 1))
                              .tags(Tag.builder().key(key).value(value).build())));
    }

    assertThat(claim("tags: {team: found}").machines())
        .containsExactly(ids.get(2), ids.get(1), ids.get(0));
    assertThat(
            claim("tags: {team: found}, groups: {worker: 2, ps: {count: 1, tags: {role: ps}}}")
                .machines())
        .containsExactly(ids.get(1), ids.get(0), ids.get(2));
  }

  @Test
  void releaseInAnotherAccountIsNotTakenForDone() throws Exception {
    launch("instance_type: m5.large");
    String other =
        "<GetCallerIdentityResult><Account>111111111111</Account></GetCallerIdentityResult>";
    try (var moved = proxy.answer("GetCallerIdentity", call -> Reply.ok(call, other))) {
      assertThatThrownBy(() -> provider.release(claim, false))
          .hasMessageContaining("now belong to account 111111111111");
    }
    assertThat(moto.states(claim.machines())).containsExactly("running");

    provider.release(claim, false);

    assertThat(moto.states(claim.machines())).containsExactly("terminated");
  }

  private Claim claim(String keys) throws Exception {
    var request =
        new JobRequest(
            null,
            "cluster: {provider: ec2, %s}\nsteps: [{run: x}]".formatted(keys),
            Map.of(),
            null,
            null,
            null);
    machines =
        (Machines.Ec2)
            new JobReader(StepTypes.installed())
                .read(request, home, name -> true)
                .cluster()
                .machines();
    var context =
        new Ec2Provider.Context(
            new RunRef(run, run, null),
            Home.of(Map.of("HOME", home.toString())),
            proxy.variables(run),
            Optional::empty,
            progress::add);
    provider = new Ec2Provider(machines, context);
    claim = provider.claim();
    return claim;
  }

  private Placed launch(String keys) throws Exception {
    claim = claim(keys).with(provider.provide(claim));
    return place();
  }

  private Placed place() {
    var ranks =
        IntStream.range(0, machines.pools().stream().mapToInt(Pool::count).sum()).boxed().toList();
    var placement =
        new Placement(1, Capacity.choices(claim.blueprint(), machines.pools()).get(0), ranks, null);
    Placed placed = provider.launch(claim, placement);
    claim = claim.after(placement, placed);
    return placed;
  }

  private Inventory inventory() {
    return new Inventory(
        Home.of(Map.of("HOME", home.toString())),
        proxy.variables(run),
        new Store.Place(Moto.REGION, null));
  }

  private Call request() {
    assertThat(claim.machines()).as("%s", progress).isNotEmpty();
    return proxy.calls(run, "RunInstances").get(0);
  }
}
