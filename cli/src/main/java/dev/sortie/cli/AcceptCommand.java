package dev.sortie.cli;

import dev.sortie.metrics.Lines;
import dev.sortie.results.Changes;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "accept",
    description = "Make a run's figures the new baseline: earlier runs no longer count.")
final class AcceptCommand implements Callable<Integer> {
  @Parameters(paramLabel = "RUN", description = "The run's id.")
  String id;

  @Override
  public Integer call() throws IOException {
    Site site = Site.here();
    RunRecord run = RunHandle.stored(site, id).ended();
    List<RunRecord> parts =
        (run.runs().isEmpty() ? List.of(run) : run.runs())
            .stream()
                .filter(
                    part ->
                        part.status() == Status.SUCCEEDED
                            && part.figures().stream().anyMatch(it -> it.better() != null))
                .toList();
    if (parts.isEmpty()) {
      throw new WrongCall(
          "run %s has %s, so it can be no baseline."
              .formatted(
                  id,
                  run.status() == Status.SUCCEEDED ? "no metric with `better`" : "not succeeded"));
    }
    for (RunRecord part : parts) {
      site.home().store().folder(part.ref()).accept();
      part.figures().stream()
          .filter(figure -> figure.better() != null)
          .map(
              it ->
                  "%s: %s now starts from %s %s"
                      .formatted(
                          Changes.source(it),
                          it.metric(),
                          Changes.number(it.value(), 6),
                          it.unit()))
          .forEach(line -> System.out.println(Lines.plain(line).strip()));
    }
    return 0;
  }
}
