package dev.sortie.cluster.ec2;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ssh.LoginKeys;
import dev.sortie.cluster.ssh.SshAccess;
import dev.sortie.command.Transport;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.ec2.model.Instance;

/** How the worker gets into a run's instances: by which address, as whom and with which key. */
final class SshIngress {
  private final Machines.Ec2 machines;
  private final Ec2Provider.Context context;
  private final Instances instances;
  private final ImageUser users;
  private final Map<Machines.Login, SshAccess> accesses = new ConcurrentHashMap<>();

  SshIngress(Machines.Ec2 machines, Ec2Provider.Context context, Instances instances) {
    this.machines = machines;
    this.context = context;
    this.instances = instances;
    users = new ImageUser(instances);
  }

  void check() throws ClusterFailure {
    access(machines.login()).check();
    if (needsOwnKey()) {
      OwnKey.check(context.home());
    }
  }

  /** Addresses come before the launch too, as their quota is low and should not show late. */
  void provide(Blueprint blueprint, LaunchResources fittings) throws ClusterFailure {
    if (machines.surroundings().keyName() == null) {
      fittings.importKey(publicKey(blueprint));
    }
    if (!addressed(blueprint).isEmpty()) {
      fittings.allocateAddresses(addressed(blueprint));
    }
  }

  /** Takes the instances by rank, and gives an Elastic IP to each that needs one. */
  List<Machine> open(Claim claim, List<Instance> ranked) throws ClusterFailure {
    Blueprint blueprint = claim.blueprint();
    var reachable = new ArrayList<>(ranked);
    if (blueprint != null && !addressed(blueprint).isEmpty()) {
      var fittings = new LaunchResources(instances, blueprint.owner(), machines.launchTags());
      fittings
          .addressesByRank()
          .forEach(
              (rank, address) -> {
                if (Instances.isUp(ranked.get(rank))) {
                  fittings.associate(address, ranked.get(rank));
                  reachable.set(
                      rank,
                      ranked.get(rank).toBuilder().publicIpAddress(address.publicIp()).build());
                }
              });
    }
    var all = new ArrayList<Machine>();
    for (Instance instance : reachable) {
      all.add(machine(claim, instance));
    }
    return all;
  }

  Machine machine(Claim claim, Instance instance) throws ClusterFailure {
    // A node that died while another was replaced has no address, and is found lost soon enough.
    return machine(
        claim,
        instance,
        Instances.isUp(instance) ? address(machines, instance) : instance.instanceId());
  }

  Machine machine(Claim claim, Instance instance, String address) {
    String id = instance.instanceId();
    Blueprint blueprint = claim.blueprint();
    Machine.Entry entry = null;
    if (blueprint != null) {
      var offers = blueprint.offers().get(machines.poolOf(claim.machines().indexOf(id)));
      var offer =
          offers.stream()
              .filter(it -> it.image().equals(instance.imageId()))
              .findFirst()
              .orElse(offers.get(0));
      entry =
          new Machine.Entry(
              Objects.requireNonNullElse(machines.login().user(), offer.user()), key(blueprint));
    }
    return new Machine(
        id, address, instance.privateIpAddress(), instance.instanceTypeAsString(), entry);
  }

  Transport transport(Machine machine) {
    Machines.Login login = machines.login();
    Machine.Entry entry = machine.entry();
    if (entry != null) {
      login =
          new Machines.Login(
              entry.user(),
              keyOnThisMachine(entry),
              login.knownHosts(),
              login.jump(),
              login.connectTimeout(),
              login.client());
    }
    String id = machine.identity();
    return access(login)
        .toInstance(
            id,
            machine.address(),
            context.home().path().resolve("ec2_known_hosts"),
            () -> users.of(id));
  }

  /** What the worker dials. */
  static String address(Machines.Ec2 machines, Instance instance) throws ClusterFailure {
    String address = addressOrNull(machines, instance);
    if (address == null) {
      throw new ClusterFailure(
          "%s has no public address. Give it an Elastic IP, or set `connect: private` and reach it through `jump` or a VPN."
              .formatted(instance.instanceId()));
    }
    return address;
  }

  static @Nullable String addressOrNull(Machines.Ec2 machines, Instance instance) {
    String address =
        machines.connect() == Machines.Connect.PUBLIC
            ? instance.publicIpAddress()
            : instance.privateIpAddress();
    return address == null ? instance.ipv6Address() : address;
  }

  /** The ranks that need an Elastic IP. */
  private List<Integer> addressed(Blueprint blueprint) {
    return IntStream.range(0, machines.pools().stream().mapToInt(Pool::count).sum())
        .filter(rank -> machines.connect() == Machines.Connect.PUBLIC)
        .filter(
            rank ->
                blueprint.offers().get(machines.poolOf(rank)).stream()
                    .anyMatch(Blueprint.Offer::severalInterfaces))
        .boxed()
        .toList();
  }

  private String publicKey(Blueprint blueprint) throws ClusterFailure {
    Path key = Path.of(Objects.requireNonNull(key(blueprint)));
    try {
      if (machines.login().key() == null) {
        OwnKey.of(context.home(), blueprint.owner()).make();
      }
      return LoginKeys.publicHalf(key);
    } catch (IOException e) {
      throw new ClusterFailure("cannot use the key %s: %s".formatted(key, e.getMessage()));
    }
  }

  private @Nullable String key(Blueprint blueprint) {
    return needsOwnKey()
        ? OwnKey.of(context.home(), blueprint.owner()).file().toString()
        : machines.login().key();
  }

  /** The entry has the path that the key had for the worker that launched. */
  private @Nullable String keyOnThisMachine(Machine.Entry entry) {
    return needsOwnKey() && entry.key() != null && context.home().store().isOnS3()
        ? new OwnKey(context.home(), String.valueOf(Path.of(entry.key()).getFileName()))
            .fetch()
            .toString()
        : entry.key();
  }

  private boolean needsOwnKey() {
    return machines.launches()
        && machines.surroundings().keyName() == null
        && machines.login().key() == null;
  }

  private SshAccess access(Machines.Login login) {
    return accesses.computeIfAbsent(
        login,
        key ->
            new SshAccess(
                key, context.environment(), context.home(), context.run(), context.progress()));
  }
}
