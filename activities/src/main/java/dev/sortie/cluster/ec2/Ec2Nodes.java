package dev.sortie.cluster.ec2;

import dev.sortie.api.Allocation;
import dev.sortie.api.Billing;
import dev.sortie.api.Diagnosis;
import dev.sortie.api.Goal;
import dev.sortie.api.Machine;
import dev.sortie.api.NodeState;
import dev.sortie.api.Progress;
import dev.sortie.api.Provider;
import dev.sortie.api.ShutdownTimer;
import dev.sortie.api.Transport;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.internal.CapacitySearch;
import dev.sortie.cluster.ec2.internal.Ec2State;
import dev.sortie.cluster.ec2.internal.SpendingLimits;
import dev.sortie.cluster.internal.MachineRecords;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.job.Machines;
import dev.sortie.run.AllocationHandle;
import dev.sortie.run.Claim;
import dev.sortie.run.LaunchRecord;
import dev.sortie.timer.NodeTimer;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Puts one run's instances behind the provider API. {@link Ec2Provider} makes the calls to EC2. */
record Ec2Nodes(Machines.Ec2 settings, Ec2Regions regions, RunContext context) implements Provider {
  static Ec2Nodes open(Machines.Ec2 settings, RunContext context) {
    Supplier<Optional<Map<String, String>>> later =
        () ->
            Optional.ofNullable(context.run().environment())
                .flatMap(context.home().vault()::offeredCredentials);
    var run =
        new Ec2Provider.Context(
            context.run(), context.home(), context.environment(), later, context::notice);
    return new Ec2Nodes(
        settings,
        new Ec2Regions(settings, context, region -> new Ec2Provider(settings, run, region)),
        context);
  }

  @Override
  public Allocation plan() throws ClusterFailure {
    // The job's reader cannot see a name that the command line gives.
    if (settings.budget() != null && context.job().get().cluster().name() != null) {
      throw new ClusterFailure(
          "`budget` is for one run, and a named cluster goes on billing after it. Use `max_price` and `max_duration`.");
    }
    return Ec2State.planned(regions.claims()).written();
  }

  @Override
  public Progress advance(Allocation allocation, Goal goal) throws ClusterFailure {
    Ec2State state = Ec2State.of(allocation);
    if (goal instanceof Goal.Running running) {
      return new CapacitySearch(
              settings, regions, new StoredRunFacts(settings, context), InstantSource.system())
          .advance(state, running);
    }
    if (goal instanceof Goal.Released released) {
      return new Progress.Reached(state.written(), regions.release(state, released.failed()));
    }
    Claim claim = ((Goal.Stopped) goal).all() ? state.claim().owningAll() : state.claim();
    regions.of(claim).stop(claim);
    return new Progress.Reached(state.with(claim).written());
  }

  @Override
  public List<Machine> machines(Allocation allocation) throws ClusterFailure {
    Ec2State state = Ec2State.of(allocation);
    Claim claim = state.claim();
    Ec2Provider ec2 = regions.of(claim);
    // So that `sortie gc` knows whose instances a retry has.
    Optional.ofNullable(claim.blueprint())
        .ifPresent(
            it -> context.home().store().folder(context.run()).launchedBy(it.owner().runKey()));
    List<Machine> machines = ec2.machines(claim).stream().map(MachineRecords::provided).toList();
    ec2.images().forEach(image -> context.fact("image", image));
    if (settings.mayMove()) {
      // A move may bring another type, and the run's figures are then of both.
      machines.stream()
          .map(Machine::type)
          .distinct()
          .forEach(type -> context.fact("instance_type", type));
    }
    if (state.chosen() != null) {
      noteLaunch(claim, state.chosen().zone().name(), ec2.spotNodes());
    }
    return machines;
  }

  private void noteLaunch(Claim claim, String zone, int spotNodes) {
    Double price = AllocationHandle.Rate.of(claim.machines(), claim.prices()).dollarsPerHour();
    Instant end =
        price == null
            ? null
            : new StoredRunFacts(settings, context)
                .limits(Instant.now())
                .deadline(price)
                .orElse(null);
    context
        .home()
        .store()
        .folder(context.run())
        .save(
            new LaunchRecord(
                Ec2State.region(claim), zone, spotNodes, price, settings.budget(), end));
  }

  @Override
  public Transport transport(Machine machine) {
    return regions.first().transport(MachineRecords.stored(machine)).forProvider();
  }

  @Override
  public List<NodeState> observe(Allocation allocation) throws ClusterFailure {
    Claim claim = claim(allocation);
    return claim.machines().isEmpty() ? List.of() : regions.of(claim).states(claim);
  }

  @Override
  public List<NodeState> maintain(Allocation allocation, Optional<Instant> deadline)
      throws ClusterFailure {
    Claim claim = claim(allocation);
    return regions
        .of(claim)
        .wakeAndList(claim, deadline.filter(it -> !Instant.now().isBefore(it)).isEmpty());
  }

  @Override
  public void renew(Allocation allocation, Optional<Instant> deadline) {
    Claim claim = claim(allocation);
    regions.of(claim).keepUsing(claim, deadline.orElse(null));
  }

  @Override
  public Optional<ShutdownTimer> timer(Allocation allocation) {
    Claim claim = claim(allocation);
    return Optional.of(
        new InstanceTimers(
            settings,
            regions.of(claim),
            claim,
            new NodeTimer(settings, null, context.environment())));
  }

  @Override
  public Optional<Billing> billing(Allocation allocation) {
    Ec2State state = Ec2State.of(allocation);
    return Optional.of(
        new InstanceBilling(regions.of(state.claim()), state.claim(), state.living()));
  }

  @Override
  public List<Diagnosis> check(Allocation plan) {
    SpendingLimits limits = new StoredRunFacts(settings, context).limits(Instant.now());
    return Preflight.of(context.job().get(), Ec2State.of(plan), limits, context.environment())
        .stream()
        .map(Check::diagnosis)
        .toList();
  }

  @Override
  public int count() throws ClusterFailure {
    return regions.first().count();
  }

  private static Claim claim(Allocation allocation) {
    return Ec2State.of(allocation).claim();
  }

  private record InstanceBilling(Ec2Provider ec2, Claim claim, List<String> machines)
      implements Billing {
    @Override
    public Map<String, Double> prices() {
      return claim.prices();
    }

    @Override
    public Map<String, Power> power(List<String> identities) throws ClusterFailure {
      var all = new HashMap<String, Power>();
      ec2.power(claim, identities)
          .forEach(
              (id, it) ->
                  all.put(
                      id,
                      new Power(
                          it.on(),
                          Optional.ofNullable(it.started()),
                          Optional.ofNullable(it.stopped()))));
      return all;
    }
  }
}
