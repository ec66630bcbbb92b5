package dev.sortie.run;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The plan of a launch on EC2: its network, images and instance types. It is looked up once, so
 * that a repeated request is the same request.
 *
 * @param owner whose tags the instances bear. A retry that takes them over keeps it
 * @param securityGroups ids; empty until Sortie's own group has been made
 * @param placementGroup a name; Sortie's own if it is {@link #name}
 * @param offers for each pool, its types in order of preference
 */
public record Blueprint(
    Owner owner,
    String vpc,
    List<Zone> zones,
    List<String> securityGroups,
    List<String> sshFrom,
    @Nullable String placementGroup,
    List<List<Offer>> offers) {

  /** The installation of Sortie, and the run in it, that something on EC2 was made for. */
  public record Owner(String installation, String runId, String runKey) {
    /** Of the key pair and the groups that are made for it. */
    public String name() {
      return "sortie-" + runKey;
    }
  }

  /** An availability zone, and the subnet to use in it. */
  public record Zone(String name, String subnet) {}

  /**
   * A network interface. An instance's first is its primary one.
   *
   * @param type as EC2 spells it; null for a plain one
   */
  public record Interface(int card, int device, @Nullable String type) {}

  /**
   * What speaks for or against an instance type, besides its price.
   *
   * @param preference the place in the job's {@code gpus} or {@code instance_type}
   * @param spotScores AWS's spot placement scores by zone, from 1 to 10, where known
   * @param reservedIn the zones where open reservations have room for the pool
   * @param overQuota whether the on-demand quota is known to have no room for the pool
   */
  public record Outlook(
      int preference,
      Map<String, Integer> spotScores,
      List<String> reservedIn,
      boolean overQuota,
      boolean overSpotQuota) {}

  /**
   * One instance type.
   *
   * @param efas how many EFA interfaces it is to have
   * @param block whether its reservation is a capacity block
   * @param spotPrices by zone, where known
   * @param interfaces null in a blueprint that has only {@code cards} and {@code efas}
   * @param idleTcpSeconds how long an idle connection is to be tracked; null to leave that to EC2
   * @param tenancy null for the VPC's
   * @param outlook null unless the job chooses by price
   */
  public record Offer(
      String type,
      String image,
      String user,
      String rootDevice,
      int diskGb,
      int cards,
      int efas,
      List<String> zones,
      boolean block,
      @Nullable Double price,
      Map<String, Double> spotPrices,
      @Nullable List<Interface> interfaces,
      @Nullable Integer idleTcpSeconds,
      @Nullable String tenancy,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Outlook outlook) {

    /** With none of the choices that format 1 did not record. */
    public Offer(
        String type,
        String image,
        String user,
        String rootDevice,
        int diskGb,
        int cards,
        int efas,
        List<String> zones,
        boolean block,
        @Nullable Double price,
        Map<String, Double> spotPrices) {
      this(
          type,
          image,
          user,
          rootDevice,
          diskGb,
          cards,
          efas,
          zones,
          block,
          price,
          spotPrices,
          null,
          null,
          null,
          null);
    }

    public Offer with(Map<String, Double> latestSpotPrices, @Nullable Outlook latest) {
      return new Offer(
          type,
          image,
          user,
          rootDevice,
          diskGb,
          cards,
          efas,
          zones,
          block,
          price,
          latestSpotPrices,
          interfaces,
          idleTcpSeconds,
          tenancy,
          latest);
    }

    /** EC2 gives such an instance no public address by itself. */
    public boolean severalInterfaces() {
      return interfaces == null ? efas > 0 && cards > 1 : interfaces.size() > 1;
    }
  }

  public String name() {
    return owner.name();
  }

  /** A pool that has fewer types than another stays with its last. */
  public Offer offer(int pool, int choice) {
    List<Offer> types = offers.get(pool);
    return types.get(Math.min(choice, types.size() - 1));
  }

  public Blueprint withOffers(List<List<Offer>> others) {
    return new Blueprint(owner, vpc, zones, securityGroups, sshFrom, placementGroup, others);
  }

  public Blueprint withSecurityGroup(String id) {
    return new Blueprint(owner, vpc, zones, List.of(id), sshFrom, placementGroup, offers);
  }
}
