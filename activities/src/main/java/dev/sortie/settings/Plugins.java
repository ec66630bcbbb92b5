package dev.sortie.settings;

import dev.sortie.api.StepType;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.jar.JarFile;

/** Finds the step types jar by jar, so that what is wrong with one is told with its jar's name. */
public final class Plugins {
  private static final String LISTING = "META-INF/services/" + StepType.class.getName();

  private final List<StepType<?>> types = new ArrayList<>();
  private final Map<String, String> originByName = new HashMap<>();
  private final List<String> problems = new ArrayList<>();

  private Plugins() {
    StepTypes.FILES.forEach(name -> originByName.put(name, "Sortie itself"));
  }

  /** Text that changes when a jar is added, replaced or removed. Empty where there is none. */
  public static String stamp() {
    return String.join(
        "\n",
        jars().stream()
            .map(it -> it.getName() + " " + it.length() + " " + it.lastModified())
            .toList());
  }

  /** Those that the launcher has put on the class path. */
  static List<File> jars() {
    String folder = System.getProperty("sortie.plugins");
    File[] jars =
        folder == null
            ? null
            : new File(folder)
                .listFiles((in, name) -> name.endsWith(".jar") || name.endsWith(".JAR"));
    // macOS leaves "._NAME" beside a file on some disks.
    return jars == null
        ? List.of()
        : Arrays.stream(jars).filter(jar -> !jar.getName().startsWith("._")).sorted().toList();
  }

  /** Of two types with one name, the first on the loader's path is kept. */
  static StepTypes load(ClassLoader loader, List<File> jars) {
    var plugins = new Plugins();
    plugins.open(jars);
    try {
      for (URL listing : Collections.list(loader.getResources(LISTING))) {
        plugins.load(new OneListing(loader, listing), origin(listing));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new StepTypes(plugins.types, plugins.problems);
  }

  /** Java passes over a jar that it cannot open. One with no listing may be another's library. */
  private void open(List<File> jars) {
    boolean anyListing = false;
    for (File file : jars) {
      try (var jar = new JarFile(file)) {
        anyListing |= jar.getEntry(LISTING) != null;
      } catch (IOException e) {
        refuse(file.getPath(), "cannot be read as a jar: " + e.getMessage());
      }
    }
    if (!anyListing && problems.isEmpty()) {
      jars.forEach(file -> refuse(file.getPath(), "names no step type in " + LISTING));
    }
  }

  private void load(ClassLoader loader, String origin) {
    try {
      for (StepType<?> type : ServiceLoader.load(StepType.class, loader)) {
        add(type, origin);
      }
    } catch (UnsupportedClassVersionError e) {
      refuse(origin, "is built for a newer Java than this one, " + Runtime.version().feature());
    } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
      String cause = e.getCause() == null ? "" : ", because of " + e.getCause();
      refuse(
          origin,
          "cannot be loaded: "
              + (e instanceof ServiceConfigurationError ? e.getMessage() : e)
              + cause);
    }
  }

  private void add(StepType<?> type, String origin) {
    String name = Objects.requireNonNullElse(type.name(), "");
    boolean builtIn =
        type.getClass().getProtectionDomain().equals(StepType.class.getProtectionDomain());
    if (builtIn || isSound(type, name, origin)) {
      String rival = originByName.putIfAbsent(name, builtIn ? "Sortie itself" : origin);
      if (rival == null) {
        types.add(type);
      } else {
        problems.add(
            "%s: the plugin has a step type \"%s\", and so has %s. Rename the type, or remove the jar."
                .formatted(origin, name, rival));
      }
    }
  }

  private boolean isSound(StepType<?> type, String name, String origin) {
    // The first three are what run.json calls steps that have no type.
    if (!name.matches("\\w[\\w.-]{0,63}") || name.matches("run|group|foreach|.*\\.(ya?ml|json)")) {
      refuse(
          origin,
          "has a step type named %s, which \"uses\" cannot name".formatted(Scalars.quote(name)));
      return false;
    }
    try {
      read(
          new Shape.Keys(Objects.requireNonNull(type.settings(), "settings() is null")),
          new HashSet<>());
      return true;
    } catch (IllegalArgumentException e) {
      refuse(origin, "has wrong settings for \"%s\": %s".formatted(name, e.getMessage()));
      return false;
    }
  }

  private static void read(Shape shape, Set<Shape> seen) {
    if (shape instanceof Shape.ListOf list) {
      read(list.item(), seen);
    } else if (shape instanceof Shape.MapOf map) {
      read(map.value(), seen);
    } else if (shape instanceof Shape.Keys keys && seen.add(keys)) {
      keys.byName().values().forEach(key -> read(key.shape(), seen));
    }
  }

  private void refuse(String jar, String predicate) {
    problems.add("%s: the plugin %s. Build it again, or remove it.".formatted(jar, predicate));
  }

  private static String origin(URL listing) {
    String place =
        listing
            .toString()
            .replaceFirst("^jar:", "")
            .replaceFirst("!?/META-INF/services/[^/]*$", "");
    return place.startsWith("file:") ? Path.of(URI.create(place)).toString() : place;
  }

  /** Has all of its parent's classes, but shows {@link ServiceLoader} one listing alone. */
  private static final class OneListing extends ClassLoader {
    private final URL listing;

    OneListing(ClassLoader parent, URL listing) {
      super(parent);
      this.listing = listing;
    }

    @Override
    public Enumeration<URL> getResources(String name) {
      return Collections.enumeration(List.of(listing));
    }
  }
}
