package dev.sortie.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;

/**
 * {@code SORTIE_HOME}: the store, the engine, local nodes, the keys of launched instances, and the
 * vault.
 */
public record Home(Path path, Store store) {
  public static Home of(Map<String, String> environment) {
    Path path =
        setting(environment, "SORTIE_HOME")
            .orElseGet(() -> userHome(environment).resolve(".sortie"));
    String store = environment.getOrDefault("SORTIE_STORE", "");
    return new Home(
        path,
        store.contains("://")
            ? Store.onS3(store, environment, path.resolve("cache"))
            : new Store(setting(environment, "SORTIE_STORE").orElse(path.resolve("store"))));
  }

  public static Path userHome(Map<String, String> environment) {
    return setting(environment, "HOME").orElseGet(() -> Path.of(System.getProperty("user.home")));
  }

  /** Makes a folder in it, and the home itself with mode 700 if that is new. */
  public Path folder(String name) throws IOException {
    return makePrivate(path.resolve(name));
  }

  public Vault vault() {
    return new Vault(path.resolve("environments"), store.strongbox().orElse(null));
  }

  static Path makePrivate(Path folder) throws IOException {
    var ownerOnly =
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    return Files.createDirectories(folder, ownerOnly);
  }

  private static Optional<Path> setting(Map<String, String> environment, String name) {
    return Optional.ofNullable(environment.get(name))
        .filter(value -> !value.isEmpty())
        .map(value -> Path.of(value).toAbsolutePath().normalize());
  }
}
