package dev.sortie.results.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.results.Result;
import dev.sortie.results.RunSummary;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Status;
import dev.sortie.store.Charge;
import dev.sortie.store.RunDirectory;
import dev.sortie.store.RunFolder;
import dev.sortie.store.StoreFailure;
import dev.sortie.store.internal.DamagedRuns;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * What the index keeps of one run.
 *
 * @param stamp of its final record, from before that was read
 * @param settled whether it need not be read again while the stamp stays
 * @param summary null if it has no record, or a damaged one, and so are {@code labels}
 * @param series the {@link #hash} of each series for which it can be a baseline, and of each {@link
 *     NodeSeries} that it is in
 * @param charges none until it is settled
 */
record IndexedRun(
    RunDirectory.Entry entry,
    long stamp,
    boolean settled,
    @Nullable RunSummary summary,
    @Nullable RunLabels labels,
    boolean hasFigures,
    Set<Long> series,
    List<Charge> charges) {
  /** A named cluster's own journals lie among the runs, and never get a record. */
  private static final String CLUSTER_JOURNAL =
      URLEncoder.encode(NamedCluster.workflowId(""), UTF_8);

  static IndexedRun read(RunDirectory runs, RunDirectory.Entry entry, Consumer<String> onDamage) {
    long stamp = runs.stamp(entry);
    RunFolder folder = runs.folder(entry);
    RunRecord record = null;
    try {
      record = folder.record().orElse(null);
    } catch (StoreFailure e) {
      DamagedRuns.leaveOut(e, onDamage);
    }
    if (record == null) {
      return new IndexedRun(
          entry,
          stamp,
          entry.name().startsWith(CLUSTER_JOURNAL),
          null,
          null,
          false,
          Set.of(),
          List.of());
    }
    Optional<Result> result =
        record.status().ended()
            ? Optional.of(Result.of(record)).filter(it -> !it.figures().isEmpty())
            : Optional.empty();
    if (result.isPresent() && record.figures().isEmpty()) {
      // Whether its steps' metrics count depends on the release that wrote it.
      result = Result.in(folder).filter(it -> !it.figures().isEmpty());
    }
    var series = new HashSet<Long>();
    NodeSeries.of(record).forEach(it -> series.add(hash(it.key())));
    result
        .filter(it -> it.status() == Status.SUCCEEDED)
        .ifPresent(
            it ->
                it.figures().stream()
                    .filter(figure -> figure.better() != null)
                    .forEach(figure -> series.add(hash(it.series(figure)))));
    boolean settled = !record.hasMachines() && stamp != RunDirectory.UNSURE;
    return new IndexedRun(
        entry,
        stamp,
        settled,
        RunSummary.of(record),
        RunLabels.of(record),
        result.isPresent(),
        series,
        settled && record.cost() != null && record.ended() != null
            ? Charge.of(record, record.cost(), record.ended())
            : List.of());
  }

  /** Of {@link Result#series}. Two series with one hash only cost the reading of more records. */
  static long hash(List<Object> series) {
    var ordered =
        series.stream().map(it -> it instanceof Map<?, ?> map ? new TreeMap<>(map) : it).toList();
    return ByteBuffer.wrap(DigestUtils.sha256(ordered.toString())).getLong();
  }
}
