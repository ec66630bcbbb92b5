package dev.sortie.reader;

import static dev.sortie.reader.Key.Kind.ANYTHING;
import static dev.sortie.reader.Key.Kind.CHOICE;
import static dev.sortie.reader.Key.Kind.DURATION;
import static dev.sortie.reader.Key.Kind.DURATION_OR_NEVER;
import static dev.sortie.reader.Key.Kind.GROUPS;
import static dev.sortie.reader.Key.Kind.LIST;
import static dev.sortie.reader.Key.Kind.MAP;
import static dev.sortie.reader.Key.Kind.SWITCH;
import static dev.sortie.reader.Key.Kind.TEXT;
import static dev.sortie.reader.Key.Kind.WHOLE;

import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.settings.Scalars;
import java.util.List;

/** The keys of a {@code cluster} block, grouped by the providers that take them. */
public final class ClusterKeys {
  /** For every provider. */
  public static final List<Key> ANY =
      List.of(
          new Key(
              "provider",
              CHOICE,
              Scalars.choices(ClusterReader.Provider.class),
              "`local`",
              "`local` (folders and processes on this machine), `ssh`, `ec2`, [`slurm`](slurm.md), [`kubernetes`](kubernetes.md), or [a plugin's](writing-a-provider.md)"),
          new Key(
              "name",
              TEXT,
              "",
              "Keeps it [from one run to the next](clusters.md). Up to 63 letters, digits,"
                  + " `-` and `_`"),
          new Key(
              "count",
              WHOLE,
              "the groups' sum, else all the machines named or tagged, else 1",
              "The number of nodes. Machines named past it are spares on `ssh`, and unused"
                  + " on `ec2`"),
          new Key(
              "groups",
              GROUPS,
              "",
              "Sizes by name, in rank order: `{worker: 4, ps: 1}` or `{worker: {count: 4}}`."
                  + " A group cannot be called `all`, `head` or `rest`. In the second form it may"
                  + " have its own of the keys marked *"),
          new Key(
              "lost_after",
              DURATION,
              "`10m`",
              "A node that cannot be reached for this long is lost"),
          new Key(
              "hold_on_failure", DURATION, "none", "Keep the machines this long after a failure"),
          new Key(
              "max_duration",
              DURATION,
              "none",
              "A deadline, counted from the run's start. It fails the run, and outranks"
                  + " `when: always`, `capacity_wait` and a hold. `sortie extend` moves it"),
          new Key(
              "recover",
              WHOLE,
              "0",
              "How often lost or bad nodes may be [replaced](reliability.md#recovery). Needs spare"
                  + " hosts, instances that Sortie launches, Slurm, Kubernetes, or a plugin that replaces nodes"),
          new Key(
              "min_count",
              WHOLE,
              "1",
              "The run fails once fewer nodes are [healthy](verdicts.md). Where it is set, a host that cannot be reached is marked bad, and the run begins without it"),
          new Key(
              "dir",
              TEXT,
              "`~/.sortie`; on `local`, `SORTIE_HOME`; on `kubernetes`, `/sortie`",
              "Where Sortie keeps its folders on a node. It starts with `/` or `~/`"),
          new Key(
              "work",
              CHOICE,
              Scalars.choices(ClusterSpec.Work.class),
              "`shared`, with a warning but on `slurm`",
              "Whether nodes that [share `dir`](ssh.md#a-shared-home) have one work folder, or one each"),
          new Key(
              "interface",
              TEXT,
              "the one that Sortie reaches",
              "[The network that nodes use among themselves](hosts.md#a-faster-network): a name such as"
                  + " `ib0`, a glob such as `ib*`, or a subnet such as `10.1.0.0/16`"));

  /** For {@code ssh}. A group may have its own. */
  public static final List<Key> HOSTS =
      List.of(
          new Key(
              "hosts",
              LIST,
              "",
              "Each `[user@]host[:port]` or an alias from `~/.ssh/config`, in rank order."
                  + " A [range](ssh.md#many-hosts) stands for several. With a port, an IPv6 address goes in `[ ]`"),
          new Key(
              "hosts_file",
              TEXT,
              "",
              "In place of `hosts`: one host or range a line, or an Open MPI hostfile. `#` comments"
                  + " and `slots=` are ignored, a repeated host counts once, and `:N` is always a"
                  + " port"));

  /** For {@code ssh} and {@code slurm}. */
  public static final List<Key> SSH =
      List.of(new Key("known_hosts", TEXT, "your SSH settings", "The file of host keys"));

  /** For {@code local} and {@code ssh}. */
  public static final List<Key> QUEUE =
      List.of(
          new Key(
              "gpus",
              LIST,
              "nothing is leased",
              "[Queues](queue.md) for this many GPUs on each node: `4` or `H100:8`. A list is an order of preference"),
          new Key("exclusive", SWITCH, "`false`", "Queues for whole hosts, with all their GPUs"),
          new Key("priority", WHOLE, "0", "From -100 to 100. A higher one goes first in the queue"),
          new Key("capacity_wait", DURATION, "no limit", "How long the run may wait in the queue"),
          new Key(
              "idle_timeout",
              DURATION,
              "`2m`; for a named cluster `30m`",
              "How long the GPUs stay leased with no command and no run that renews them"));

