package dev.sortie.cli;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.command.Threads;
import dev.sortie.engine.EngineFailure;
import dev.sortie.job.JobRequest;
import dev.sortie.named.Upkeep;
import dev.sortie.reader.JobException;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.Watch;
import dev.sortie.session.Session;
import dev.sortie.store.ClusterFolder;
import dev.sortie.view.Summary;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A named cluster as the command line sees it. */
record KeptCluster(Site site, String name) {
  private static final long TICK_MILLIS = 100;
  private static final int TICKS_PER_TENDING = 10;

  static boolean exists(Site site, String name) {
    return site.home().store().named(name).isPresent();
  }

  static WrongCall unknown(String name) {
    return new WrongCall(
        "there is no cluster \"%s\". `sortie clusters` lists them.".formatted(name));
  }

  NamedCluster record() {
    return site.home().store().named(name).orElseThrow(() -> unknown(name));
  }

  ClusterFolder folder() {
    return site.home().store().cluster(name);
  }

  /**
   * Waits until its record meets the condition, and keeps the engine running meanwhile. Empty if it
   * is down first.
   */
  Optional<NamedCluster> await(Predicate<NamedCluster> condition) throws IOException {
    for (int ticks = 0; ; ticks++, Threads.pause(TICK_MILLIS)) {
      Optional<NamedCluster> record = site.home().store().named(name);
      if (record.isEmpty() || condition.test(record.get())) {
        return record;
      }
      if (ticks % TICKS_PER_TENDING == 0) {
        site.engine().ensure();
        if (!site.engine().workflows().keeps(name) && exists(site, name)) {
          throw new EngineFailure(
              "the workflow of the cluster %1$s is gone, so nothing answers for its machines. `sortie down %1$s` forgets it."
                  .formatted(name));
        }
      }
    }
  }

  /** Its nodes at their present addresses. A cluster that is stopped is brought up again first. */
  List<ClusterNode> awakeNodes() throws IOException, ClusterFailure {
    while (true) {
      NamedCluster now = await(it -> it.holding() != null).orElseThrow(() -> unknown(name));
      NamedCluster.Holding holding = Objects.requireNonNull(now.holding());
      Watch machines = holding.machines();
      List<ClusterNode> running =
          holding.stopped()
              ? List.of()
              : new Upkeep(new Session(site.home(), machines.run(), site.environment()), machines)
                  .runningNodes();
      if (running.size() == holding.nodes().size()) {
        return running;
      }
      if (now.holder() == null) {
        resume(holding.run());
      } else if (!running.isEmpty()) {
        throw new EngineFailure(
            "a node of %s is not running. See: sortie status %s"
                .formatted(name, now.holder().run().id()));
      } else {
        System.err.println(
            "Waiting for run " + now.holder().run().id() + " to start the machines.");
        await(it -> !it.equals(now));
      }
    }
  }

  /** With the job that last brought it up, so that its mounts and services are back too. */
  private void resume(RunRef last) throws IOException {
    System.err.println("The cluster " + name + " is stopped. Bringing it up again.");
    RunRecord lastRun = site.home().store().folder(last).record().orElseThrow();
    JobRequest then =
        folder().memories().values().stream()
            .flatMap(memory -> Stream.ofNullable(memory.up()))
            .findFirst()
            .orElse(lastRun.request());
    RunHandle run;
    try {
      run = up(then.job(), then.yaml(), then.params());
    } catch (JobException e) {
      System.err.println(e.getMessage() + "\nSo only the machines are started, with no setup.");
      try {
        run = up(null, "{name: '%s', steps: [run: 'true']}".formatted(lastRun.job()), Map.of());
      } catch (JobException impossible) {
        throw new WrongCall(String.valueOf(impossible.getMessage()));
      }
    }
    RunRecord outcome = Attachment.watch(run, true);
    System.err.print(Summary.troubles(outcome));
    if (outcome.nodes().isEmpty()) {
      throw new EngineFailure("the cluster " + name + " could not be started");
    }
  }

  private RunHandle up(@Nullable String job, @Nullable String yaml, Map<String, String> params)
      throws JobException, IOException {
    return new StartOptions()
        .submit(
            site,
            new JobRequest(job, yaml, params, name, null, null, null, List.of(), true, false));
  }
}
