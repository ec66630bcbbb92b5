package dev.sortie.cli;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.engine.Schedules;
import dev.sortie.job.ClusterSpec;
import dev.sortie.job.Durations;
import dev.sortie.job.Job;
import dev.sortie.job.JobRequest;
import dev.sortie.job.Machines;
import dev.sortie.lifecycle.Freezer;
import dev.sortie.reader.JobException;
import dev.sortie.run.RunRef;
import dev.sortie.session.Session;
import dev.sortie.settings.StepTypes;
import dev.sortie.store.Vault;
import dev.sortie.upload.Frozen;
import dev.sortie.view.Summary;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "create",
    description = "Schedule a job, with its files, params and secrets as they are now.")
final class CreateScheduleCommand implements Callable<Integer> {
  @Parameters(paramLabel = "JOB", description = "The job file.")
  String job;

  @Option(
      names = "--name",
      required = true,
      paramLabel = "NAME",
      description = "Its runs' ids start with this.")
  String name = "";

  @Option(names = "--cron", paramLabel = "EXPR", description = "Such as '0 2 * * *'.")
  @Nullable String cron;

  @Option(
      names = "--timezone",
      paramLabel = "ZONE",
      description = "For --cron, such as Europe/Paris. Default: this machine's.")
  @Nullable String zone;

  @Option(names = "--every", paramLabel = "DURATION", description = "Such as 6h.")
  @Nullable String every;

  @Option(names = "--replace", description = "Take the place of the schedule that has this name.")
  boolean replace;

  @Mixin JobOptions reading;

  @Override
  public Integer call() throws JobException, IOException, ClusterFailure {
    if (!name.matches(ClusterSpec.NAME)) {
      throw new WrongCall("--name takes at most 63 letters, digits, - and _, such as nightly.");
    }
    Schedules.Timing timing = timing();
    Site site = Site.here();
    JobRequest request = StartOptions.absolute(reading.request(job, List.of()));
    for (Job one :
        JobOptions.readWhole(site, reading.request(job, List.of()), site::hasSecret).jobs()) {
      if (one.cluster().machines() instanceof Machines.Ec2 && one.cluster().maxDuration() == null) {
        throw new WrongCall(
            "a schedule on EC2 needs `max_duration` in its cluster, since nobody watches its runs. Add one.");
      }
    }
    site.engine().ensure();
    Schedules schedules = site.engine().schedules();
    if (!replace && schedules.find(name).isPresent()) {
      throw new WrongCall(
          "there is a schedule %s already. Give --replace, or another --name.".formatted(name));
    }
    var session = new Session(site.home(), new RunRef(name, "", null), site.environment());
    Frozen frozen =
        new Freezer(session, site.workersAreElsewhere())
            .freeze(StepTypes.installed(), request, site::hasSecret);
    put(site, frozen.job().name(), timing, request.frozenAs(frozen.keepIn(site.home().store())));
    Instant next = schedules.find(name).map(Schedules.Standing::next).orElse(null);
    System.out.printf(
        "%s runs %s %s. Next: %s.%n",
        name, frozen.job().name(), timing, next == null ? "none" : Summary.clock(next));
    if (site.engine().embedded()) {
      System.err.println(
          "It fires only while this machine is awake and its engine runs. After a reboot: sortie server start");
    }
    return 0;
  }

  /** The variables come first, since it may fire at once. */
  private void put(Site site, String jobName, Schedules.Timing timing, JobRequest request) {
    Vault vault = site.home().vault();
    String environment = ScheduleCommand.environment(name);
    Optional<Map<String, String>> before = vault.handedOver(environment);
    if (site.engine().embedded()) {
      vault.handOver(environment, site.environment());
    }
    try {
      site.engine()
          .schedules()
          .put(
              name,
              jobName,
              timing,
              request.withEnvironment(site.engine().embedded() ? environment : null));
    } catch (IllegalArgumentException e) {
      before.ifPresentOrElse(
          variables -> vault.handOver(environment, variables), () -> vault.forget(environment));
      throw new WrongCall(
          "Temporal refuses these times: %s. A cron expression has five fields, such as '0 2 * * *'."
              .formatted(e.getMessage()));
    }
  }

  private Schedules.Timing timing() {
    if ((cron == null) == (every == null) || (zone != null && cron == null)) {
      throw new WrongCall("give either --cron, perhaps with --timezone, or --every.");
    }
    if (zone != null && !ZoneId.getAvailableZoneIds().contains(zone)) {
      throw new WrongCall(
          "\"%s\" is no time zone. Write it like Europe/Paris, or UTC.".formatted(zone));
    }
    Duration interval =
        every == null
            ? null
            : Durations.parse(every)
                .filter(it -> it.toSeconds() >= 1)
                .orElseThrow(
                    () ->
                        new WrongCall(
                            "--every takes a duration of a second or more, such as 90m or 6h."));
    return new Schedules.Timing(
        cron, interval, zone == null ? ZoneId.systemDefault() : ZoneId.of(zone));
  }
}
