package dev.sortie.settings;

import dev.sortie.api.Script;
import dev.sortie.api.StepType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/** The step types that a job may use, by name. */
public final class StepTypes {
  private static final List<String> FILES = List.of("jupyter", "tensorboard");

  private final SortedMap<String, StepType<?>> byName = new TreeMap<>();

  public StepTypes(Iterable<? extends StepType<?>> types) {
    for (StepType<?> type : types) {
      var rival = byName.put(type.name(), type);
      if (rival != null) {
        throw new IllegalArgumentException(
            "%s and %s are both named \"%s\""
                .formatted(rival.getClass().getName(), type.getClass().getName(), type.name()));
      }
    }
  }

  /** Those on the class path. */
  public static StepTypes installed() {
    var types = new ArrayList<StepType<?>>();
    for (StepType<?> type : ServiceLoader.load(StepType.class)) {
      types.add(type);
    }
    return new StepTypes(types);
  }

  public Optional<StepType<?>> find(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  /** The text of a built-in type that is a step file. */
  public static Optional<String> file(String name) {
    return FILES.contains(name)
        ? Optional.of(
            Script.resource(StepTypes.class, "/dev/sortie/steps/" + name + ".yaml").text())
        : Optional.empty();
  }

  /** Those of the files too. */
  public Set<String> names() {
    var all = new TreeSet<>(byName.keySet());
    all.addAll(FILES);
    return Collections.unmodifiableSet(all);
  }
}
