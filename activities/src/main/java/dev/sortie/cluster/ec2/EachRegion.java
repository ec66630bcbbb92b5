package dev.sortie.cluster.ec2;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.command.Threads;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;

/** Asks several regions at once. One that fails costs a notice, unless all do. */
final class EachRegion {
  /** Of a region whose error may pass, beyond the SDK's own tries. */
  private static final int TRIES = 3;

  /** What to ask one region, which is null for the shell's. Notices get the region's name. */
  interface Question<T> {
    T to(@Nullable String region, Consumer<String> notice) throws ClusterFailure;
  }

  private record Answer<T>(String region, @Nullable T value, @Nullable Exception failure) {
    String complaint() {
      return region + ": " + Objects.requireNonNull(failure).getMessage();
    }
  }

  private EachRegion() {}

  /** The answers, in the regions' order. With no region named, the shell's is asked. */
  static <T> List<T> ask(List<String> regions, Consumer<String> notice, Question<T> question)
      throws ClusterFailure {
    if (regions.size() < 2) {
      return List.of(question.to(regions.isEmpty() ? null : regions.get(0), notice));
    }
    List<Answer<T>> answers =
        Threads.map(
            regions,
            regions.size(),
            RuntimeException.class,
            region -> answer(region, notice, question));
    List<Answer<T>> failed = answers.stream().filter(it -> it.failure() != null).toList();
    if (failed.size() < answers.size()) {
      failed.forEach(it -> notice.accept("left out " + it.complaint()));
      return answers.stream().map(Answer::value).filter(Objects::nonNull).toList();
    }
    for (Answer<T> answer : failed) {
      if (answer.failure() instanceof SdkException mayPass) {
        throw mayPass;
      }
    }
    List<Exception> failures =
        failed.stream().map(Answer::failure).filter(Objects::nonNull).toList();
    if (failures.stream().map(Exception::getMessage).distinct().count() == 1) {
      throw (ClusterFailure) failures.get(0);
    }
    String text =
        failed.stream()
            .map(Answer::complaint)
            .collect(Collectors.joining("\n  ", "no region has what is asked for:\n  ", ""));
    throw failures.stream().allMatch(it -> it.getCause() instanceof GpuCatalog.NoMatch)
        ? new ClusterFailure(text, new GpuCatalog.NoMatch())
        : new ClusterFailure(text);
  }

  private static <T> Answer<T> answer(
      String region, Consumer<String> notice, Question<T> question) {
    for (int tries = 1; ; tries++) {
      try {
        return new Answer<>(
            region, question.to(region, text -> notice.accept(region + ": " + text)), null);
      } catch (ClusterFailure | SdkException e) {
        Threads.checkInterrupt();
        if (e instanceof ClusterFailure || tries == TRIES) {
          return new Answer<>(region, null, e);
        }
      }
    }
  }
}
