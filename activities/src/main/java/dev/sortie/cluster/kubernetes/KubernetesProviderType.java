package dev.sortie.cluster.kubernetes;

import dev.sortie.api.Capability;
import dev.sortie.api.Doc;
import dev.sortie.api.Provider;
import dev.sortie.api.ProviderContext;
import dev.sortie.api.ProviderType;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.job.Gpus;
import dev.sortie.job.Machines;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;

/** The {@code kubernetes} provider. */
@Doc("A pod for each node, on any cluster that kubectl reaches.")
public final class KubernetesProviderType implements ProviderType<Machines.Kubernetes> {
  /** A volume of each pod, which any user can write to whatever the image is. */
  public static final String SCRATCH = "/sortie";

  @Override
  public String name() {
    return "kubernetes";
  }

  @Override
  public Class<Machines.Kubernetes> settings() {
    return Machines.Kubernetes.class;
  }

  @Override
  public Set<Capability> capabilities(Machines.Kubernetes settings) {
    return EnumSet.of(
        Capability.REPLACE_NODE,
        Capability.DISPOSABLE,
        Capability.QUEUED,
        Capability.MAINTAINED,
        Capability.PREEMPTIBLE,
        Capability.UNPRIVILEGED,
        Capability.CONTAINER);
  }

  @Override
  public String describe(Machines.Kubernetes settings, int count) {
    return count
        + (count == 1 ? " pod of " : " pods of ")
        + settings.image()
        + (settings.gpus().isEmpty() ? "" : " with " + Gpus.inWords(settings.gpus()))
        + (settings.namespace() == null ? "" : " in the namespace " + settings.namespace())
        + " on "
        + Objects.requireNonNullElse(settings.context(), "Kubernetes");
  }

  @Override
  public Provider open(Machines.Kubernetes settings, ProviderContext context) {
    return new KubernetesProvider(settings, (RunContext) context);
  }
}
