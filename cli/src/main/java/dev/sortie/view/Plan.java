package dev.sortie.view;

import dev.sortie.job.Action;
import dev.sortie.job.Durations;
import dev.sortie.job.Job;
import dev.sortie.job.NodeSelection;
import dev.sortie.job.Step;
import dev.sortie.job.UploadPatterns;
import dev.sortie.rules.Gates;
import dev.sortie.settings.ConfiguredProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** The table of what a job would do, for {@code sortie check}. */
public final class Plan {
  private static final int WIDEST = 48;

  private final Job job;
  private final Table steps = new Table();

  private Plan(Job job) {
    this.job = job;
  }

  public static String of(Job job) {
    return of(job, Optional.empty());
  }

  /** With a sentence on what its machines are likely to cost. */
  public static String of(Job job, Optional<String> cost) {
    var head = new Table();
    head.row("job", job.name());
    head.row("cluster", cluster(job));
    if (job.cluster().name() != null) {
      head.row("kept as", job.cluster().name());
    }
    if (job.cluster().maxDuration() != null) {
      head.row("at most", Durations.format(job.cluster().maxDuration()));
    }
    cost.ifPresent(text -> head.row("cost", text));
    job.cluster()
        .machines()
        .spendingLimit()
        .ifPresent(it -> head.row("budget", Summary.dollars(it)));
    job.params().forEach((name, value) -> head.row("param", name + "=" + shortened(value)));
    var upload = UploadPatterns.of(job.upload());
    upload.from().forEach(pattern -> head.row("upload", pattern));
    upload.exclude().forEach(pattern -> head.row("exclude", pattern));
    job.secrets().forEach(name -> head.row("secret", name));
    var plan = new Plan(job);
    plan.steps.row("STEP", "DOES", "NODES", "AFTER", "NOTES");
    plan.add(job.topLevel(), "");
    return head + "\n" + plan.steps;
  }

  private static String cluster(Job job) {
    String text = ConfiguredProvider.of(job.cluster()).describe(job.cluster().count());
    return job.cluster().groups().isEmpty() ? text : text + "; groups " + job.cluster().groups();
  }

  private void add(List<Step> list, String indent) {
    for (Step whole : list) {
      Action.Sweep sweep = whole.action() instanceof Action.Sweep it ? it : null;
      Step step = sweep == null || sweep.first() == null ? whole : sweep.first();
      List<String> notes = notes(whole, step);
      if (sweep != null) {
        notes.add(
            0,
            sweep.count() + (sweep.count() == 1 ? " iteration" : " iterations, the first shown"));
      }
      List<Integer> ranks = step.place().nodes().among(job.cluster().groupByRank());
      steps.row(
          indent + step.id(),
          step.action() instanceof Action.Run run && run.file() == null
              ? shortened(run.script())
              : step.action().type(),
          ranks.size() == job.cluster().count()
              ? step.place().nodes().kind() == NodeSelection.Kind.HEALTHY ? "healthy" : "all"
              : ranks.isEmpty()
                  ? "none"
                  : shortened(ranks.stream().map(String::valueOf).collect(Collectors.joining(","))),
          shortened(String.join(", ", whole.trigger().needs())),
          String.join("; ", notes));
      if (step.action() instanceof Action.Group group) {
        add(group.steps(), indent + "  ");
      }
    }
  }

  /** The two differ for a sweep, whose first iteration stands for it. */
  private List<String> notes(Step whole, Step step) {
    var notes = new ArrayList<String>();
    if (job.setup().contains(whole)) {
      notes.add("setup");
    }
    if (job.part().omitted().contains(step.id())) {
      notes.add("skipped by --step");
    }
    if (step.service() != null) {
      notes.add(
          "background" + (step.service().port() == null ? "" : ", port " + step.service().port()));
    }
    if (step.place().container() != null) {
      notes.add("in " + step.place().container());
    }
    if (step.results().verdict()) {
      notes.add("verdict");
    }
    if (step.checkpoint() != null) {
      notes.add("checkpoint to " + step.checkpoint().to());
    }
    if (whole.trigger().when() != Step.When.SUCCESS) {
      notes.add("when " + whole.trigger().when().name().toLowerCase(Locale.ROOT));
    }
    var condition = step.trigger().condition();
    if (condition != null && condition.subject().references().findAny().isPresent()) {
      notes.add("depends on " + condition.subject());
    } else if (condition != null && !condition.holds(reference -> "")) {
      notes.add("skipped by its `if`");
    }
    if (step.tries().attempts() > 1) {
      notes.add(step.tries().attempts() + " attempts");
    }
    if (step.tries().timeout() != null && step.service() == null) {
      notes.add("timeout " + Durations.format(step.tries().timeout()));
    }
    step.results()
        .metrics()
        .forEach(
            (name, metric) ->
                notes.add(
                    name
                        + (metric.min() == null ? "" : " >= " + Gates.plain(metric.min()))
                        + (metric.max() == null ? "" : " <= " + Gates.plain(metric.max()))));
    return notes;
  }

  private static String shortened(String text) {
    String line = text.strip().lines().findFirst().orElse("");
    return line.length() <= WIDEST && line.equals(text.strip())
        ? line
        : line.substring(0, Math.min(line.length(), WIDEST)) + " ...";
  }
}
