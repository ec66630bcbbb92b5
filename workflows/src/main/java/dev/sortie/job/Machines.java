package dev.sortie.job;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster's provider, with the settings that are that provider's own. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "provider")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Machines.Local.class, name = "local"),
  @JsonSubTypes.Type(value = Machines.Ssh.class, name = "ssh"),
  @JsonSubTypes.Type(value = Machines.Ec2.class, name = "ec2"),
  @JsonSubTypes.Type(value = Machines.Slurm.class, name = "slurm"),
  @JsonSubTypes.Type(value = Machines.Kubernetes.class, name = "kubernetes"),
  @JsonSubTypes.Type(value = Machines.Plugin.class, name = "plugin")
})
public sealed interface Machines {

  /** Whether they are equal but for the SSH client, and how a run waits for them. */
  default boolean isSameAs(Machines other) {
    return essentials(this).equals(essentials(other));
  }

  /** Those of a job with no cluster. */
  static Machines thisMachine() {
    return new Local();
  }

  /** The login name on the machines, where the job gives one. */
  default Optional<String> loginName() {
    return Optional.ofNullable(
            this instanceof Ssh ssh ? ssh.login() : this instanceof Ec2 ec2 ? ec2.login() : null)
        .map(Login::user);
  }

  /** Whether the job lists them as hosts, so that their identities can stand in a hosts file. */
  default boolean areListedHosts() {
    return this instanceof Ssh;
  }

  /** What a run asks of the hosts' queue. Empty where it leases nothing. */
  default Optional<Sharing> queued() {
    return Optional.ofNullable(
        this instanceof Ssh ssh
            ? ssh.sharing()
            : this instanceof Local local ? local.sharing() : null);
  }

  /** Whether all are given up to replace one, as the nodes of an allocation are. */
  default boolean areReplacedTogether() {
    return this instanceof Slurm || (this instanceof Kubernetes pods && pods.queue() != null);
  }

  /** Whether all may be given up to replace one, where it cannot be replaced beside the others. */
  default boolean mayMove() {
    return this instanceof Ec2 ec2 && ec2.choosesByPrice();
  }

  /** The dollars that one run may spend on them. */
  default Optional<Double> spendingLimit() {
    return Optional.ofNullable(this instanceof Ec2 ec2 ? ec2.budget() : null);
  }

  private static Machines essentials(Machines machines) {
    if (machines instanceof Slurm it) {
      return new Slurm(
          it.host(),
          it.login().essentials(),
          it.gpus(),
          it.options(),
          it.jobId(),
          it.idleTimeout(),
          null);
    }
    if (machines instanceof Kubernetes it) {
      return it.with(it.image(), null);
    }
    if (machines instanceof Ec2 ec2) {
      return ec2.with(ec2.login().essentials(), ec2.idleTimeout());
    }
    Sharing sharing = machines.queued().map(Sharing::essentials).orElse(null);
    if (machines instanceof Ssh ssh) {
      return new Ssh(ssh.hosts(), ssh.login().essentials(), sharing);
    }
    return machines instanceof Local ? new Local(sharing) : machines;
  }

  /**
   * Machines of a provider that a plugin brings.
   *
   * @param settings the cluster's keys that are the provider's own
   */
  record Plugin(String name, Value.Fields settings) implements Machines {}

  /** Folders and process trees on the worker's machine. */
  record Local(@JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Sharing sharing)
      implements Machines {
    /** For a run that leases nothing. */
    public Local() {
      this(null);
    }
  }

  /**
   * Hosts that are already running.
   *
   * @param hosts each {@code [user@]host[:port]} or an alias, in rank order; those past the
   *     cluster's count are spares
   */
  record Ssh(
      List<String> hosts,
      Login login,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Sharing sharing)
      implements Machines {
    /** For a run that leases nothing. */
    public Ssh(List<String> hosts, Login login) {
      this(hosts, login, null);
    }
  }

  /**
   * An allocation of Slurm's.
   *
   * @param host the login node; null where that is the worker's own machine
   * @param gpus in order of preference
   * @param options for {@code sbatch}, each in its long form
   * @param jobId an allocation that the user has made; null to ask for one
   * @param capacityWait null for no limit
   */
  record Slurm(
      @Nullable String host,
      Login login,
      List<Gpus> gpus,
      List<String> options,
      @Nullable String jobId,
      Duration idleTimeout,
      @Nullable Duration capacityWait)
      implements Machines {}

  /**
   * A pod for each node.
   *
   * @param context null for the current one, and so for the namespace
   * @param image null only until the job's steps are read
   * @param gpus in order of preference
   * @param resources what else each pod requests, by Kubernetes' names
   * @param queue Kueue's local queue
   * @param pod JSON to merge into each pod's spec
   * @param capacityWait null for no limit
   */
  record Kubernetes(
      @Nullable String context,
      @Nullable String namespace,
      @Nullable String image,
      List<Gpus> gpus,
      Map<String, String> resources,
      @Nullable String queue,
      @Nullable String pod,
      Duration idleTimeout,
      @Nullable Duration capacityWait)
      implements Machines {
    public Kubernetes withImage(String other) {
      return with(other, capacityWait);
    }

    private Kubernetes with(@Nullable String otherImage, @Nullable Duration otherWait) {
      return new Kubernetes(
          context, namespace, otherImage, gpus, resources, queue, pod, idleTimeout, otherWait);
    }
  }

