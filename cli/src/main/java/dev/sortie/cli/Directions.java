package dev.sortie.cli;

import dev.sortie.access.SshAliases;
import dev.sortie.command.Workspace;
import dev.sortie.job.Job;
import dev.sortie.job.Machines;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.RunRecord;
import dev.sortie.store.RunFolder;
import dev.sortie.view.Table;
import java.io.IOException;
import java.nio.file.Files;

/** Tells how to use a cluster that has been brought up. */
final class Directions {
  private Directions() {}

  /** Whether its run is there to set up a named cluster, and ends as soon as that is done. */
  static boolean onlyPrepares(Job job) {
    return job.cluster().name() != null && (job.part().up() || job.steps().isEmpty());
  }

  /** For a run that has succeeded. */
  static void printAfter(Site site, RunRecord run) throws IOException {
    if (!run.runs().isEmpty()) {
      return;
    }
    RunFolder folder = site.home().store().folder(run.ref());
    Job job = folder.job();
    String name = job.cluster().name();
    if (name == null || !onlyPrepares(job) || site.home().store().named(name).isEmpty()) {
      return;
    }
    var aliases = new SshAliases(site.home(), site.environment(), name);
    var table = new Table();
    for (Forwarding.Offer offer : Forwarding.Offer.among(job, run.steps())) {
      boolean local = job.cluster().machines() instanceof Machines.Local;
      table.row(
          local ? "" : "  sortie forward " + name, offer.step() + " at " + offer.url(offer.port()));
    }
    table.row("  sortie ssh " + name, "a shell in the work folder");
    if (Files.exists(SshAliases.file(site.home(), name))) {
      String alias = aliases.alias(folder.nodes().stream().map(ClusterNode::machine).toList());
      table.row(
          include(site, aliases)
              ? "  ssh " + alias
              : "  ssh -F %s %s"
                  .formatted(Workspace.quote(SshAliases.file(site.home(), name).toString()), alias),
          "also for rsync and VS Code"
              + (run.nodes().size() > 1 ? "; %s-RANK is any node".formatted(alias) : ""));
    }
    if (!job.part().omitted().isEmpty()) {
      table.row("  sortie run JOB --cluster " + name, "the job's steps");
    }
    table.row("  sortie down " + name, "the end of it; with --stop, only a pause");
    System.err.print("The cluster " + name + " is up.\n" + table);
  }

  /** Returns whether the user's SSH configuration brings in the clusters' own. */
  private static boolean include(Site site, SshAliases aliases) {
    try {
      if (!aliases.isIncluded() && !"false".equals(site.environment().get("SORTIE_SSH_INCLUDE"))) {
        aliases.include();
        System.err.println("Added to ~/.ssh/config: " + aliases.includeLine());
      }
      return aliases.isIncluded();
    } catch (IOException e) {
      System.err.println(
          "~/.ssh/config cannot be changed. Put this at its top: " + aliases.includeLine());
      return false;
    }
  }
}
