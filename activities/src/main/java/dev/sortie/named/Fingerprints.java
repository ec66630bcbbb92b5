package dev.sortie.named;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.sortie.api.StepFailure;
import dev.sortie.job.Action;
import dev.sortie.job.Job;
import dev.sortie.job.Step;
import dev.sortie.job.Template;
import dev.sortie.job.Value;
import dev.sortie.run.Json;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import dev.sortie.store.StoreFailure;
import dev.sortie.upload.Snapshot;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Sums up what decides a step's work. Every command gets every param and sees every uploaded file,
 * but only those count that it names: else each edit and each {@code -p} would repeat all of setup.
 */
final class Fingerprints {
  private static final int LARGEST_SEARCHED = 1 << 20;
  private static final Pattern PATH = Pattern.compile("[\\p{L}\\p{N}_./+@-]+");
  private static final Pattern NAME = Pattern.compile("\\w+");

  private final Job job;
  private final Store store;
  private final RunFolder run;
  private final Map<String, Step> steps = new HashMap<>();
  private final Map<String, String> uploaded = new HashMap<>();
  private final Map<String, String> found = new HashMap<>();

  private Fingerprints(Job job, Store store, RunFolder run) {
    this.job = job;
    this.store = store;
    this.run = run;
  }

  /** Of each step that is in no group, by id. */
  static Map<String, String> of(Job job, Store store, RunFolder run) throws StepFailure {
    var prints = new Fingerprints(job, store, run);
    job.topLevel().forEach(step -> prints.steps.put(step.id(), step));
    if (!job.upload().isEmpty()) {
      Snapshot.of(run, job.upload()).items().stream()
          .filter(Snapshot.Item::isFile)
          .forEach(item -> prints.uploaded.put(item.name(), item.content()));
    }
    for (Step step : job.topLevel()) {
      prints.of(step);
    }
    return prints.found;
  }

  private String of(Step step) throws StepFailure {
    String known = found.get(step.id());
    if (known != null) {
      return known;
    }
    var parts = new ArrayList<Object>(List.of(step, job.shellInit()));
    for (String need : step.trigger().needs()) {
      parts.add(of(Objects.requireNonNull(steps.get(need))));
    }
    for (List<String> patterns : job.fileSelections()) {
      if (step.asWritten().anyMatch(member -> sends(member, patterns))) {
        parts.add(Snapshot.of(run, patterns));
      }
    }
    String text =
        Stream.concat(Stream.of(job.shellInit()), step.asWritten().flatMap(Fingerprints::texts))
            .collect(joining("\n"));
    var files = new TreeMap<String, String>();
    words(PATH, text).stream()
        .map(path -> path.replaceFirst("^(PWD/|\\./)+", ""))
        .filter(uploaded::containsKey)
        .forEach(path -> files.put(path, uploaded.get(path)));
    Set<String> names = words(NAME, text);
    files.values().forEach(hash -> names.addAll(words(NAME, start(hash))));
    var variables = new TreeMap<String, Object>(job.params());
    variables.keySet().retainAll(names);
    // Tools read variables that no command names, but one that holds the run's id is always new.
    job.env()
        .forEach(
            (name, value) -> {
              if (value.references().findAny().isEmpty()) {
                variables.put(name, value);
              }
            });
    parts.addAll(List.of(files, variables));
    known = DigestUtils.sha256Hex(Json.MAPPER.valueToTree(parts).toString());
    found.put(step.id(), known);
    return known;
  }

  private static Stream<String> texts(Step step) {
    Stream<String> own =
        step.action() instanceof Action.Uses uses
            ? uses.with().templates().map(Template::toString)
            : step.action() instanceof Action.Run shell
                ? Stream.of(shell.script())
                : Stream.empty();
    return Stream.concat(
        own,
        Stream.of(step.place().shellInit(), step.tries().unless(), step.tries().until())
            .filter(Objects::nonNull));
  }

  private static boolean sends(Step step, List<String> patterns) {
    var written =
        new Value.Items(
            patterns.stream().<Value>map(it -> new Value.Text(Template.literal(it))).toList());
    return step.action() instanceof Action.Uses uses && holds(uses.with(), written);
  }

  private static boolean holds(Value value, Value wanted) {
    return value.equals(wanted)
        || (value instanceof Value.Fields map
            && map.fields().values().stream().anyMatch(it -> holds(it, wanted)))
        || (value instanceof Value.Items list
            && list.items().stream().anyMatch(it -> holds(it, wanted)));
  }

  private String start(String hash) {
    Path blob = store.blob(hash);
    return StoreFailure.at(
        blob,
        () -> {
          try (var content = Files.newInputStream(blob)) {
            return new String(content.readNBytes(LARGEST_SEARCHED), UTF_8);
          }
        });
  }

  private static Set<String> words(Pattern word, String text) {
    return word.matcher(text)
        .results()
        .map(hit -> hit.group())
        .collect(Collectors.toCollection(HashSet::new));
  }
}
