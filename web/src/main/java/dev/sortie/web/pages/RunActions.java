package dev.sortie.web.pages;

import dev.sortie.reader.JobException;
import dev.sortie.web.Actions;
import dev.sortie.web.Role;
import dev.sortie.web.Site;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Duration;

/** What the buttons of a run's pages do. */
record RunActions(Site site) {
  static void register(Site site) {
    var actions = new RunActions(site);
    site.post("/runs/{id}/cancel", Role.RUNNER, actions::cancel);
    site.post("/runs/{id}/retry", Role.RUNNER, actions::retry);
    site.post("/runs/{id}/extend", Role.RUNNER, actions::extend);
    site.post("/runs/{id}/accept", Role.RUNNER, actions::accept);
  }

  private void cancel(Context request) throws IOException {
    var run =
        site.actions(request).cancel(request.pathParam("id"), request.formParam("force") != null);
    request.json(new Done("%s has ended as %s.".formatted(run.id(), run.status().word())));
  }

  private void retry(Context request) throws JobException, IOException {
    String id = site.actions(request).retry(request.pathParam("id"), Actions.Retry.AS_IT_WAS).id();
    request.json(new Done("Started " + id + ".", Links.run(id)));
  }

  private void extend(Context request) throws IOException {
    Duration extra = Parameters.postedDuration(request, "by");
    request.json(
        new Done(
            site.actions(request)
                .extendRun(request.pathParam("id"), extra)
                .map(deadline -> "The deadline is now " + Words.when(deadline) + ".")
                .orElse("The run had ended already.")));
  }

  private void accept(Context request) throws IOException {
    int count = site.actions(request).accept(request.pathParam("id")).size();
    request.json(
        new Done("Accepted %s as the new baseline.".formatted(Words.count(count, "figure"))));
  }
}
