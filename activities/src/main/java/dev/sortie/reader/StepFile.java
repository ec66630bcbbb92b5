package dev.sortie.reader;

import dev.sortie.settings.Scalars;
import dev.sortie.settings.StepTypes;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A file of {@code params} and {@code steps}, as one step uses it.
 *
 * @param name as {@code uses} has it
 * @param label what messages call it
 */
record StepFile(String name, String label, Params params, Field steps) {
  private static final Pattern PATH = Pattern.compile("(~|\\.{0,2})/.*|.*\\.(ya?ml|json)");
  private static final List<String> KEYS = List.of("description", "params", "steps");

  /** Whether {@code uses} means a file, the user's or one that is built in. */
  static boolean isNamed(String uses) {
    return PATH.matcher(uses).matches() || StepTypes.file(uses).isPresent();
  }

  /** Empty if it cannot be read, which has then been reported. */
  static Optional<StepFile> read(String name, Section step, String id, LocalPaths job) {
    Field uses = step.get("uses").orElseThrow();
    var paths =
        new LocalPaths(uses.author().folder().orElse(job.directory()), job.home(), job.hasKeys());
    Optional<Document> document =
        StepTypes.file(name)
            .map(text -> new Document("<" + name + ">", text, job.directory(), name))
            .or(() -> paths.resolve(uses, name).flatMap(file -> load(uses, name, file)));
    if (document.isEmpty()) {
      return Optional.empty();
    }
    uses.problems().spend(uses.keyAt(), document.get().text().length());
    var params = new Params(id + "-", Optional.of(document.get().directory()));
    Section top = document.get().top("the step file", "steps", params, uses.problems()).only(KEYS);
    Optional<Section> with = step.with().flatMap(Field::section);
    with.ifPresent(values -> params.read(top, values));
    if (!top.mentions("steps")) {
      top.refuse("has no steps. Add \"steps\" with at least one.");
    }
    return top.getOrGuess("steps")
        .filter(steps -> with.isPresent())
        .map(steps -> new StepFile(name, document.get().label(), params, steps));
  }

  private static Optional<Document> load(Field uses, String name, Path file) {
    try {
      return Optional.of(
          new Document(
              file.toString(), TextFile.read(file), file.resolveSibling(".").normalize(), ""));
    } catch (TextFile.Unreadable e) {
      return uses.refuse("names %s, which %s".formatted(Scalars.quote(name), e.getMessage()));
    }
  }

  /** Its step, where it has but one and that can take on the keys of the step that uses it. */
  Optional<Section> soleStep(Section user) {
    return Optional.of(steps.value())
        .filter(list -> list instanceof Yaml.Sequence it && it.items().size() == 1)
        .map(list -> steps.items().get(0))
        .filter(
            item ->
                item.value() instanceof Yaml.Mapping map
                    && !map.entries().containsKey("steps")
                    && !map.entries().containsKey("foreach")
                    && !(map.entries().containsKey("if") && user.has("if")))
        .flatMap(item -> item.named("the step of " + Scalars.quote(name)).section());
  }
}
