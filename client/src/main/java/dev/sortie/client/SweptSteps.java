package dev.sortie.client;

import dev.sortie.job.Action;
import dev.sortie.job.Iteration;
import dev.sortie.job.Job;
import dev.sortie.job.Step;
import dev.sortie.run.Json;
import dev.sortie.store.Store;
import dev.sortie.store.StoreFailure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Lists all that a job could run: its steps, their members, and each iteration of each sweep.
 *
 * @param unstored the sweeps' iterations that are not in the store yet, by their hash
 */
record SweptSteps(Store store, Map<String, byte[]> unstored) {
  Stream<Step> of(Job job) {
    return job.topLevel().stream().flatMap(this::of);
  }

  private Stream<Step> of(Step outer) {
    return outer
        .withMembers()
        .flatMap(
            step ->
                step.action() instanceof Action.Sweep sweep
                    ? Stream.concat(Stream.of(step), iterations(sweep.blob()).flatMap(this::of))
                    : Stream.of(step));
  }

  private Stream<Step> iterations(String hash) {
    byte[] lines = unstored.containsKey(hash) ? unstored.get(hash) : stored(store.blob(hash));
    return StoreFailure.at(
            Path.of(hash),
            () -> Json.MAPPER.readerFor(Iteration.class).<Iteration>readValues(lines).readAll())
        .stream()
        .map(Iteration::step);
  }

  private static byte[] stored(Path file) {
    return StoreFailure.at(file, () -> Files.readAllBytes(file));
  }
}
