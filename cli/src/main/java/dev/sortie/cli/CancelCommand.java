package dev.sortie.cli;

import dev.sortie.run.RunRecord;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "cancel",
    description = "Stop a run, or the hold on its machines. Returns when they are released.")
final class CancelCommand implements Callable<Integer> {
  @Parameters(paramLabel = "RUN", description = "The run's id.")
  String id;

  @Option(names = "--force", description = "Skip the `when: always` steps and the artifacts.")
  boolean force;

  @Option(names = "--json", description = "Print run.json.")
  boolean json;

  @Override
  public Integer call() throws IOException {
    Site site = Site.here();
    RunHandle run = RunHandle.current(site, id);
    RunRecord record = run.awaitRecord();
    if (!record.status().ended()) {
      site.engine().ensure();
      site.engine().cancel(id, force);
      record = run.await(it -> it.status().ended(), (folder, it) -> {});
    }
    if (record.heldUntil() != null) {
      site.engine().ensure();
      site.engine().workflows().release(record.ref());
      record = run.await(it -> it.heldUntil() == null, (folder, it) -> {});
    }
    Attachment.report(run, record, json);
    return 0;
  }
}
