package dev.sortie.store;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;

/**
 * The store cannot be read or written. Unchecked, so that it is never taken for a lost connection.
 */
public final class StoreFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean mayPass;

  StoreFailure(String message) {
    this(message, false);
  }

  StoreFailure(String message, boolean mayPass) {
    super(message);
    this.mayPass = mayPass;
  }

  private StoreFailure(Path path, IOException cause) {
    super(
        "the store failed at %s: %s"
            .formatted(path, cause instanceof FileSystemException ? cause : cause.getMessage()),
        cause);
    mayPass = false;
  }

  static StoreFailure damaged(String file, String how) {
    return new StoreFailure(
        "%s is damaged: %s".formatted(file, how.lines().findFirst().orElse("")));
  }

  /** Whether S3 was only out of reach, so that the same work is worth another try. */
  public boolean mayPass() {
    return mayPass;
  }

  /** File work. */
  public interface Work<T> {
    T run() throws IOException;
  }

  /** Does the work, and turns its exception into one of these. */
  public static <T> T at(Path path, Work<T> work) {
    try {
      return work.run();
    } catch (IOException e) {
      throw new StoreFailure(path, e);
    }
  }
}
