package dev.sortie.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.reader.JobException;
import dev.sortie.report.JobReport;
import dev.sortie.report.RunReport;
import dev.sortie.results.Result;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description = "Write one HTML file on a run, or on a job's figures over time.")
final class ReportCommand implements Callable<Integer> {
  @Parameters(paramLabel = "JOB|RUN", description = "A job's name or file, or else a run's id.")
  String subject;

  @Option(
      names = "--out",
      paramLabel = "FILE",
      description = "Default: the name, with .html after it.")
  @Nullable Path out;

  @Option(names = "--run", description = "It is a run's id, though a job has the same name.")
  boolean run;

  @Override
  public Integer call() throws JobException, IOException {
    Site site = Site.here();
    Store store = site.home().store();
    RunFolder folder = store.latest(subject).orElse(null);
    // Reading every run is worth it only if this may be a job's name.
    boolean mayBeJob =
        !run && (folder == null || folder.record().orElseThrow().job().equals(subject));
    List<Result> results = mayBeJob ? JobHistory.of(site, subject) : List.of();
    if (results.isEmpty() && folder == null) {
      throw new WrongCall(
          "\"%s\" is no run, and no job that has a run with a metric. `sortie ls` lists both."
              .formatted(subject));
    }
    String name = results.isEmpty() ? subject : results.get(0).job();
    String html =
        folder != null && results.isEmpty()
            ? RunReport.html(store.whole(folder.record().orElseThrow()), folder)
            : JobReport.html(name, results);
    Path file = out == null ? Path.of(name.replaceAll("[^\\w.-]", "_") + ".html") : out;
    if (Files.isDirectory(file)) {
      throw new WrongCall(file + " is a folder. Name a file in it.");
    }
    Files.createDirectories(file.toAbsolutePath().resolveSibling(""));
    Files.write(file, html.getBytes(UTF_8));
    System.out.println(file);
    return 0;
  }
}
