package dev.sortie.cli;

import dev.sortie.access.Door;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.command.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "cp",
    description = {
      "Copy files or folders to every node, or from the first.",
      "NAME:PATH is on the nodes of a cluster or a run, and starts from the work folder."
    })
final class CopyCommand implements Callable<Integer> {
  private static final Pattern REMOTE = Pattern.compile("(?s)(\\w[\\w.-]*):(.*)");
  private static final int NODES_AT_ONCE = 8;

  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "The sources, and last the target.")
  List<String> paths = new ArrayList<>();

  @Option(names = "--node", paramLabel = "RANK", split = ",", description = "Only these nodes.")
  List<Integer> ranks = new ArrayList<>();

  @Mixin Target.Options where;

  /** The name is empty for a path on this machine. */
  private record Place(String name, String path) {
    static Place of(String written) {
      var match = REMOTE.matcher(written);
      return match.matches()
          ? new Place(match.group(1), match.group(2).isEmpty() ? "." : match.group(2))
          : new Place("", written);
    }
  }

  @Override
  public Integer call() throws IOException, ClusterFailure, InterruptedException {
    List<Place> from = paths.subList(0, paths.size() - 1).stream().map(Place::of).toList();
    Place to = Place.of(paths.get(paths.size() - 1));
    String origin = from.isEmpty() ? to.name() : from.get(0).name();
    if (origin.isEmpty() == to.name().isEmpty()
        || from.stream().anyMatch(it -> !it.name().equals(origin))) {
      throw new WrongCall(
          "cp goes between this machine and one cluster: `sortie cp FILE NAME:PATH`, or `sortie cp NAME:PATH FILE`. Write ./a:b for a file with a colon.");
    }
    List<String> sources = from.stream().map(Place::path).toList();
    return (origin.isEmpty() ? send(sources, to) : fetch(origin, sources, to.path()))
        ? 0
        : Main.FAILED;
  }

  private boolean fetch(String name, List<String> sources, String target)
      throws IOException, ClusterFailure, InterruptedException {
    if (ranks.size() > 1) {
      throw new WrongCall(
          "cp fetches from one node, since their files would overwrite each other. Give --node one rank.");
    }
    return Target.find(Site.here(), name, where.job)
        .door(ranks.isEmpty() ? null : ranks.get(0), where.container)
        .fetch(sources, target);
  }

  private boolean send(List<String> sources, Place to)
      throws IOException, ClusterFailure, InterruptedException {
    for (String source : sources) {
      if (!Files.exists(Path.of(source))) {
        throw new WrongCall("there is no " + source + " to copy.");
      }
    }
    List<Door> doors = Target.find(Site.here(), to.name(), where.job).doors(ranks, where.container);
    var tasks =
        doors.stream().<Callable<Boolean>>map(door -> () -> door.send(sources, to.path())).toList();
    var outcomes = Executors.newFixedThreadPool(NODES_AT_ONCE).invokeAll(tasks);
    boolean all = true;
    for (int i = 0; i < doors.size(); i++) {
      if (!Threads.join(outcomes.get(i), IOException.class)) {
        System.err.println("The copy to " + doors.get(i).node().label() + " has failed.");
        all = false;
      }
    }
    return all;
  }
}
