package dev.sortie.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sortie.rig.Needs;
import dev.sortie.rig.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How soon Sortie answers, and how little it disturbs. */
class ResponseBench {
  private static final String CLOCK =
      "steps: [{run: 'while :; do echo at=$(date +%s%3N); sleep 0.137; done'}]\n";
  private static final Pattern STAMP = Pattern.compile("at=(\\d{13})\n");

  @TempDir Path folder;

  @Test
  void commandsThatOnlyRead() throws Exception {
    Needs.tools("ansible-playbook");
    try (var track = new Track(folder, 1)) {
      Path job = track.trivialJob(20, 1);
      Path play = track.sortie.write("play.yaml", StepsBench.playbook(20));
      track.sortie.call("run", job, "--id", "past").succeeds();
      double[] seconds =
          Race.medians(
              () -> Race.time(() -> track.sortie.call("status", "past")),
              () -> Race.time(() -> track.sortie.call("check", job)),
              () ->
                  Race.time(
                      () ->
                          track.sortie.shell(
                              "ansible-playbook", "--syntax-check", "-i", "a,", play)));
      Race.report("status", seconds[0], "ansible-playbook --syntax-check", seconds[2]);
      Race.report("check", seconds[1], "ansible-playbook --syntax-check", seconds[2]);
    }
  }

  @Test
  void linesAndAKilledWorker() throws Exception {
    try (var track = new Track(folder, 1)) {
      Program run = track.sortie.call("run", track.job("clock", 1, CLOCK), "--id", "clock");
      awaitLineAfter(run, System.currentTimeMillis());
      var delays = new double[100];
      for (int line = 0; line < delays.length; line++) {
        long printed = awaitLineAfter(run, System.currentTimeMillis());
        delays[line] = (System.currentTimeMillis() - printed) / 1000.0;
      }
      System.out.printf(
          "a line's way to the screen: median %.2f s, longest of 100 %.2f s%n",
          Race.median(delays), Arrays.stream(delays).max().orElseThrow());

      double[] gap =
          Race.medians(
              () -> {
                ProcessHandle worker = ProcessHandle.of(track.workerPid()).orElseThrow();
                long killed = System.nanoTime();
                worker.destroyForcibly();
                awaitLineAfter(run, System.currentTimeMillis() + 100);
                return Race.since(killed);
              });
      System.out.printf("from a worker's death until output flows again: %.2f s%n", gap[0]);
      track.sortie.call("cancel", "clock").succeeds();
    }
  }

  @Test
  void followingAQuietCommand() throws Exception {
    try (var track = new Track(folder, 16)) {
      Path job =
          track.job("quiet", 16, "steps: [{run: 'seq 100000; echo quiet now; sleep 600'}]\n");
      track.sortie.call("run", job, "--id", "quiet", "--detach").succeeds();
      track.sortie.awaitLog("quiet", "quiet now");
      // The time of all the node's processes, sshd included, and of their children that have ended.
      String ticks =
          track.lab.root(
              1,
              """
              spent() { awk -v me=$$ '$1 != me && $4 != me { sum += $14 + $15 + $16 + $17 } END { print sum }' /proc/[0-9]*/stat; }
              sleep 5; spent >/tmp/before; sleep 60; spent >/tmp/after
              echo $(($(</tmp/after) - $(</tmp/before)))
              """);
      System.out.printf(
          "following a quiet command: %.2f%% of a core on a node%n",
          Integer.parseInt(ticks) / 60.0);
      track.sortie.call("cancel", "quiet").succeeds();
    }
  }

  @Test
  void hundredRunsAtOnce() throws Exception {
    try (var track = new Track(folder, 0)) {
      Path gate = folder.resolve("gate");
      Path job =
          track.job(
              "long",
              0,
              "steps: [{run: 'touch %1$s.$SORTIE_RUN_ID; until test -e %1$s; do sleep 3; done'}]\n"
                  .formatted(gate));
      int runs = 100 + Race.ROUNDS + 1;
      track.sortie.export("SORTIE", Program.PROJECT.resolve("sortie").toString());
      track.shell(
          "seq %d | xargs -P 2 -I N $SORTIE run %s --id run-N --detach".formatted(runs, job));
      track.shell("until test $(ls gate.* | wc -l) = %d; do sleep 1; done".formatted(runs));
      var next = new AtomicInteger(100);
      double[] cancel =
          Race.medians(
              () -> Race.time(() -> track.sortie.call("cancel", "run-" + next.incrementAndGet())));
      Files.createFile(gate);
      track.shell("while $SORTIE ls | grep -q running; do sleep 1; done");
      long succeeded =
          track
              .sortie
              .call("ls", "--json")
              .json()
              .valueStream()
              .filter(run -> run.get("status").asText().equals("succeeded"))
              .count();
      System.out.printf(
          "100 runs at once: %d succeeded; a cancel among them: %.2f s; the worker's peak: %d MB%n",
          succeeded, cancel[0], Track.peakMegabytes(track.workerPid()));
      assertThat(succeeded).isEqualTo(100);
    }
  }

  /** Returns when the first line that the node printed after this time was. */
  private static long awaitLineAfter(Program run, long millis) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(10))
        .until(
            () -> {
              String all = run.errSoFar();
              return STAMP
                  .matcher(all.substring(Math.max(0, all.length() - 4000)))
                  .results()
                  .mapToLong(found -> Long.parseLong(found.group(1)))
                  .filter(printed -> printed > millis)
                  .findFirst();
            },
            OptionalLong::isPresent)
        .getAsLong();
  }
}
