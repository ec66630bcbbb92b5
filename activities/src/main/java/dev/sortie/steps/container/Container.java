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
import java.util.Optional;

@Doc("Keeps a Docker container on each node until the scope ends, for other steps to run in.")
public final class Container implements StepType<Container.Settings> {
  public record Settings(
      @Doc("Pulled where a node lacks it. It needs bash and coreutils; its entry point is not run.")
          String image,
      @Doc("The node's paths to show inside: PATH, or PATH:INSIDE, either with :ro after it.")
          List<String> mounts,
      @Doc("Starts the image's own sshd on this port. Needs an ssh-keys step before it.")
          Optional<Integer> sshPort,
      @Doc("More words for docker run.") List<String> args) {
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
              "sortie-%s-%d-%s".formatted(context.run().key(), node.rank(), context.stepId());
          String entry = node.scratchDirectory() + "/" + name + ".entry";
          node.onScopeEnd("remove", script("remove.sh", name, settings, node));
          var start =
              script("start.sh", name, settings, node)
                  .with("mounts", settings.mounts())
                  .with("arguments", settings.args())
                  .with("ssh_port", sshPort)
                  .with("keys", node.scratchDirectory() + "/ssh-keys")
                  .with("ssh_inside", Script.resource(Container.class, "ssh-inside.sh").text())
                  .with("entry", entry);
          Command started = node.start("start", start);
          started.awaitSuccess();
          started.output("digest").ifPresent(digest -> context.provenance("container", digest));
          node.offerEntry(new String(node.read(entry), UTF_8).lines().toList());
        });
  }

  private static Script script(String file, String name, Settings settings, Node node) {
    return Script.resource(Container.class, Shared.COMMON, Shared.DOCKER, file)
        .with("name", name)
        .with("image", settings.image())
        .with("run_directory", node.runDirectory())
        .as(ON_HOST);
  }
}
