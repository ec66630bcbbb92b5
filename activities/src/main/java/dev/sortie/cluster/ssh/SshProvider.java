package dev.sortie.cluster.ssh;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.Provider;
import dev.sortie.command.Threads;
import dev.sortie.command.Transport;
import dev.sortie.job.Machines;
import dev.sortie.run.Claim;
import dev.sortie.run.Machine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Hosts that are already running, and stay so. */
public final class SshProvider implements Provider {
  private final List<String> hosts;
  private final SshAccess access;

  public SshProvider(Machines.Ssh machines, int count, Map<String, String> environment) {
    this.hosts = List.copyOf(machines.hosts().subList(0, count));
    this.access = new SshAccess(machines.login(), environment);
  }

  @Override
  public Claim claim() throws ClusterFailure {
    access.check();
    return Claim.of(hosts);
  }

  @Override
  public List<Machine> machines(Claim claim) throws ClusterFailure {
    var machines = new ArrayList<Machine>();
    // Each takes a process of OpenSSH's.
    var lookers = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
    try {
      var lookups =
          claim.machines().stream()
              .map(
                  host ->
                      lookers.submit(() -> new Machine(host, access.address(host), null, "", null)))
              .toList();
      for (Future<Machine> lookup : lookups) {
        machines.add(Threads.join(lookup, ClusterFailure.class));
      }
    } finally {
      lookers.shutdownNow();
    }
    return List.copyOf(machines);
  }

  @Override
  public Transport transport(Machine machine) {
    return access.toHost(machine.identity());
  }
}
