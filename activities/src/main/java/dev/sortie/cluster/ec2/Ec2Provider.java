package dev.sortie.cluster.ec2;

import dev.sortie.api.NodeState;
import dev.sortie.aws.AwsSetupFailure;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.Provider;
import dev.sortie.cluster.internal.MachineRecords;
import dev.sortie.command.Threads;
import dev.sortie.command.Transport;
import dev.sortie.job.Machines;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.Machine;
import dev.sortie.run.Placed;
import dev.sortie.run.Placement;
import dev.sortie.run.RunRef;
import dev.sortie.run.Usage;
import dev.sortie.store.Home;
import dev.sortie.store.Standing;
import dev.sortie.store.Store;
import dev.sortie.timer.NodeTimer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.Ec2Exception;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.InstanceLifecycleType;
import software.amazon.awssdk.services.ec2.model.InstanceStateName;
import software.amazon.awssdk.utils.Lazy;

/** The calls to EC2 for one run's instances. One that Sortie did not launch is never terminated. */
@SuppressWarnings("deprecation")
public final class Ec2Provider implements Provider {
  private final Machines.Ec2 machines;
  private final Context context;
  private final AwsAccount cloud;
  private final Instances instances;
  private final SshIngress wayIn;
  private volatile List<String> images = List.of();
  private volatile int spotNodes;

  /**
   * The run that the provider works for.
   *
   * @param later the AWS variables of the latest shell that has given a command since
   */
  public record Context(
      RunRef run,
      Home home,
      Map<String, String> environment,
      Supplier<Optional<Map<String, String>>> later,
      Consumer<String> progress) {}

  public Ec2Provider(Machines.Ec2 machines, Context context) {
    this(machines, context, machines.region());
  }

  /** For one of the job's regions. */
  Ec2Provider(Machines.Ec2 machines, Context context, @Nullable String region) {
    this(
        machines,
        context,
        new PinnedAwsAccount(context.environment(), context.later(), region, machines.profile()),
        Instances.PAUSE);
  }

  Ec2Provider(Machines.Ec2 machines, Context context, AwsAccount cloud, Duration pause) {
    this.machines = machines;
    this.context = context;
    this.cloud = cloud;
    instances = new Instances(cloud::ec2, pause);
    wayIn = new SshIngress(machines, context, instances);
  }

  /** How many instances have the job's tags. */
  public int count() throws ClusterFailure {
    return finder(enter(null)).find().size();
  }

  @Override
  public Claim claim() throws ClusterFailure {
    return claim(context.progress());
  }

  Claim claim(Consumer<String> notice) throws ClusterFailure {
    wayIn.check();
    Claim.Account account = enter(null);
    if (!machines.launches()) {
      return borrowing(account).claim();
    }
    var owner =
        new Blueprint.Owner(
            context.home().store().installation(), context.run().id(), context.run().key());
    return Ec2Errors.explained(
        "plan the launch",
        () ->
            new LaunchPlanner(cloud, machines, notice).draw(account, owner, context.environment()));
  }

  /** With the latest prices; or as it is, if AWS does not answer. */
  Claim refresh(Claim claim) {
    try {
      cloud.enter(claim.account());
      return new LaunchPlanner(cloud, machines, text -> {}).refresh(claim);
    } catch (SdkException | AwsSetupFailure e) {
      Threads.checkInterrupt();
      return claim;
    }
  }

  /** Makes what the launch needs. */
  public Blueprint provide(Claim claim) throws ClusterFailure {
    Blueprint blueprint = Objects.requireNonNull(claim.blueprint());
    context
        .home()
        .store()
        .remember(new Store.Place(enter(claim.account()).region(), machines.profile()));
    var fittings = new LaunchResources(instances, blueprint.owner(), machines.launchTags());
    return Ec2Errors.explained(
        "prepare the launch",
        () -> {
          wayIn.provide(blueprint, fittings);
          if (blueprint.name().equals(blueprint.placementGroup())) {
            fittings.makePlacementGroup();
          }
          // The group of an earlier stay in this region may have been removed since.
          return blueprint.securityGroups().isEmpty() || !blueprint.sshFrom().isEmpty()
              ? blueprint.withSecurityGroup(
                  fittings.makeSecurityGroup(blueprint.vpc(), blueprint.sshFrom()))
              : blueprint;
        });
  }

  public Placed launch(Claim claim, Placement placement) {
    cloud.enter(claim.account());
    var timer = new NodeTimer(machines, placement.deadline(), context.environment());
    // Version 0.1.0 recorded no interfaces, and may have sent this request already.
    boolean old = Objects.requireNonNull(claim.blueprint()).offer(0, 0).interfaces() == null;
    return new InstanceLaunch(instances, machines, claim, placement, context.progress())
        .run(old ? timer::userData : timer::userDataTiedToInstance);
  }

