package dev.sortie.reader;

import static dev.sortie.settings.Scalars.quote;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Where the paths in a file start from, on the machine that reads it.
 *
 * @param hasKeys whether this is also the machine that logs in to the nodes
 */
record LocalPaths(Path directory, Path home, boolean hasKeys) {
  Optional<Path> resolve(Field field, String text) {
    try {
      boolean fromHome = text.equals("~") || text.startsWith("~/");
      Path path = fromHome ? home.resolve("." + text.substring(1)) : directory.resolve(text);
      return Optional.of(path.toAbsolutePath().normalize());
    } catch (InvalidPathException e) {
      return field.refuse(
          "names %s, which is not a path here. Use a UTF-8 locale.".formatted(quote(text)));
    }
  }
}
