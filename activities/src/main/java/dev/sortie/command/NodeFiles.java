package dev.sortie.command;

import dev.sortie.api.StepFailure;
import dev.sortie.run.ClusterNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves files to and from one node. */
public final class NodeFiles {
  private static final int LARGEST_READ = 16 << 20;

  /** Up to this size content travels as an argument, since a payload costs a new shell. */
  private static final int SMALL = 256 << 10;

  private final Caller caller;
  private final ClusterNode node;
  private final String privateFolder;

  /** Writes a tar archive. An {@link IOException} is taken for the connection's. */
  public interface Archive {
    void writeTo(OutputStream target) throws IOException;
  }

  /**
   * Returns whether it has got what it wanted. An {@link IOException} is taken for the
   * connection's.
   */
  public interface Sink {
    boolean take(InputStream stdout) throws IOException;
  }

  /** Takes in one file. If its stream fails, the file is not whole and must not be kept. */
  public interface Receiver {
    void receive(String name, boolean executable, InputStream content) throws IOException;

    /** For a file that has not changed since before the run reached the node. */
    default void receiveOld(String name, boolean executable, InputStream content)
        throws IOException {
      receive(name, executable, content);
    }
  }

  public NodeFiles(Caller caller, String runKey, ClusterNode node) {
    this.caller = caller;
    this.node = node;
    this.privateFolder = Workspace.privateFolder(runKey, node);
  }

  public ClusterNode node() {
    return node;
  }

  /** {@code ~} is the node's home, and any other relative path starts from the work folder. */
  public String resolve(String path) {
    String expanded = expandHome(path);
    return expanded.startsWith("/") ? expanded : node.workDirectory() + "/" + expanded;
  }

  public void put(String path, byte[] content) throws StepFailure {
    var words = List.of("put", resolve(path), Integer.toString(content.length));
    if (content.length <= SMALL) {
      var small = List.of("with_input", Base64.getEncoder().encodeToString(content), "plain");
      call(Stream.concat(small.stream(), words.stream()).toList());
    } else {
      caller.call(
          new Request<>(() -> words, stdin -> stdin.write(content), ShellSession::text), false);
    }
  }

  public byte[] read(String path) throws StepFailure {
    byte[] content = read(path, 0, LARGEST_READ + 1);
    if (content.length > LARGEST_READ) {
      throw new StepFailure(path + " is larger than the 16 MiB that a step can read");
    }
    return content;
  }

  /** Fewer bytes where the file ends. */
  public byte[] read(String path, long offset, int length) throws StepFailure {
    var words = List.of("slice", resolve(path), Long.toString(offset), Integer.toString(length));
    return caller.call(new Request<>(() -> words, null, InputStream::readAllBytes), true);
  }

  /** See {@code survey} in {@code upload.sh}. */
  public Set<String> survey(String directory, boolean overwrite, List<String> items)
      throws StepFailure {
    return Set.copyOf(
        exchangeLists(List.of("survey", resolve(directory), Boolean.toString(overwrite)), items));
  }

  /** See {@code list_stamps} in {@code upload.sh}. */
  public List<String> stamps(String directory, List<String> names) throws StepFailure {
    return exchangeLists(List.of("list_stamps", resolve(directory)), names);
  }

  /** Those of the names that are symbolic links. */
  public List<String> links(String directory, Collection<String> names) throws StepFailure {
    return names.isEmpty()
        ? List.of()
        : exchangeLists(List.of("list_links", resolve(directory)), List.copyOf(names));
  }

  /** Removes files, links and empty folders. A folder must come after those inside it. */
  public void remove(String directory, List<String> names) throws StepFailure {
    if (!names.isEmpty()) {
      exchangeLists(List.of("remove", resolve(directory)), names);
    }
  }

  public boolean isInWorkFolder(String path) {
    return Path.of(resolve(path)).normalize().startsWith(node.workDirectory());
  }

  /** Names this folder of this machine among all others. */
  public String place(String directory) {
    return node.machine().identity() + " " + node.boot() + " " + resolve(directory);
  }

  public void unpack(String directory, Archive archive) throws StepFailure {
    var words = List.of("unpack", resolve(directory));
    caller.call(new Request<>(() -> words, archive::writeTo, ShellSession::text), false);
  }

  /** Where the run keeps its commands and scripts. */
  public String privateFolder() {
    return privateFolder;
  }

  /** The folder of a transfer with this name; see {@code upload.sh}. */
  public String transferFolder(String name) {
    return privateFolder + "/transfers/" + name;
  }

  /** Calls a function of {@code upload.sh}, which may take long, and returns what it printed. */
  public String call(List<String> words) throws StepFailure {
    return caller.call(new Request<>(() -> words, null, ShellSession::text), false);
  }

  /** The same, and hands over what it prints. After a lost connection the sink is called again. */
  public boolean read(List<String> words, Sink sink) throws StepFailure {
    return caller.call(new Request<>(() -> words, null, sink::take), false);
  }

  /** The same with a stdin. Returns false if the connection broke while it was at work. */
  public boolean callOnce(List<String> words, Archive stdin) throws StepFailure {
    Request.Payload payload =
        target -> {
          try {
            stdin.writeTo(target);
            target.flush();
          } catch (IOException e) {
            throw BrokenTransfer.of(e);
          }
        };
    Request.Reader<String> reader =
        stdout -> {
          try {
            return ShellSession.text(stdout);
          } catch (IOException e) {
            throw BrokenTransfer.of(e);
          }
        };
    try {
      caller.call(new Request<>(() -> words, payload, reader), false);
      return true;
    } catch (BrokenTransfer e) {
      return false;
    }
  }

  /**
   * Hands over each file that the globs match, and returns the globs that matched none. After a
   * lost connection it goes on from the last byte, unless the bytes before that have changed.
   *
   * @param entry the id of the step in whose container to look
   */
  public List<String> fetch(
      @Nullable String entry, String directory, List<String> globs, Receiver receiver)
      throws StepFailure {
    return new FileFetch(receiver)
        .run(
            caller,
            privateFolder,
            entry == null ? "" : entry,
            resolve(directory),
            globs.stream().map(this::expandHome).toList());
  }

  /** Each item of the answer ends with a NUL. */
  private List<String> exchangeLists(List<String> words, List<String> items) throws StepFailure {
    String answer = call(Stream.concat(words.stream(), items.stream()).toList());
    return Stream.of(answer.split("\0", -1)).filter(it -> !it.isEmpty()).toList();
  }

  private String expandHome(String path) {
    return path.equals("~") || path.startsWith("~/") ? node.home() + path.substring(1) : path;
  }
}
