package dev.sortie.cli;

import dev.sortie.job.Action;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Step;
import dev.sortie.run.RunRecord;
import dev.sortie.run.StepRecord;
import dev.sortie.store.Event;
import dev.sortie.store.RunFolder;
import dev.sortie.view.Feed;
import dev.sortie.view.PlainView;
import dev.sortie.view.RawLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "logs", description = "Print what a run's commands have printed.")
final class LogsCommand implements Callable<Integer> {
  @Parameters(paramLabel = "RUN", description = "The run's id.")
  String id;

  @Option(
      names = "--step",
      paramLabel = "ID",
      description = "Only this step, or the steps of this group.")
  @Nullable String step;

  @Option(names = "--node", paramLabel = "RANK", description = "Only this node.")
  @Nullable Integer node;

  @Option(
      names = {"-f", "--follow"},
      description = "Go on until the run, or the step, has ended.")
  boolean follow;

  @Option(
      names = "--raw",
      description = "One step's stdout on one node, byte for byte, from its latest attempt.")
  boolean raw;

  @Option(names = "--stderr", description = "With --raw: its stderr instead.")
  boolean stderr;

  @Override
  public Integer call() throws IOException {
    RunHandle run = RunHandle.stored(Site.here(), id);
    RunRecord latest = run.awaitRecord();
    if (!latest.runs().isEmpty()) {
      throw new WrongCall(
          "%1$s is a matrix run. Its runs have the logs, such as: sortie logs %2$s"
              .formatted(id, latest.runs().get(0).id()));
    }
    RunRecord first = withMembersOfSweeps(latest, run.folder());
    validate(first);
    RunHandle.Observer printer;
    if (raw && step != null) {
      var log = new RawLog(step, node, stderr ? "stderr" : "stdout");
      printer = (folder, record) -> log.advance(folder);
    } else {
      var feed = new Feed(PlainView.logsOnly(System.out), event -> wanted(first, event), true);
      printer = follow ? feed::advance : feed::printAll;
    }
    // A background step goes on printing after it counts as done.
    boolean outlasts =
        follow
            && !first.steps().isEmpty()
            && run.folder().job().allSteps().stream()
                .anyMatch(
                    it ->
                        it.id().equals(step)
                            && it.inItsScope().anyMatch(one -> one.service() != null));
    run.await(
        record ->
            !follow
                || (outlasts ? record.status().ended() : over(record))
                || System.out.checkError(),
        printer);
    return 0;
  }

  /** With a record for each step as it is written, also for those that have yet to run. */
  private static RunRecord withMembersOfSweeps(RunRecord record, RunFolder folder) {
    var steps = new ArrayList<StepRecord>();
    if (!record.job().isEmpty()) {
      folder.job().topLevel().forEach(step -> describe(step, null, folder.job().cluster(), steps));
    }
    return record.withParts(steps, List.of(), List.of());
  }

  private static void describe(
      Step whole, @Nullable String group, ClusterSpec cluster, List<StepRecord> records) {
    Step step =
        whole.action() instanceof Action.Sweep sweep && sweep.first() != null
            ? sweep.first()
            : whole;
    records.add(
        StepRecord.pending(step, group, step.place().nodes().among(cluster.groupByRank()).size()));
    if (step.action() instanceof Action.Group members) {
      members.steps().forEach(member -> describe(member, step.id(), cluster, records));
    }
  }

  private void validate(RunRecord record) {
    var ids = record.steps().stream().map(StepRecord::id).toList();
    if (step != null && !ids.contains(step)) {
      throw new WrongCall(
          "%s has no step \"%s\". It has: %s".formatted(id, step, String.join(", ", ids)));
    }
    if (node != null
        && (node < 0 || (node >= record.nodes().size() && !record.nodes().isEmpty()))) {
      throw new WrongCall(
          "%s has no node %d. Its ranks are 0 to %d."
              .formatted(id, node, record.nodes().size() - 1));
    }
    boolean oneNode =
        record.steps().stream().anyMatch(it -> it.id().equals(step) && it.nodeCount() <= 1);
    if (raw && (step == null || (node == null && !oneNode))) {
      throw new WrongCall("--raw gives one command's output, so it needs --step and --node");
    }
    if (stderr && !raw) {
      throw new WrongCall("--stderr goes with --raw");
    }
  }

  private boolean wanted(RunRecord record, Event event) {
    return (node == null || event.rank() == node || event.rank() == Event.NO_NODE)
        && (step == null || within(record, event.step()) || isProgressAround(record, event));
  }

  /** What tells a member's iterations apart. */
  private boolean isProgressAround(RunRecord record, Event event) {
    return event.kind() == Event.Kind.NOTICE
        && event.serial() == 0
        && Stream.iterate(step, Objects::nonNull, id -> groupOf(record, id))
            .anyMatch(event.step()::equals);
  }

  private static @Nullable String groupOf(RunRecord record, String id) {
    return record.steps().stream()
        .filter(it -> it.id().equals(id))
        .findFirst()
        .map(StepRecord::group)
        .orElse(null);
  }

  private boolean within(RunRecord record, String member) {
    return member.equals(step)
        || record.steps().stream()
            .anyMatch(
                it -> it.id().equals(member) && it.group() != null && within(record, it.group()));
  }

  private boolean over(RunRecord record) {
    return record.status().ended()
        || record.steps().stream().anyMatch(it -> it.id().equals(step) && it.status().ended());
  }
}
