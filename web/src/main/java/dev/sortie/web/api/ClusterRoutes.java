package dev.sortie.web.api;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.client.ClusterGuide;
import dev.sortie.client.ClustersClient;
import dev.sortie.client.CostQuery;
import dev.sortie.client.WrongCall;
import dev.sortie.client.internal.Api;
import dev.sortie.client.internal.Replies.Deadline;
import dev.sortie.client.internal.Replies.Progress;
import dev.sortie.client.internal.Replies.RunsCluster;
import dev.sortie.client.internal.Replies.ScheduleList;
import dev.sortie.client.internal.Requests.None;
import dev.sortie.client.internal.Requests.Regions;
import dev.sortie.run.RunRecord;
import dev.sortie.web.Role;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** The routes of cost, clusters and schedules, but for those that take a job. */
final class ClusterRoutes {
  private static final int USUAL_DAYS = 30;

  private ClusterRoutes() {}

  static void register(Endpoints api) {
    api.json(
        Api.COST,
        Role.VIEWER,
        (call, query) ->
            call.client()
                .costs()
                .spending(
                    new CostQuery(
                        requireNonNullElse(query.days(), USUAL_DAYS),
                        requireNonNullElse(query.job(), ""),
                        requireNonNullElse(query.user(), ""))));
    api.json(
        Api.OFFERS,
        Role.RUNNER,
        (call, query) ->
            call.actions()
                .offers(
                    requireNonNullElse(query.gpus(), ""),
                    requireNonNullElse(query.count(), 1),
                    query.region()));
    api.json(Api.GPU_QUEUE, Role.VIEWER, (call, none) -> call.queue());
    api.json(
        Api.CLUSTERS, Role.VIEWER, (call, query) -> call.client().clusters().list(regions(query)));
    api.json(
        Api.CLUSTER, Role.VIEWER, (call, none) -> call.client().clusters().status(call.name()));
    api.json(
        Api.CLUSTER_SPEC, Role.RUNNER, (call, none) -> call.client().clusters().spec(call.name()));
    api.json(Api.CLUSTER_OF_RUN, Role.VIEWER, ClusterRoutes::ofRun);
    api.json(
        Api.EXTEND_CLUSTER,
        Role.RUNNER,
        (call, body) ->
            new Deadline(
                call.actions()
                    .extendCluster(call.name(), Call.duration("by", body.by()))
                    .orElse(null)));
    api.lines(
        Api.DOWN,
        Role.RUNNER,
        (call, body, out) ->
            out.send(
                new Progress(
                    null,
                    call.actions().down(call.name(), body.stop(), progress(out)),
                    null,
                    null)));
    api.json(
        Api.ORPHANS,
        Role.VIEWER,
        (call, query) -> call.client().clusters().orphans(regions(query)));
    api.lines(
        Api.REMOVE_ORPHANS,
        Role.ADMIN,
        (call, body, out) ->
            out.send(
                new Progress(
                    null,
                    null,
                    null,
                    call.actions()
                        .removeOrphans(
                            regions(body),
                            found -> out.tryToSend(new Progress(null, null, found, null)),
                            progress(out)))));

    api.json(
        Api.SCHEDULES,
        Role.VIEWER,
        (call, none) -> new ScheduleList(call.client().schedules().list()));
    api.done(Api.PAUSE, Role.RUNNER, (call, none) -> call.actions().pauseSchedule(call.name()));
    api.done(Api.RESUME, Role.RUNNER, (call, none) -> call.actions().resumeSchedule(call.name()));
    api.json(Api.TRIGGER, Role.RUNNER, (call, none) -> call.actions().triggerSchedule(call.name()));
    api.done(
        Api.DELETE_SCHEDULE,
        Role.RUNNER,
        (call, none) -> call.actions().deleteSchedule(call.name()));
  }

  /** The guide has none of the ways in that only the server's machine has. */
  private static RunsCluster ofRun(Call call, None none) throws IOException {
    ClustersClient clusters = call.client().clusters();
    RunRecord run = call.run().now();
    return new RunsCluster(
        clusters.of(run).orElse(null),
        clusters
            .guide(run)
            .map(
                it ->
                    new ClusterGuide(
                        it.name(), it.nodes(), false, List.of(), null, "", it.hasSteps()))
            .orElse(null));
  }

  /** A region becomes part of the name of a host, to which the server sends signed requests. */
  private static List<String> regions(Regions asked) {
    for (String region : asked.region()) {
      if (!region.matches("[a-z]+(-[a-z]+)+-\\d+")) {
        throw new WrongCall("\"%s\" is no region. Write it like us-east-1.".formatted(region));
      }
    }
    return asked.region();
  }

  private static Consumer<String> progress(JsonLines<Progress> out) {
    return text -> out.tryToSend(new Progress(text, null, null, null));
  }
}
