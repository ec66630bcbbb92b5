package dev.sortie.client;

import dev.sortie.job.Job;
import dev.sortie.reader.Reading;
import dev.sortie.store.Store;
import dev.sortie.upload.Frozen;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Shows a restricted guest's checks all that a job could run. */
record Admission(Store store, Guest guest) {
  /** Empty where the client's user is not restricted. */
  static Optional<Admission> of(ClientContext context) {
    return Optional.ofNullable(context.guest())
        .filter(Guest::isRestricted)
        .map(guest -> new Admission(context.store(), guest));
  }

  void check(Reading reading) {
    check(reading.jobs(), reading.blobs());
  }

  /** The admin's permissions may have changed since it was frozen. */
  void check(Frozen frozen) {
    check(
        frozen.combinations().isEmpty()
            ? List.of(frozen.job())
            : frozen.combinations().stream()
                .map(one -> store.read(one.frozen(), Frozen.class).job())
                .toList(),
        Map.of());
  }

  /** The second is how many runs a matrix has; otherwise 0. */
  void checkId(String id, int children) {
    guest.checkId(id);
    IntStream.rangeClosed(1, children).forEach(number -> guest.checkId(id + "-" + number));
  }

  private void check(List<Job> jobs, Map<String, byte[]> sweeps) {
    var steps = new SweptSteps(store, sweeps);
    jobs.forEach(job -> guest.checkJob(job, steps.of(job)));
  }
}
