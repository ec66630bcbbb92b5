package dev.sortie.cli;

import dev.sortie.engine.Engine;
import dev.sortie.run.Json;
import dev.sortie.store.Home;
import dev.sortie.store.StoreFailure;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Where a command finds itself: the user's variables, and the home and engine that they name. */
record Site(Map<String, String> environment, Home home, Engine engine) {
  static Site here() {
    var environment = new HashMap<>(System.getenv());
    // The launcher sets LC_ALL for Java's sake alone.
    String locale = environment.remove("SORTIE_USER_LC_ALL");
    if (locale != null) {
      environment.compute("LC_ALL", (name, forced) -> locale.isEmpty() ? null : locale);
    }
    Home home = Home.of(environment);
    try {
      home.vault().offerCredentials(environment);
    } catch (StoreFailure e) {
      System.err.println(
          "Runs in flight were not given this shell's AWS credentials: " + e.getMessage());
    }
    return new Site(environment, home, new Engine(home, environment));
  }

  /** With another's engine the secrets are its workers', which cannot be seen from here. */
  boolean hasSecret(String name) {
    return !engine.embedded() || environment.containsKey(name);
  }

  /** Whether runs go to workers that need share no file with this machine. */
  boolean workersAreElsewhere() {
    return home.store().isOnS3() && !engine.embedded();
  }

  static void printJson(Object value) throws IOException {
    System.out.println(Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value));
  }
}
