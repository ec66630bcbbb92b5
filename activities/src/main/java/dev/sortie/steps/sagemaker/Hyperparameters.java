package dev.sortie.steps.sagemaker;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Hyperparameters as SageMaker hands them to a script: first read as JSON, then spelled by Python.
 */
final class Hyperparameters {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .build();

  private Hyperparameters() {}

  /** Text that is not JSON stays text. */
  static SortedMap<String, JsonNode> read(Map<String, String> written) {
    var values = new TreeMap<String, JsonNode>();
    written.forEach(
        (name, text) -> {
          try {
            JsonNode value = JSON.readTree(text);
            values.put(name, value.isMissingNode() ? TextNode.valueOf(text) : value);
          } catch (JsonProcessingException | NumberFormatException e) {
            values.put(name, TextNode.valueOf(text));
          }
        });
    return values;
  }

  static List<String> arguments(SortedMap<String, JsonNode> values) {
    var words = new ArrayList<String>();
    values.forEach(
        (name, value) -> {
          words.add((name.length() == 1 ? "-" : "--") + name);
          words.add(
              value.isObject()
                  ? sorted(value)
                      .map(it -> it.getKey() + "=" + plain(it.getValue()))
                      .collect(joining(","))
                  : value.isNull() ? "" : plain(value));
        });
    return words;
  }

  /** As the value of a variable: text as it is, null as nothing, and the rest as compact JSON. */
  static String variable(Object value) {
    JsonNode tree = JSON.valueToTree(value);
    return tree.isTextual() ? tree.asText() : tree.isNull() ? "" : json(tree);
  }

  private static String json(JsonNode value) {
    if (value.isObject()) {
      return sorted(value)
          .map(it -> TextNode.valueOf(it.getKey()) + ":" + json(it.getValue()))
          .collect(joining(",", "{", "}"));
    }
    if (value.isArray()) {
      return value.valueStream().map(Hyperparameters::json).collect(joining(",", "[", "]"));
    }
    return value.isFloatingPointNumber() ? decimal(value.decimalValue()) : value.toString();
  }

  /** Python's {@code str}. */
  private static String plain(JsonNode value) {
    return value.isTextual() ? value.asText() : python(value);
  }

  /** Python's {@code repr}. */
  private static String python(JsonNode value) {
    return switch (value.getNodeType()) {
      case OBJECT ->
          value
              .propertyStream()
              .map(it -> quoted(it.getKey()) + ": " + python(it.getValue()))
              .collect(joining(", ", "{", "}"));
      case ARRAY ->
          value.valueStream().map(Hyperparameters::python).collect(joining(", ", "[", "]"));
      case STRING -> quoted(value.asText());
      case BOOLEAN -> value.asBoolean() ? "True" : "False";
      case NULL -> "None";
      default -> json(value);
    };
  }

  private static String quoted(String text) {
    String escaped = text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t");
    return text.contains("'") && !text.contains("\"")
        ? '"' + escaped + '"'
        : "'" + escaped.replace("'", "\\'") + "'";
  }

  private static String decimal(BigDecimal number) {
    BigDecimal digits = number.stripTrailingZeros();
    int exponent = digits.precision() - digits.scale() - 1;
    if (exponent < -4 || exponent >= 16) {
      return String.format(
          Locale.ROOT, "%se%+03d", digits.scaleByPowerOfTen(-exponent).toPlainString(), exponent);
    }
    return digits.toPlainString() + (digits.scale() > 0 ? "" : ".0");
  }

  private static Stream<Map.Entry<String, JsonNode>> sorted(JsonNode object) {
    return object.propertyStream().sorted(Map.Entry.comparingByKey());
  }
}
