package dev.sortie.store;

import java.nio.file.Path;
import java.util.stream.Stream;

/** Lets the threads of this process take turns at a file, while most other files stay free. */
final class Locks {
  private static final Object[] ALL = Stream.generate(Object::new).limit(256).toArray();

  private Locks() {}

  static Object of(Path file) {
    return ALL[Math.floorMod(file.hashCode(), ALL.length)];
  }
}