  /** For {@code slurm}. */
  public static final List<Key> SLURM =
      List.of(
          new Key(
              "login",
              TEXT,
              "this machine",
              "The login node: `[user@]host[:port]`, or an alias from `~/.ssh/config`"),
          new Key(
              "gpus",
              LIST,
              "none",
              "On each node: `4` or `H100:8`. Of a list, the first that the cluster has"),
          new Key("partition", TEXT, "Slurm's", "One, or several with commas"),
          new Key("account", TEXT, "Slurm's", "The account to charge"),
          new Key("qos", TEXT, "Slurm's", "The quality of service"),
          new Key("constraint", TEXT, "", "Features that the nodes must have"),
          new Key("reservation", TEXT, "", "A reservation's name"),
          new Key("cpus", WHOLE, "one for each GPU", "On each node"),
          new Key("memory", TEXT, "Slurm's", "On each node, such as `64G`; `0` for all"),
          new Key("exclusive", SWITCH, "`false`", "Asks for whole nodes"),
          new Key(
              "time_limit",
              DURATION,
              "the partition's",
              "Of [each allocation](slurm.md#pre-emption-and-time-limits), rounded up to minutes"),
          new Key(
              "idle_timeout",
              DURATION,
              "`30m`",
              "The allocation ends after this long with no command and no connection"),
          new Key("capacity_wait", DURATION, "no limit", "How long the job may be pending"),
          new Key(
              "sbatch_args", LIST, "", "More options for `sbatch`, each like `--mail-type=END`"),
          new Key("job_id", TEXT, "", "Uses this allocation of yours, and leaves it running"));

  /** For {@code kubernetes}. */
  public static final List<Key> KUBERNETES =
      List.of(
          new Key("context", TEXT, "kubectl's current one", "A context of your kubeconfig"),
          new Key("namespace", TEXT, "the context's", "Where the pods run"),
          new Key(
              "image",
              TEXT,
              "that of the job's `container` step",
              "What [each pod runs](kubernetes.md#the-image)"),
          new Key(
              "gpus",
              LIST,
              "none",
              "[In each pod](kubernetes.md#gpus-and-other-devices): `8`, `H100:8` or `MI300X:8`. A list is an order of preference"),
          new Key("cpus", TEXT, "the namespace's", "Requested for each pod, such as `16` or `0.5`"),
          new Key(
              "memory", TEXT, "the namespace's", "Each pod's request and limit, such as `64Gi`"),
          new Key(
              "devices",
              MAP,
              "",
              "Other resources of each pod, such as `{vpc.amazonaws.com/efa: 4}`"),
          new Key("queue", TEXT, "", "[Kueue's](kubernetes.md#waiting-for-pods) local queue"),
          new Key(
              "pod",
              ANYTHING,
              "",
              "[Merged](kubernetes.md#changing-the-pods) into each pod's spec"),
          new Key(
              "idle_timeout",
              DURATION,
              "`30m`",
              "A pod ends after this long with no command, no connection and no run"),
          new Key(
              "capacity_wait",
              DURATION,
              "no limit",
              "How long the run may wait for its pods to be placed"));

  /** For {@code ssh}, {@code ec2} and {@code slurm}. */
  public static final List<Key> LOGIN =
      List.of(
          new Key(
              "user",
              TEXT,
              "your SSH settings; for a launch, or failing those on `ec2`, by the image's name: `ubuntu`, `admin` (Debian), `rocky`, else `ec2-user`",
              "Who logs in"),
          new Key(
              "key",
              TEXT,
              "one made for a launch, else your SSH settings",
              "The private key's file, which must exist. A launch gives its public half to"
                  + " the instances"),
          new Key("jump", LIST, "", "The hosts to pass through, in order"),
          new Key(
              "ssh_client",
              CHOICE,
              Scalars.choices(Machines.SshClient.class),
              "`auto`",
              "`builtin` for Sortie's own SSH client, or `openssh` for [your `ssh`](ssh.md#which-client-connects)."
                  + " `auto` takes yours where a host's settings need it"),
          new Key(
              "connect_timeout",
              DURATION,
              "`2m`; on `ec2`, `25m`",
              "How long a running machine may take to answer at the start"));

  /** For {@code ec2}. A group may have its own. */
  public static final List<Key> INSTANCES =
      List.of(
          new Key("instance_type", LIST, "", "Launch this type. A list is an order of preference"),
          new Key("instance_ids", LIST, "", "Use these instances, in rank order"),
          new Key(
              "tags",
              MAP,
              "",
              "Use the instances with these tags, ranked by their `Name` tag (`node-2`"
                  + " before `node-10`), then by id. A group's tags add to the cluster's"),
          new Key(
              "price_per_hour",
              TEXT,
              "AWS's price list or spot history",
              "Dollars for one instance"));

