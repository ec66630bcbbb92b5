package dev.sortie.session;

import dev.sortie.cluster.Provider;
import dev.sortie.command.MachineGone;
import dev.sortie.command.Transport;
import dev.sortie.run.Machine;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Standing;
import java.io.IOException;

/** The way to a machine, as the store last heard of it: it may have another address, or be gone. */
final class Tracking implements Transport {
  private final Provider provider;
  private final RunFolder folder;
  private Machine machine;
  private Transport way;

  Tracking(Provider provider, RunFolder folder, Machine machine) {
    this.provider = provider;
    this.folder = folder;
    this.machine = machine;
    way = provider.transport(machine);
  }

  @Override
  public Channel open() throws IOException {
    return current().open();
  }

  @Override
  public Channel dial(String host, int port) throws IOException {
    return current().dial(host, port);
  }

  private synchronized Transport current() throws MachineGone {
    Standing standing = folder.standing(machine.identity()).orElse(new Standing(null, null));
    if (standing.gone() != null) {
      throw new MachineGone(standing.gone());
    }
    if (standing.address() != null && !standing.address().equals(machine.address())) {
      way.close();
      machine = machine.at(standing.address());
      way = provider.transport(machine);
    }
    return way;
  }

  @Override
  public synchronized void close() {
    way.close();
  }
}
