package dev.sortie.client;

import static java.util.stream.Collectors.groupingBy;

import dev.sortie.api.Capability;
import dev.sortie.aws.AwsSetupFailure;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.Inventory;
import dev.sortie.cluster.kubernetes.PodInventory;
import dev.sortie.lifecycle.CostMeter;
import dev.sortie.run.Claim;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Usage;
import dev.sortie.run.Watch;
import dev.sortie.session.internal.AllocatedMachines;
import dev.sortie.settings.ConfiguredProvider;
import dev.sortie.settings.PluginFailure;
import dev.sortie.store.Borrower;
import dev.sortie.store.Store;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import software.amazon.awssdk.core.exception.SdkException;

/**
 * What the client knows of EC2 and Kubernetes in particular: regions, and what {@code sortie gc}
 * removes; and the cost of any cluster.
 */
record ProviderSpecifics(ClientContext context) {
  /**
   * What one run has made in one region.
   *
   * @param kept whether the job's {@code release} asked to keep its instances
   * @param remover takes what is to be told of the progress
   */
  record Launched(
      String region,
      String runId,
      String runKey,
      boolean kept,
      List<CloudResource> resources,
      Remover remover) {
    /** A run that lists several regions may have something in each. */
    Launched and(Launched other) {
      return new Launched(
          region + ", " + other.region,
          runId,
          runKey,
          kept || other.kept,
          Stream.concat(resources.stream(), other.resources.stream()).toList(),
          progress -> {
            try {
              remover.remove(progress);
            } finally {
              other.remover.remove(progress);
            }
          });
    }
  }

  interface Remover {
    void remove(Consumer<String> progress) throws IOException;
  }

  /** Whether the cluster has what the run with this key has made. */
  static boolean holds(NamedCluster cluster, String key) {
    return launchKey(cluster).filter(key::equals).isPresent()
        || Optional.ofNullable(cluster.holding())
            .map(holding -> holding.estate().allocation())
            .filter(allocation -> allocation.json().contains('"' + key + '"'))
            .isPresent();
  }

  /** The key of the run that launched its instances. */
  static Optional<String> launchKey(NamedCluster cluster) {
    return Optional.ofNullable(cluster.holding())
        .map(holding -> holding.estate().claim().blueprint())
        .map(blueprint -> blueprint.owner().runKey());
  }

  static Optional<String> region(NamedCluster cluster) {
    return Optional.ofNullable(cluster.holding())
        .map(it -> it.estate().claim().account())
        .map(Claim.Account::region);
  }

  /** Of a run that has launched nothing. */
  String region(RunRecord run) {
    return context.store().borrowers().all().stream()
        .filter(it -> it.run().key().equals(run.key()))
        .map(Borrower::region)
        .findFirst()
        .orElse("");
  }

  /**
   * Empty for machines that do not bill. Where the provider does not answer, as of the last look.
   */
  Optional<ClusterCost> cost(NamedCluster cluster) {
    NamedCluster.Holding holding = cluster.holding();
    if (holding == null) {
      return Optional.empty();
    }
    Watch machines = holding.machines();
    Usage usage = context.store().cluster(cluster.name()).usage();
    try {
      if (!ConfiguredProvider.of(holding.spec()).has(Capability.BILLED)) {
        return Optional.empty();
      }
      if (!holding.stopped() || cluster.holder() != null) {
        usage = new CostMeter(context.session(machines.run()), machines).read();
      }
    } catch (PluginFailure e) {
      context.notice(cluster.name() + ": " + e.getMessage());
      return Optional.empty();
    } catch (ClusterFailure | RuntimeException e) {
      context.notice(
          "The cost of %s is not up to date: %s".formatted(cluster.name(), e.getMessage()));
    }
    return usage.equals(Usage.NONE)
        ? Optional.empty()
        : Optional.of(
            new ClusterCost(
                usage.cost().nodeHours(),
                usage.cost().dollars(),
                usage.perHour(
                    new AllocatedMachines(context.session(machines.run()), machines)
                        .billing()
                        .orElseThrow()
                        .prices()),
                usage.running().size(),
                usage.asOf()));
  }

  /** What this installation has in the regions where it has launched, and in these. */
  List<Launched> launched(List<String> regions, Consumer<String> onFailure) {
    var places = new LinkedHashSet<>(context.store().places());
    regions.forEach(region -> places.add(new Store.Place(region, null)));
    var found = new LinkedHashMap<String, Launched>();
    // Two profiles may lead to one account.
    var seen = new HashSet<String>();
    for (Store.Place place : places) {
      var inventory = new Inventory(context.home(), context.environment(), place);
      Consumer<String> failed = why -> onFailure.accept(place.region() + ": " + why);
      try {
        for (Inventory.Holding holding : inventory.holdings(failed)) {
          if (!seen.add(place.region() + " " + holding.owner().runKey())) {
            continue;
          }
          found.merge(
              holding.owner().runKey(),
              new Launched(
                  place.region(),
                  holding.owner().runId(),
                  holding.owner().runKey(),
                  holding.kept(),
                  holding.items().stream()
                      .map(it -> new CloudResource(it.kind(), it.id(), it.state()))
                      .toList(),
                  progress -> remove(inventory, holding, progress)),
              Launched::and);
        }
      } catch (SdkException | AwsSetupFailure e) {
        failed.accept(String.valueOf(e.getMessage()));
      }
    }
    return List.copyOf(found.values());
  }

  /** What this installation has in the namespaces where it has made pods. */
  List<Launched> pods(Consumer<String> onFailure) {
    var found = new LinkedHashMap<String, Launched>();
    for (Store.Namespace place : context.store().namespaces()) {
      var inventory = new PodInventory(context.store(), context.environment(), place);
      String where =
          (place.context() + "/" + place.name())
              .replaceFirst("^/$", "this namespace")
              .replaceFirst("^/", "");
      try {
        inventory.items().stream()
            .collect(groupingBy(PodInventory.Item::runKey))
            .forEach(
                (key, items) ->
                    found.putIfAbsent(
                        key,
                        new Launched(
                            where,
                            items.get(0).runId(),
                            key,
                            false,
                            items.stream()
                                .map(it -> new CloudResource(it.kind(), it.name(), it.state()))
                                .toList(),
                            progress -> remove(inventory, key))));
      } catch (IOException e) {
        onFailure.accept(where + ": " + e.getMessage());
      }
    }
    return List.copyOf(found.values());
  }

  private static void remove(PodInventory inventory, String key) throws CloudFailure {
    try {
      inventory.remove(key);
    } catch (IOException e) {
      throw new CloudFailure(String.valueOf(e.getMessage()), e);
    }
  }

  private static void remove(
      Inventory inventory, Inventory.Holding holding, Consumer<String> progress)
      throws IOException {
    try {
      inventory.remove(holding.owner(), progress);
    } catch (SdkException | AwsSetupFailure | IllegalStateException e) {
      throw new CloudFailure(String.valueOf(e.getMessage()), e);
    }
  }
}
