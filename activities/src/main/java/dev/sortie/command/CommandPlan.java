package dev.sortie.command;

import dev.sortie.api.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a node needs to run a command by itself. It is stored there, so it holds no secret.
 *
 * @param entry the id of the step whose container it runs in
 * @param login whether it gets a login shell's environment
 * @param timeout kept by the node, to the second
 */
public record CommandPlan(
    Script script,
    String shellInit,
    String directory,
    Map<String, String> environment,
    String hostfile,
    @Nullable String entry,
    boolean login,
    @Nullable Duration timeout) {

  /** The arguments of {@code stage} in {@code commands.sh}; {@code enter.sh} reads the inputs. */
  List<String> arguments(String folder, String boot) {
    String seconds =
        timeout == null ? "none" : Long.toString(Math.max(0, timeout.plusMillis(999).toSeconds()));
    String plan = seconds + (login ? " yes " : " no ") + (entry == null ? "" : entry);
    var words = new ArrayList<>(List.of(folder, boot, plan, hostfile, shellInit, script.text()));
    words.add("d=" + directory);
    environment.forEach((name, value) -> words.add("x" + name + "=" + value));
    words.add("xSORTIE_OUTPUT=" + folder + "/output");
    words.add("xSORTIE_HOSTFILE=" + folder + "/hostfile");
    script.variables().forEach((name, value) -> words.add("v" + name + "=" + value));
    script
        .arrays()
        .forEach(
            (name, values) -> {
              words.add("a" + name + "=");
              values.forEach(value -> words.add("e" + name + "=" + value));
            });
    return words;
  }
}
