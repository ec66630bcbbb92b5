package dev.sortie.worker;

import dev.sortie.api.Allocation;
import dev.sortie.api.Billing;
import dev.sortie.api.Goal;
import dev.sortie.api.Machine;
import dev.sortie.api.Progress;
import dev.sortie.api.Provider;
import dev.sortie.api.Transport;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.internal.CapacitySearch;
import dev.sortie.cluster.ec2.internal.Ec2State;
import dev.sortie.cluster.ec2.internal.SpendingLimits;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Machines;
import dev.sortie.run.AllocationHandle;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.Move;
import dev.sortie.run.Placed;
import dev.sortie.run.Placement;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Watch;
import dev.sortie.session.internal.OpenProvider;
import dev.sortie.settings.ProviderTypes;
import dev.sortie.workflow.ProviderActivities;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The provider's activities: EC2's real search for capacity, on the instances of a fake world. */
@SuppressWarnings("deprecation")
final class FakeProviding implements ProviderActivities {
  private final FakeWorld world;
  private final FakeKeeping keeping;
  private final InstantSource clock;
  private volatile List<ClusterNode> nodes = List.of();

  FakeProviding(FakeWorld world, FakeKeeping keeping, InstantSource clock) {
    this.world = world;
    this.keeping = keeping;
    this.clock = clock;
  }

  @Override
  public AllocationHandle planMachines(RunRef run, ClusterSpec spec) {
    return open(run, spec).handle(Ec2State.planned(List.of(world.claim(run, spec))).written());
  }

  @Override
  public Move getMachines(Watch machines, List<Integer> replace, Instant since) {
    if (world.failures.containsKey("null for a move")) {
      return null;
    }
    return move(
        machines, new Goal.Running(replace, Optional.ofNullable(machines.deadline()), since));
  }

  @Override
  public List<RunRecord.NodeRecord> greetNodes(Watch machines, RunRef previous) {
    nodes =
        world.greet(
            new Watch(
                machines.run(),
                machines.spec(),
                Ec2State.of(allocation(machines)).claim(),
                nodes,
                List.of(),
                null),
            previous);
    return nodes.stream().map(ClusterNode::forUsers).toList();
  }

  @Override
  public List<ClusterNode> giveUpNodes(RunRef run, List<Integer> ranks) {
    return ranks.stream().map(nodes::get).toList();
  }

  @Override
  public boolean joinCluster(Watch machines) {
    return keeping.moveIn(machines.run(), machines.spec(), null);
  }

  @Override
  public void disarmTimers(Watch machines) {
    world.call("disarm");
  }

  @Override
  public Move stopMachines(Watch machines, boolean all) {
    keeping.pause(machines);
    return move(machines, new Goal.Stopped(all));
  }

  @Override
  public Move releaseMachines(Watch machines, boolean failed) {
    return move(machines, new Goal.Released(failed));
  }

  private Move move(Watch machines, Goal goal) {
    try {
      return open(machines.run(), machines.spec()).move(allocation(machines), goal);
    } catch (ClusterFailure e) {
      throw new AssertionError(e);
    }
  }

  private static Allocation allocation(Watch machines) {
    return new Allocation(machines.allocation().json(), machines.allocation().unanswered());
  }

  private OpenProvider open(RunRef run, ClusterSpec spec) {
    Machines like =
        world.failures.containsKey("permanent machines") ? new Machines.Local() : spec.machines();
    return new OpenProvider(ProviderTypes.installed().configure(like), new Instances(run, spec));
  }

  private final class Instances implements Provider, CapacitySearch.Calls, CapacitySearch.RunFacts {
    private final RunRef run;
    private final ClusterSpec spec;

    Instances(RunRef run, ClusterSpec spec) {
      this.run = run;
      this.spec = spec;
    }

    @Override
    public Progress advance(Allocation allocation, Goal goal) throws ClusterFailure {
      Ec2State state = Ec2State.of(allocation);
      if (goal instanceof Goal.Running running) {
        return new CapacitySearch((Machines.Ec2) spec.machines(), this, this, clock)
            .advance(state, running);
      }
      return new Progress.Reached(
          allocation,
          goal instanceof Goal.Released released
              ? world.release(run, spec, state.claim(), released.failed())
              : List.of());
    }

    @Override
    public Optional<Billing> billing(Allocation allocation) {
      return Optional.of(
          new Prices(Ec2State.of(allocation).living(), Ec2State.of(allocation).claim().prices()));
    }

    @Override
    public Blueprint provide(Claim claim) {
      return world.provide(run, spec, claim);
    }

    @Override
    public Placed launch(Claim claim, Placement placement) {
      return world.launch(run, spec, claim, placement);
    }

    @Override
    public Placed start(Claim claim, Instant deadline) {
      return world.start(run, spec, claim, deadline);
    }

    @Override
    public void retire(Claim claim, String id) {
      world.call("retire");
    }

    @Override
    public Claim refresh(Claim claim) {
      return claim;
    }

    @Override
    public void vacate(Claim claim) {
      world.call("vacate");
    }

    @Override
    public boolean tidy(Claim claim) {
      return true;
    }

    /** With no budget, so that only the workflow keeps it. */
    @Override
    public SpendingLimits limits(Instant now) {
      return new SpendingLimits((Machines.Ec2) spec.machines(), Optional.empty(), 0, now);
    }

    @Override
    public boolean survivesAMove() {
      return true;
    }

    @Override
    public Allocation plan() {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<Machine> machines(Allocation allocation) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Transport transport(Machine machine) {
      throw new UnsupportedOperationException();
    }
  }

  private record Prices(List<String> machines, Map<String, Double> prices) implements Billing {
    @Override
    public Map<String, Power> power(List<String> identities) {
      throw new UnsupportedOperationException();
    }
  }
}
