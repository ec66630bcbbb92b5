package dev.sortie.reader;

import static dev.sortie.settings.Scalars.quote;

import dev.sortie.api.Capability;
import dev.sortie.api.StepType;
import dev.sortie.job.Reference;
import dev.sortie.settings.ConfiguredProvider;
import dev.sortie.settings.StepTypes;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Checks what a step says of things outside it: its type, its container and its references. */
final class StepLinks {

  private final StepTypes types;
  private final Graph graph;
  private final NodeSelectionReader placement;
  private final Optional<ConfiguredProvider<?>> provider;
  private final Map<UnreadStep, Optional<StepType<?>>> typeOf = new HashMap<>();
  private final Map<UnreadStep, Optional<UnreadStep>> containerOf = new HashMap<>();

  /** The provider is empty where the cluster is in doubt. */
  StepLinks(
      StepTypes types,
      Graph graph,
      NodeSelectionReader placement,
      Optional<ConfiguredProvider<?>> provider) {
    this.provider = provider;
    this.types = types;
    this.graph = graph;
    this.placement = placement;
  }

  Optional<StepType<?>> type(UnreadStep step) {
    return typeOf.computeIfAbsent(
        step,
        key ->
            key.keys.get("uses").flatMap(field -> field.text().flatMap(name -> find(field, name))));
  }

  /** The step's own container, or else its group's. A group must be asked before its members. */
  Optional<UnreadStep> container(UnreadStep step) {
    Optional<UnreadStep> container =
        step.keys.mentions("in")
            ? step.keys.getUnlessEmpty("in").flatMap(field -> enter(field, step))
            : step.group.flatMap(group -> containerOf.getOrDefault(group, Optional.empty()));
    containerOf.put(step, container);
    if (container.isPresent() && !step.isGroup()) {
      if (placement.isHealthyOnly(container.get()) && !placement.isHealthyOnly(step)) {
        step.keys.refuse(
            "may run on a bad node, where %s has no container. Give it \"nodes: healthy\" too."
                .formatted(quote(container.get().id)));
      }
      placement
          .uncovered(step, container.get())
          .ifPresent(
              rank ->
                  step.keys.refuse(
                      "runs on node %s, where %s has no container. Give both the same \"nodes\"."
                          .formatted(rank, quote(container.get().id))));
    }
    return container;
  }

  References.Rule references(UnreadStep step) {
    return (field, reference) ->
        reference.kind() == Reference.Kind.RUN_ID
            || graph
                .findUpstream(field, reference.step(), step)
                .filter(
                    source -> isSingle(source, step, field) && supplies(source, reference, field))
                .isPresent();
  }

  private Optional<StepType<?>> find(Field field, String name) {
    Optional<StepType<?>> known = types.find(name);
    if (known.isPresent()) {
      provider.ifPresent(it -> requireFit(field, known.get(), it));
      return known;
    }
    if (StepFile.isNamed(name)) {
      // One that could be read has taken the step's place.
      return Optional.empty();
    }

    return field.refuse(
        "names the unknown step type %s. %s"
            .formatted(quote(name), Spelling.remedy(name, types.names())));
  }

  private static void requireFit(Field field, StepType<?> type, ConfiguredProvider<?> provider) {
    if (type.changesMachine() && provider.has(Capability.WORKER_HOST)) {
      return;
    }
    if (type.needsRoot() && provider.has(Capability.UNPRIVILEGED)) {
      field.refuse(
          "names %s, which needs root, and a job on %s has none. Remove the step, and ask the cluster's admins for what it would set up."
              .formatted(quote(type.name()), provider.type().name()));
    } else if (type.name().matches("image|ssh-keys") && provider.has(Capability.CONTAINER)) {
      field.refuse(
          "names %s, but a node on %s is a container with no Docker and no sshd. Remove the step: the cluster pulls the image, and the launchers need no keys."
              .formatted(quote(type.name()), provider.type().name()));
    } else if (type.needsWholeMachine() && provider.has(Capability.SHARED)) {
      field.refuse(
          "names %s, which acts on a whole host, while other runs may use it. Set \"exclusive: true\" in the cluster, or remove the step."
              .formatted(quote(type.name())));
    }
  }

  private Optional<UnreadStep> enter(Field field, UnreadStep step) {
    return field
        .stepId()
        .flatMap(id -> graph.findUpstream(field, id, step))
        .filter(container -> isEnterable(container, field) && isInScope(container, step, field));
  }

  private boolean isEnterable(UnreadStep container, Field field) {
    Optional<StepType<?>> type = type(container);
    boolean reported = type.isEmpty() && container.keys.mentions("uses");
    boolean enterable = type.filter(StepType::enterable).isPresent();
    if (!enterable && !reported) {
      field.refuse(
          "names %s, which starts no container. Name a step with \"uses: container\"."
              .formatted(quote(container.id)));
    }
    return enterable;
  }

  private static boolean isInScope(UnreadStep container, UnreadStep step, Field field) {
    Optional<UnreadStep> ended = container.scope().filter(scope -> !step.isInside(scope));
    ended.ifPresent(
        scope ->
            field.refuse(
                (scope.isSweep()
                        ? "names %s, which is removed after each iteration of %s. Put both steps in one group with \"foreach\"."
                        : "names %s, which is removed when the group %s ends. Move it out of that group.")
                    .formatted(quote(container.id), quote(scope.id))));
    return ended.isEmpty();
  }

  private static boolean isSingle(UnreadStep source, UnreadStep step, Field field) {
    Optional<UnreadStep> sweep = source.sweepApartFrom(step);
    sweep.ifPresent(
        it ->
            field.refuse(
                "names %s, which \"foreach\" repeats, so it has no one result. Use it in the same iteration, or let it write a file."
                    .formatted(quote(source.id))));
    return sweep.isEmpty();
  }

  private static boolean supplies(UnreadStep source, Reference reference, Field field) {
    if (source.isGroup()) {
      field.refuse(
          "names the group %s, which has no results of its own. Name a step in it."
              .formatted(quote(source.id)));
      return false;
    }
    if (reference.kind() != Reference.Kind.METRIC
        || source.keys.mentions("parse")
        || source.keys.mentions("uses")) {
      return true;
    }
    Optional<Yaml> block = source.keys.getOrGuess("metrics").map(found -> found.expanded().value());
    if (block.isPresent() && !(block.get() instanceof Yaml.Mapping)) {
      return true;
    }
    Set<String> declared =
        block.map(map -> ((Yaml.Mapping) map).entries().keySet()).orElse(Set.of());
    if (!declared.contains(reference.name())) {
      field.refuse(
          "uses the metric %s, which step %s does not have. %s"
              .formatted(
                  quote(reference.name()),
                  quote(source.id),
                  declared.isEmpty()
                      ? "Add it to that step's \"metrics\"."
                      : Spelling.remedy(reference.name(), declared)));
    }
    return declared.contains(reference.name());
  }
}
