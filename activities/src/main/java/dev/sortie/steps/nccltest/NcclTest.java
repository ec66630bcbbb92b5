package dev.sortie.steps.nccltest;

import static dev.sortie.api.Script.Trait.USER;

import dev.sortie.api.Default;
import dev.sortie.api.Doc;
import dev.sortie.api.Script;
import dev.sortie.api.StepContext;
import dev.sortie.api.StepFailure;
import dev.sortie.api.StepType;
import dev.sortie.steps.Checks;
import dev.sortie.steps.Words;
import dev.sortie.steps.mpi.Mpi;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Measures a collective across the step's nodes with one of NVIDIA's nccl-tests. */
public final class NcclTest implements StepType<NcclTest.Settings> {
  private static final List<String> USUAL_ARGS =
      List.of("-b", "8", "-e", "1G", "-f", "2", "-g", "1");

  public record Settings(
      @Doc("What is measured.") @Default("all_reduce") Collective collective,
      @Doc("The test's program on the nodes. Default: the collective's, looked for.")
          Optional<String> binary,
      @Doc("The program's arguments. Default: -b 8 -e 1G -f 2 -g 1.") List<String> args,
      @Doc("Ranks on each node. Default: its GPUs, or 1 where it has none.")
          Optional<Integer> slots,
      @Doc("The URL of the source archive to build where the collective's program is missing.")
          @Default("https://github.com/NVIDIA/nccl-tests/archive/refs/tags/v2.17.6.tar.gz")
          String source) {
    public Settings {
      args = Words.of(args);
      Checks.slots(slots);
    }
  }

  /** Each is the name of a program, less its {@code _perf}. */
  public enum Collective {
    ALL_REDUCE,
    ALL_GATHER,
    REDUCE_SCATTER,
    ALLTOALL,
    BROADCAST,
    REDUCE,
    GATHER,
    SCATTER,
    SENDRECV,
    HYPERCUBE
  }

  @Override
  public String name() {
    return "nccl-test";
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public boolean gang() {
    return true;
  }

  @Override
  public Optional<String> parser() {
    return Optional.of("nccl-tests");
  }

  @Override
  public void run(Settings settings, StepContext context) throws StepFailure {
    Optional<String> given = settings.binary().filter(path -> !path.isEmpty());
    String wanted = given.orElse(settings.collective().name().toLowerCase(Locale.ROOT) + "_perf");
    if (given.isEmpty()) {
      var build =
          script("build.sh")
              .with("sortie_wanted", wanted)
              .with("sortie_source", settings.source())
              .as(USER);
      context.forEachNode(node -> node.start("build", build).awaitSuccess());
    }
    var words = new ArrayList<>(List.of(wanted, settings.source()));
    words.addAll(settings.args().isEmpty() ? USUAL_ARGS : settings.args());
    var ranks = new Mpi.Settings(script("measure.sh").text(), settings.slots(), List.of());
    new Mpi().run(ranks, words, context);
  }

  private static Script script(String file) {
    return Script.resource(NcclTest.class, "/dev/sortie/steps/common.sh", "places.sh", file);
  }
}
