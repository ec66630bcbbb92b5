package dev.sortie.reader;

import dev.sortie.job.Template;
import dev.sortie.settings.Scalars;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * A value in a file, read as what its key wants. Where it is not that, the problem is reported and
 * the result is empty, so an empty result never needs a report of its own.
 *
 * @param label what messages call it
 * @param keyAt where its key is, or itself if it has none
 */
record Field(Yaml value, String label, Position keyAt, Params params, Problems problems) {
  Field child(Yaml child, String childLabel, Position childKeyAt) {
    return new Field(child, childLabel, childKeyAt, params, problems);
  }

  Field named(String name) {
    return child(value, name, keyAt);
  }

  /** Reports a problem. The text goes on from the label, and ends with the remedy. */
  <T> Optional<T> refuse(String predicate) {
    Optional<Field> setting = params.setting(value);
    if (setting.isPresent()) {
      setting.get().refuse(predicate);
    } else if (!(value instanceof Yaml.Broken)) {
      problems.add(value instanceof Yaml.Scalar ? value.at() : keyAt, label, predicate);
    }
    return Optional.empty();
  }

  void refuseKey(String predicate) {
    problems.add(keyAt, label, predicate);
  }

  boolean isNull() {
    return value instanceof Yaml.Scalar scalar && scalar.isNull();
  }

  Optional<Yaml.Scalar> scalar() {
    if (!(value instanceof Yaml.Scalar scalar)) {
      return refuse(
          value instanceof Yaml.Sequence
              ? "must be a single value, not a list. Put text that starts with [ in quotes, and"
                  + " several lines below a \"|\"."
              : "must be a single value, not a map. Put text that holds \": \" or starts with { in"
                  + " quotes.");
    }
    return Variables.isText(scalar.text())
        ? Optional.of(scalar)
        : refuse("holds a NUL or half a character, which no command can be given. Remove it.");
  }

  /** Text with its params filled in, and such other references as the rule allows. */
  Optional<Template> template(References.Rule rule) {
    return scalar().flatMap(scalar -> References.read(this, scalar, rule));
  }

  Optional<String> text() {
    return template(References.NONE).map(Template::toString);
  }

  /** The id of a step, as the file that spells it means it. */
  Optional<String> stepId() {
    return text().map(id -> author().qualify(id));
  }

  /** The params of the file that spells this value, which a step file may have been given. */
  Params author() {
    return params.setting(value).map(Field::author).orElse(params);
  }

  /** Text that a shell will read, and that therefore takes no references. */
  Optional<String> shell() {
    return scalar().flatMap(scalar -> References.refuseInShell(this, scalar));
  }

  /** Text given a type by one of {@link Scalars}' methods. */
  <T> Optional<T> as(Function<String, T> parser) {
    return text().flatMap(text -> parse(text, parser));
  }

  <T> Optional<T> parse(String text, Function<String, T> parser) {
    try {
      return Optional.of(parser.apply(text));
    } catch (IllegalArgumentException e) {
      return refuse(e.getMessage() + ".");
    }
  }

  Optional<Integer> integer(int min, int max) {
    return as(text -> (int) Scalars.whole(text, min, max));
  }

  <E> Optional<E> choice(Class<E> type) {
    return as(text -> Scalars.choice(type, text));
  }

  /** A duration that is a limit, and so cannot be zero. */
  Optional<Duration> limit() {
    return as(Scalars::duration)
        .flatMap(
            limit ->
                limit.isZero()
                    ? refuse("must be longer than 0s. Give it a length, or leave it out.")
                    : Optional.of(limit));
  }

  /** This, or the list or map in the param that it consists of. */
  Field expanded() {
    return References.soleParam(value)
        .flatMap(params::value)
        .flatMap(text -> YamlTree.ofParam(text, value.at(), problems))
        .map(collection -> new Field(collection, label, value.at(), author(), problems))
        .orElse(this);
  }

  /** Whether it is empty text, as written or through a param. */
  boolean isEmpty() {
    return (value instanceof Yaml.Scalar scalar && scalar.text().isEmpty())
        || References.soleParam(value).flatMap(params::value).filter(String::isEmpty).isPresent();
  }

  /** A list's items. Anything else is a list of one, and empty text a list of none. */
  List<Field> items() {
    Field whole = expanded();
    if (whole.value instanceof Yaml.Sequence list) {
      return list.items().stream().map(item -> whole.child(item, label, item.at())).toList();
    }
    return isEmpty() ? List.of() : List.of(this);
  }

  /** A map's values in file order. */
  Optional<Map<String, Field>> entries(Function<String, String> labelOfKey) {
    if (isEmpty() || isNull() || (value instanceof Yaml.Scalar scalar && scalar.isTilde())) {
      return Optional.of(Map.of());
    }
    if (expanded().value instanceof Yaml.Mapping map) {
      var fields = new LinkedHashMap<String, Field>();
      map.entries()
          .forEach(
              (key, entry) ->
                  fields.put(key, child(entry.value(), labelOfKey.apply(key), entry.keyAt())));
      return Optional.of(fields);
    }
    if (References.soleParam(value).isPresent() && text().isEmpty()) {
      return Optional.empty();
    }
    return refuse(
        "must be a map, not %s. Write it as \"key: value\" lines."
            .formatted(
                value instanceof Yaml.Scalar scalar ? Scalars.quote(scalar.text()) : "a list"));
  }

  Optional<Section> section() {
    return entries(key -> Scalars.quote(key) + " of " + label)
        .map(fields -> new Section(this, fields));
  }
}
