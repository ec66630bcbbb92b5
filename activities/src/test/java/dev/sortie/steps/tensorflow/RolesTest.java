package dev.sortie.steps.tensorflow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.api.StepFailure;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RolesTest {
  @Test
  void nodesThatShareAnAddressGetAPortEach() throws StepFailure {
    assertThat(Roles.of(List.of("", "gpus", ""), List.of("a", "::1", "a"), 2222).config(2))
        .isEqualTo(
            "{\"cluster\":{\"worker\":[\"a:2222\",\"[::1]:2222\",\"a:2223\"]},\"task\":{\"type\":\"worker\",\"index\":2}}");
  }

  @ParameterizedTest
  @CsvSource({
    "worker worker ps, worker worker",
    "chief worker ps evaluator, chief",
    "chief worker evaluator, chief worker",
    "evaluator, evaluator"
  })
  void stepWaitsForThoseWhoEndByThemselves(String groups, String awaited) throws StepFailure {
    List<String> names = List.of(groups.split(" "));
    Roles roles = Roles.of(names, names, 1);
    assertThat(IntStream.range(0, names.size()).filter(roles::isAwaited).mapToObj(names::get))
        .containsExactly(awaited.split(" "));
  }

  @Test
  void twoChiefsAreRefused() {
    assertThatThrownBy(() -> Roles.of(List.of("chief", "chief"), List.of("a", "b"), 1))
        .hasMessageContaining("takes one chief");
  }
}
