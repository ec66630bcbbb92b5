package dev.sortie.schema;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.api.Doc;
import dev.sortie.api.StepType;
import dev.sortie.job.Template;
import dev.sortie.job.Value;
import dev.sortie.run.Json;
import dev.sortie.settings.Shape;
import dev.sortie.settings.StepTypes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.yaml.snakeyaml.Yaml;

/**
 * What a step type offers its user, whether it is a class or a built-in step file.
 *
 * @param does a sentence; empty for a class with no {@link Doc}
 * @param traits sentences on how the engine treats it
 */
public record Offer(String name, String does, List<String> traits, Map<String, Shape.Key> keys) {
  /** In the order of their names. */
  public static List<Offer> all(StepTypes types) {
    return types.names().stream()
        .map(name -> types.find(name).map(Offer::ofClass).orElseGet(() -> ofFile(name)))
        .toList();
  }

  private static Offer ofClass(StepType<?> type) {
    var traits = new ArrayList<String>();
    if (type.gang()) {
      traits.add("Its nodes fail and repeat together.");
    }
    if (type.enterable()) {
      traits.add("Other steps may run in it.");
    }
    if (type.changesMachine()) {
      traits.add("It is skipped on the local provider.");
    }
    type.parser().ifPresent(parser -> traits.add("Its output is parsed as " + parser + "."));
    return new Offer(
        type.name(),
        Optional.ofNullable(type.getClass().getAnnotation(Doc.class)).map(Doc::value).orElse(""),
        List.copyOf(traits),
        new Shape.Keys(type.settings()).byName());
  }

  private static Offer ofFile(String name) {
    Object text = new Yaml().load(StepTypes.file(name).orElseThrow());
    JsonNode file = Json.MAPPER.valueToTree(text);
    var keys = new LinkedHashMap<String, Shape.Key>();
    for (var param : file.path("params").properties()) {
      Optional<JsonNode> fallback = Optional.ofNullable(param.getValue().get("default"));
      Class<?> type = fallback.filter(JsonNode::isInt).isPresent() ? Integer.class : String.class;
      keys.put(
          param.getKey(),
          new Shape.Key(
              new Shape.Scalar(value -> value, type),
              false,
              fallback.map(value -> new Value.Text(Template.literal(value.asText()))),
              false,
              false,
              param.getValue().path("help").asText()));
    }
    return new Offer(name, file.path("description").asText(), List.of(), keys);
  }
}
