package dev.sortie.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.sortie.rig.Page;
import dev.sortie.rig.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

/** What can be checked of every page with no engine. {@code ManualIT} runs commands. */
class ManualTest {
  private static final Pattern CALL =
      Pattern.compile("(?m)^(?:\\w+=\\S+ )*(?:\\S*/)?sortie ([ -~]*)$");
  private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|[^\\s'\"])+");
  private static final Pattern MENTION = Pattern.compile("`(?:\\./)?sortie\\s+([^`]+)`");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)#?([^)]*)\\)");
  private static final Pattern QUOTED_MESSAGES = Pattern.compile("(?m)^\\| `(.+?)` \\|");
  private static final Pattern SOURCE =
      Pattern.compile("/src/main/.*\\.(java|sh)$|/deploy/bin/sortie$");
  private static final CommandLine ALL = Main.parser();

  static List<Page> pages() throws IOException {
    return Page.all();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void commandsInBlocksAreTakenByTheCommandLineAndNameExamplesThatExist(Page page) {
    for (Page.Block block : page.blocks()) {
      if (block.language().matches("sh|")) {
        for (MatchResult call :
            CALL.matcher(block.text().replace("\\\n", " ")).results().toList()) {
          String[] words = words(call.group(1));
          assertThatCode(() -> Main.parser(words).parseArgs(words))
              .as(call.group())
              .doesNotThrowAnyException();
          Stream.of(words)
              .filter(word -> word.startsWith("examples/"))
              .forEach(word -> assertThat(Program.PROJECT.resolve(word)).exists());
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void commandsAndOptionsInTheTextExist(Page page) {
    for (MatchResult mention : MENTION.matcher(page.prose()).results().toList()) {
      CommandLine command = ALL;
      for (String word :
          mention.group(1).replaceFirst(" -- .*", "").split("[\\s\\[\\]()|\\\\]+", -1)) {
        if (word.matches("--?[a-z][a-z-]*")) {
          var spec = command.getCommandSpec();
          if (!spec.negatedOptionsMap().containsKey(word)) {
            assertThat(spec.optionsMap()).as(mention.group()).containsKey(word);
          }
        } else if (word.matches("[a-z]+") && !command.getSubcommands().isEmpty()) {
          assertThat(command.getSubcommands()).as(mention.group()).containsKey(word);
          command = command.getSubcommands().get(word);
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void linksLeadSomewhere(Page page) throws IOException {
    for (MatchResult link : LINK.matcher(page.prose()).results().toList()) {
      Path target =
          link.group(1).isEmpty() ? page.file() : page.file().resolveSibling(link.group(1));
      assertThat(target).exists();
      if (!link.group(2).isEmpty()) {
        assertThat(anchors(target)).as(link.group()).contains(link.group(2));
      }
    }
  }

  @Test
  void everyCommandIsOnThePageOfTheCommandLineAndEveryPageInTheIndex() throws IOException {
    String commands = Page.of("docs/cli.md").text();
    assertThat(ALL.getSubcommands().keySet())
        .allMatch(name -> commands.matches("(?s).*`" + name + "[ `].*"));
    assertThat(Page.of("docs/README.md").text())
        .contains(
            pages().stream()
                .map(Page::toString)
                .filter(name -> name.matches("docs/(?!README).*"))
                .map(name -> "](" + name.substring("docs/".length()) + ")")
                .toList());
  }

  @Test
  void everyExampleIsInTheirIndex() throws IOException {
    try (var entries = Files.list(Program.PROJECT.resolve("examples"))) {
      assertThat(Page.of("examples/README.md").text())
          .contains(
              entries.filter(Files::isDirectory).map(it -> "](" + it.getFileName() + "/").toList());
    }
  }

  @Test
  void messagesThatTroubleshootingQuotesAreInTheSource() throws IOException {
    var source = new StringBuilder();
    try (var files = Files.walk(Program.PROJECT)) {
      for (Path file : files.filter(it -> SOURCE.matcher(it.toString()).find()).toList()) {
        source.append(Files.readString(file).replaceAll("\"\\s+\\+ \"", ""));
      }
    }
    List<String> quoted =
        QUOTED_MESSAGES
            .matcher(Page.of("docs/troubleshooting.md").text())
            .results()
            .flatMap(row -> Stream.of(row.group(1).split("`, `|…", -1)))
            .map(String::strip)
            .toList();

    assertThat(quoted).isNotEmpty().allMatch(part -> source.indexOf(part) >= 0, "is in the source");
  }

  /** As a shell splits them, up to a comment or a redirection. */
  private static String[] words(String line) {
    return WORD.matcher(line)
        .results()
        .map(MatchResult::group)
        .takeWhile(word -> !word.matches("[#>|&;].*"))
        .map(word -> word.replaceAll("['\"]", ""))
        .toArray(String[]::new);
  }

  private static List<String> anchors(Path file) throws IOException {
    return Files.readAllLines(file).stream()
        .filter(line -> line.matches("#+ .*"))
        .map(line -> line.replaceFirst("#+ ", "").toLowerCase(Locale.ROOT))
        .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }
}
