package dev.sortie.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.access.Door;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.command.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "exec",
    description =
        "Run a command at once on every node, in the work folder. It is no run, and waits for none.")
final class ExecCommand implements Callable<Integer> {
  /** A jump host drops logins when ten are under way. */
  private static final int LOGINS_AT_ONCE = 8;

  private static final long LOGIN_MILLIS = 400;

  @Parameters(
      index = "0",
      paramLabel = "NAME",
      description = "The cluster's name, or the run's id.")
  String name;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "After --: a program and its arguments, or one word of shell text.")
  List<String> words = new ArrayList<>();

  @Option(names = "--node", paramLabel = "RANK", split = ",", description = "Only these nodes.")
  List<Integer> ranks = new ArrayList<>();

  @Mixin Target.Options where;

  @Override
  public Integer call() throws IOException, ClusterFailure, InterruptedException {
    List<Door> doors = Target.find(Site.here(), name, where.job).doors(ranks, where.container);
    if (doors.size() == 1) {
      return Children.attach(doors.get(0).command(words, Children.hasTerminal()));
    }
    var processes = new ArrayList<Process>();
    var relays = new ArrayList<Future<?>>();
    for (Door door : doors) {
      if (!processes.isEmpty() && processes.size() % LOGINS_AT_ONCE == 0) {
        Threads.pause(LOGIN_MILLIS);
      }
      Process process = Children.start(door.command(words, false));
      process.getOutputStream().close();
      processes.add(process);
      relays.add(relay(door, process.inputReader(UTF_8), System.out));
      relays.add(relay(door, process.errorReader(UTF_8), System.err));
    }
    relays.forEach(relay -> Threads.join(relay, RuntimeException.class));
    int first = 0;
    for (int i = 0; i < doors.size(); i++) {
      int status = processes.get(i).waitFor();
      if (status != 0) {
        System.err.println(doors.get(i).node().label() + ": exit status " + status);
        first = first == 0 ? status : first;
      }
    }
    return first;
  }

  private static Future<?> relay(Door door, BufferedReader lines, PrintStream out) {
    return Threads.POOL.submit(
        () -> lines.lines().forEach(line -> out.println("[" + door.node().rank() + "] " + line)));
  }
}
