package dev.sortie.rig;

import dev.sortie.rig.AwsProxy.Call;
import dev.sortie.rig.AwsProxy.Reply;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Prices that differ by place, spot placement scores and reservations, which moto lacks. What a
 * test has not set has no price.
 */
public final class MarketGaps implements AwsProxy.Layer {
  private final Map<String, Double> listPrices = new ConcurrentHashMap<>();
  private final Map<String, List<String>> items = new ConcurrentHashMap<>();

  public MarketGaps onDemand(String region, String type, double price) {
    listPrices.put(region + " " + type, price);
    return this;
  }

  public MarketGaps spot(String zone, String type, double price) {
    return add(
        "DescribeSpotPriceHistory",
        zone,
        "<instanceType>%s</instanceType><spotPrice>%s</spotPrice><availabilityZone>%s</availabilityZone>"
            .formatted(type, price, zone));
  }

  /** EC2 names the zone by its id. */
  public MarketGaps score(String zone, String zoneId, int score) {
    return add(
        "GetSpotPlacementScores",
        zone,
        "<availabilityZoneId>%s</availabilityZoneId><score>%s</score>".formatted(zoneId, score));
  }

  /** The criteria are {@code open} or {@code targeted}. */
  public MarketGaps reservation(String zone, String type, int free, String criteria) {
    return add(
        "DescribeCapacityReservations",
        zone,
        """
        <instanceType>%s</instanceType><availabilityZone>%s</availabilityZone><state>active</state>
        <availableInstanceCount>%s</availableInstanceCount><instanceMatchCriteria>%s</instanceMatchCriteria>
        <instancePlatform>Linux/UNIX</instancePlatform><tenancy>default</tenancy>"""
            .formatted(type, zone, free, criteria));
  }

  @Override
  public Reply handle(Call call, Function<Call, Reply> next) {
    return switch (call.action()) {
      case "GetProducts" -> listPrice(ApiRequest.of(call).all("Filters.*Value"));
      case "DescribeSpotPriceHistory" -> list(call, "spotPriceHistorySet");
      case "GetSpotPlacementScores" -> list(call, "spotPlacementScoreSet");
      case "DescribeCapacityReservations" -> list(call, "capacityReservationSet");
      default -> next.apply(call);
    };
  }

  private MarketGaps add(String action, String zone, String xml) {
    String region = zone.substring(0, zone.length() - 1);
    items
        .computeIfAbsent(action + region, key -> new CopyOnWriteArrayList<>())
        .add("<item>" + xml + "</item>");
    return this;
  }

  private Reply list(Call call, String element) {
    String all = String.join("", items.getOrDefault(call.action() + call.region(), List.of()));
    return Reply.ok(call, "<%s>%s</%1$s>".formatted(element, all));
  }

  private Reply listPrice(List<String> terms) {
    String product = "\"{\\\"terms\\\": {\\\"OnDemand\\\": {\\\"USD\\\": \\\"%s\\\"}}}\"";
    return new Reply(
        200,
        listPrices.entrySet().stream()
            .filter(it -> terms.containsAll(List.of(it.getKey().split(" ", -1))))
            .map(it -> product.formatted(it.getValue()))
            .collect(Collectors.joining(",", "{\"PriceList\": [", "]}")));
  }
}