  /** For {@code ec2}. */
  public static final List<Key> EC2 =
      List.of(
          new Key(
              "region",
              LIST,
              "`AWS_REGION`, `AWS_DEFAULT_REGION`, then the profile's",
              "Such as `us-east-1`. Of a list, a launch takes [the cheapest](offers.md#the-order-of-a-launch) that has capacity"),
          new Key(
              "profile",
              TEXT,
              "your shell's [credentials](ec2.md#credentials)",
              "A profile in your AWS files"),
          new Key(
              "connect",
              CHOICE,
              Scalars.choices(Machines.Connect.class),
              "`public`",
              "Which address the worker dials: `public` or `private`. Nodes reach each other"
                  + " by their private addresses"),
          new Key(
              "release",
              CHOICE,
              Scalars.choices(Machines.Release.class),
              "undo what the run did",
              "What happens [at the end](ec2.md#the-release): `terminate`, `stop` or `keep`"),
          new Key(
              "idle_timeout",
              DURATION_OR_NEVER,
              "`30m`",
              "For [the nodes' own timer](ec2.md#the-nodes-own-timer), or `never`"),
          new Key(
              "capacity_wait",
              DURATION,
              "`0s`",
              "How long to go on trying when AWS has [no capacity](ec2.md#capacity)"));

  /** For instances that Sortie launches. A group may have its own. */
  public static final List<Key> LAUNCHED =
      List.of(
          new Key(
              "image",
              TEXT,
              "the Deep Learning base AMI on Ubuntu 24.04",
              "An id, an SSM path, or a name with `*`. The newest of that name from you,"
                  + " Amazon, Canonical or Debian is taken; for another owner write"
                  + " `ACCOUNT/NAME`. It is resolved once a run"),
          new Key(
              "disk_gb",
              WHOLE,
              "the image's, and at least 200 with the default image or a type that has GPUs or Neuron devices",
              "The root disk: gp3, deleted with the instance"),
          new Key("efa", SWITCH, "`false`", "Gives the instances [EFA interfaces](ec2.md#efa)"),
          new Key(
              "spot",
              CHOICE,
              Scalars.choices(Pool.Spot.class),
              "`false`",
              "`true` for [spot instances](ec2.md#spot), or `prefer` to fall back on"
                  + " on-demand"),
          new Key(
              "capacity_reservation",
              TEXT,
              "",
              "The id of an active reservation or capacity block. It fixes the zone and the"
                  + " type"),
          new Key("iam_profile", TEXT, "", "An instance profile's name or ARN"));

  /** For a launch as a whole. */
  public static final List<Key> LAUNCH =
      List.of(
          new Key(
              "gpus",
              LIST,
              "",
              "In place of `instance_type`: launch [the cheapest type](offers.md) with these GPUs, such as `4` or `H100:8`. A list is an order of preference"),
          new Key(
              "max_price",
              TEXT,
              "no limit",
              "[The most dollars an hour](offers.md#a-limit-on-the-price) for the whole cluster"),
          new Key(
              "budget",
              TEXT,
              "no limit",
              "[The most dollars](offers.md#a-budget) that a run spends on its instances"),
          new Key(
              "launch_tags", MAP, "", "[Tags](ec2.md#what-is-left) for all that the launch makes"),
          new Key("zones", LIST, "all, by name", "Zones' names or ids, in the order to try them"),
          new Key(
              "subnet",
              LIST,
              "the default VPC's",
              "One or more of one VPC; the first in each zone is used"),
          new Key(
              "security_groups",
              LIST,
              "one made for the run",
              "Ids or names. Yours are never changed"),
          new Key(
              "placement_group",
              TEXT,
              "a cluster group made for the nodes with `efa`",
              "A name; or `true` or `false` for one of Sortie's own or none. With a"
                  + " reservation, the default is the reservation's"),
          new Key(
              "key_name",
              TEXT,
              "a key pair made for the run",
              "An existing key pair. Its private half is `key`, or in your SSH settings"),
          new Key(
              "ssh_from",
              LIST,
              "this machine's address, and with `connect: private` the VPC's range too",
              "The addresses or CIDRs that Sortie's own group lets in on port 22. Required"
                  + " with `jump`"));

  private ClusterKeys() {}

  /** A built-in provider's own; none for any other. */
  public static List<Key> of(String provider) {
    List<List<Key>> lists =
        switch (provider) {
          case "local" -> List.of(QUEUE);
          case "ssh" -> List.of(HOSTS, SSH, LOGIN, QUEUE);
          case "slurm" -> List.of(SLURM, SSH, LOGIN);
          case "kubernetes" -> List.of(KUBERNETES);
          case "ec2" -> List.of(INSTANCES, EC2, LAUNCHED, LAUNCH, LOGIN);
          default -> List.of();
        };
    return lists.stream().flatMap(List::stream).toList();
  }
}
