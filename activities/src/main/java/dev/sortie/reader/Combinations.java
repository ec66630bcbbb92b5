package dev.sortie.reader;

import static dev.sortie.settings.Scalars.quote;

import dev.sortie.settings.Scalars;
import dev.sortie.upload.FileSelection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads a {@code foreach} or a {@code matrix} into the vars of each round, in order. */
final class Combinations {
  private static final Pattern DIGITS = Pattern.compile("\\d+");
  private static final int WIDEST_NUMBER = 20;

  private final Field block;
  private final LocalPaths paths;
  private final int most;

  private Combinations(Field block, LocalPaths paths, int most) {
    this.block = block;
    this.paths = paths;
    this.most = most;
  }

  static Optional<List<Map<String, String>>> read(Field block, LocalPaths paths, int most) {
    return new Combinations(block, paths, most).read();
  }

  private Optional<List<Map<String, String>>> read() {
    if (block.expanded().value() instanceof Yaml.Sequence) {
      return listed();
    }
    return block
        .section()
        .flatMap(
            keys -> {
              boolean files =
                  keys.get("files")
                          .filter(it -> it.expanded().value() instanceof Yaml.Scalar)
                          .isPresent()
                      && Set.of("files", "limit").containsAll(keys.keys());
              return files ? files(keys) : product();
            });
  }

  private Optional<List<Map<String, String>>> listed() {
    var all = new ArrayList<Map<String, String>>();
    List<Field> items = block.items();
    if (items.size() > most) {
      return tooMany();
    }
    for (Field item : items) {
      if (!(item.value() instanceof Yaml.Mapping)) {
        return item.refuse("lists a value with no name. Write {NAME: [a, b]}, or a list of maps.");
      }
      var vars = new LinkedHashMap<String, String>();
      named(item).forEach((name, field) -> value(field).ifPresent(text -> vars.put(name, text)));
      all.add(vars);
    }
    return Optional.of(all);
  }

  /** The last name changes fastest. */
  private Optional<List<Map<String, String>>> product() {
    Map<String, Field> lists = named(block);
    if (lists.isEmpty()) {
      return block.refuse("is empty. Write {NAME: [a, b]}, a list of maps, or {files: GLOB}.");
    }
    List<Map<String, String>> all = List.of(Map.of());
    for (var list : lists.entrySet()) {
      List<String> values =
          list.getValue().items().stream().flatMap(item -> value(item).stream()).toList();
      if ((long) all.size() * values.size() > most) {
        return tooMany();
      }
      var longer = new ArrayList<Map<String, String>>();
      for (Map<String, String> start : all) {
        for (String value : values) {
          var vars = new LinkedHashMap<>(start);
          vars.put(list.getKey(), value);
          longer.add(vars);
        }
      }
      all = longer;
    }
    return Optional.of(all);
  }

  private Optional<List<Map<String, String>>> files(Section keys) {
    Field glob = keys.get("files").orElseThrow();
    int limit =
        keys.getUnlessEmpty("limit").flatMap(it -> it.integer(0, Integer.MAX_VALUE)).orElse(0);
    return glob.text()
        .flatMap(pattern -> matches(glob, pattern))
        .map(names -> limit == 0 ? names : names.stream().limit(limit).toList())
        .flatMap(
            names -> {
              if (names.size() > most) {
                return tooMany();
              }
              var all =
                  names.stream()
                      .map(name -> file(glob, name))
                      .takeWhile(Optional::isPresent)
                      .map(Optional::orElseThrow)
                      .toList();
              return all.size() == names.size() ? Optional.of(all) : Optional.empty();
            });
  }

  /** As the job would write them, with numbers in their order: exp2 before exp10. */
  private Optional<List<String>> matches(Field glob, String pattern) {
    try {
      List<String> names = FileSelection.paths(paths.directory(), paths.home(), pattern);
      return names.isEmpty()
          ? glob.refuse(
              "finds no files for %s. Paths start from %s, and what .gitignore excludes is left out."
                  .formatted(quote(pattern), paths.directory()))
          : Optional.of(names.stream().sorted(Comparator.comparing(Combinations::padded)).toList());
    } catch (IOException e) {
      return glob.refuse("cannot be listed: " + e.getMessage() + ".");
    }
  }

  private static String padded(String name) {
    return DIGITS
        .matcher(name)
        .replaceAll(
            it -> "0".repeat(Math.max(0, WIDEST_NUMBER - it.group().length())) + it.group());
  }

  private Optional<Map<String, String>> file(Field glob, String name) {
    Path file = paths.resolve(glob, name).orElseThrow();
    String text;
    try {
      text = TextFile.read(file);
    } catch (TextFile.Unreadable e) {
      return glob.refuse("finds %s, which %s".formatted(quote(name), e.getMessage()));
    }
    return glob.problems().within(Map.of(), () -> keysOf(glob, name, file, text));
  }

  private static Map<String, String> keysOf(Field glob, String name, Path file, String text) {
    var vars = new LinkedHashMap<String, String>();
    vars.put("file", name);
    vars.put("dir", name.contains("/") ? name.substring(0, name.lastIndexOf('/')) : ".");
    YamlTree.ofData(file.toString(), text, glob.problems())
        .flatMap(root -> glob.child(root, "the file", root.at()).entries(Scalars::quote))
        .orElse(Map.of())
        .forEach((key, field) -> value(field).ifPresent(found -> vars.putIfAbsent(key, found)));
    return vars;
  }

  private static Map<String, Field> named(Field map) {
    Map<String, Field> fields = map.entries(name -> "var " + quote(name)).orElse(Map.of());
    fields.forEach(Variables::checkParamName);
    return fields;
  }

  private static Optional<String> value(Field field) {
    return field.isNull()
        ? Optional.of("")
        : Params.text(field).filter(text -> Variables.checkValue(text, field));
  }

  private <T> Optional<T> tooMany() {
    return block.refuse(
        String.format(
            Locale.ROOT, "makes more than %,d rounds, which is the limit. Split it.", most));
  }
}
