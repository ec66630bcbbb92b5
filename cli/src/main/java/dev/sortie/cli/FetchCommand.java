package dev.sortie.cli;

import dev.sortie.run.Json;
import dev.sortie.run.RunRecord;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "fetch", description = "Copy a run's artifacts, logs and run.json into a folder.")
final class FetchCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "RUN", description = "The run's id.")
  String id;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "DIR",
      description = "Default: a folder named for the run.")
  @Nullable Path directory;

  @Override
  public Integer call() throws IOException {
    RunHandle run = RunHandle.stored(Site.here(), id);
    Store store = run.site().home().store();
    RunRecord record = store.whole(run.awaitRecord());
    Path target = directory == null ? Path.of(id.replaceAll("^\\.|[^\\w.-]", "_")) : directory;
    if (Files.exists(target) && !Files.isDirectory(target)) {
      throw new WrongCall(target + " is not a folder. Name another.");
    }
    Files.createDirectories(target);
    Json.MAPPER
        .writerWithDefaultPrettyPrinter()
        .writeValue(target.resolve("run.json").toFile(), record);
    int logs = 0;
    var artifacts = new ArrayList<Path>();
    for (RunRecord part : record.runs().isEmpty() ? List.of(record) : record.runs()) {
      Path own =
          record.runs().isEmpty()
              ? target
              : target.resolve(part.id().replaceAll("^\\.|[^\\w.-]", "_"));
      if (!part.key().isEmpty()) {
        logs += store.folder(part.ref()).copyLogsTo(own.resolve("logs")).size();
        artifacts.addAll(store.folder(part.ref()).copyArtifactsTo(own.resolve("artifacts")));
      }
    }
    artifacts.forEach(System.out::println);
    System.err.printf(
        "Fetched into %s. Artifacts: %d; logs: %d.%n", target, artifacts.size(), logs);
    return 0;
  }
}
