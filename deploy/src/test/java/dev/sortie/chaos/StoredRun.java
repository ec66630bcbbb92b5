package dev.sortie.chaos;

import dev.sortie.rig.Sortie;
import dev.sortie.run.RunRecord;
import dev.sortie.store.RunFolder;
import dev.sortie.store.Store;
import java.util.List;
import java.util.Optional;

/** How a run stands, from the store, which answers while the engine is down. */
record StoredRun(Sortie sortie, String id) {
  boolean hasEnded() {
    return folder().flatMap(RunFolder::record).filter(it -> it.status().ended()).isPresent();
  }

  /** By rank. None until the run has reached its nodes. */
  List<String> addresses() {
    return folder().flatMap(RunFolder::record).stream()
        .flatMap(record -> record.nodes().stream())
        .map(RunRecord.NodeRecord::address)
        .toList();
  }

  boolean hasGivenUpANode() {
    return folder().orElseThrow().journal().readNew().stream()
        .anyMatch(it -> it.text().contains("is given up"));
  }

  private Optional<RunFolder> folder() {
    return new Store(sortie.home().resolve("store")).latest(id);
  }
}