  /**
   * Instances that are named, found by their tags or launched.
   *
   * @param instanceIds in rank order, where they are named; else empty
   * @param pools in rank order
   * @param release null to undo what the run did to each instance
   * @param idleTimeout null for never
   * @param moreRegions those that the job lists after the first
   * @param maxPrice in dollars an hour for them all; null for no limit
   * @param budget in dollars for one run; null for no limit
   */
  record Ec2(
      @Nullable String region,
      @Nullable String profile,
      List<String> instanceIds,
      List<Pool> pools,
      Surroundings surroundings,
      Connect connect,
      Login login,
      @Nullable Release release,
      @Nullable Duration idleTimeout,
      Duration capacityWait,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> moreRegions,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Double maxPrice,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Double budget,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> launchTags)
      implements Machines {
    public Ec2 {
      moreRegions = moreRegions == null ? List.of() : moreRegions;
      launchTags = launchTags == null ? Map.of() : launchTags;
    }

    /** In one region, with no limit on the price and no tags of the job's. */
    public Ec2(
        @Nullable String region,
        @Nullable String profile,
        List<String> instanceIds,
        List<Pool> pools,
        Surroundings surroundings,
        Connect connect,
        Login login,
        @Nullable Release release,
        @Nullable Duration idleTimeout,
        Duration capacityWait) {
      this(
          region,
          profile,
          instanceIds,
          pools,
          surroundings,
          connect,
          login,
          release,
          idleTimeout,
          capacityWait,
          List.of(),
          null,
          null,
          Map.of());
    }

    public Ec2 with(Login otherLogin, @Nullable Duration otherIdleTimeout) {
      return new Ec2(
          region,
          profile,
          instanceIds,
          pools,
          surroundings,
          connect,
          otherLogin,
          release,
          otherIdleTimeout,
          capacityWait,
          moreRegions,
          maxPrice,
          budget,
          launchTags);
    }

    public boolean launches() {
      return pools.stream().anyMatch(Pool::launches);
    }

    public int count() {
      return pools.stream().mapToInt(Pool::count).sum();
    }

    /** Empty where the job names none. */
    public List<String> regions() {
      return Stream.concat(Stream.ofNullable(region), moreRegions.stream()).toList();
    }

    /** The same for all pools that go by their GPUs; empty if none does. */
    public List<Gpus> gpus() {
      return pools.stream().flatMap(pool -> pool.gpus().stream()).distinct().toList();
    }

    /** Whether a launch tries the cheapest first, and not the zones in their order. */
    public boolean choosesByPrice() {
      return !moreRegions.isEmpty() || !gpus().isEmpty();
    }

    public boolean limitsSpending() {
      return maxPrice != null || budget != null;
    }

    public boolean terminates() {
      return launches() && (release == null || release == Release.TERMINATE);
    }

    /**
     * Whether the job takes as many instances as have the tags, and nobody has counted them yet.
     */
    public boolean uncounted() {
      return pools.stream().anyMatch(pool -> pool.count() == 0);
    }

    /** The place of a rank's pool. */
    public int poolOf(int rank) {
      int place = 0;
      for (int end = pools.get(0).count();
          rank >= end && place + 1 < pools.size();
          end += pools.get(place).count()) {
        place++;
      }
      return place;
    }
  }

  /** What becomes of instances at a run's end. */
  enum Release {
    TERMINATE,
    STOP,
    KEEP
  }

  /** Which of an instance's addresses the worker dials. */
  enum Connect {
    PUBLIC,
    PRIVATE
  }

  /** Whether Sortie's own SSH client makes the connections, or the user's {@code ssh}. */
  enum SshClient {
    AUTO,
    BUILTIN,
    OPENSSH
  }

  /**
   * How to get in by SSH. What is null or empty is left to the user's SSH configuration.
   *
   * @param key an absolute path
   * @param knownHosts an absolute path
   * @param jump hosts in the order that they are passed through
   * @param connectTimeout how long a machine may take to answer at the start of a run
   * @param client null where the job does not say
   */
  record Login(
      @Nullable String user,
      @Nullable String key,
      @Nullable String knownHosts,
      List<String> jump,
      Duration connectTimeout,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable SshClient client) {

    /** For one that leaves the choice of a client to Sortie. */
    public Login(
        @Nullable String user,
        @Nullable String key,
        @Nullable String knownHosts,
        List<String> jump,
        Duration connectTimeout) {
      this(user, key, knownHosts, jump, connectTimeout, null);
    }

    private Login essentials() {
      return new Login(user, key, knownHosts, jump, Duration.ZERO);
    }
  }
}
