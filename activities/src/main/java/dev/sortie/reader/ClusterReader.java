package dev.sortie.reader;

import static dev.sortie.settings.Scalars.quote;

import dev.sortie.api.Capability;
import dev.sortie.api.ProviderType;
import dev.sortie.cluster.internal.NetworkChoice;
import dev.sortie.cluster.kubernetes.KubernetesProviderType;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Machines;
import dev.sortie.settings.ProviderTypes;
import dev.sortie.settings.Scalars;
import dev.sortie.settings.Shape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads a {@code cluster} block. The result is empty where its size or groups are in doubt. */
final class ClusterReader {
  static final ClusterSpec ONE_LOCAL_NODE =
      new ClusterSpec(
          new Machines.Local(),
          1,
          Map.of(),
          ClusterSpec.DEFAULT_LOST_AFTER,
          Duration.ZERO,
          null,
          0);

  private static final List<String> COMMON = Key.names(ClusterKeys.ANY);
  static final TextFormat NAME =
      new TextFormat(ClusterSpec.NAME, "at most 63 letters, digits, - and _, such as dev-box");
  private static final TextFormat DIR =
      new TextFormat(
          "~?/[^\\p{Cntrl}$:]*", "a path that starts with / or ~/ and has no $ or colon");
  private static final int MOST_RECOVERIES = 100;

  enum Provider {
    LOCAL,
    SSH,
    EC2,
    SLURM,
    KUBERNETES;

    List<String> keys() {
      return switch (this) {
        case LOCAL, SSH, SLURM, KUBERNETES -> Key.names(ClusterKeys.of(word()));
        case EC2 -> Ec2Reader.KEYS;
      };
    }

    List<String> groupKeys() {
      return switch (this) {
        case LOCAL, SLURM, KUBERNETES -> List.of();
        case SSH -> Key.names(ClusterKeys.HOSTS);
        case EC2 -> PoolReader.KEYS;
      };
    }

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private final ProviderTypes providers;
  private final LocalPaths paths;
  private final boolean replaced;
  private final int tagged;

  /**
   * Makes a reader for one block.
   *
   * @param replaced whether it is, and so is checked only for what would be wrong anywhere
   * @param tagged how many instances have its tags; zero until EC2 has been asked
   */
  ClusterReader(ProviderTypes providers, LocalPaths paths, boolean replaced, int tagged) {
    this.providers = providers;
    this.paths = paths;
    this.replaced = replaced;
    this.tagged = tagged;
  }

  Optional<ClusterSpec> read(Field block) {
    return block.named("the cluster").section().flatMap(this::read);
  }

  Optional<ClusterSpec> read(Section cluster) {
    Optional<String> name = cluster.get("provider").flatMap(this::providerName);
    Optional<ProviderType<?>> plugin =
        providers.ofPlugins().stream().filter(it -> name.equals(Optional.of(it.name()))).findAny();
    if (plugin.isPresent()) {
      return readPlugin(cluster, plugin.get());
    }
    if (name.isEmpty()
        && cluster.has("provider")
        && (replaced || likely(cluster) == Provider.LOCAL)) {
      // The other keys may be those of a plugin that is missing.
      return Optional.empty();
    }
    Provider provider = provider(cluster, name.map(it -> Scalars.choice(Provider.class, it)));
    return read(cluster, provider, new Machines.Local());
  }

  private Optional<String> providerName(Field field) {
    Optional<String> text = field.text();
    Optional<String> name = text.map(it -> it.strip().toLowerCase(Locale.ROOT));
    if (name.isEmpty() || providers.names().contains(name.get())) {
      return name;
    }
    Optional<String> meant = Spelling.nearest(name.get(), providers.names());
    // A job may be run on another cluster by someone who lacks its plugin.
    if (replaced && meant.isEmpty()) {
      return Optional.empty();
    }
    return field.refuse(
        "must be one of %s, not %s. %s"
            .formatted(
                String.join(", ", providers.names()),
                quote(text.orElseThrow()),
                meant
                    .map(it -> "Did you mean " + quote(it) + "?")
                    .orElse("For a plugin's provider, put its jar into the plugins folder.")));
  }

  /** The plugin's keys are taken out first, since they may have the names of a built-in one's. */
  private Optional<ClusterSpec> readPlugin(Section cluster, ProviderType<?> type) {
    var shape = new Shape.Keys(type.settings());
    Set<String> own = shape.byName().keySet();
    cluster.only(Stream.concat(COMMON.stream(), own.stream()).toList());
    Optional<Machines> machines =
        WithReader.providerKeys(cluster.split(own), shape, paths)
            .map(settings -> new Machines.Plugin(type.name(), settings));
    if (machines.isEmpty()) {
      // Whether it could recover depends on the settings.
      cluster.split(List.of("recover"));
    }
    return read(cluster, Provider.LOCAL, machines.orElse(new Machines.Local()))
        .filter(spec -> machines.isPresent());
  }

