package dev.sortie.web.pages;

import dev.sortie.client.ClusterStatus;
import dev.sortie.client.ClustersClient;
import dev.sortie.run.RunRecord;
import dev.sortie.web.Caller;
import dev.sortie.web.Role;
import dev.sortie.web.Site;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Who has which machines, as {@code clusters.jte} draws it.
 *
 * @param fromCloud whether the clouds were asked, which is too slow for a page that refreshes
 * @param failures a line for each region that did not answer
 */
public record ClustersPage(
    Caller caller, List<Row> rows, boolean fromCloud, List<String> failures) {
  /** The owner is null where that is not known. */
  public record Row(ClusterStatus cluster, @Nullable String owner) {}

  static void register(Site site) {
    site.get(Section.CLUSTERS.path(), Role.VIEWER, request -> show(site, request));
    site.post("/clusters/{name}/extend", Role.RUNNER, request -> extend(site, request));
    site.post("/clusters/{name}/down", Role.RUNNER, request -> down(site, request));
  }

  public static String tone(String state) {
    return switch (state) {
      case "idle" -> "good";
      case "orphaned" -> "bad";
      default -> state;
    };
  }

  private static void show(Site site, Context request) throws IOException {
    boolean fromCloud = request.queryParam("cloud") != null;
    ClustersClient.Listing listing =
        fromCloud
            ? site.client().clusters().list(List.of())
            : new ClustersClient.Listing(site.client().overviews().clusters(), List.of());
    List<Row> rows = listing.clusters().stream().map(it -> new Row(it, owner(site, it))).toList();
    request.render(
        "clusters.jte",
        Map.of("page", new ClustersPage(Caller.of(request), rows, fromCloud, listing.failures())));
  }

  private static @Nullable String owner(Site site, ClusterStatus cluster) {
    var hosting = site.client().hosting();
    return (cluster.name().isEmpty()
            ? hosting.runWithId(cluster.run()).map(RunRecord::user)
            : hosting.ownerOfCluster(cluster.name()))
        .orElse(null);
  }

  private static void extend(Site site, Context request) throws IOException {
    Duration extra = Parameters.postedDuration(request, "by");
    request.json(
        new Done(
            site.actions(request)
                .extendCluster(request.pathParam("name"), extra)
                .map(deadline -> "The deadline is now " + Words.when(deadline) + ".")
                .orElse("The deadline had passed already.")));
  }

  private static void down(Site site, Context request) throws IOException {
    String name = request.pathParam("name");
    var outcome =
        site.actions(request).down(name, request.formParam("stop") != null, progress -> {});
    request.json(
        new Done(
            switch (outcome) {
              case RELEASED -> name + " is down.";
              case STOPPED -> name + " is stopped.";
              case FORGOTTEN ->
                  name
                      + " is forgotten. Its workflow was gone, so nothing on its machines was stopped.";
            }));
  }
}
