package dev.sortie.cluster.ec2;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.sortie.aws.Aws;
import dev.sortie.run.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.SpotPrice;
import software.amazon.awssdk.services.pricing.model.Filter;
import software.amazon.awssdk.services.pricing.model.FilterType;

/** What instances cost, in dollars an hour. A look-up that fails or dawdles gives no price. */
final class Prices {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private Prices() {}

  static Optional<Double> onDemand(Aws aws, String type) {
    var terms =
        Map.of(
            "instanceType", type,
            "regionCode", aws.region(),
            "operatingSystem", "Linux",
            "tenancy", "Shared",
            "preInstalledSw", "NA",
            "capacitystatus", "Used",
            "marketoption", "OnDemand");
    var filters =
        terms.entrySet().stream()
            .map(
                it ->
                    Filter.builder()
                        .type(FilterType.TERM_MATCH)
                        .field(it.getKey())
                        .value(it.getValue())
                        .build())
            .toList();
    try {
      var products =
          aws.pricing()
              .getProducts(
                  request ->
                      request
                          .serviceCode("AmazonEC2")
                          .filters(filters)
                          .overrideConfiguration(it -> it.apiCallTimeout(PATIENCE)));
      for (String product : products.priceList()) {
        double price =
            Json.MAPPER.readTree(product).at("/terms/OnDemand").findPath("USD").asDouble();
        if (price > 0) {
          return Optional.of(price);
        }
      }
    } catch (SdkException | JsonProcessingException e) {
      unknown(type, e);
    }
    return Optional.empty();
  }

  /** By type, and then by zone. */
  static Map<String, Map<String, Double>> spot(Ec2Client ec2, List<String> types) {
    var prices = new TreeMap<String, Map<String, Double>>();
    try {
      ec2
          .describeSpotPriceHistoryPaginator(
              request ->
                  request
                      .instanceTypesWithStrings(types)
                      .productDescriptions("Linux/UNIX")
                      .startTime(Instant.now())
                      .maxResults(Instances.PAGE)
                      .overrideConfiguration(it -> it.apiCallTimeout(PATIENCE)))
          .spotPriceHistory()
          .stream()
          .sorted(
              Comparator.comparing(
                  SpotPrice::timestamp, Comparator.nullsFirst(Comparator.naturalOrder())))
          .forEach(
              it ->
                  prices
                      .computeIfAbsent(it.instanceTypeAsString(), type -> new TreeMap<>())
                      .put(it.availabilityZone(), Double.valueOf(it.spotPrice())));
    } catch (SdkException | NumberFormatException e) {
      unknown(String.join(", ", types), e);
    }
    return prices;
  }

  /** What the user is told before these instances begin to bill. */
  static String terms(List<Optional<Double>> prices, @Nullable Instant deadline) {
    return (prices.stream().allMatch(Optional::isPresent)
            ? String.format(
                Locale.ROOT,
                "$%.2f an hour",
                prices.stream().mapToDouble(Optional::orElseThrow).sum())
            : "price unknown")
        + (deadline == null
            ? ", no deadline"
            : ", deadline " + deadline.truncatedTo(ChronoUnit.SECONDS));
  }

  private static void unknown(String type, Exception why) {
    LoggerFactory.getLogger(Prices.class).warn("no price for {}: {}", type, why.getMessage());
  }
}