  /** A plugin's cluster is read as a local one, which has only the common keys. */
  private Optional<ClusterSpec> read(Section cluster, Provider provider, Machines ifLocal) {
    var machines = new MachinesReader(cluster, paths, replaced);
    Optional<List<Groups.Group>> groups =
        cluster.mentions("groups")
            ? cluster
                .get("groups")
                .flatMap(new Groups(provider.groupKeys(), this::namedByGroup)::read)
            : Optional.of(List.of());
    List<Groups.Group> known = groups.orElse(List.of());
    Optional<List<String>> named = named(cluster, provider, machines, known);
    boolean anyNumber = provider != Provider.SSH && !cluster.mentions("instance_ids");
    Optional<Integer> count =
        count(
                cluster,
                named
                    .map(List::size)
                    .or(() -> anyNumber ? Optional.of(Math.max(1, tagged)) : Optional.empty()),
                groups)
            .filter(wanted -> fits(cluster, wanted, named));
    List<String> names = named.orElse(List.of());
    boolean counted = tagged > 0 || cluster.getUnlessEmpty("count").isPresent() || !known.isEmpty();
    Machines chosen =
        switch (provider) {
          case LOCAL ->
              ifLocal instanceof Machines.Local
                  ? new Machines.Local(SharingReader.read(cluster))
                  : ifLocal;
          case SSH -> machines.ssh(names);
          case SLURM -> SlurmReader.read(cluster, machines);
          case KUBERNETES -> KubernetesReader.read(cluster);
          case EC2 ->
              new Ec2Reader(cluster, machines, replaced || groups.isEmpty())
                  .read(
                      names.stream().limit(count.orElse(0)).toList(),
                      known,
                      count.orElse(1),
                      counted);
        };
    if (chosen.queued().isPresent()
        && known.stream().anyMatch(group -> !group.machines().isEmpty())
        && names.size() > count.orElse(0)) {
      cluster.refuse(
          "has groups with hosts of their own, and other hosts too. The queue takes any that are free, so list them all in one place.");
    }
    Duration lostAfter =
        cluster
            .getUnlessEmpty("lost_after")
            .flatMap(Field::limit)
            .orElse(ClusterSpec.DEFAULT_LOST_AFTER);
    Duration hold =
        cluster
            .getUnlessEmpty("hold_on_failure")
            .flatMap(field -> field.as(Scalars::duration))
            .orElse(Duration.ZERO);
    Duration longest = cluster.getUnlessEmpty("max_duration").flatMap(Field::limit).orElse(null);
    int recover = recover(cluster, chosen, count);
    String clusterName = NAME.one(cluster, "name").orElse(null);
    String dir =
        DIR.one(cluster, "dir")
            .orElse(provider == Provider.KUBERNETES ? KubernetesProviderType.SCRATCH : null);
    ClusterSpec.Work work =
        cluster
            .getUnlessEmpty("work")
            .flatMap(field -> field.choice(ClusterSpec.Work.class))
            .orElse(provider == Provider.SLURM ? ClusterSpec.Work.SHARED : null);
    String network =
        cluster
            .getUnlessEmpty("interface")
            .flatMap(field -> field.as(text -> NetworkChoice.of(text).text()))
            .orElse(null);
    Integer minCount =
        cluster
            .getUnlessEmpty("min_count")
            .flatMap(
                field ->
                    minCount(field, count.filter(size -> counted || !cluster.mentions("tags"))))
            .orElse(null);
    var sizes = new LinkedHashMap<String, Integer>();
    known.forEach(group -> sizes.put(group.name(), group.size()));
    return count
        .filter(size -> groups.isPresent())
        .map(
            size ->
                new ClusterSpec(
                    chosen,
                    size,
                    Collections.unmodifiableMap(sizes),
                    lostAfter,
                    hold,
                    longest,
                    recover,
                    clusterName,
                    dir,
                    work,
                    network,
                    minCount));
  }

  /** The groups' own machines come first. On {@code ssh} the cluster's are then spares. */
  private static Optional<List<String>> named(
      Section cluster, Provider provider, MachinesReader machines, List<Groups.Group> groups) {
    var all = new ArrayList<String>();
    groups.forEach(group -> all.addAll(group.machines()));
    if (all.isEmpty()) {
      return provider == Provider.SSH ? machines.hosts() : machines.instanceIds();
    }
    cluster.reject("instance_ids", "cannot be used beside the groups' own. Remove it.");
    if (cluster.has("hosts") || cluster.has("hosts_file")) {
      machines.hosts().ifPresent(all::addAll);
    }
    var seen = new HashSet<String>();
    return all.stream()
        .filter(name -> !seen.add(name))
        .findFirst()
        .map(
            name ->
                cluster.<List<String>>refuse(
                    "has %s twice. A machine is one node: remove one.".formatted(quote(name))))
        .orElse(Optional.of(all));
  }

