package dev.sortie.reader;

import dev.sortie.job.Gpus;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.job.Surroundings;
import dev.sortie.settings.Scalars;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the keys of provider {@code ec2}, and refuses those that do not go together. */
record Ec2Reader(Section cluster, MachinesReader machines, boolean mayLackSource) {
  private static final List<String> SOURCES = List.of("instance_ids", "tags", "instance_type");
  private static final List<String> LAUNCH_KEYS =
      Key.names(ClusterKeys.LAUNCH, ClusterKeys.LAUNCHED);
  static final List<String> KEYS =
      Key.names(
          ClusterKeys.INSTANCES,
          ClusterKeys.LAUNCHED,
          ClusterKeys.LAUNCH,
          ClusterKeys.EC2,
          ClusterKeys.LOGIN);

  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(30);

  /** The first boot of a large or bare-metal instance may take 20 minutes. */
  private static final Duration CONNECT_TIMEOUT = Duration.ofMinutes(25);

  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";

  private static final TextFormat ZONE =
      new TextFormat("[a-z][a-z0-9-]*(\\d[a-z]|-az\\d+)", "a zone such as us-east-1a or use1-az4");
  private static final TextFormat SUBNET =
      new TextFormat("subnet-[0-9a-f]+", "a subnet's id such as subnet-0123abcd");
  private static final TextFormat NAME = new TextFormat("[ -~]{1,255}", "a name or id in ASCII");
  private static final TextFormat CIDR =
      new TextFormat(
          "(%s\\.){3}%<s(/(3[0-2]|[12]?\\d))?|[0-9a-fA-F:]*:[0-9a-fA-F:]*/\\d{1,3}"
              .formatted(OCTET),
          "an address or a CIDR such as 203.0.113.0/24");

  /**
   * Where nothing is {@code counted}, a job that goes by tags takes all the instances that have
   * them.
   */
  Machines.Ec2 read(
      List<String> instanceIds, List<Groups.Group> groups, int count, boolean counted) {
    List<Section> sections =
        Stream.concat(Stream.of(cluster), groups.stream().flatMap(it -> it.keys().stream()))
            .toList();
    List<Gpus> gpus = SharingReader.gpus(cluster);
    List<String> regions = LaunchTermsReader.regions(cluster);
    Pool base = PoolReader.read(cluster, gpus, count);
    List<Pool> pools =
        sections.size() == 1
            ? List.of(counted || base.tags().isEmpty() ? base : base.withCount(0))
            : groups.stream()
                .map(
                    group ->
                        group
                            .keys()
                            .map(keys -> PoolReader.read(keys, base, group.size()))
                            .orElse(base.withCount(group.size())))
                .filter(pool -> pool.count() > 0)
                .toList();
    var ec2 =
        new Machines.Ec2(
            regions.stream().findFirst().orElse(null),
            cluster.getUnlessEmpty("profile").flatMap(Field::text).orElse(null),
            instanceIds,
            pools,
            surroundings(),
            cluster
                .getUnlessEmpty("connect")
                .flatMap(it -> it.choice(Machines.Connect.class))
                .orElse(Machines.Connect.PUBLIC),
            machines.login(CONNECT_TIMEOUT),
            cluster
                .getUnlessEmpty("release")
                .flatMap(it -> it.choice(Machines.Release.class))
                .orElse(null),
            idleTimeout(),
            cluster
                .getUnlessEmpty("capacity_wait")
                .flatMap(it -> it.as(Scalars::duration))
                .orElse(Duration.ZERO),
            regions.stream().skip(1).toList(),
            LaunchTermsReader.dollars(cluster, "max_price"),
            LaunchTermsReader.dollars(cluster, "budget"),
            LaunchTermsReader.tags(cluster));
    // Beside the cluster's GPUs, a group may have a type of its own.
    List<String> sources =
        Stream.concat(
                gpus.isEmpty() ? Stream.empty() : Stream.of("gpus"),
                SOURCES.stream()
                    .filter(
                        key -> gpus.isEmpty() || !key.equals("instance_type") || uses(cluster, key))
                    .filter(key -> sections.stream().anyMatch(it -> uses(it, key))))
            .toList();
    if (sources.equals(List.of("gpus", "instance_type"))) {
      cluster.refuse(
          "has both \"gpus\" and \"instance_type\". The GPUs choose the type: keep one.");
    } else if (sources.size() > 1) {
      cluster.refuse(
          "has both \"%s\" and \"%s\". Its instances are all named, all found or all launched: keep one."
              .formatted(sources.get(0), sources.get(1)));
    } else if (sources.isEmpty()) {
      boolean wrongGpus =
          cluster.mentions("gpus") && cluster.get("gpus").filter(Ec2Reader::asksForNone).isEmpty();
      if (!mayLackSource
          && !wrongGpus
          && SOURCES.stream()
              .noneMatch(
                  key ->
                      sections.stream()
                          .anyMatch(
                              it ->
                                  it.mentions(key)
                                      && (!it.has(key) || key.equals("instance_ids"))))) {
        cluster.refuse(
            "names no instances. Add \"gpus\", \"instance_type\", \"instance_ids\" or \"tags\".");
      }
    } else {
      checkGroups(sources.get(0), groups);
      if (sources.contains("instance_type") || sources.contains("gpus")) {
        checkLaunch(ec2);
      } else {
        checkExisting(ec2, sections);
      }
      LaunchTermsReader.checkRegions(ec2, cluster);
    }
    return ec2;
  }

