package dev.sortie.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.api.StepFailure;
import dev.sortie.command.internal.CommandEnd;
import dev.sortie.command.internal.Following;
import dev.sortie.job.ClusterSpec;
import dev.sortie.run.ClusterNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;

/** A run's detached commands on one node. Every call may be repeated, by this worker or another. */
public final class Commands {
  /** Names every command of the run in a {@link #stop}. */
  public static final String ALL = "all";

  /** Why a node that has had a spot notice is lost. */
  public static final String TAKEN_BACK = "is a spot instance, and EC2 is taking it back";

  /** The same under a scheduler. */
  public static final String PREEMPTED =
      "is in an allocation that has been pre-empted or cancelled";

  /** The same in a pod, which does not know who has asked for that. */
  public static final String TERMINATED = "is a pod that has been told to end";

  /** Why {@code supervise.sh} has not started a command, which may be started again later. */
  public static final String UNLEASED = "the lease on its GPUs has ended";

  /** The time between looks at a command that is not followed, such as an undo. */
  public static final Duration LINGER = Duration.ofMillis(250);

  private static final int LOOKS_FOR_CHECKPOINT = 240;

  private final Caller caller;
  private final String folder;

  /** An undo that is waiting on the node, or has run. */
  public record Undo(CommandId id, String scope) {}

  public Commands(Caller caller, String runKey, ClusterNode node) {
    this(caller, Workspace.privateFolder(runKey, node));
  }

  Commands(Caller caller, String folder) {
    this.caller = caller;
    this.folder = folder;
  }

  public String scratchDirectory() {
    return folder + "/scratch";
  }

  /** Where {@link #linkLog} makes a step's stdout appear. */
  public String logOf(String step) {
    return folder + "/logs/" + step;
  }

  /** Starts the command unless it has been. A node that is not in this boot refuses a new one. */
  public void start(CommandId id, CommandPlan plan, String boot, Map<String, String> secrets)
      throws StepFailure {
    var words = Stream.concat(Stream.of("start"), startArguments(id, plan, boot, secrets).stream());
    caller.call(Request.here(words.toList()), true);
  }

  /**
   * Starts it likewise, and has the node push its output and its end. Cancelling the result stops
   * only the following.
   */
  public CompletableFuture<CommandEnd> startAndFollow(
      CommandId id, CommandPlan plan, String boot, Map<String, String> secrets, Following following)
      throws StepFailure {
    return new CommandFollower(this, caller, id, startArguments(id, plan, boot, secrets), following)
        .follow();
  }

