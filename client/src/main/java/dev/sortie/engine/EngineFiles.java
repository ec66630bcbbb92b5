package dev.sortie.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.store.StoreFailure;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads the small files in the engine's folder. */
final class EngineFiles {
  private EngineFiles() {}

  /** Empty if there is no file. Each reading opens the file, which makes NFS ask its server. */
  static String read(Path file) {
    return StoreFailure.at(
        file,
        () -> {
          try {
            return new String(Files.readAllBytes(file), UTF_8);
          } catch (NoSuchFileException e) {
            return "";
          }
        });
  }
}