  private void checkGroups(String source, List<Groups.Group> groups) {
    for (Groups.Group group : groups) {
      if (group.size() > 0
          && !uses(cluster, source)
          && group.keys().filter(keys -> uses(keys, source)).isEmpty()) {
        cluster.refuse(
            "has no \"%s\" for group \"%s\". Give it one, or the cluster."
                .formatted(source, group.name()));
      }
    }
  }

  private void checkLaunch(Machines.Ec2 ec2) {
    if (ec2.budget() != null && uses(cluster, "name")) {
      cluster.reject(
          "budget",
          "is for one run, and a named cluster goes on billing after it. Use \"max_price\" and \"max_duration\".");
    }
    if (!ec2.gpus().isEmpty() && ec2.pools().stream().anyMatch(pool -> pool.types().size() > 1)) {
      cluster.reject(
          "gpus", "chooses among types, so a group beside it may have only one \"instance_type\".");
    }
    if (ec2.release() == Machines.Release.STOP
        && ec2.pools().stream().anyMatch(pool -> pool.spot() != Pool.Spot.FALSE)) {
      cluster.reject(
          "release",
          "cannot be stop: EC2 does not stop such spot instances. Remove it or \"spot\".");
    }
    if (!ec2.surroundings().securityGroups().isEmpty() && uses(cluster, "ssh_from")) {
      cluster.reject(
          "ssh_from",
          "is for Sortie's own security group, and yours are never changed. Remove it or \"security_groups\".");
    } else if (!ec2.login().jump().isEmpty()
        && !uses(cluster, "ssh_from")
        && !uses(cluster, "security_groups")) {
      cluster.reject("jump", "needs to be let in. Add \"ssh_from\" with the jump host's address.");
    }
  }

  private void checkExisting(Machines.Ec2 ec2, List<Section> sections) {
    for (Section section : sections) {
      LAUNCH_KEYS.stream()
          .filter(key -> uses(section, key))
          .forEach(
              key ->
                  section.reject(
                      key,
                      "is only for instances that Sortie launches. Remove it, or use \"instance_type\"."));
    }
    if (ec2.release() == Machines.Release.TERMINATE) {
      cluster.reject(
          "release",
          "cannot be terminate: Sortie never terminates an instance that it did not launch. Use stop or keep.");
    }
  }

  private Surroundings surroundings() {
    return new Surroundings(
        ZONE.list(cluster, "zones"),
        SUBNET.list(cluster, "subnet"),
        NAME.list(cluster, "security_groups"),
        NAME.one(cluster, "placement_group")
            .map(name -> name.matches("(?i)true|false") ? name.toLowerCase(Locale.ROOT) : name)
            .orElse(null),
        CIDR.list(cluster, "ssh_from").stream()
            .map(it -> it.contains("/") ? it : it + "/32")
            .distinct()
            .toList(),
        NAME.one(cluster, "key_name").orElse(null));
  }

  private @Nullable Duration idleTimeout() {
    Optional<Field> field = cluster.getUnlessEmpty("idle_timeout");
    Optional<String> text = field.flatMap(Field::text);
    return text.filter(it -> it.strip().equalsIgnoreCase("never")).isPresent()
        ? null
        : text.flatMap(it -> field.flatMap(Field::limit)).orElse(IDLE_TIMEOUT);
  }

  private static boolean asksForNone(Field gpus) {
    return gpus.items().stream()
        .allMatch(it -> it.isEmpty() || it.text().filter("0"::equals).isPresent());
  }

  private static boolean uses(Section section, String key) {
    return section
        .getUnlessEmpty(key)
        .filter(field -> !field.items().isEmpty())
        .filter(field -> !(field.value() instanceof Yaml.Mapping map && map.entries().isEmpty()))
        .isPresent();
  }
}
