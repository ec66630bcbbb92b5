package dev.sortie.lifecycle;

import dev.sortie.api.StepFailure;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.Ec2Provider;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Machines;
import dev.sortie.job.Step;
import dev.sortie.reader.JobException;
import dev.sortie.reader.JobReader;
import dev.sortie.rules.Resumption;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.RunRecord;
import dev.sortie.run.RunRef;
import dev.sortie.run.StepRecord;
import dev.sortie.session.EachNode;
import dev.sortie.session.Reach;
import dev.sortie.session.Secrets;
import dev.sortie.session.Session;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Home;
import dev.sortie.store.RunFolder;
import dev.sortie.upload.Snapshot;
import dev.sortie.workflow.RunActivities.Prepared;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What comes before a run's steps. */
public final class Preparation {
  private Preparation() {}

  public static Prepared prepare(Session session, StepTypes types, JobRequest request)
      throws JobException, ClusterFailure, StepFailure {
    Path userHome = Home.userHome(session.environment());
    Job job = read(session, types, request);
    // Fetched now, so that one that is missing shows before a machine starts.
    new Secrets(job, session).values();
    for (List<String> patterns : job.fileSelections()) {
      try {
        Snapshot.take(
            session.home().store(), session.folder(), Path.of(job.directory()), userHome, patterns);
      } catch (IOException e) {
        throw new JobException(List.of("a file to upload cannot be read: " + e));
      }
    }
    session.folder().save(job);
    RunRef previous =
        Optional.ofNullable(request.retryOf()).stream()
            .flatMap(id -> session.home().store().withId(id).stream())
            .filter(folder -> !folder.key().equals(session.run().key()))
            .findFirst()
            .filter(
                folder ->
                    !folder.nodes().isEmpty()
                        && Objects.equals(folder.job().cluster().name(), job.cluster().name())
                        && folder.job().cluster().machines().equals(job.cluster().machines()))
            .flatMap(RunFolder::record)
            .map(RunRecord::ref)
            .orElse(null);
    return new Prepared(job, previous);
  }

  /** A job that takes all instances with its tags is checked again once they are counted. */
  private static Job read(Session session, StepTypes types, JobRequest request)
      throws JobException, ClusterFailure {
    Path userHome = Home.userHome(session.environment());
    Job job =
        new JobReader(types)
            .knowing(session.home().store()::specOf)
            .read(request, userHome, session.environment()::containsKey);
    if (job.cluster().machines() instanceof Machines.Ec2 ec2 && ec2.uncounted()) {
      int found = ((Ec2Provider) session.newProvider(job.cluster(), session::notice)).count();
      return new JobReader(types, found)
          .read(request, userHome, session.environment()::containsKey);
    }
    return job;
  }

  /** Copies the job's {@code upload} into these nodes' work folders. */
  public static void sendFiles(Session session, List<Integer> ranks) throws StepFailure {
    Snapshot snapshot = Snapshot.of(session.folder(), session.job().upload());
    List<Integer> sent =
        EachNode.map(
            ranks.stream().map(session.folder().nodes()::get).toList(),
            node -> {
              try {
                return snapshot.send(
                    session.home().store(), Reach.of(session, node).files(), ".", true);
              } catch (StepFailure e) {
                throw new StepFailure(
                    "the upload to " + node.label() + " failed: " + e.getMessage());
              }
            });
    if (session.job().cluster().name() != null) {
      int most = Collections.max(sent);
      session.notice("sent %d changed %s".formatted(most, most == 1 ? "file" : "files"));
    }
  }

  public static List<StepRecord> findKeptSteps(Session session, RunRef previous) {
    RunFolder before = session.home().store().folder(previous);
    List<ClusterNode> then = before.nodes();
    List<ClusterNode> now = session.folder().nodes();
    if (!places(then).equals(places(now))) {
      session.notice(
          "the nodes or their work folders are not those of "
              + previous.id()
              + ", so every step runs again");
      return List.of();
    }
    var perishable = new HashSet<>(before.perishableSteps());
    if (session.job().cluster().name() != null) {
      // The cluster knows better what it has of these.
      session.job().setup().stream()
          .flatMap(Step::withMembers)
          .forEach(step -> perishable.add(step.id()));
      before.found().ifPresent(it -> perishable.addAll(it.lasting()));
    }
    perishable.addAll(session.job().part().chosen());
    boolean rebooted =
        !then.stream()
            .map(ClusterNode::boot)
            .toList()
            .equals(now.stream().map(ClusterNode::boot).toList());
    return new Resumption(before.job(), before.record().orElseThrow(), session.job())
        .kept(perishable, rebooted);
  }

  private static List<List<String>> places(List<ClusterNode> nodes) {
    return nodes.stream()
        .map(node -> List.of(node.machine().identity(), node.group(), node.runDirectory()))
        .toList();
  }
}
