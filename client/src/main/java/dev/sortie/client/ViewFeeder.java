package dev.sortie.client;

import dev.sortie.job.JobRequest;
import dev.sortie.run.RunRecord;
import dev.sortie.store.Event;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import dev.sortie.store.WholeRecords;
import dev.sortie.store.internal.BareRecords;
import dev.sortie.store.internal.RunPhases;
import dev.sortie.view.ChildFeeds;
import dev.sortie.view.Feed;
import dev.sortie.view.View;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** Tells a view of a run that is being followed, and of the runs of its matrix. */
final class ViewFeeder implements RunPoller.Observer {
  private final Store store;
  private final View view;
  private final Feed feed;
  private final ChildFeeds children;
  private final RunPoller.Observer also;
  private final RunRecord unprepared;

  /** One that joins late has missed the notice of what the run waits for. */
  private boolean mayHaveMissedWait;

  ViewFeeder(Store store, String id, View view, boolean fromStart, RunPoller.Observer also) {
    this.store = store;
    this.view = view;
    this.also = also;
    feed = new Feed(view, event -> true, fromStart);
    children = new ChildFeeds(store, view, fromStart);
    mayHaveMissedWait = !fromStart;
    unprepared = unprepared(id, "");
  }

  static RunRecord unprepared(String id, String key) {
    var request = new JobRequest(null, null, Map.of(), null, null, null);
    return BareRecords.unprepared(id, key, Instant.now(), request);
  }

  @Override
  public void seeUnprepared(RunFolder folder) throws IOException {
    feed.advance(folder, unprepared);
  }

  @Override
  public void see(RunFolder folder, RunRecord record) throws IOException {
    if (mayHaveMissedWait) {
      Optional.ofNullable(new RunPhases(store).addTo(record).waitingFor())
          .ifPresent(reason -> view.event(Event.notice(Event.NO_NODE, reason), record));
      mayHaveMissedWait = false;
    }
    children.advance(record);
    RunRecord outline = record.outline();
    feed.advance(
        folder, view.wantsResults() ? new WholeRecords(store).withResults(outline) : outline);
    also.see(folder, record);
  }
}
