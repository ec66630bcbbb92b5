package dev.sortie.cluster.ec2;

import dev.sortie.aws.AwsSetupFailure;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.internal.CapacitySearch;
import dev.sortie.cluster.ec2.internal.Ec2State;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.command.Threads;
import dev.sortie.job.Machines;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.Placed;
import dev.sortie.run.Placement;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Standing;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;

/** Sends each call to the region of its claim. Each region has clients of its own. */
final class Ec2Regions implements CapacitySearch.Calls {
  private final Machines.Ec2 machines;
  private final RunContext context;
  private final Function<@Nullable String, Ec2Provider> opener;
  private final Map<String, Ec2Provider> opened = new ConcurrentHashMap<>();

  /** The function gets null for the shell's region. */
  Ec2Regions(
      Machines.Ec2 machines, RunContext context, Function<@Nullable String, Ec2Provider> opener) {
    this.machines = machines;
    this.context = context;
    this.opener = opener;
  }

  /** One for each region that can have the cluster. */
  List<Claim> claims() throws ClusterFailure {
    return EachRegion.ask(
        machines.regions(), context::notice, (region, notice) -> in(region).claim(notice));
  }

  Ec2Provider of(Claim claim) {
    return machines.moreRegions().isEmpty() ? first() : in(Ec2State.region(claim));
  }

  Ec2Provider first() {
    return in(machines.region());
  }

  /** Returns the warnings. The instances go first, since they bill. */
  List<String> release(Ec2State state, boolean failed) {
    var warnings = new ArrayList<>(of(state.claim()).release(state.claim(), failed));
    for (Claim other : state.leftBehind()) {
      of(other).clearOut(other).forEach(text -> warnings.add(Ec2State.region(other) + ": " + text));
    }
    return warnings;
  }

  @Override
  public Blueprint provide(Claim claim) throws ClusterFailure {
    return of(claim).provide(claim);
  }

  @Override
  public Placed launch(Claim claim, Placement placement) {
    return of(claim).launch(claim, placement);
  }

  @Override
  public Placed start(Claim claim, @Nullable Instant deadline) throws ClusterFailure {
    return of(claim).start(claim, deadline);
  }

  @Override
  public void retire(Claim claim, String id) throws ClusterFailure {
    of(claim).retire(claim, id);
  }

  @Override
  public Claim refresh(Claim claim) {
    return of(claim).refresh(claim);
  }

  @Override
  public void vacate(Claim claim) throws ClusterFailure {
    context.notice("no replacement can be had beside the other nodes, so the whole cluster moves");
    Ec2Errors.explained(
        "terminate the other instances",
        () -> {
          of(claim).terminateAll(claim);
          return claim;
        });
    // So that no step waits for them.
    RunFolder folder = context.home().store().folder(context.run());
    claim.machines().forEach(id -> folder.save(id, new Standing(null, "it has been given up")));
  }

  @Override
  public boolean tidy(Claim claim) {
    try {
      return of(claim).clearOut(claim).isEmpty();
    } catch (SdkException | AwsSetupFailure e) {
      Threads.checkInterrupt();
      return false;
    }
  }

  private Ec2Provider in(@Nullable String region) {
    return opened.computeIfAbsent(Objects.toString(region, ""), key -> opener.apply(region));
  }
}
