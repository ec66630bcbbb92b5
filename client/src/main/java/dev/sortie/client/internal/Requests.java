package dev.sortie.client.internal;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.client.LogQuery;
import dev.sortie.client.Removal;
import dev.sortie.client.RunRequest;
import dev.sortie.upload.internal.PostedFiles;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The queries and bodies of {@link Api}'s routes. The server reads a missing list or map as empty.
 */
public final class Requests {
  private Requests() {}

  /** No query, body or reply. */
  public record None() {}

  /**
   * A job, as in a {@link RunRequest}.
   *
   * @param params a number, list or map stands for its JSON; likewise in {@code env}
   * @param name of a cluster to bring up, or of a schedule
   * @param cron of a schedule, as are {@code timezone} and {@code every}
   */
  public record JobBody(
      @Nullable String yaml,
      @Nullable String file,
      Map<String, JsonNode> params,
      Map<String, JsonNode> env,
      @Nullable String cluster,
      List<String> steps,
      @Nullable String id,
      boolean replace,
      @Nullable String resume,
      @Nullable PostedFiles files,
      @Nullable String name,
      @Nullable String cron,
      @Nullable String timezone,
      @Nullable String every) {
    public RunRequest request() {
      return new RunRequest(
          file, yaml, texts(params), texts(env), cluster, steps, id, replace, resume);
    }

    public PostedFiles posted() {
      return requireNonNullElse(files, PostedFiles.none());
    }
  }

  /** A job file's path on the user's machine, from which its name may come, and its content. */
  public record JobFile(String file, String base64) {}

  /** As {@code sortie retry}. */
  public record Retry(
      Map<String, JsonNode> params,
      Map<String, JsonNode> env,
      @Nullable String id,
      boolean replace,
      boolean resume,
      @Nullable PostedFiles files) {}

  /** As {@code sortie ls}. With {@code brief}, summaries in place of each run.json. */
  public record RunsQuery(
      @Nullable String job,
      List<String> status,
      @Nullable Integer limit,
      @Nullable String after,
      boolean brief) {}

  /** With {@code stored}, a run in the store goes before a later one that has no record yet. */
  public record Naming(@Nullable String run, boolean prefix, boolean stored) {}

  /** How far a run has come. It is recorded once a worker has taken it up. */
  public enum Stage {
    RECORDED,
    STARTED,
    ENDED
  }

  /** What to wait for. */
  public record Waiting(@Nullable Stage until) {}

  /** As {@code sortie cancel}. */
  public record Cancel(boolean force) {}

  /** A duration such as 2h. */
  public record Extension(String by) {}

  /** One of a command's two logs. */
  public enum Stream {
    STDOUT,
    STDERR
  }

  /**
   * Which bytes of a log.
   *
   * @param attempt the {@link Api#ATTEMPT} of an earlier reply, from whose start {@code offset}
   *     then counts, through all later attempts; null for the latest
   */
  public record LogBytes(
      @Nullable String step,
      @Nullable Integer node,
      long offset,
      @Nullable Stream stream,
      @Nullable Integer attempt,
      boolean follow) {}

  /**
   * What to stream.
   *
   * @param logs null for the whole run, to its end
   * @param late whether to begin with the last lines of the commands that are running
   * @param lossy whether only the latest lines matter
   * @param results whether records are to have their steps' outputs and metrics
   * @param marks the sum of those that earlier streams have given
   */
  public record Following(
      @Nullable LogQuery logs,
      boolean late,
      boolean lossy,
      boolean results,
      Map<String, Long> marks) {}

  /** Which curves. */
  public record Curves(
      @Nullable String step,
      @Nullable String metric,
      @Nullable Integer node,
      @Nullable Integer points) {}

  /** As {@code sortie results}. */
  public record Results(
      String job,
      List<String> where,
      @Nullable Integer last,
      @Nullable String sort,
      boolean best) {}

  /** As {@code sortie compare}. */
  public record Pair(@Nullable String before, @Nullable String after) {}

  /** As {@code sortie report}. */
  public record Report(@Nullable String subject, boolean run, boolean vendor) {}

  /** As {@code sortie nodes}. */
  public record Recent(@Nullable String machine, @Nullable Integer last) {}

  /** As {@code sortie cost}. */
  public record Costs(@Nullable Integer days, @Nullable String job, @Nullable String user) {}

  /** As {@code sortie offers}. */
  public record WantedGpus(@Nullable String gpus, @Nullable Integer count, List<String> region) {}

  /** To look in, besides those where the server has launched. */
  public record Regions(List<String> region) {}

  /** As {@code sortie down}. */
  public record Down(boolean stop) {}

  /** As {@code sortie rm}. */
  public record Remove(List<String> runs, boolean nodes) {}

  /** As {@code sortie prune}. {@code agreed} is an earlier reply. */
  public record Prune(
      @Nullable String olderThan,
      @Nullable Integer keep,
      boolean nodes,
      boolean yes,
      @Nullable Removal agreed) {}

  public static Map<String, String> texts(Map<String, JsonNode> values) {
    var texts = new LinkedHashMap<String, String>();
    values.forEach(
        (name, value) ->
            texts.put(name, value.isValueNode() ? value.asText("") : value.toString()));
    return texts;
  }
}
