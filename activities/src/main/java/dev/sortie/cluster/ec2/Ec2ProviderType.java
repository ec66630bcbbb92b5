package dev.sortie.cluster.ec2;

import dev.sortie.api.Capability;
import dev.sortie.api.Doc;
import dev.sortie.api.Provider;
import dev.sortie.api.ProviderContext;
import dev.sortie.api.ProviderType;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.job.Gpus;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The {@code ec2} provider: instances that Sortie launches, or that exist already. */
@Doc("EC2 instances that Sortie launches, or that exist already.")
public final class Ec2ProviderType implements ProviderType<Machines.Ec2> {
  @Override
  public String name() {
    return "ec2";
  }

  @Override
  public Class<Machines.Ec2> settings() {
    return Machines.Ec2.class;
  }

  @Override
  public Provider open(Machines.Ec2 settings, ProviderContext context) {
    return Ec2Nodes.open(settings, (RunContext) context);
  }

  @Override
  public Set<Capability> capabilities(Machines.Ec2 settings) {
    var all = EnumSet.of(Capability.MAINTAINED, Capability.BILLED, Capability.PREEMPTIBLE);
    if (settings.launches()) {
      all.add(Capability.REPLACE_NODE);
    }
    // EC2 refuses to stop a spot instance.
    if (settings.pools().stream().allMatch(pool -> pool.spot() == Pool.Spot.FALSE)) {
      all.add(Capability.STOP);
    }
    if (settings.release() == Machines.Release.TERMINATE) {
      all.add(Capability.RELEASE_AT_DEADLINE);
    }
    if (settings.terminates()) {
      all.add(Capability.DISPOSABLE);
    }
    return all;
  }

  @Override
  public String describe(Machines.Ec2 settings, int count) {
    return (settings.uncounted() ? "nodes" : count + (count == 1 ? " node" : " nodes"))
        + " on EC2: "
        + (settings.instanceIds().isEmpty()
            ? settings.pools().stream()
                .map(Ec2ProviderType::describe)
                .collect(Collectors.joining("; "))
            : String.join(", ", settings.instanceIds()))
        + (settings.moreRegions().isEmpty()
            ? ""
            : "; in " + String.join(" or ", settings.regions()));
  }

  private static String describe(Pool pool) {
    if (!pool.launches()) {
      return (pool.count() == 0 ? "all" : pool.count()) + " tagged " + pool.tags();
    }
    String market =
        switch (pool.spot()) {
          case FALSE -> "";
          case TRUE -> ", spot";
          case PREFER -> ", spot if possible";
        };
    return "launch "
        + pool.count()
        + (pool.gpus().isEmpty()
            ? " " + String.join(" or ", pool.types())
            : " with " + Gpus.inWords(pool.gpus()))
        + (pool.efa() ? pool.gpus().isEmpty() ? " with EFA" : " and EFA" : "")
        + market;
  }

  @Override
  public Duration connectTimeout(Machines.Ec2 settings) {
    return settings.login().connectTimeout();
  }

  @Override
  public Map<String, String> properties(Machines.Ec2 settings) {
    var all = new HashMap<>(Map.of("cloud", "aws"));
    Optional.ofNullable(settings.region()).ifPresent(it -> all.put("aws.region", it));
    Optional.ofNullable(settings.profile()).ifPresent(it -> all.put("aws.profile", it));
    return all;
  }

  @Override
  public boolean needsCounting(Machines.Ec2 settings) {
    return settings.uncounted();
  }

  @Override
  public Optional<Objection> objectionToSeveralHosts(Machines.Ec2 settings) {
    return settings.launches()
            && settings.surroundings().sshFrom().isEmpty()
            && settings.surroundings().securityGroups().isEmpty()
        ? Optional.of(
            new Objection(
                "launched instances might let in only the worker that launches them",
                "Set the cluster's `ssh_from` to the workers' addresses, or its `security_groups`."))
        : Optional.empty();
  }
}
