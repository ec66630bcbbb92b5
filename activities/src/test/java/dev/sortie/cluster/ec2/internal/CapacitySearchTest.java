package dev.sortie.cluster.ec2.internal;

import static dev.sortie.cluster.ec2.internal.FakeRegions.type;
import static dev.sortie.run.Placed.Outcome.NOT_HERE;
import static dev.sortie.run.Placed.Outcome.NO_CAPACITY;
import static dev.sortie.run.Placed.Outcome.REFUSED;
import static dev.sortie.run.Placed.Outcome.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.sortie.run.Blueprint;
import dev.sortie.run.Blueprint.Outlook;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CapacitySearchTest {
  private static final String TWO = "gpus: 8, count: 2, region: [east-1, west-1]";

  @Test
  void cheapestWithCapacityIsTakenAndTheOtherRegionIsCleared() throws Exception {
    var aws =
        new FakeRegions(TWO)
            .region(type("p", 30.0, Map.of()), type("q", 10.0, Map.of()))
            .region(type("p", 20.0, Map.of()));
    aws.answers = words -> words.startsWith("west-1b") ? RUNNING : NO_CAPACITY;

    assertThat(aws.get()).isEmpty();

    assertThat(aws.tries)
        .containsExactly(
            "east-1a q [0, 1]", "east-1b q [0, 1]", "west-1a p [0, 1]", "west-1b p [0, 1]");
    assertThat(aws.prepared).containsExactly("west-1");
    assertThat(aws.state.leftBehind()).isEmpty();
    assertThat(aws.state.claim().prices().values()).containsExactly(20.0, 20.0);
  }

  @Test
  void orderIsByQuotaThenKnownPriceMarketPreferenceReservationPriceAndScore() throws Exception {
    var aws =
        new FakeRegions("gpus: [H100:8, A100:8], region: east-1, spot: prefer")
            .region(
                with(
                    type("full", 1.0, Map.of("a", 1.0, "b", 1.0)),
                    new Outlook(0, Map.of(), List.of(), true, true)),
                with(
                    type("second", 5.0, Map.of("a", 2.0)),
                    new Outlook(1, Map.of(), List.of(), false, false)),
                with(
                    type("first", 50.0, Map.of("a", 9.0, "b", 9.0)),
                    new Outlook(0, Map.of("a", 1, "b", 9), List.of("b"), false, false)));
    aws.answers = words -> NO_CAPACITY;

    assertThat(aws.get()).contains("no capacity", "`gpus` or `region`");

    assertThat(aws.tries)
        .map(it -> it.replaceAll("east-1| \\[0]", ""))
        .containsExactly(
            "b first",
            "b spot first",
            "a spot first",
            "a spot second",
            "a first",
            "a second",
            "b second",
            "b spot second",
            "a spot full",
            "b spot full",
            "a full",
            "b full");
  }

  @Test
  void quotaOrRefusedPreparationRulesOutOnlyItsOwnPart() throws Exception {
    var aws =
        new FakeRegions("gpus: 8, region: [east-1, west-1, north-1]")
            .region(type("p", 1.0, Map.of()))
            .region(type("p", 2.0, Map.of()))
            .region(type("p", 3.0, Map.of()));
    aws.refusesToProvide = "west-1";
    aws.answers = words -> words.startsWith("east") ? REFUSED : RUNNING;

    assertThat(aws.get()).isEmpty();

    assertThat(aws.tries).containsExactly("east-1a p [0]", "north-1a p [0]");
  }

  @Test
  void regionThatCannotBeClearedStaysRecordedForTheRelease() throws Exception {
    var aws =
        new FakeRegions(TWO).region(type("p", 1.0, Map.of())).region(type("p", 2.0, Map.of()));
    aws.answers = words -> words.startsWith("east") ? NO_CAPACITY : RUNNING;
    aws.tidies = false;

    assertThat(aws.get()).isEmpty();

    assertThat(aws.state.leftBehind()).map(Ec2State::region).containsExactly("east-1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          max_price: 39.99 | 20 | 2 p in a would cost $40.00 an hour, and `max_price` is $39.99
          max_price: 99    |    | the price of 2 p in a is not known, and `max_price` needs it
          budget: 99       |    | the price of 2 p in a is not known, and `budget` needs it
          budget: 0.5      | 20 | the $0.50 left of `budget` would not outlast the 1m
          """)
  void nothingIsMadeWhereNoOfferIsWithinTheLimits(String limit, Double price, String cause)
      throws Exception {
    var aws =
        new FakeRegions(TWO + ", capacity_wait: 1h, " + limit)
            .region(type("p", price, Map.of()))
            .region(type("p", null, Map.of()));

    assertThat(aws.get()).contains(cause);

    assertThat(aws.prepared).isEmpty();
    assertThat(aws.now).as("waiting would not help").isBefore(Instant.EPOCH.plusSeconds(2));
  }

  @Test
  void spotPriceThatComesDownIsTakenWithItsShareOfTheLimit() throws Exception {
    var aws =
        new FakeRegions(
                "instance_type: p.x, count: 3, region: east-1, spot: true, max_price: 0.3, capacity_wait: 1h")
            .region(type("p", null, Map.of("a", 0.2)));
    aws.priceChange =
        offer -> aws.now.getEpochSecond() < 600 ? offer : offer.with(Map.of("b", 0.1), null);

    assertThat(aws.get()).isEmpty();

    assertThat(aws.tries).containsExactly("east-1b spot p [0, 1, 2]");
    assertThat(aws.lastPlacement.priceLimits().get(0)).isCloseTo(0.1, within(1e-12));
  }

  @Test
  void launchTellsTheTimersWhenWhatIsLeftOfTheBudgetEnds() throws Exception {
    var aws =
        new FakeRegions("gpus: 8, count: 2, region: east-1, budget: 100")
            .region(type("p", 10.0, Map.of()));

    aws.get();
    assertThat(Duration.between(aws.now, aws.lastPlacement.deadline()))
        .isEqualTo(Duration.ofMinutes(299));

    aws.spent = 60;
    aws.get(1);
    assertThat(Duration.between(aws.now, aws.lastPlacement.deadline()))
        .isEqualTo(Duration.ofMinutes(119));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void clusterMovesOnlyIfItsWorkSurvivesThat(boolean survives) throws Exception {
    var aws =
        new FakeRegions(TWO).region(type("p", 1.0, Map.of())).region(type("p", 2.0, Map.of()));
    aws.get();
    aws.survivesAMove = survives;
    aws.answers = words -> words.startsWith("east") ? NO_CAPACITY : RUNNING;

    String cause = aws.get(1);

    assertThat(cause.isEmpty()).isEqualTo(survives);
    assertThat(aws.tries)
        .startsWith("east-1a p [0, 1]", "east-1a p [1]")
        .endsWith(survives ? "west-1a p [0, 1]" : "east-1a p [1]");
    assertThat(aws.living.containsKey("i-1-0")).isEqualTo(!survives);
    assertThat(aws.prepared).containsExactly(survives ? "west-1" : "east-1");
  }

  @Test
  void survivorsAreKeptWhereNoOtherPlaceIsWithinTheLimit() throws Exception {
    var aws =
        new FakeRegions(TWO + ", spot: true, max_price: 3")
            .region(type("p", null, Map.of("a", 1.0, "b", 2.0)))
            .region(type("p", null, Map.of()));
    aws.get();
    aws.answers = words -> NO_CAPACITY;

    assertThat(aws.get(1)).contains("no capacity within the job's limits");

    assertThat(aws.living).containsOnlyKeys("i-1-0");
  }

  @Test
  void clusterWithNoNodeLeftStartsAfreshAtTheLatestPrices() throws Exception {
    var aws =
        new FakeRegions(TWO + ", spot: true")
            .region(type("p", null, Map.of("a", 1.0)))
            .region(type("q", null, Map.of("a", 2.0)));
    aws.get();
    aws.survivesAMove = false;
    aws.priceChange =
        offer -> offer.type().equals("p") ? offer.with(Map.of("a", 3.0), offer.outlook()) : offer;

    assertThat(aws.get(0, 1)).isEmpty();

    assertThat(aws.tries).containsExactly("east-1a spot p [0, 1]", "west-1a spot q [0, 1]");
  }

  @Test
  void whateverAwsDoesTheClusterCannotComeToCostMoreThanMaxPrice() throws Exception {
    int moves = 0;
    for (int seed = 0; seed < 150; seed++) {
      var random = new Random(seed);
      int most = 5 + random.nextInt(25);
      Supplier<Map<String, Double>> spot =
          () -> Map.of("a", random.nextDouble(0.1, 9), "b", random.nextDouble(0.1, 9));
      var aws =
          new FakeRegions(
                  "gpus: 8, region: [east-1, west-1], spot: prefer, capacity_wait: 20s, groups: {big: 2, ps: {count: 1, instance_type: m.x}}, max_price: "
                      + most)
              .region(type("p", random.nextDouble(3, 15), spot.get()), type("q", null, spot.get()))
              .region(type("p", random.nextDouble(3, 15), spot.get()));
      aws.priceChange = offer -> offer.with(spot.get(), offer.outlook());
      aws.answers =
          words ->
              List.of(RUNNING, RUNNING, NO_CAPACITY, NO_CAPACITY, NOT_HERE, REFUSED)
                  .get(random.nextInt(6));

      String cause = aws.get();
      for (int loss = 0; cause.isEmpty() && loss < 5; loss++) {
        assertThat(aws.living.values().stream().mapToDouble(it -> it).sum())
            .as("seed %s", seed)
            .isLessThan(most + 1e-6);
        assertThat(aws.living.keySet())
            .containsExactlyInAnyOrderElementsOf(aws.state.claim().machines());
        assertThat(aws.prepared).containsExactly(Ec2State.region(aws.state.claim()));
        String head = aws.state.claim().machines().get(0);
        cause = aws.get(1 + random.nextInt(2));
        moves += aws.living.containsKey(head) ? 0 : 1;
      }
      assertThat(aws.state.preparedRegions()).as("seed %s", seed).containsAll(aws.prepared);
    }
    assertThat(moves).isGreaterThan(50);
  }

  private static Blueprint.Offer with(Blueprint.Offer type, Outlook outlook) {
    return type.with(type.spotPrices(), outlook);
  }
}
