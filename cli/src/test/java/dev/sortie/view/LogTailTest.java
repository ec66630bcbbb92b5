package dev.sortie.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.command.CommandId;
import dev.sortie.run.RunRecord;
import dev.sortie.store.Event;
import dev.sortie.store.LogFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogTailTest {
  @TempDir Path folder;

  private record Lines(List<String> seen) implements View {
    @Override
    public void line(Event command, String text) {
      seen.add(text);
    }

    @Override
    public void unfinishedLine(Event command, String text) {}

    @Override
    public void event(Event event, RunRecord record) {}

    @Override
    public void refresh(RunRecord record) {}

    @Override
    public boolean wantsEveryLine() {
      return true;
    }

    @Override
    public void close() {}
  }

  @Test
  void linesAreWhatATerminalShowsWhereverTheLogWasCutAsItGrew() throws IOException {
    byte[] log = "größe\r\n\n10%\r\033[1m100%\033[0m 🚀\r\nno newline".getBytes(UTF_8);
    var random = new Random(1);
    for (int round = 0; round < 100; round++) {
      assertThat(follow(log, random.ints(5, 0, log.length).sorted().toArray()))
          .containsExactly("größe", "", "100% 🚀", "no newline");
    }
  }

  @Test
  void endlessLineIsBrokenBetweenCharacters() throws IOException {
    String line = "数".repeat(100_000);

    var parts = follow(line.getBytes(UTF_8));

    assertThat(parts).hasSize(5);
    assertThat(String.join("", parts)).isEqualTo(line);
  }

  @Test
  void pipedLinesAreWhatATerminalShowsWhetherOrNotTheyNeedCleaning() throws IOException {
    String[] pieces = {
      "\n", "\n", "\n", "plain", " ~", "x".repeat(9_000), "\t", "\177", "ü", "\033[1m", "\r"
    };
    var random = new Random(2);
    var text = new StringBuilder("y".repeat(70_000));
    random.ints(3_000, 0, pieces.length).forEach(choice -> text.append(pieces[choice]));
    List<String> shown = follow(text.toString().getBytes(UTF_8));
    var piped = new ByteArrayOutputStream();
    var command = Event.started(new CommandId("train", 1, "run", false), 3, Event.Role.MAIN);

    try (var view = PlainView.logsOnly(new PrintStream(piped))) {
      new LogTail(new LogFile(folder.resolve("log")), command, view, null).readToEnd();
    }

    assertThat(shown).hasSizeGreaterThan(500).noneMatch(it -> it.contains("\033"));
    assertThat(piped.toString(UTF_8).lines())
        .containsExactlyElementsOf(
            shown.stream().map(it -> View.source(command) + " | " + it).toList());
  }

  private List<String> follow(byte[] log, int... cuts) throws IOException {
    Path file = folder.resolve("log");
    var view = new Lines(new ArrayList<>());
    var tail = new LogTail(new LogFile(file), Event.notice(0, ""), view, null);
    for (int cut : cuts) {
      Files.write(file, Arrays.copyOf(log, cut));
      tail.readSome();
    }
    Files.write(file, log);
    tail.readToEnd();
    return view.seen();
  }
}
