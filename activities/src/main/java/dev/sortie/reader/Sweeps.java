package dev.sortie.reader;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.sortie.job.Action;
import dev.sortie.job.Iteration;
import dev.sortie.job.Reference;
import dev.sortie.job.Step;
import dev.sortie.run.Json;
import java.io.ByteArrayOutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;

/** Collects the iterations of a job's sweeps, as the files that the store will have. */
final class Sweeps {
  private final Map<String, byte[]> blobs = new LinkedHashMap<>();
  private long bytes;

  /** By their hashes. */
  Map<String, byte[]> blobs() {
    return blobs;
  }

  /** Reads each iteration in turn, and stops at the first that has a problem. */
  Action.Sweep read(
      Field foreach,
      List<Map<String, String>> rounds,
      Function<Map<String, String>, Iteration> reader) {
    var lines = new ByteArrayOutputStream();
    var references = new LinkedHashSet<Reference>();
    var containers = new LinkedHashSet<String>();
    Step first = null;
    for (Map<String, String> vars : rounds) {
      Iteration iteration = foreach.problems().within(vars, () -> reader.apply(vars)).orElse(null);
      if (iteration == null) {
        break;
      }
      lines.writeBytes(line(foreach, iteration));
      List<Step> steps = iteration.step().withMembers().toList();
      Set<String> own = steps.stream().map(Step::id).collect(Collectors.toSet());
      steps.stream()
          .flatMap(Step::allReferences)
          .filter(it -> !it.step().isEmpty() && !own.contains(it.step()))
          .forEach(references::add);
      steps.stream()
          .flatMap(Step::containers)
          .filter(id -> !own.contains(id))
          .forEach(containers::add);
      first = first == null ? iteration.step() : first;
    }
    byte[] content = lines.toByteArray();
    String hash = DigestUtils.sha256Hex(content);
    blobs.put(hash, content);
    return new Action.Sweep(
        rounds.size(), hash, first, List.copyOf(references), List.copyOf(containers));
  }

  private byte[] line(Field foreach, Iteration iteration) {
    byte[] line;
    try {
      line = (Json.MAPPER.writeValueAsString(iteration) + "\n").getBytes(UTF_8);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
    bytes += line.length;
    if (bytes > Limits.SWEEP_BYTES || line.length > Limits.JOB_BYTES) {
      throw foreach
          .problems()
          .fatal(
              foreach.keyAt(),
              foreach.label(),
              "comes to more than 64 MB, or one iteration to more than 1.5 MB, when written out. Move scripts into uploaded files, or split it.");
    }
    return line;
  }
}
