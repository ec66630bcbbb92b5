package dev.sortie.web;

import static java.util.stream.Collectors.joining;

import com.google.re2j.Pattern;
import dev.sortie.client.WrongCall;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * One thing of the server's that a job uses. The admin grants it in the same form, where the value
 * may have wildcards.
 */
record Permission(Kind kind, String value) {
  enum Kind {
    PROVIDER,
    HOST,
    JUMP,
    KEY,
    KNOWN_HOSTS,
    SSH_CLIENT,
    PROFILE,
    IAM_PROFILE,
    EXISTING_INSTANCES,
    CONTEXT,
    NAMESPACE,
    POD,
    FORWARD_AWS,
    SECRET,
    SSM,
    S3,
    CLOUDWATCH,
    WEBHOOK,
    STEP;

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }

    boolean hasValue() {
      return this != FORWARD_AWS && this != EXISTING_INSTANCES && this != POD;
    }

    /** There a wildcard must not run on into another's domain, or past a user's name. */
    boolean namesHost() {
      return this == HOST || this == JUMP || this == WEBHOOK;
    }
  }

  static Permission parse(String text) {
    String[] parts = text.strip().split(":", 2);
    Kind kind =
        Stream.of(Kind.values())
            .filter(it -> it.word().equals(parts[0]))
            .findFirst()
            .orElseThrow(
                () ->
                    new WrongCall(
                        "--allow has no permission \"%s\". The kinds are: %s."
                            .formatted(
                                text,
                                Stream.of(Kind.values()).map(Kind::word).collect(joining(", ")))));
    String value = parts.length == 2 ? parts[1] : "";
    if (kind.hasValue() == value.isEmpty()) {
      throw new WrongCall(
          (kind.hasValue()
                  ? "--allow %1$s needs a value, as in %1$s:NAME. For any, write '%1$s:*'."
                  : "--allow %s takes no value.")
              .formatted(kind.word()));
    }
    return new Permission(kind, value);
  }

  /** Whether granting this one grants that. */
  boolean covers(Permission needed) {
    if (kind != needed.kind) {
      return false;
    }
    if (value.equals("*")) {
      return true;
    }
    String pattern =
        Stream.of(value.split("\\*", -1))
            .map(Pattern::quote)
            .collect(joining(kind.namesHost() ? "[\\w-]*" : ".*"));
    // A reference is filled in only as the run goes on, and could become anything.
    return Pattern.matches(pattern, needed.value)
        && !needed.value.contains("..")
        && !needed.value.contains("${{");
  }

  @Override
  public String toString() {
    return kind.hasValue() ? kind.word() + ":" + value : kind.word();
  }
}