  public Placed start(Claim claim, @Nullable Instant deadline) throws ClusterFailure {
    return borrowing(enter(claim.account())).start(claim, deadline);
  }

  @Override
  public List<Machine> machines(Claim claim) throws ClusterFailure {
    enter(claim.account());
    var found =
        Ec2Errors.explained("look up the instances", () -> instances.describe(claim.machines()));
    for (String id : claim.machines()) {
      Instance instance = found.get(id);
      if (instance == null
          || Instances.state(instance) == InstanceStateName.PENDING
          || wake(claim, instance)) {
        throw new IllegalStateException("EC2 does not yet list " + id + " as running");
      }
    }
    var ranked = claim.machines().stream().map(found::get).toList();
    images = ranked.stream().map(Instance::imageId).distinct().toList();
    spotNodes =
        (int)
            ranked.stream()
                .filter(it -> it.instanceLifecycle() == InstanceLifecycleType.SPOT)
                .count();
    return Ec2Errors.explained(
        "give the instances their addresses", () -> wayIn.open(claim, ranked));
  }

  @Override
  public List<String> images() {
    return images;
  }

  /** How many of the machines that were last asked for are spot instances. */
  int spotNodes() {
    return spotNodes;
  }

  /** The claim's machines by rank, empty for an instance that is not running. Changes nothing. */
  public List<Optional<Machine>> running(Claim claim) throws ClusterFailure {
    enter(claim.account());
    var found = instances.describe(claim.machines());
    var running = new ArrayList<Optional<Machine>>();
    for (String id : claim.machines()) {
      Instance instance = found.get(id);
      running.add(
          instance != null && Instances.state(instance) == InstanceStateName.RUNNING
              ? Optional.of(wayIn.machine(claim, instance))
              : Optional.empty());
    }
    return running;
  }

  /**
   * How each instance stands, by id. Those of the run's own that have powered themselves off are
   * started.
   */
  public Map<String, Standing> look(Claim claim, boolean mayStart) {
    var standings = new HashMap<String, Standing>();
    wakeAndList(claim, mayStart)
        .forEach(state -> standings.put(state.identity(), Standing.of(state)));
    return standings;
  }

  /** The same, in the provider API's terms. One that is being started is left out. */
  List<NodeState> wakeAndList(Claim claim, boolean mayStart) {
    try {
      var states = new ArrayList<NodeState>();
      for (Instance instance : instances.describe(claim.machines()).values()) {
        if (!(mayStart && wake(claim, instance))) {
          states.add(state(claim, instance));
        }
      }
      return states;
    } catch (SdkException | AwsSetupFailure e) {
      cloud.enter(claim.account());
      throw e;
    }
  }

  /** By rank. Changes nothing. */
  List<NodeState> states(Claim claim) throws ClusterFailure {
    enter(claim.account());
    var found = instances.describe(claim.machines());
    var states = new ArrayList<NodeState>();
    for (String id : claim.machines()) {
      Instance instance = found.get(id);
      if (instance != null && Instances.state(instance) == InstanceStateName.RUNNING) {
        // Fails, with the remedy, where the instance has no address.
        SshIngress.address(machines, instance);
      }
      states.add(
          instance == null
              ? new NodeState.Down(id, "EC2 does not list it")
              : state(claim, instance));
    }
    return states;
  }

  private NodeState state(Claim claim, Instance instance) {
    String id = instance.instanceId();
    if (!Instances.isUp(instance)) {
      return new NodeState.Down(
          id, "EC2 says that it is " + Instances.state(instance) + Instances.reason(instance));
    }
    String address = SshIngress.addressOrNull(machines, instance);
    return address == null || Instances.state(instance) != InstanceStateName.RUNNING
        ? new NodeState.Starting(id)
        : new NodeState.Up(MachineRecords.provided(wayIn.machine(claim, instance, address)));
  }

  /**
   * Returns when it is terminated. One that is merely stopped has the run's results, and is left.
   */
  public void retire(Claim claim, String id) throws ClusterFailure {
    enter(claim.account());
    Instance instance = instances.describe(List.of(id)).get(id);
    if (instance != null && Instances.poweredItselfOff(instance)) {
      throw new ClusterFailure(
          id
              + " powered itself off and would not start again. Its disk may hold results, so it is not replaced.");
    }
    Ec2Errors.explained(
        "terminate " + id,
        () -> {
          new Termination(
                  instances, Objects.requireNonNull(claim.blueprint()).owner(), context.progress())
              .sparing(claim.machines().stream().filter(other -> !other.equals(id)).toList())
              .await(List.of(id), Termination.OLD_IDS);
          return id;
        });
  }

