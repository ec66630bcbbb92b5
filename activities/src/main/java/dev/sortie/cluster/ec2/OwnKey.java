package dev.sortie.cluster.ec2;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ssh.LoginKeys;
import dev.sortie.run.Blueprint;
import dev.sortie.store.Home;
import dev.sortie.store.StoreFailure;
import dev.sortie.store.Strongbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * The private key that Sortie makes for a launch. It is a file in the home; with a store on S3 that
 * is each worker's copy of the one in the strongbox.
 */
record OwnKey(Home home, String name) {
  static OwnKey of(Home home, Blueprint.Owner owner) {
    return new OwnKey(home, owner.name());
  }

  /** Before anything is launched. */
  static void check(Home home) throws ClusterFailure {
    try {
      home.store().strongbox().ifPresent(Strongbox::requireKey);
    } catch (StoreFailure e) {
      throw new ClusterFailure(String.valueOf(e.getMessage()));
    }
  }

  Path file() {
    return home.path().resolve("keys").resolve(name);
  }

  /** Of two workers that make it, both end up with the first one's. */
  void make() throws IOException {
    home.folder("keys");
    LoginKeys.make(file());
    Strongbox shared = home.store().strongbox().orElse(null);
    if (shared != null) {
      shared.keep(name, "key", Files.readAllBytes(file()));
      copyFrom(shared);
    }
  }

  /** Returns the file, which is there afterwards if any worker has made the key. */
  Path fetch() {
    if (!Files.exists(file())) {
      home.store().strongbox().ifPresent(this::copyFrom);
    }
    return file();
  }

  void delete() {
    home.store().strongbox().ifPresent(shared -> shared.forget(name));
    StoreFailure.at(file(), () -> Files.deleteIfExists(file()));
  }

  /** A temporary file is its owner's alone. */
  private void copyFrom(Strongbox shared) {
    for (byte[] key : shared.kept(name)) {
      StoreFailure.at(
          file(),
          () ->
              Files.move(
                  Files.write(Files.createTempFile(home.folder("keys"), ".draft", ""), key),
                  file(),
                  StandardCopyOption.ATOMIC_MOVE));
    }
  }
}
