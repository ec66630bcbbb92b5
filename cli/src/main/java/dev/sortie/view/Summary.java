package dev.sortie.view;

import static java.util.stream.Collectors.joining;

import dev.sortie.job.Durations;
import dev.sortie.job.Iteration;
import dev.sortie.metrics.Lines;
import dev.sortie.results.RunSummary;
import dev.sortie.results.internal.CauseLines;
import dev.sortie.rules.Gates;
import dev.sortie.run.CheckpointRecord;
import dev.sortie.run.Cost;
import dev.sortie.run.LaunchRecord;
import dev.sortie.run.Phase;
import dev.sortie.run.Progress;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import dev.sortie.run.StepRecord;
import dev.sortie.run.Transfer;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The sentences and tables that the command line prints about runs and steps. */
public final class Summary {
  private static final int MOST_ROWS = 200;

  private static final DateTimeFormatter CLOCK =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT)
          .withZone(ZoneId.systemDefault());

  private Summary() {}

  /** The table of step times and metrics, and a line on the whole. */
  public static String of(RunRecord run) {
    var table = new Table();
    table.row("STEP", "STATUS", "ATTEMPTS", "TIME", "METRICS");
    List<StepRecord> steps = run.steps();
    int half = MOST_ROWS / 2;
    boolean cut = !run.sweeps().isEmpty() && steps.size() > MOST_ROWS;
    for (int i = 0; i < steps.size(); i++) {
      if (cut && i == half) {
        table.row("... %s more; see sortie results".formatted(steps.size() - MOST_ROWS));
        i = steps.size() - half;
      }
      StepRecord step = steps.get(i);
      boolean begun = step.started() != null;
      boolean first =
          step.iteration() != null
              && (step.group() == null || !isIn(step, step.group(), steps.subList(0, i)));
      table.row(
          indented(step, steps)
              + (first && !step.vars().isEmpty() ? " (" + Iteration.label(step.vars()) + ")" : ""),
          state(step),
          begun ? Integer.toString(step.attempts()) : "",
          begun ? time(seconds(step)) : "",
          metrics(step));
    }
    String outcome =
        run.status().ended() ? run.status().word() + " after " : "has been running for ";
    return (run.steps().isEmpty() ? children(run) : table + "\n" + sweeps(run) + checkpoints(run))
        + run.id()
        + " "
        + outcome
        + time(seconds(run))
        + (run.status().ended() || run.deadline() == null
            ? ""
            : "; its deadline is " + clock(run.deadline()))
        + (run.cost() == null ? "" : "; " + cost(run.cost()))
        + "\n"
        + launch(run)
        + phase(run)
        + removal(run.removed());
  }

  private static String launch(RunRecord run) {
    LaunchRecord it = run.launch();
    if (it == null) {
      return "";
    }
    return "Launched in "
        + it.zone()
        + (it.spotNodes() == 0
            ? ""
            : ", %s of %s on spot".formatted(it.spotNodes(), run.nodes().size()))
        + (it.dollarsPerHour() == null
            ? ""
            : ", at %s an hour".formatted(dollars(it.dollarsPerHour())))
        + (it.budget() == null ? "" : ", with a budget of " + dollars(it.budget()))
        + (it.budgetDeadline() == null || !run.hasMachines()
            ? ""
            : " that lasts until " + clock(it.budgetDeadline()))
        + "\n";
  }

  private static String removal(@Nullable Instant at) {
    return at == null
        ? ""
        : "Its logs, artifacts and checkpoints were removed at " + clock(at) + "\n";
  }

  private static String phase(RunRecord run) {
    if (run.phase() == null) {
      return "";
    }
    return switch (run.phase()) {
      case QUEUED -> "It is queued: " + Lines.plain(String.valueOf(run.waitingFor())) + "\n";
      case STARTING -> "It is starting its machines\n";
      case WORKING ->
          run.waitingFor() == null ? "" : "It is " + Lines.plain(run.waitingFor()) + "\n";
      case RELEASING -> "It is releasing its machines\n";
    };
  }

  /** Whether a step's group is of the same iteration as itself, and so has shown their vars. */
  private static boolean isIn(StepRecord step, String group, List<StepRecord> before) {
    for (int i = before.size() - 1; i >= 0; i--) {
      if (before.get(i).id().equals(group)) {
        return before.get(i).iteration() != null && before.get(i).vars().equals(step.vars());
      }
    }
    return false;
  }

  /** How far each sweep that is going has come. */
  private static String sweeps(RunRecord run) {
    var text = new StringBuilder();
    for (StepRecord sweep : run.sweeps()) {
      var rounds = run.steps().stream().filter(it -> it.id().equals(sweep.id())).toList();
      var ended =
          rounds.stream().filter(it -> it.status().ended() && it.started() != null).toList();
      if (sweep.status() == Status.RUNNING && sweep.iteration() != null) {
        int count = sweep.iteration().of();
        var spent = Duration.ofMillis((long) (1000 * seconds(sweep)));
        text.append(
            "%s: %s\n"
                .formatted(
                    sweep.id(),
                    Progress.of(
                        rounds.size(), count, spent, ended.size(), count - rounds.size() + 1)));
      }
    }
    return text.toString();
  }

  /** The last copy of each checkpoint; in a sweep, of the latest iteration. */
  private static String checkpoints(RunRecord run) {
    var latest = new LinkedHashMap<String, CheckpointRecord>();
    run.steps()
        .forEach(
            step ->
                Optional.ofNullable(step.checkpoint()).ifPresent(it -> latest.put(step.id(), it)));
    var text = new StringBuilder();
    latest.forEach(
        (step, it) -> {
          text.append(step)
              .append(": ")
              .append(
                  it.saved() == null
                      ? "no copy of the checkpoint"
                      : "checkpoint copy %s has %s, saved %s ago"
                          .formatted(
                              it.copies(),
                              Transfer.size(it.bytes()),
                              time(seconds(it.saved(), null))));
          if (it.restarts() > 0) {
            text.append(
                "; %s lost in %s %s"
                    .formatted(
                        time(it.lostSeconds()),
                        it.restarts(),
                        it.restarts() == 1 ? "restart" : "restarts"));
          } else if (it.restoredFrom() != null) {
            text.append("; began from ").append(Lines.plain(it.restoredFrom()));
          }
          text.append('\n');
        });
    return text.toString();
  }

  /** A matrix run's children. */
  private static String children(RunRecord run) {
    var table = new Table();
    table.row("RUN", "VARS", "STATUS", "TIME", "METRICS");
    for (RunRecord child : run.runs()) {
      table.row(
          child.id(),
          Iteration.label(child.vars()),
          state(RunSummary.of(child)),
          child.key().isEmpty() ? "" : time(seconds(child)),
          child.steps().stream()
              .filter(step -> step.iteration() == null)
              .map(Summary::metrics)
              .filter(it -> !it.isEmpty())
              .collect(joining("  ")));
    }
    return run.runs().isEmpty() ? "" : table + "\n";
  }

  /** Its status, or that it has regressed. */
  public static String outcome(RunRecord run) {
    return RunSummary.of(run).outcome();
  }

  public static String clock(Instant time) {
    return CLOCK.format(time);
  }

  public static String dollars(double amount) {
    return String.format(Locale.ROOT, "$%.2f", amount);
  }

  public static String cost(Cost cost) {
    return String.format(Locale.ROOT, "%.2f node-hours", cost.nodeHours())
        + (cost.dollars() == null ? "" : ", about " + dollars(cost.dollars()));
  }

  /** What went wrong, each ending in a newline; empty if nothing did. */
  public static String troubles(RunRecord run) {
    var parts = new ArrayList<String>();
    run.warnings().forEach(warning -> parts.add("warning: " + warning));
    run.steps().stream()
        .map(StepRecord::error)
        .filter(error -> error != null && (run.error() == null || !run.error().endsWith(error)))
        .distinct()
        .limit(MOST_ROWS)
        .forEach(parts::add);

    // A job that cannot be read has only its mistakes to show.
    if (!run.job().isEmpty()) {
      parts.addAll(CauseLines.of(run));
    }
    parts.add(run.error());
    parts.addAll(NodeLines.of(run));
    parts.addAll(HistoryLines.of(run));
    if (run.heldUntil() != null) {
      parts.add(
          "The machines are held until %s.\n  sortie retry %2$s\n  sortie cancel %2$s"
              .formatted(CLOCK.format(run.heldUntil()), run.id()));
    }
    return parts.stream()
        .filter(Objects::nonNull)
        .flatMap(String::lines)
        .map(line -> Lines.plain(line) + "\n")
        .collect(joining());
  }

  public static String list(List<RunRecord> runs) {
    return table(runs.stream().map(RunSummary::of).toList());
  }

  public static String table(List<RunSummary> runs) {
    var table = new Table();
    boolean anyWaits = runs.stream().anyMatch(run -> run.waitingFor() != null);
    table.row("RUN", "JOB", "STATUS", "STARTED", "TIME", "NODES", anyWaits ? "NOTE" : "");
    for (RunSummary run : runs) {
      table.row(
          run.id(),
          run.job(),
          state(run),
          clock(run.started()),
          time(seconds(run.started(), run.ended())),
          Integer.toString(run.nodes()),
          Objects.requireNonNullElse(run.waitingFor(), ""));
    }
    return table.toString();
  }

  private static String state(RunSummary run) {
    if (run.phase() != null && run.phase() != Phase.WORKING) {
      return run.outcome() + ", " + run.phase().word();
    }
    return run.held() ? run.outcome() + ", held" : run.outcome();
  }

  static String state(StepRecord step) {
    return step.keptFrom() == null ? step.status().word() : "kept from " + step.keptFrom();
  }

  /** Its id, set in by as many groups as it is in. */
  static String indented(StepRecord step, List<StepRecord> all) {
    return "  ".repeat(depth(step, all)) + step.id();
  }

  /** To six digits; {@code run.json} has them all. */
  static String metrics(StepRecord step) {
    return step.metrics().entrySet().stream()
        .map(
            it ->
                it.getKey()
                    + "="
                    + Gates.plain(
                        BigDecimal.valueOf(it.getValue()).round(new MathContext(6)).doubleValue()))
        .collect(joining("  "));
  }

  static double seconds(RunRecord run) {
    return seconds(run.started(), run.ended());
  }

  private static double seconds(Instant started, @Nullable Instant ended) {
    return Duration.between(started, Objects.requireNonNullElseGet(ended, Instant::now)).toMillis()
        / 1000.0;
  }

  static double seconds(StepRecord step) {
    return step.status() == Status.RUNNING && step.started() != null
        ? Duration.between(step.started(), Instant.now()).toMillis() / 1000.0
        : step.seconds();
  }

  static String time(double seconds) {
    // A list may have tens of thousands, for which String.format is too slow.
    long tenths = Math.round(Math.abs(seconds) * 10);
    return seconds < 60
        ? (seconds < 0 ? "-" : "") + tenths / 10 + "." + tenths % 10 + "s"
        : Durations.format(Duration.ofSeconds(Math.round(seconds)));
  }

  private static int depth(StepRecord step, List<StepRecord> all) {
    return step.group() == null
        ? 0
        : all.stream()
            .filter(it -> it.id().equals(step.group()))
            .limit(1)
            .mapToInt(group -> 1 + depth(group, all))
            .sum();
  }
}
