package dev.sortie.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.metrics.Lines;
import dev.sortie.store.Event;
import dev.sortie.store.LogFile;
import dev.sortie.store.internal.LogTimes;
import dev.sortie.view.internal.Bookmarks;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns a growing log into lines as a terminal would show them: of a line that was drawn over with
 * {@code \r}, only the last drawing.
 */
final class LogTail {
  private static final int LAST_LINES_BYTES = 4096;
  private static final int LONGEST_LINE = 64 * 1024;

  /** So that one torrent does not keep the other logs from being seen. */
  private static final long AT_A_TIME = 32L << 20;

  private final LogFile log;
  private final Event command;
  private final View view;
  private final @Nullable LogTimes times;
  private byte[] line = new byte[256];
  private int length;
  private long position;
  private Bookmarks marks = Bookmarks.NONE;
  private String place = "";
  private boolean returned;
  private boolean redrawn;
  private boolean torn;
  private boolean onlyPrintable = true;

  /** With times, it tells the view when each line's last byte was received. */
  LogTail(LogFile log, Event command, View view, @Nullable LogTimes times) {
    this.times = times;
    this.log = log;
    this.command = command;
    this.view = view;
  }

  /** Before the first reading: goes to its mark, or else sets one, and keeps that up to date. */
  void markAs(String name) {
    marks = view.bookmarks();
    place = name;
    position = Math.max(position, marks.get(place));
    marks.set(place, position);
  }

  void skipToLastLines() {
    skipToLastLines(log.path());
  }

  private void skipToLastLines(Path file) {
    long start = file.toFile().length() - LAST_LINES_BYTES;
    if (start > position) {
      position = start;
      length = 0;
      torn = true;
    }
  }

  /** Before the first reading: goes to where at least this many lines are left. */
  void skipToLast(int lines) throws IOException {
    File file = log.path().toFile();
    long end = file.length();
    if (end == 0) {
      return;
    }
    try (var content = new RandomAccessFile(file, "r")) {
      var chunk = new byte[LONGEST_LINE];
      for (long newlines = 0; end > 0; end -= chunk.length) {
        long start = Math.max(0, end - chunk.length);
        content.seek(start);
        content.readFully(chunk, 0, (int) (end - start));
        for (int i = (int) (end - start) - 1; i >= 0; i--) {
          if (chunk[i] == '\n' && ++newlines > lines) {
            position = start + i + 1;
            return;
          }
        }
      }
    }
  }

  void readSome() throws IOException {
    readOn(AT_A_TIME);
  }

  void readOn(long most) throws IOException {
    if (read(most) && length > 0 && !torn && (redrawn || !view.wantsEveryLine())) {
      tellTime(position - 1);
      view.unfinishedLine(command, text());
    }
  }

  void readToEnd() throws IOException {
    read(Long.MAX_VALUE);
    if (length > 0) {
      endLine(position - 1, position);
    }
    marks.set(place, Bookmarks.UNSET);
  }

  private boolean read(long most) throws IOException {
    Path file = log.path();
    if (!view.wantsEveryLine()) {
      skipToLastLines(file);
    }
    long left = Math.min(most, file.toFile().length() - position);
    if (left <= 0) {
      return false;
    }
    if (times != null) {
      times.readNew();
    }
    try (var stream = new FileInputStream(file.toFile())) {
      stream.skipNBytes(position);
      var chunk = new byte[(int) Math.min(left, LONGEST_LINE)];
      for (int count;
          left > 0 && (count = stream.read(chunk, 0, (int) Math.min(left, chunk.length))) > 0;
          left -= count) {
        for (int i = takeOrdinary(chunk, 0, count);
            i < count;
            i = takeOrdinary(chunk, i + 1, count)) {
          take(chunk[i], position + i);
        }
        position += count;
      }
    }
    return true;
  }

  /** Takes in one go the printable ASCII that only makes the line longer, and returns its end. */
  private int takeOrdinary(byte[] chunk, int from, int count) {
    int limit =
        returned ? from : Math.min(count, from + Math.min(line.length, LONGEST_LINE) - length);
    int end = from;
    while (end < limit && chunk[end] >= ' ' && chunk[end] <= '~') {
      end++;
    }
    if (end > from) {
      System.arraycopy(chunk, from, line, length, end - from);
      length += end - from;
    }
    return end;
  }

  private void take(byte next, long offset) {
    if (next == '\n') {
      endLine(offset, offset + 1);
    } else if (next == '\r') {
      returned = true;
      redrawn = true;
    } else {
      if (returned) {
        length = 0;
        returned = false;
        torn = false;
      }
      // An endless line is broken, but not inside a character.
      if (length >= LONGEST_LINE && ((next & 0xC0) != 0x80 || length >= LONGEST_LINE + 3)) {
        endLine(offset, offset);
      }
      if (length == line.length) {
        line = Arrays.copyOf(line, 2 * length);
      }
      line[length++] = next;
      onlyPrintable &= next >= ' ' && next <= '~';
    }
  }

  private void endLine(long offset, long nextLine) {
    marks.set(place, nextLine);
    tellTime(offset);
    if (!torn && onlyPrintable) {
      view.line(command, line, length);
    } else if (!torn) {
      view.line(command, text());
    }
    onlyPrintable = true;
    length = 0;
    returned = false;
    redrawn = false;
    torn = false;
  }

  private void tellTime(long offset) {
    if (times != null) {
      view.received(times.of(offset));
    }
  }

  private String text() {
    return Lines.plain(new String(line, 0, length, UTF_8));
  }
}
