package dev.sortie.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.metrics.Lines;
import dev.sortie.run.RunRecord;
import dev.sortie.run.StepRecord;
import dev.sortie.store.Event;
import java.io.PrintStream;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** A run as plain lines, each prefixed by its step and node. */
public final class PlainView implements View {
  private static final long PROGRESS_NANOS = 2_000_000_000L;
  private static final int BATCH = 32 * 1024;

  private final PrintStream out;
  private final boolean withSteps;
  private final StringBuilder batch = new StringBuilder();
  private final Map<Event, Long> progressShown = new HashMap<>();
  private final Set<String> begun = new HashSet<>();
  private final Set<String> ended = new HashSet<>();

  public PlainView(PrintStream out, String run, String link) {
    this(out, true);
    print(("run " + run + "  " + link).strip());
  }

  private PlainView(PrintStream out, boolean withSteps) {
    this.out = out;
    this.withSteps = withSteps;
  }

  /** Without the starts and ends of steps. */
  public static PlainView logsOnly(PrintStream out) {
    return new PlainView(out, false);
  }

  @Override
  public void event(Event event, RunRecord record) {
    if (withSteps
        && begun.add(event.step())
        && record.steps().stream().anyMatch(it -> it.id().equals(event.step()))) {
      announceEndsBefore(event.step(), record);
      print(event.step() + ": started");
    }
    if (event.kind() == Event.Kind.NOTICE) {
      print(View.source(event) + ": " + Lines.plain(event.text()));
    }
  }

  @Override
  public void line(Event command, String text) {
    print(View.source(command) + " | " + text);
  }

  @Override
  public void unfinishedLine(Event command, String text) {
    Long shown = progressShown.get(command);
    if (shown == null || System.nanoTime() - shown > PROGRESS_NANOS) {
      progressShown.put(command, System.nanoTime());
      line(command, text);
    }
  }

  @Override
  public void refresh(RunRecord record) {
    record.steps().forEach(this::announceEnd);
    close();
  }

  /** A step that ended before this one started has had its last lines shown. */
  private void announceEndsBefore(String next, RunRecord record) {
    var above = record.steps().stream().takeWhile(step -> !step.id().equals(next)).toList();
    Instant start =
        above.size() < record.steps().size() ? record.steps().get(above.size()).started() : null;
    for (StepRecord step : above) {
      Instant began = step.started();
      if (start != null
          && (began == null || !began.plusMillis((long) (step.seconds() * 1000)).isAfter(start))) {
        announceEnd(step);
      }
    }
  }

  private void announceEnd(StepRecord step) {
    // By its start too, since a group's members run again with each of its attempts.
    if (withSteps && step.status().ended() && ended.add(step.id() + " " + step.started())) {
      String time = step.started() == null ? "" : " after " + Summary.time(step.seconds());
      print(step.id() + ": " + Summary.state(step) + time);
    }
  }

  @Override
  public boolean wantsEveryLine() {
    return true;
  }

  @Override
  public synchronized void close() {
    out.writeBytes(batch.toString().getBytes(UTF_8));
    out.flush();
    batch.setLength(0);
  }

  private synchronized void print(String line) {
    if (batch.append(line).append('\n').length() > BATCH) {
      close();
    }
  }
}
