package dev.sortie.cli;

import dev.sortie.api.Script;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "init", description = "Write a starter job, with comments. Overwrites nothing.")
final class InitCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "FILE|FOLDER",
      defaultValue = "job.yaml",
      description = "A .yaml file, or a folder for job.yaml. Default: job.yaml.")
  Path place;

  @Override
  public Integer call() throws IOException {
    boolean isFile =
        place.toString().matches("(?s).*\\.ya?ml")
            ? !Files.isDirectory(place)
            : Files.isRegularFile(place);
    Path file = isFile ? place : place.resolve("job.yaml");
    Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
    try {
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      Files.writeString(
          file,
          Script.resource(InitCommand.class, "starter.yaml").text(),
          StandardOpenOption.CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      throw new WrongCall(
          "%s is there already, and is left as it is. Name another: sortie init other.yaml"
              .formatted(e.getFile()));
    }
    System.out.printf("Wrote %s. Next: sortie run %<s%n", file);
    return 0;
  }
}
