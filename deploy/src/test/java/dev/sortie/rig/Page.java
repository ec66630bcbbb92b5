package dev.sortie.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A page of the manual, or a part of one. A block of {@code sh} is commands to give, and any other
 * whose first line is {@code # NAME} is a file to save.
 */
public record Page(Path file, String text) {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(\\w*)\n(.*?)^ *```$");
  private static final Pattern FILE_NAME = Pattern.compile("# ([\\w.-]+\\.\\w+)\n");

  public record Block(String language, String text) {
    public Optional<String> fileName() {
      var match = FILE_NAME.matcher(text);
      return match.lookingAt() ? Optional.of(match.group(1)) : Optional.empty();
    }
  }

  public static Page of(String path) {
    Path file = Program.PROJECT.resolve(path);
    try {
      return new Page(file, Files.readString(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static List<Page> all() throws IOException {
    try (var files = Files.walk(Program.PROJECT, 3)) {
      return files
          .map(file -> Program.PROJECT.relativize(file).toString())
          .filter(name -> name.matches("(README|CONTRIBUTING|(docs|examples)/.*)\\.md"))
          .sorted()
          .map(Page::of)
          .toList();
    }
  }

  /** From this heading up to the next of its level. */
  public Page section(String heading) {
    int start = text.indexOf("\n## " + heading + "\n");
    int end = text.indexOf("\n## ", start + 1);
    return new Page(file, text.substring(start, end < 0 ? text.length() : end));
  }

  public List<Block> blocks() {
    return BLOCK
        .matcher(text)
        .results()
        .map(it -> new Block(it.group(1), it.group(2).stripTrailing().stripIndent() + "\n"))
        .toList();
  }

  public String prose() {
    return BLOCK.matcher(text).replaceAll("");
  }

  /** Does in a folder what a reader would, and returns all that was printed. */
  public String follow(Sortie user, Path folder) throws IOException {
    Files.createDirectories(folder);
    var printed = new StringBuilder();
    for (Block block : blocks()) {
      if (block.language().equals("sh")) {
        String script = "PATH=$1:$PATH; cd \"$2\"\n" + block.text();
        Program shell =
            user.shell("bash", "-eo", "pipefail", "-c", script, "-", Program.PROJECT, folder)
                .succeeds();
        printed.append(shell.out()).append(shell.err());
      } else if (block.fileName().isPresent()) {
        Files.writeString(folder.resolve(block.fileName().get()), block.text());
      }
    }
    return printed.toString();
  }

  @Override
  public String toString() {
    return Program.PROJECT.relativize(file).toString();
  }
}
