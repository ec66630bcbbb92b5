package dev.sortie.job;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive ranks on EC2 whose instances are alike.
 *
 * @param count zero for as many as have the tags
 * @param tags those of the instances to find; else empty
 * @param types the types to launch, in order of preference; else empty
 * @param image an id, a pattern for its name or an SSM path; null for the Deep Learning base AMI
 * @param pricePerHour of one instance, in dollars; null to ask AWS
 * @param gpus in place of {@code types}, in order of preference; else empty
 */
public record Pool(
    int count,
    Map<String, String> tags,
    List<String> types,
    @Nullable String image,
    @Nullable Integer diskGb,
    boolean efa,
    Spot spot,
    @Nullable String reservation,
    @Nullable String iamProfile,
    @Nullable Double pricePerHour,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Gpus> gpus) {
  public Pool {
    gpus = gpus == null ? List.of() : gpus;
  }

  /** For one that does not go by its GPUs. */
  public Pool(
      int count,
      Map<String, String> tags,
      List<String> types,
      @Nullable String image,
      @Nullable Integer diskGb,
      boolean efa,
      Spot spot,
      @Nullable String reservation,
      @Nullable String iamProfile,
      @Nullable Double pricePerHour) {
    this(
        count,
        tags,
        types,
        image,
        diskGb,
        efa,
        spot,
        reservation,
        iamProfile,
        pricePerHour,
        List.of());
  }

  /** Whether to buy spot instances. */
  public enum Spot {
    FALSE,
    TRUE,
    PREFER
  }

  public boolean launches() {
    return !types.isEmpty() || !gpus.isEmpty();
  }

  public Pool withCount(int size) {
    return new Pool(
        size, tags, types, image, diskGb, efa, spot, reservation, iamProfile, pricePerHour, gpus);
  }
}
