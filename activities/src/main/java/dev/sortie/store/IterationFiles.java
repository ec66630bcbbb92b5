package dev.sortie.store;

import dev.sortie.run.StepRecord;
import dev.sortie.run.Turn;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * The records of a run's iterations, which do not pass through its own workflow. A file for each.
 */
public final class IterationFiles {
  private final Medium medium;
  private final Path root;

  /**
   * The time is the workflow's, which keeps a worker that wakes late from putting an old one back.
   */
  record Saved(Instant at, List<StepRecord> steps) {}

  IterationFiles(Medium medium, Path root) {
    this.medium = medium;
    this.root = root;
  }

  public void save(Turn turn, Instant at, List<StepRecord> steps) {
    if (medium.read(file(turn), Saved.class).filter(it -> it.at().isAfter(at)).isEmpty()) {
      medium.write(file(turn), new Saved(at, steps), false);
    }
  }

  /** None if it has not begun. */
  public List<StepRecord> of(Turn turn) {
    return medium.read(file(turn), Saved.class).map(Saved::steps).orElse(List.of());
  }

  /** These steps, with the iterations that have begun in place of each sweep. */
  List<StepRecord> expand(List<StepRecord> steps) {
    return expand(steps, "");
  }

  private List<StepRecord> expand(List<StepRecord> steps, String prefix) {
    var all = new ArrayList<StepRecord>();
    for (StepRecord step : steps) {
      int before = all.size();
      if (step.isSweep()) {
        List<Turn> turns =
            begun(prefix + step.id()).stream()
                .map(number -> new Turn(prefix + step.id(), "", number))
                .toList();
        medium.each(turns, turn -> expand(of(turn), turn.path() + "/")).forEach(all::addAll);
      }
      if (all.size() == before) {
        all.add(step);
      }
    }
    return all;
  }

  private List<Integer> begun(String sweep) {
    return medium.list(root.resolve(sweep)).stream()
        .map(file -> String.valueOf(file.getFileName()))
        .filter(name -> name.endsWith(".json"))
        .map(name -> Integer.valueOf(name.substring(0, name.indexOf('.'))))
        .sorted()
        .toList();
  }

  private Path file(Turn turn) {
    return root.resolve(turn.path() + ".json");
  }
}