  /** At least how long ago a command of the attempt last began or printed, if it has any here. */
  public Optional<Duration> silence(String attempt) throws StepFailure {
    return Optional.of(caller.text(List.of("print_silence", folder, attempt)).strip())
        .filter(seconds -> !seconds.isEmpty())
        .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)));
  }

  /** Leaves a command on the node for {@link #launch} to start. */
  public void stageUndo(Undo undo, CommandPlan plan, String boot) throws StepFailure {
    call(List.of("stage_undo", undo.scope()), plan.arguments(path(undo.id()), boot));
  }

  /** Those of these attempts, or of {@link #ALL}, in the order in which they were left. */
  public List<Undo> undos(List<String> attempts) throws StepFailure {
    return parseUndos(call(List.of("list_undos", folder), attempts));
  }

  static List<Undo> parseUndos(String reply) {
    return reply
        .lines()
        .distinct()
        .map(line -> line.split(" ", -1))
        .map(words -> new Undo(CommandId.parse(words[0], true), words[1]))
        .toList();
  }

  public void launch(CommandId id) throws StepFailure {
    caller.call(Request.here(List.of("launch", path(id))), true);
  }

  /** May first wait for the command's end, for up to {@link #LINGER}. */
  public CommandState state(CommandId id) throws StepFailure {
    String reply = caller.callLingering(waits -> Request.here(lookWords(id, waits, 0, 0)));
    return CommandState.parse(reply.split(" ", -1));
  }

  /**
   * Says how the command stands, and brings the copies up to date if its logs are small.
   *
   * @param patient whether to wait for its end, for up to {@link #LINGER}, where the node can
   */
  public CommandState look(CommandId id, boolean patient, LogCopy stdout, LogCopy stderr)
      throws StepFailure {
    Request.Reader<CommandState> reader =
        source -> {
          var news = CommandNews.parse(new String(source.readAllBytes(), ISO_8859_1));
          news.appendTo(stdout, stderr);
          return news.state();
        };
    Function<Boolean, Request<CommandState>> request =
        waits ->
            new Request<>(
                () -> lookWords(id, waits, stdout.position(), stderr.position()),
                null,
                reader,
                true);
    return patient ? caller.callLingering(request) : caller.call(request.apply(false), true);
  }

  /** Brings a copy of {@code stdout} or {@code stderr} up to this size. */
  public void copyLog(CommandId id, String stream, long size, LogCopy copy) throws StepFailure {
    if (copy.position() < size) {
      Request<Long> request =
          new Request<>(
              () ->
                  List.of(
                      "slice",
                      path(id) + "/" + stream,
                      Long.toString(copy.position()),
                      Long.toString(Math.max(1, size - copy.position()))),
              null,
              copy::append);
      caller.call(request, size - copy.position() < 1 << 20);
    }
  }

  /** The start of what the command wrote to {@code $SORTIE_OUTPUT}. */
  public byte[] outputs(CommandId id, int most) throws StepFailure {
    var words = List.of("slice", path(id) + "/output", "0", Integer.toString(most));
    return caller.call(new Request<>(() -> words, null, stdout -> stdout.readAllBytes()), true);
  }

  /**
   * Of these attempts, or of {@link #ALL}: the commands whose children have written since they
   * ended.
   */
  public List<CommandId> lateWriters(List<String> attempts) throws StepFailure {
    return parseIds(call(List.of("list_late_writers", folder), attempts));
  }

  static List<CommandId> parseIds(String reply) {
    return reply.lines().map(id -> CommandId.parse(id, false)).toList();
  }

  /**
   * Ends the commands with these ids or of these attempts, and refuses to start any from now on.
   * Returns when their processes have ended, which may take their step's grace.
   */
  public void stop(List<String> names) throws StepFailure {
    var words = Stream.concat(Stream.of("stop", folder), names.stream()).toList();
    caller.call(new Request<>(() -> words, null, ShellSession::text), false);
  }

  /** The grace of this attempt's commands will end within this time from now. */
  public void cutGrace(String attempt, Duration left) throws StepFailure {
    caller.text(List.of("cut_attempts_grace", folder, attempt, Long.toString(left.toSeconds())));
  }

  /**
   * Whether the node has had a spot notice. If so, waits until its commands have saved their work,
   * but for those with a grace of their own: {@link #stop} waits for them.
   */
  public boolean isBeingTakenBack() throws StepFailure {
    String notice = caller.text(List.of("print_spot_notice"));
    for (int looks = 0; notice.equals("saving") && looks < LOOKS_FOR_CHECKPOINT; looks++) {
      Threads.pause(500);
      notice = caller.text(List.of("print_spot_notice"));
    }
    return !notice.isEmpty();
  }

  /** For a node that has had a notice: the failure that makes it lost. */
  public NodeFailure takenBack() throws StepFailure {
    return caller.giveUp(whyTakenBack(caller.text(List.of("print_reason_for_notice")).strip()));
  }

  /** By the word that came with the notice. It follows "It". */
  public static String whyTakenBack(String word) {
    return switch (word) {
      case "expired" -> ClusterSpec.TIME_IS_UP;
      case "preempted" -> PREEMPTED;
      case "terminated" -> TERMINATED;
      default -> TAKEN_BACK;
    };
  }

  /** Whether a command could join this lease now. */
  public boolean hasLease(String lease) throws StepFailure {
    return !caller.text(List.of("print_lease", folder, lease)).isEmpty();
  }

  public void linkLog(CommandId id) throws StepFailure {
    caller.text(List.of("link_log", folder, id.step(), id.toString()));
  }

  public void offerEntry(String step, List<String> command) throws StepFailure {
    call(List.of("offer_entry", folder, step), command);
  }

  /**
   * Runs shell text that changes nothing, with the run's private folder before these arguments.
   * Unlike a command it needs no room on the disk. Its lines are added to the list as they come.
   */
  public void inspect(String script, List<String> arguments, List<String> lines)
      throws StepFailure {
    var words = new ArrayList<>(List.of("bash", "-c", script, "sortie", folder));
    words.addAll(arguments);
    Request.Reader<Boolean> reader =
        stdout -> {
          lines.clear();
          var text = new BufferedReader(new InputStreamReader(stdout, UTF_8));
          for (String line = text.readLine(); line != null; line = text.readLine()) {
            lines.add(line);
          }
          return true;
        };
    caller.call(new Request<>(() -> words, null, reader), false);
  }

  public boolean diskIsFull() throws StepFailure {
    return caller.text(List.of("print_free_kilobytes", folder)).strip().matches("-?\\d{1,2}");
  }

  /** On a named cluster: {@link #ALL} and {@link #discard} now spare these steps, and no others. */
  public void keep(List<String> steps) throws StepFailure {
    call(List.of("keep", folder), steps);
  }

  /** Removes the commands with their text and output. The work folder stays. */
  public void discard() throws StepFailure {
    caller.text(List.of("discard", folder));
  }

  private List<String> startArguments(
      CommandId id, CommandPlan plan, String boot, Map<String, String> secrets) {
    var words = new ArrayList<>(List.of(Integer.toString(secrets.size())));
    secrets.forEach((name, value) -> words.add(name + "=" + value));
    words.addAll(plan.arguments(path(id), boot));
    return words;
  }

  private List<String> lookWords(CommandId id, boolean waits, long stdoutFrom, long stderrFrom) {
    String seconds = waits ? Double.toString(LINGER.toMillis() / 1000.0) : "0";
    return List.of("look", path(id), seconds, Long.toString(stdoutFrom), Long.toString(stderrFrom));
  }

  private String call(List<String> words, List<String> more) throws StepFailure {
    return caller.text(Stream.concat(words.stream(), more.stream()).toList());
  }

  String path(CommandId id) {
    return folder + (id.undo() ? "/undos/" : "/commands/") + id;
  }
}
