package dev.sortie.reader;

import dev.sortie.job.Notify;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Reads a job's {@code notify}. */
final class NotifyReader {
  private NotifyReader() {}

  /** The last says whether a variable of this name is set, or is to come from Parameter Store. */
  static Optional<Notify> read(Field block, Predicate<String> isSet) {
    return block
        .section()
        .map(keys -> keys.only(Key.names(JobKeys.NOTIFICATION)))
        .flatMap(keys -> read(keys, isSet));
  }

  private static Optional<Notify> read(Section keys, Predicate<String> isSet) {
    if (!keys.mentions("webhook")) {
      return keys.refuse("has no \"webhook\". Give it the name of a variable that holds the URL.");
    }
    List<Notify.On> on =
        keys.get("on")
            .map(
                field ->
                    field.items().stream()
                        .flatMap(item -> item.choice(Notify.On.class).stream())
                        .toList())
            .orElse(List.of(Notify.On.FAILURE, Notify.On.REGRESSION));
    return keys.getUnlessEmpty("webhook")
        .flatMap(field -> webhook(field, isSet))
        .map(hook -> new Notify(hook, on));
  }

  private static Optional<String> webhook(Field field, Predicate<String> isSet) {
    return field
        .text()
        .flatMap(
            text -> {
              if (Variables.NAME.matcher(text).matches()) {
                return isSet.test(text)
                    ? Optional.of(text)
                    : field.refuse(
                        "names %1$s, which is not set. Export %1$s in the shell that starts the run."
                            .formatted(text));
              }
              return text.matches("https?://\\S+")
                  ? Optional.of(text)
                  : field.refuse(
                      "must be the name of a variable that holds the URL, or an http or https URL.");
            });
  }
}
