package dev.sortie.web.pages;

import dev.sortie.client.WrongCall;
import dev.sortie.job.Durations;
import io.javalin.http.Context;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The parameters in a page's address. One that is empty counts as left out. */
record Parameters(Context request) {
  String text(String name) {
    return Objects.requireNonNullElse(request.queryParam(name), "");
  }

  @Nullable String optional(String name) {
    return text(name).isEmpty() ? null : text(name);
  }

  @Nullable Integer whole(String name) {
    return parsed(name, Integer::valueOf, "a whole number");
  }

  @Nullable Double number(String name) {
    return parsed(name, Double::valueOf, "a number");
  }

  /** The duration in a field of a posted form. */
  static Duration postedDuration(Context request, String field) {
    String text = Objects.requireNonNullElse(request.formParam(field), "");
    return Durations.parse(text)
        .orElseThrow(
            () ->
                new WrongCall(
                    "\"%s\" is no duration. Write it like 30m, 2h or 1d.".formatted(text)));
  }

  private <T> @Nullable T parsed(String name, Function<String, T> parser, String kind) {
    try {
      return text(name).isEmpty() ? null : parser.apply(text(name));
    } catch (NumberFormatException e) {
      throw new WrongCall("\"%s\" takes %s, not \"%s\".".formatted(name, kind, text(name)));
    }
  }
}
