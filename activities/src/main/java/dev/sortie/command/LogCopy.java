package dev.sortie.command;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/**
 * The store's copy of one stream of a command. Each byte is written at the offset that it has on
 * the node, and masked alike wherever a read began; so two workers that follow one command write
 * the same bytes to the same places, and a new one goes on from the copy's size.
 */
public final class LogCopy {
  private static final int LARGEST_CHUNK = 256 * 1024;

  private final Target target;
  private final Masker masker;
  private long written;
  private long position;

  /**
   * The bytes just before {@code position}, unmasked: some as context, the rest not yet written.
   */
  private byte[] recent = new byte[0];

  /** Where the copy goes. */
  public interface Target {
    long size();

    void write(long offset, byte[] bytes, int from, int to);

    /** Returns when every reader can see all that was written. */
    default void flush() {}
  }

  public LogCopy(Target target, Masker masker) {
    this.target = target;
    this.masker = masker;
    written = target.size();
    position = Math.max(0, written - masker.reach());
  }

  /** The offset of the next byte wanted from the node. */
  public long position() {
    return position;
  }

  long append(InputStream source) throws IOException {
    var chunk = new byte[4096];
    for (int count; (count = source.readNBytes(chunk, 0, chunk.length)) > 0; ) {
      byte[] window = Arrays.copyOf(recent, recent.length + count);
      System.arraycopy(chunk, 0, window, recent.length, count);
      position += count;
      int decided = masker.undecidedFrom(window);
      write(window, decided);
      recent = Arrays.copyOfRange(window, Math.max(0, decided - masker.reach()), window.length);
      if (count == chunk.length && count < LARGEST_CHUNK) {
        chunk = new byte[4 * count];
      }
    }
    return position;
  }

  /** The stream has ended, so what was held back is no secret after all. */
  public void finish() {
    write(recent, recent.length);
    target.flush();
  }

  private void write(byte[] window, int end) {
    long from = written - (position - window.length);
    if (from < end) {
      target.write(written, masker.mask(window), (int) from, end);
      written += end - from;
    }
  }
}
