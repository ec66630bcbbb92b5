package dev.sortie.cli;

import dev.sortie.engine.Schedules;
import dev.sortie.job.ClusterSpec;
import dev.sortie.store.RunFolder;
import dev.sortie.view.Summary;
import dev.sortie.view.Table;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "schedule",
    description = "Run a job at set times, for as long as the engine runs.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = CreateScheduleCommand.class)
final class ScheduleCommand {
  /** One line of {@code ls}. See {@link Schedules.Standing}. */
  record Line(
      String name,
      String about,
      boolean paused,
      @Nullable Instant next,
      @Nullable String lastRun,
      @Nullable String lastResult,
      long runs,
      long skipped,
      long missed) {}

  @Command(name = "ls", description = "List the schedules, with their next run and last result.")
  int list(@Option(names = "--json", description = "Print a list of objects.") boolean json)
      throws IOException {
    Site site = running();
    List<Line> lines =
        site.engine().schedules().all().stream()
            .map(
                it ->
                    new Line(
                        it.name(),
                        it.about(),
                        it.paused(),
                        it.next(),
                        it.lastRun(),
                        result(site, it),
                        it.runs(),
                        it.skipped(),
                        it.missed()))
            .toList();
    if (json) {
      Site.printJson(lines);
    } else if (lines.isEmpty()) {
      System.err.println(
          "No schedules. Make one with: sortie schedule create JOB --name NAME --every 6h");
    } else {
      var table = new Table();
      table.row("NAME", "JOB AND TIMES", "NEXT", "LAST RUN", "RESULT", "SKIPPED");
      for (Line it : lines) {
        table.row(
            it.name(),
            it.about(),
            it.paused() ? "paused" : it.next() == null ? "never" : Summary.clock(it.next()),
            Objects.toString(it.lastRun(), ""),
            Objects.toString(it.lastResult(), ""),
            (it.skipped() == 0 ? "" : it.skipped() + " (still running) ")
                + (it.missed() == 0 ? "" : it.missed() + " (engine off)"));
      }
      System.out.print(table);
    }
    return 0;
  }

  @Command(name = "pause", description = "Start no more runs. One that is going goes on.")
  int pause(@Parameters(paramLabel = "NAME") String name) throws IOException {
    knowing(name).engine().schedules().pause(name, true);
    System.out.println(name + " is paused.");
    return 0;
  }

  @Command(name = "resume", description = "Undo a pause.")
  int resume(@Parameters(paramLabel = "NAME") String name) throws IOException {
    knowing(name).engine().schedules().pause(name, false);
    System.out.println(name + " is resumed.");
    return 0;
  }

  @Command(name = "trigger", description = "Start a run now, and print its id.")
  int trigger(@Parameters(paramLabel = "NAME") String name) throws IOException {
    Schedules schedules = knowing(name).engine().schedules();
    Schedules.Standing before = schedules.find(name).orElseThrow();
    Optional<String> run = schedules.trigger(before);
    run.ifPresent(System.out::println);
    System.err.println(
        run.map(id -> "Started. Follow it with: sortie wait " + id)
            .orElse("Skipped: run " + before.lastRun() + " is still going."));
    return run.isPresent() ? 0 : Main.FAILED;
  }

  @Command(name = "delete", description = "Remove a schedule and its secrets. Its runs stay.")
  int delete(@Parameters(paramLabel = "NAME") String name) throws IOException {
    Site site = knowing(name);
    site.engine().schedules().delete(name);
    site.home().vault().forget(environment(name));
    System.out.println(name + " is deleted.");
    return 0;
  }

  /** The name of its copy of the variables of the shell that made it. */
  static String environment(String name) {
    return "schedule-" + name;
  }

  private static @Nullable String result(Site site, Schedules.Standing schedule) {
    String id = schedule.lastRun();
    return id == null
        ? null
        : site.home()
            .store()
            .latest(id)
            .flatMap(RunFolder::record)
            .map(Summary::outcome)
            .orElse(schedule.running() ? "running" : "unknown");
  }

  private static Site running() throws IOException {
    Site site = Site.here();
    site.engine().ensure();
    return site;
  }

  private static Site knowing(String name) throws IOException {
    Site site = running();
    if (!name.matches(ClusterSpec.NAME) || site.engine().schedules().find(name).isEmpty()) {
      throw new WrongCall(
          "there is no schedule \"%s\". `sortie schedule ls` lists them.".formatted(name));
    }
    return site;
  }
}
