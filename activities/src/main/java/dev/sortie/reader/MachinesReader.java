package dev.sortie.reader;

import static dev.sortie.settings.Scalars.quote;

import dev.sortie.job.Machines;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the keys that name machines, and those for logging in to them. */
final class MachinesReader {
  private static final Pattern INSTANCE_ID = Pattern.compile("i-[0-9a-f]{1,32}");
  private static final Pattern COMMA = Pattern.compile(",");
  private static final TextFormat USER =
      new TextFormat("[^\\s\\p{Cntrl}-][^\\p{Cntrl}]*", "a user's name");

  private final Section cluster;
  private final LocalPaths paths;

  /** A block that is replaced need not name machines or files that exist. */
  private final boolean replaced;

  MachinesReader(Section cluster, LocalPaths paths, boolean replaced) {
    this.cluster = cluster;
    this.paths = paths;
    this.replaced = replaced;
  }

  Optional<List<String>> hosts() {
    Optional<Field> list = cluster.get("hosts");
    Optional<Field> file = cluster.getUnlessEmpty("hosts_file");
    if (file.isPresent() && list.filter(field -> !field.isEmpty()).isPresent()) {
      file.get().refuseKey("cannot be used together with \"hosts\". Keep one of the two.");
      return Optional.empty();
    }
    if (file.isPresent()) {
      return path(file.get())
          .filter(path -> !replaced)
          .flatMap(path -> HostSyntax.read(file.get(), path));
    }
    if (list.isEmpty() && !replaced && !cluster.mentions("hosts")) {
      return cluster.mentions("hosts_file") && !cluster.has("hosts_file")
          ? Optional.empty()
          : cluster.refuse("names no hosts. Add \"hosts\" or \"hosts_file\".");
    }
    return list.flatMap(field -> machines(field, hostsIn(field)));
  }

  private static Optional<List<String>> hostsIn(Field field) {
    Optional<List<String>> ranges = names(field, HostRanges.COMMA, HostSyntax::objectionToRange);
    var hosts = new ArrayList<String>();
    for (String range : ranges.orElse(List.of())) {
      hosts.addAll(HostRanges.expand(range));
      if (hosts.size() > HostSyntax.MOST_HOSTS) {
        return field.refuse("has more than %s hosts.".formatted(HostSyntax.MOST_HOSTS));
      }
    }
    return ranges.map(it -> List.copyOf(hosts));
  }

  Optional<List<String>> instanceIds() {
    return cluster
        .get("instance_ids")
        .filter(
            field ->
                !field.items().isEmpty()
                    || Stream.of("instance_type", "tags", "gpus").noneMatch(cluster::has))
        .flatMap(field -> machines(field, names(field, MachinesReader::objectionToId)));
  }

  Machines ssh(List<String> hosts) {
    return new Machines.Ssh(hosts, login(Duration.ofMinutes(2)), SharingReader.read(cluster));
  }

  Machines.Login login(Duration connectTimeout) {
    return new Machines.Login(
        USER.one(cluster, "user").orElse(null),
        cluster.getUnlessEmpty("key").flatMap(this::keyFile).map(Path::toString).orElse(null),
        cluster.getUnlessEmpty("known_hosts").flatMap(this::path).map(Path::toString).orElse(null),
        cluster.get("jump").flatMap(field -> names(field, HostSyntax::objection)).orElse(List.of()),
        cluster.getUnlessEmpty("connect_timeout").flatMap(Field::limit).orElse(connectTimeout),
        cluster
            .getUnlessEmpty("ssh_client")
            .flatMap(field -> field.choice(Machines.SshClient.class))
            .orElse(null));
  }

  private Optional<List<String>> machines(Field field, Optional<List<String>> names) {
    if (names.isPresent() && names.get().isEmpty()) {
      return replaced ? Optional.empty() : field.refuse(emptyRemedy(field));
    }
    var seen = new HashSet<String>();
    for (String name : names.orElse(List.of())) {
      if (!seen.add(name)) {
        return field.refuse(
            "has %s twice. A machine is one node: remove one.".formatted(quote(name)));
      }
    }
    return names;
  }

  private static String emptyRemedy(Field field) {
    return References.soleParam(field.value())
        .map(param -> "is empty. Give it with -p %s=FIRST,SECOND.".formatted(param))
        .orElse("is empty. Name at least one machine.");
  }

  /** A list, or text with commas between its items. */
  static Optional<List<String>> names(Field field, Function<String, Optional<String>> check) {
    return names(field, COMMA, check);
  }

  private static Optional<List<String>> names(
      Field field, Pattern comma, Function<String, Optional<String>> check) {
    var names = new ArrayList<String>();
    boolean right = true;
    for (Field item : field.items()) {
      Optional<String> text = item.text();
      right &= text.isPresent();
      for (String part : comma.split(text.orElse(""), -1)) {
        if (!part.isBlank()) {
          Optional<String> objection = check.apply(part.strip());
          objection.ifPresent(item::refuse);
          right &= objection.isEmpty();
          names.add(part.strip());
        }
      }
    }
    return right ? Optional.of(List.copyOf(names)) : Optional.empty();
  }

  private static Optional<String> objectionToId(String id) {
    return INSTANCE_ID.matcher(id).matches()
        ? Optional.empty()
        : Optional.of(
            "has %s, which is not an instance id. Write it like i-0123456789abcdef0."
                .formatted(quote(id)));
  }

  private Optional<Path> keyFile(Field field) {
    Optional<Path> key = path(field);
    try {
      if (key.isPresent() && !replaced && paths.hasKeys()) {
        TextFile.checkExists(key.get());
      }
      return key;
    } catch (TextFile.Unreadable e) {
      return field.refuse("names %s, which %s".formatted(key.get(), e.getMessage()));
    }
  }

  private Optional<Path> path(Field field) {
    return field
        .text()
        .flatMap(
            text ->
                text.contains("\n")
                    ? field.refuse("must be the path of a file, not its contents.")
                    : paths.resolve(field, text));
  }
}
