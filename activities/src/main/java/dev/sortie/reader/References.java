package dev.sortie.reader;

import static dev.sortie.settings.Scalars.quote;

import dev.sortie.job.Reference;
import dev.sortie.job.Template;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads the <code>${{ }}</code> in a value. */
final class References {
  /** Which references to things of the run a value may hold. */
  interface Rule {
    /** Reports at the field if it does not. */
    boolean allows(Field field, Reference reference);
  }

  static final Rule NONE =
      (field, reference) -> {
        field.refuse(
            ("is needed before the run starts, so it cannot use ${{ %s }}. Use a param, or move"
                    + " this to a step's env, dir, with, artifacts or if.")
                .formatted(reference));
        return false;
      };

  static final String VARS = "vars.";

  private static final String OPEN = "${{";
  private static final String CLOSE = "}}";
  private static final String PARAMS = "params.";
  private static final Pattern SOLE_PARAM =
      Pattern.compile("\\$\\{\\{\\s*+(?:params\\.(\\w++)|(vars\\.[\\w.-]++))\\s*+}}");
  private static final Pattern VARIABLE =
      Pattern.compile("(?:params|vars|secrets|env)\\.(\\w{1,64})");

  private References() {}

  static Optional<Template> read(Field field, Yaml.Scalar scalar, Rule rule) {
    String text = scalar.text();
    if (scalar.origin() == Yaml.Origin.PARAM) {
      return Optional.of(Template.literal(text));
    }
    var pieces = new ArrayList<String>();
    var literal = new StringBuilder();
    boolean right = true;
    int done = 0;
    for (int open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, done)) {
      int close = text.indexOf(CLOSE, open);
      if (close < 0) {
        return field.refuse("has a ${{ that is never closed. End it with }}.");
      }
      literal.append(text, done, open);
      done = close + CLOSE.length();
      var part = resolve(field, text.substring(open + OPEN.length(), close).strip(), rule);
      right &= part.isPresent();
      List<String> more = part.map(Template::pieces).orElse(List.of(""));
      literal.append(more.get(0));
      for (int i = 1; i < more.size(); i += 2) {
        pieces.add(literal.toString());
        pieces.add(more.get(i));
        literal.setLength(0);
        literal.append(more.get(i + 1));
      }
    }
    pieces.add(literal.append(text, done, text.length()).toString());
    return right ? Optional.of(new Template(pieces)) : Optional.empty();
  }

  /** What one reference, given without its braces, stands for. */
  static Optional<Template> resolve(Field field, String name, Rule rule) {
    if (name.startsWith(PARAMS)) {
      return field.params().use(field, name.substring(PARAMS.length()), rule);
    }
    if (name.startsWith(VARS)) {
      return field.params().useVar(field, name.substring(VARS.length())).map(Template::literal);
    }
    Optional<Reference> reference =
        Reference.parse(name)
            .map(
                it ->
                    it.step().isEmpty()
                        ? it
                        : new Reference(it.kind(), field.params().qualify(it.step()), it.name()));
    if (reference.isPresent()) {
      return rule.allows(field, reference.get())
          ? Optional.of(new Template(List.of("", reference.get().toString(), "")))
          : Optional.empty();
    }
    return field.refuse(
        ("has the unknown reference %s. Write params.NAME, vars.NAME, steps.ID.outputs.NAME,"
                + " steps.ID.metrics.NAME, steps.ID.log or run.id.")
            .formatted(quote(name)));
  }

  static Optional<String> refuseInShell(Field field, Yaml.Scalar scalar) {
    String text = scalar.text();
    if (scalar.origin() == Yaml.Origin.PARAM) {
      return field.refuse("is shell text, so it cannot come from a param. Write it in the job.");
    }
    int open = text.indexOf(OPEN);
    int close = open < 0 ? -1 : text.indexOf(CLOSE, open);
    if (close < 0) {
      return Optional.of(text);
    }
    String name = text.substring(open + OPEN.length(), close).strip();
    var variable = VARIABLE.matcher(name);
    String remedy = "Give the step env: {x: \"${{ ... }}\"} and write \"$x\".";
    if (variable.matches()) {
      remedy = "Write \"$%s\".".formatted(variable.group(1));
    } else if (name.equals("run.id")) {
      remedy = "Write \"$SORTIE_RUN_ID\".";
    }
    return field.refuse(
        "is shell text, where %s is not filled in. %s"
            .formatted(quote(text.substring(open, close + CLOSE.length())), remedy));
  }

  /** The param that is all of this value; or the var, with "vars." before it. */
  static Optional<String> soleParam(Yaml value) {
    if (value instanceof Yaml.Scalar scalar && scalar.origin() != Yaml.Origin.PARAM) {
      var match = SOLE_PARAM.matcher(scalar.text());
      return match.matches()
          ? Optional.of(Objects.requireNonNullElse(match.group(1), match.group(2)))
          : Optional.empty();
    }
    return Optional.empty();
  }
}
