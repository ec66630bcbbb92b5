package dev.sortie.client;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.sortie.results.internal.RunLabels;
import dev.sortie.run.Phase;
import dev.sortie.run.Status;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import dev.sortie.store.StoreFailure;
import dev.sortie.store.internal.DamagedRuns;
import dev.sortie.store.internal.RunPhases;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Answers a {@link RunSearch}. */
record RunFinder(ClientContext context) {
  private static final int MOST_WORDS = 20;
  private static final String AFTER_ALL_KEYS = "~";
  private static final Duration SLOW = Duration.ofMillis(50);

  /** So that many viewers of a large or remote store cost no more than one. */
  private static final Cache<List<Object>, RunSearch.Page> SLOW_PAGES =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(2)).maximumSize(200).build();

  RunSearch.Page find(RunSearch search) {
    List<Object> key = List.of(context.store().root(), search);
    RunSearch.Page page = SLOW_PAGES.getIfPresent(key);
    if (page == null) {
      long began = System.nanoTime();
      page = read(search);
      if (System.nanoTime() - began > SLOW.toNanos()) {
        SLOW_PAGES.put(key, page);
      }
    }
    return page;
  }

  private RunSearch.Page read(RunSearch search) {
    String status = search.status();
    var query = new RunQuery(null, status.isEmpty() ? List.of() : List.of(status), search.limit());
    // The index knows no phases, so all that are running must be read.
    boolean byPhase = Stream.of(Phase.values()).anyMatch(it -> it.word().equals(status));
    RunLabels.Wanted wanted = wanted(search, byPhase ? Status.RUNNING.word() : status);
    List<RunFolder> folders =
        context.index(
            index -> index.find(wanted, byPhase ? Integer.MAX_VALUE : search.limit() + 1));
    List<RunSearch.Found> runs =
        context.store().runDirectory().each(folders, this::describe).stream()
            .flatMap(Optional::stream)
            .filter(run -> query.wantsStatusOf(run.summary()))
            .limit(search.limit())
            .toList();
    String last = runs.isEmpty() ? null : runs.get(runs.size() - 1).summary().key();
    boolean more = folders.size() > search.limit() && !(byPhase && runs.size() < search.limit());
    return new RunSearch.Page(runs, more ? last : null);
  }

  private static RunLabels.Wanted wanted(RunSearch search, String status) {
    List<String> words =
        Splitter.on(CharMatcher.whitespace())
            .omitEmptyStrings()
            .splitToList(search.words().toLowerCase(Locale.ROOT));
    if (words.size() > MOST_WORDS) {
      throw new WrongCall("a search takes up to %s words.".formatted(MOST_WORDS));
    }
    return new RunLabels.Wanted(
        words,
        Map.of("job", search.job(), "user", search.user(), "status", status).entrySet().stream()
            .filter(it -> !it.getValue().isEmpty())
            .map(it -> RunLabels.tag(it.getKey(), it.getValue()))
            .toList(),
        search.before().isEmpty() ? AFTER_ALL_KEYS : search.before());
  }

  private Optional<RunSearch.Found> describe(RunFolder folder) {
    Store store = context.store();
    try {
      return folder.record().map(new RunPhases(store)::addTo).map(RunSearch.Found::of);
    } catch (StoreFailure e) {
      DamagedRuns.leaveOut(e, context::notice);
      return Optional.empty();
    }
  }
}
