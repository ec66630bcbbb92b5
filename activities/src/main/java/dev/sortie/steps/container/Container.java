package dev.sortie.steps.container;

import static dev.sortie.api.Script.Trait.ON_HOST;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.api.Command;
import dev.sortie.api.Doc;
import dev.sortie.api.Node;
import dev.sortie.api.Script;
import dev.sortie.api.StepContext;
import dev.sortie.api.StepFailure;
import dev.sortie.api.StepType;
import dev.sortie.steps.Checks;
import dev.sortie.steps.Shared;
import dev.sortie.steps.Words;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The {@code container} step type. */
@Doc("Keeps a container on each node until the scope ends, for other steps to run in.")
public final class Container implements StepType<Container.Settings> {
  /** What runs the container. */
  public enum Tool {
    DOCKER,
    PODMAN,
    APPTAINER
  }

  public record Settings(
      @Doc(
              "Pulled where a node lacks it. It needs bash and coreutils. For Apptainer also a .sif file on the node.")
          String image,
      @Doc("The node's paths to show inside: PATH, or PATH:INSIDE, either with :ro after it.")
          List<String> mounts,
      @Doc("Starts the image's own sshd on this port. Needs an ssh-keys step before it.")
          Optional<Integer> sshPort,
      @Doc("More arguments for docker run, podman run or apptainer exec.") List<String> args,
      @Doc(
              "Whether the image's entrypoint is run once, for the variables that it sets. Default: only a script that ends in exec \"$@\".")
          Optional<Boolean> entrypoint,
      @Doc("Default: the first of these that the node has for this user.") Optional<Tool> runtime) {
    public Settings {
      args = Words.of(args);
      if (!image.matches("[^\\s-]\\S*")) {
        throw new IllegalArgumentException("\"%s\" is not an image's name.".formatted(image));
      }
      for (String mount : mounts) {
        if (!mount.matches("[^:\\n]+(:/[^:\\n]+)?(:r[ow])?")) {
          throw new IllegalArgumentException(
              "\"%s\" is not a mount. Write it like /data, /data:/inside or /data:/inside:ro."
                  .formatted(mount));
        }
      }
      sshPort.ifPresent(port -> Checks.port("ssh_port", port));
    }

    /** With the default for the entrypoint. */
    public Settings(
        String image, List<String> mounts, Optional<Integer> sshPort, List<String> args) {
      this(image, mounts, sshPort, args, Optional.empty(), Optional.empty());
    }
  }

  @Override
  public String name() {
    return "container";
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public boolean enterable() {
    return true;
  }

  @Override
  public void run(Settings settings, StepContext context) throws StepFailure {
    boolean local = context.run().local();
    if (local && settings.sshPort().isPresent()) {
      context.notice("Local nodes have no keys, so no sshd is started.");
    }
    String sshPort = local ? "" : settings.sshPort().map(String::valueOf).orElse("");
    context.forEachNode(
        node -> {
          String name =
              "sortie-%s-%s-%s".formatted(context.run().key(), node.rank(), context.stepId());
          node.onScopeEnd("remove", script(name, settings, node, "remove.sh"));
          var start =
              script(name, settings, node, "pod.sh", "runtime.sh", "apptainer.sh", "start.sh")
                  .with(
                      "runtime",
                      settings.runtime().map(it -> it.name().toLowerCase(Locale.ROOT)).orElse(""))
                  .with("mounts", settings.mounts())
                  .with("arguments", settings.args())
                  .with("ssh_port", sshPort)
                  .with("keys", node.scratchDirectory() + "/ssh-keys")
                  .with("ssh_inside", Script.resource(Container.class, "ssh-inside.sh").text())
                  .with("entrypoint", settings.entrypoint().map(String::valueOf).orElse(""))
                  .with(
                      "entrypoint_inside",
                      Script.resource(Container.class, "entrypoint-inside.sh").text());
          Command started = node.start("start", start);
          started.awaitSuccess();
          started.output("digest").ifPresent(digest -> context.provenance("container", digest));
          explainOmissions(started, context);
          node.offerEntry(new String(node.read(entry(name, node)), UTF_8).lines().toList());
        });
  }

  private static void explainOmissions(Command started, StepContext context) throws StepFailure {
    started
        .output("started_without")
        .ifPresent(options -> context.notice("the container would start only without " + options));
    switch (started.output("entrypoint").orElse("")) {
      case "skipped" ->
          context.notice(
              "the image's entrypoint is not run, since it is no script that ends in `exec \"$@\"`. Set `entrypoint` to true to run it for its variables, or to false to silence this.");
      case "failed" ->
          context.notice(
              "the image's entrypoint failed, so commands lack its variables. Set `entrypoint` to false to leave it out.");
      default -> {}
    }
  }

  /** The file with the words that lead inside. The container's other files begin with its name. */
  private static String entry(String name, Node node) {
    return node.scratchDirectory() + "/" + name + ".entry";
  }

  private static Script script(String name, Settings settings, Node node, String... files) {
    var all =
        Stream.concat(Stream.of(Shared.COMMON, Shared.DOCKER, Shared.SPACE), Stream.of(files));
    return Script.resource(Container.class, all.toArray(String[]::new))
        .with("name", name)
        .with("image", settings.image())
        .with("entry", entry(name, node))
        .with("run_directory", node.runDirectory())
        .as(ON_HOST);
  }
}
