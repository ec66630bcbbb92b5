package dev.sortie.store;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.sortie.job.Reference;
import dev.sortie.rules.Gates;
import dev.sortie.run.AttemptResult;
import dev.sortie.run.Figures;
import dev.sortie.run.Json;
import dev.sortie.run.NodeResult;
import dev.sortie.run.NodeResult.Outcome;
import dev.sortie.run.StepRecord;
import dev.sortie.run.Yield;
import dev.sortie.run.internal.ResultHandle;
import dev.sortie.run.internal.StoredNodes;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The outputs, metrics and tables of a run's steps, which workflows know only by their handles. A
 * file is named for its content, so a repeated activity cannot change what a handle stands for.
 */
public final class ResultFiles {
  private final Medium medium;
  private final Path root;

  private record Boots(Map<Integer, String> boots) {}

  /** Whoever follows a run asks for the same files many times a second. */
  private static final class Recent {
    static final Cache<ResultHandle, Yield> YIELDS =
        CacheBuilder.newBuilder().softValues().expireAfterAccess(1, TimeUnit.MINUTES).build();
  }

  ResultFiles(Medium medium, Path root) {
    this.medium = medium;
    this.root = root;
  }

  /**
   * Stores what the nodes gave, and returns a result whose size does not grow with them. If asked,
   * it stores the error of each node that has failed.
   */
  public AttemptResult slim(AttemptResult attempt, boolean errors) {
    List<NodeResult> nodes = attempt.nodes();
    List<NodeResult> blamed =
        Stream.concat(
                nodes.stream().filter(node -> node.outcome().isFailure()).limit(1),
                nodes.stream().filter(node -> node.outcome() == Outcome.LOST).limit(1))
            .distinct()
            .toList();
    Map<Outcome, List<Integer>> others =
        nodes.stream()
            .filter(node -> !blamed.contains(node))
            .collect(
                groupingBy(NodeResult::outcome, TreeMap::new, mapping(NodeResult::rank, toList())));
    List<NodeResult> given =
        nodes.stream()
            .filter(
                node ->
                    !node.outputs().isEmpty()
                        || !node.figures().equals(Figures.NONE)
                        || node.remarks() != null
                        || (errors && node.outcome().isFailure()))
            .toList();
    return new AttemptResult(
        blamed,
        attempt.boots(),
        attempt.finding(),
        others.entrySet().stream()
            .map(
                it ->
                    new AttemptResult.Ranks(it.getKey(), it.getValue().stream().sorted().toList()))
            .toList(),
        given.isEmpty() ? null : write(given),
        attempt.cause());
  }

  public List<NodeResult> nodes(StoredNodes stored) {
    var ranks = Set.copyOf(stored.ranks());
    return Stream.of(read(stored.file(), NodeResult[].class))
        .filter(node -> ranks.contains(node.rank()))
        .toList();
  }

  public ResultHandle keep(Yield taken) {
    return write(taken);
  }

  /**
   * What a reference stands for, if it is set. See {@link dev.sortie.run.StepCall} for the rest.
   */
  public Optional<String> value(
      Reference reference, Map<String, String> values, Map<String, ResultHandle> sources) {
    ResultHandle results = sources.get(reference.step());
    if (results == null) {
      return Optional.ofNullable(values.get(reference.toString()));
    }
    Yield taken = yieldOf(results);
    return reference.kind() == Reference.Kind.OUTPUT
        ? Optional.ofNullable(taken.outputs().get(reference.name()))
        : Optional.ofNullable(taken.metrics().get(reference.name())).map(Gates::plain);
  }

  /** These records, with handles in place of their results. */
  public List<StepRecord> slim(List<StepRecord> steps) {
    return medium.each(
        steps,
        step -> {
          var taken =
              new Yield(
                  step.outputs(), step.metrics(), step.nodeMetrics(), step.tables(), step.stats());
          return taken.equals(Yield.NONE) ? step : step.storedAs(write(taken));
        });
  }

  /** These records, with their results in place of handles. */
  public List<StepRecord> whole(List<StepRecord> steps) {
    var handles = steps.stream().flatMap(step -> Stream.ofNullable(step.results())).toList();
    var yields = new HashMap<ResultHandle, Yield>();
    medium
        .each(handles, handle -> Map.entry(handle, yieldOf(handle)))
        .forEach(entry -> yields.put(entry.getKey(), entry.getValue()));
    return steps.stream()
        .map(step -> Optional.ofNullable(yields.get(step.results())).map(step::with).orElse(step))
        .toList();
  }

  public ResultHandle keepBoots(Map<Integer, String> boots) {
    return write(new Boots(boots));
  }

  public Map<Integer, String> boots(ResultHandle handle) {
    return read(handle, Boots.class).boots();
  }

  public Yield yieldOf(ResultHandle handle) {
    Yield taken = Recent.YIELDS.getIfPresent(handle);
    if (taken == null) {
      taken = read(handle, Yield.class);
      Recent.YIELDS.put(handle, taken);
    }
    return taken;
  }

  private ResultHandle write(Object value) {
    byte[] json = StoreFailure.at(root, () -> Json.MAPPER.writeValueAsBytes(value));
    var handle = new ResultHandle(DigestUtils.sha256Hex(json), json.length);
    medium.put(file(handle), json, true);
    return handle;
  }

  private <T> T read(ResultHandle handle, Class<T> type) {
    return medium
        .read(file(handle), type)
        .orElseThrow(() -> new StoreFailure("the store has lost " + medium.name(file(handle))));
  }

  private Path file(ResultHandle handle) {
    return root.resolve(handle.hash() + ".json");
  }
}
