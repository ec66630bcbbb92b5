package dev.sortie.command;

import dev.sortie.api.StepFailure;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads what {@code artifacts.sh} prints, and after a lost connection has it go on from there. */
final class FileFetch {
  private static final String SCRIPT = ShellSession.withoutComments("artifacts.sh");

  /** A file that changes at every break is no progress, however many bytes come. */
  private static final int MOST_FRESH_STARTS = 5;

  private final String boundary = ShellSession.boundary();
  private final byte[] buffer = new byte[64 * 1024];
  private final NodeFiles.Receiver receiver;
  private final Set<String> unmatched = new LinkedHashSet<>();
  private final Set<String> unreadable = new LinkedHashSet<>();

  /** The last file that was begun: its pattern's number, and its name. */
  private String pattern = "0";

  private String name = "";
  private @Nullable IncomingFile unfinished;
  private boolean progressed;
  private int freshStarts;

  FileFetch(NodeFiles.Receiver receiver) {
    this.receiver = receiver;
  }

  /** Returns the globs that matched nothing. */
  List<String> run(
      Caller caller, String privateFolder, String entry, String directory, List<String> globs)
      throws StepFailure {
    List<String> head =
        List.of("print_artifacts", privateFolder, entry, SCRIPT, boundary, directory);
    var request = new Request<>(() -> words(head, globs), null, this::read);
    try {
      while (!tryOnce(caller, request)) {
        Threads.checkInterrupt();
      }
    } catch (UncheckedIOException e) {
      throw new StepFailure(name + " could not be kept: " + e.getMessage());
    } finally {
      abandon();
    }
    if (!unreadable.isEmpty()) {
      throw new StepFailure(String.join(", ", unreadable) + " could not be read to the end");
    }
    return List.copyOf(unmatched);
  }

  private static boolean tryOnce(Caller caller, Request<Boolean> request) throws StepFailure {
    try {
      return caller.call(request, false);
    } catch (BrokenTransfer e) {
      return false;
    }
  }

  private List<String> words(List<String> head, List<String> globs) {
    var words = new ArrayList<>(head);
    words.addAll(List.of(pattern, name));
    words.addAll(
        unfinished == null
            ? List.of("", "")
            : List.of(Long.toString(unfinished.size()), unfinished.hash()));
    words.addAll(globs);
    return words;
  }

  private boolean read(InputStream stdout) throws IOException {
    progressed = false;
    try {
      for (var parts = new BoundedReader(stdout); !parts.atEnd(); ) {
        String header = parts.textUpTo("\0");
        if (header.startsWith("?")) {
          unmatched.add(header.substring(1));
        } else {
          readFile(header, parts);
        }
      }
      // The file that was under way is gone from the node.
      if (unfinished != null) {
        unreadable.add(name);
      }
      return true;
    } catch (IOException e) {
      if (progressed && freshStarts < MOST_FRESH_STARTS) {
        throw BrokenTransfer.of(e);
      }
      throw e;
    }
  }

  private void readFile(String header, BoundedReader parts) throws IOException {
    IncomingFile file = header.startsWith("+") && unfinished != null ? unfinished : begin(header);
    InputStream content = parts.upTo(boundary);
    for (int count = content.read(buffer); count >= 0; count = content.read(buffer)) {
      file.write(buffer, count);
      progressed = true;
    }
    if (parts.textUpTo("\0").equals("0")) {
      file.finish();
    } else {
      unreadable.add(name);
      file.abandon();
    }
    unfinished = null;
    progressed = true;
  }

  private IncomingFile begin(String header) throws IOException {
    char mode = header.charAt(0);
    String file = header.substring(header.indexOf(' ') + 1);
    freshStarts = unfinished == null ? 0 : freshStarts + 1;
    if (unfinished != null && !file.equals(name)) {
      unreadable.add(name);
    }
    abandon();
    var incoming =
        new IncomingFile(
            content -> {
              if (mode == 'O' || mode == 'o') {
                receiver.receiveOld(file, mode == 'O', content);
              } else {
                receiver.receive(file, mode == 'x', content);
              }
            });
    unfinished = incoming;
    pattern = header.substring(1, header.indexOf(' '));
    name = file;
    return incoming;
  }

  private void abandon() {
    if (unfinished != null) {
      unfinished.abandon();
      unfinished = null;
    }
  }
}