  private Optional<List<String>> namedByGroup(Section group) {
    var machines = new MachinesReader(group, paths, replaced);
    if (group.has("hosts") || group.has("hosts_file")) {
      return machines.hosts();
    }
    return group.has("instance_ids") ? machines.instanceIds() : Optional.of(List.of());
  }

  private int recover(Section cluster, Machines machines, Optional<Integer> count) {
    Optional<Field> field = cluster.getUnlessEmpty("recover");
    int times = field.flatMap(it -> it.integer(0, MOST_RECOVERIES)).orElse(0);
    boolean noSpare =
        machines instanceof Machines.Ssh ssh && ssh.hosts().size() <= count.orElse(-1);
    if (times > 0
        && !replaced
        && (noSpare || !providers.configure(machines).has(Capability.REPLACE_NODE))) {
      field
          .orElseThrow()
          .refuseKey(
              machines instanceof Machines.Plugin plugin
                  ? "needs a provider that can replace a node, and %s cannot. Remove it."
                      .formatted(plugin.name())
                  : machines instanceof Machines.Slurm
                      ? "needs a new allocation, and \"job_id\" names the only one. Remove one of the two."
                      : "needs other machines to turn to. Launch with \"instance_type\", or list more \"hosts\" than \"count\".");
    }
    return times;
  }

  private static Optional<Integer> minCount(Field field, Optional<Integer> count) {
    int most = count.orElse(Limits.NODES);
    return field
        .integer(1, Limits.NODES)
        .flatMap(
            least ->
                least <= most
                    ? Optional.of(least)
                    : field.refuse(
                        "is %s, but the cluster has %s nodes. Lower it.".formatted(least, most)));
  }

  private static Provider likely(Section cluster) {
    if (!Collections.disjoint(
        cluster.keys(),
        words("instance_ids instance_type tags region max_price budget launch_tags"))) {
      return Provider.EC2;
    }
    if (!Collections.disjoint(cluster.keys(), words("login partition job_id sbatch_args"))) {
      return Provider.SLURM;
    }
    if (!Collections.disjoint(cluster.keys(), words("context namespace pod"))) {
      return Provider.KUBERNETES;
    }
    return Collections.disjoint(cluster.keys(), words("hosts hosts_file"))
        ? Provider.LOCAL
        : Provider.SSH;
  }

  /** Checks the keys too. Where the provider is missing or wrong, they tell which was meant. */
  private static Provider provider(Section cluster, Optional<Provider> named) {
    Provider likely = likely(cluster);
    Provider provider = named.orElse(likely);
    boolean foreign = false;
    for (Provider other : Provider.values()) {
      for (String key : other.keys()) {
        if (!provider.keys().contains(key) && cluster.keys().contains(key)) {
          cluster.reject(
              key,
              "is a key of provider %s, not %s. Remove it, or change the provider."
                  .formatted(other.word(), provider.word()));
          foreign = true;
        }
      }
    }
    cluster.only(Stream.concat(COMMON.stream(), provider.keys().stream()).toList());
    if (provider != Provider.LOCAL && !cluster.mentions("provider")) {
      cluster.refuse("has no provider. Add \"provider: %s\".".formatted(provider.word()));
    }
    return foreign && provider == Provider.LOCAL ? likely : provider;
  }

  private static Optional<Integer> count(
      Section cluster, Optional<Integer> fallback, Optional<List<Groups.Group>> groups) {
    Optional<Integer> sum =
        groups
            .filter(all -> !all.isEmpty())
            .map(all -> all.stream().mapToInt(Groups.Group::size).sum());
    Optional<Field> field = cluster.getUnlessEmpty("count");
    if (field.isEmpty()) {
      boolean misspelled = cluster.mentions("count") && !cluster.has("count");
      return misspelled || groups.isEmpty() ? Optional.empty() : sum.or(() -> fallback);
    }
    Optional<Integer> count = field.get().integer(1, Limits.NODES);
    if (count.isPresent() && sum.isPresent() && !count.equals(sum)) {
      return field
          .get()
          .refuse(
              "is %s, but the groups add up to %s. Leave it out."
                  .formatted(count.get(), sum.get()));
    }
    return count;
  }

  private static boolean fits(Section cluster, int count, Optional<List<String>> named) {
    Field field = cluster.get("count").or(() -> cluster.get("groups")).orElse(cluster.owner());
    if (count < 1 || count > Limits.NODES) {
      field.refuse("comes to %s nodes. Ask for 1 to %s.".formatted(count, Limits.NODES));
      return false;
    }
    if (named.isPresent() && named.get().size() < count) {
      field.refuse(
          "asks for %s nodes, but the cluster names only %s. Lower it, or name more machines."
              .formatted(count, named.get().size()));
      return false;
    }
    return true;
  }

  private static List<String> words(String text) {
    return List.of(text.split(" ", -1));
  }
}