  /** Returns when every instance of the launch in this region is terminated. */
  void terminateAll(Claim claim) {
    cloud.enter(claim.account());
    new Termination(
            instances, Objects.requireNonNull(claim.blueprint()).owner(), context.progress())
        .searchingFor(claim.unsettled() ? Termination.NEW_IDS : Duration.ZERO)
        .await(claim.machines(), Termination.OLD_IDS);
  }

  /** Removes all that the launch has in a region that it has left. Returns the warnings. */
  List<String> clearOut(Claim claim) {
    terminateAll(claim);
    return new LeftoverRemoval(instances, Objects.requireNonNull(claim.blueprint()).owner()).run();
  }

  /**
   * Returns once all that the claim owes is given back, with what the user should know of the rest.
   */
  public List<String> release(Claim claim, boolean failed) {
    if (claim.blueprint() == null) {
      return claim.machines().isEmpty()
          ? List.of()
          : sharing(claim).stop(id -> machines.release() != Machines.Release.KEEP);
    }
    cloud.enter(claim.account());
    return new InstanceRelease(instances, machines, claim, context.progress())
        .run(context.home(), failed);
  }

  /** Returns once the instances that the claim owns are stopped, but for those that others use. */
  public void stop(Claim claim) {
    cloud.enter(claim.account());
    if (claim.blueprint() == null) {
      sharing(claim).stop(claim::owns).forEach(context.progress());
    } else {
      new Shutdown(instances, claim.machines().stream().filter(claim::owns).toList())
          .await(context.progress());
    }
  }

  /** Tells runs that have the same instances that this one still uses them, and until when. */
  public void keepUsing(Claim claim, @Nullable Instant deadline) {
    if (claim.blueprint() == null) {
      sharing(claim).renew(deadline);
    }
  }

  /** Tells them that it is leaving. Returns the instances whose timers they still need. */
  public List<String> leave(Claim claim) {
    return claim.blueprint() == null ? sharing(claim).leave().timed() : List.of();
  }

  /** An instance's timer, which suits every run that uses it. */
  public NodeTimer timer(Claim claim, String id, @Nullable Instant deadline) {
    return claim.blueprint() == null
        ? sharing(claim).timer(id, deadline)
        : new NodeTimer(machines, deadline, context.environment());
  }

  /** By id, for those that EC2 knows. */
  public Map<String, Usage.Power> power(Claim claim, List<String> ids) throws ClusterFailure {
    enter(claim.account());
    var all = new HashMap<String, Usage.Power>();
    instances
        .describe(ids)
        .forEach(
            (id, it) ->
                all.put(
                    id,
                    new Usage.Power(
                        Instances.isUp(it),
                        claim.owns(id) ? it.launchTime() : null,
                        Instances.ended(it).orElse(null))));
    return all;
  }

  @Override
  public Transport transport(Machine machine) {
    return wayIn.transport(machine);
  }

  /**
   * Returns whether it is one of the run's own that has powered itself off, and asks for its start.
   */
  private boolean wake(Claim claim, Instance instance) {
    String id = instance.instanceId();
    boolean asleep = claim.owns(id) && Instances.poweredItselfOff(instance);
    try {
      if (asleep && Instances.state(instance) == InstanceStateName.STOPPED) {
        context.progress().accept("starting " + id + " again, which had powered itself off");
        instances.ec2().startInstances(request -> request.instanceIds(id));
      }
    } catch (Ec2Exception e) {
      context.progress().accept("cannot start %s yet: %s".formatted(id, Ec2Errors.text(e)));
    }
    return asleep;
  }

  private Claim.Account enter(Claim.@Nullable Account account) throws ClusterFailure {
    return Ec2Errors.explained("use AWS", () -> cloud.enter(account));
  }

  private InstanceFinder finder(Claim.Account account) {
    return new InstanceFinder(instances, machines, account.region());
  }

  private ExistingInstances borrowing(Claim.Account account) {
    return new ExistingInstances(cloud, finder(account), account, context);
  }

  /** Needs credentials only once it asks EC2, so a run that owes nothing can end without them. */
  private InstanceSharing sharing(Claim claim) {
    Lazy<Ec2Client> client =
        new Lazy<>(
            () -> {
              cloud.enter(claim.account());
              return cloud.ec2();
            });
    return new InstanceSharing(
        new Instances(client::getValue, instances.pause()), machines, context, claim);
  }
}
