package dev.sortie.settings;

import dev.sortie.api.Script;
import dev.sortie.api.StepType;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/** The step types that a job may use, by name. */
public final class StepTypes {
  static final List<String> FILES = List.of("jupyter", "tensorboard");

  private final SortedMap<String, StepType<?>> byName = new TreeMap<>();
  private final List<String> problems;

  public StepTypes(Iterable<? extends StepType<?>> types) {
    this(types, List.of());
  }

  StepTypes(Iterable<? extends StepType<?>> types, List<String> problems) {
    this.problems = List.copyOf(problems);
    for (StepType<?> type : types) {
      var rival = byName.put(type.name(), type);
      if (rival != null) {
        throw new IllegalArgumentException(
            "%s and %s are both named \"%s\""
                .formatted(rival.getClass().getName(), type.getClass().getName(), type.name()));
      }
    }
  }

  /** Those on the class path, which has the plugins' jars after Sortie's own. */
  public static StepTypes installed() {
    return Plugins.load(StepTypes.class.getClassLoader(), Plugins.jars());
  }

  /**
   * What is wrong with the plugins. No job is read while there is any, but the sound types are
   * there, so that runs in flight go on and their machines are released.
   */
  public List<String> problems() {
    return problems;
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
