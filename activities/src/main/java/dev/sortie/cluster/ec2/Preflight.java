package dev.sortie.cluster.ec2;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.sortie.aws.Aws;
import dev.sortie.cluster.ec2.internal.Ec2State;
import dev.sortie.cluster.ec2.internal.LaunchOption;
import dev.sortie.cluster.ec2.internal.SpendingLimits;
import dev.sortie.job.Job;
import dev.sortie.job.Machines;
import dev.sortie.run.Blueprint;
import dev.sortie.run.Claim;
import dev.sortie.run.Placement;
import dev.sortie.timer.NodeTimer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.GroupIdentifier;
import software.amazon.awssdk.services.ec2.model.Instance;

/** Finds what would stop a run on EC2, as far as AWS tells for free. It makes nothing. */
final class Preflight {
  private static final Set<String> PULLING_STEPS = Set.of("container", "image");
  private static final int GB_FOR_A_TRAINING_IMAGE = 50;

  private final Job job;
  private final Machines.Ec2 machines;
  private final Claim claim;
  private final Map<String, String> environment;
  private final Ec2Client ec2;
  private final Instances instances;
  private final PreflightRights rights;
  private final PreflightQuotas quotas;
  private final PreflightNetwork network;

  private Preflight(Job job, Claim claim, Map<String, String> environment) {
    this.job = job;
    this.claim = claim;
    this.environment = environment;
    machines = (Machines.Ec2) job.cluster().machines();
    var aws =
        new Aws(environment, Objects.requireNonNull(claim.account()).region(), machines.profile());
    ec2 = aws.ec2();
    instances = new Instances(() -> ec2, Instances.PAUSE);
    rights = new PreflightRights(instances, machines);
    quotas = new PreflightQuotas(instances, aws.serviceQuotas(), job.cluster().name());
    network = new PreflightNetwork(ec2, machines, environment);
  }

  /** For the plan that the provider has made. Each region after the best one is a fallback. */
  static List<Check> of(
      Job job, Ec2State plan, SpendingLimits limits, Map<String, String> environment) {
    if (plan.claim().blueprint() == null) {
      return new Preflight(job, plan.claim(), environment)
          .ofExistingInstances().stream().distinct().toList();
    }
    List<LaunchOption> options =
        LaunchOption.ranked(LaunchOption.all(limits.machines(), plan.regions()));
    Optional<String> objection = limits.objectionToAll(options);
    if (objection.isPresent()) {
      return List.of(Check.problem("price", objection.get()));
    }
    var checks = new ArrayList<Check>();
    var byRegion =
        options.stream()
            .filter(it -> limits.objection(it).isEmpty())
            .collect(
                groupingBy(
                    LaunchOption::claim,
                    LinkedHashMap::new,
                    mapping(LaunchOption::choice, toList())));
    Claim best = byRegion.keySet().iterator().next();
    byRegion.forEach(
        (claim, choices) -> {
          String prefix = plan.otherRegions().isEmpty() ? "" : Ec2State.region(claim) + ": ";
          for (Check found :
              new Preflight(job, claim, environment).ofLaunch(choices, claim.equals(best))) {
            Check check = claim.equals(best) ? found : found.asFallback();
            checks.add(new Check(check.outcome(), check.subject(), prefix + check.text()));
          }
        });
    return checks.stream().distinct().toList();
  }

  private List<Check> ofLaunch(List<Placement.Choice> choices, boolean first) {
    Blueprint blueprint = Objects.requireNonNull(claim.blueprint());
    var byTypeAndMarket =
        choices.stream()
            .collect(groupingBy(it -> List.of(it.type(), it.spot()), LinkedHashMap::new, toList()))
            .values();
    var checks = new ArrayList<Check>();
    var tries = new ArrayList<List<InstanceRequest>>();
    for (List<Placement.Choice> alike : byTypeAndMarket) {
      List<InstanceRequest> batches = batches(blueprint, alike.get(0));
      tries.add(batches);
      checks.add(
          Check.fine(
              "zones",
              "a run %s try %s in %s"
                  .formatted(
                      first && tries.size() == 1 ? "would" : "could then",
                      batches.stream().map(InstanceRequest::toString).collect(joining(" and ")),
                      alike.stream().map(it -> it.zone().name()).collect(joining(", ")))));
    }
    var timer = new NodeTimer(machines, null, environment);
    for (List<InstanceRequest> batches : tries) {
      for (InstanceRequest batch : batches) {
        Check launch = rights.toLaunch(batch, timer.userDataTiedToInstance(batch.spot()));
        checks.add(tries.get(0).contains(batch) ? launch : launch.asFallback());
      }
    }
    int addresses = elasticAddresses(blueprint);
    checks.addAll(rights.aroundLaunch(blueprint, addresses > 0));
    checks.addAll(quotas.toLaunch(tries));
    if (addresses > 0) {
      checks.addAll(quotas.forAddresses(addresses));
    }
    checks.addAll(
        network.routes(
            choices.stream().map(it -> it.zone().subnet()).distinct().toList(),
            subnet ->
                machines.connect() == Machines.Connect.PUBLIC
                    || (Boolean.TRUE.equals(subnet.mapPublicIpOnLaunch())
                        && tries.get(0).stream().noneMatch(it -> it.offer().severalInterfaces()))));
    checks.addAll(
        blueprint.securityGroups().isEmpty()
            ? List.of(network.ownSshRule(blueprint.sshFrom()))
            : network.sshRules(blueprint.securityGroups()));
    blueprint.offers().stream()
        .flatMap(List::stream)
        .forEach(offer -> checks.addAll(Check.ifAnswered("disk", () -> disk(offer))));
    return checks;
  }

  /** Whether a running instance lets the worker in is seen by logging in. */
  private List<Check> ofExistingInstances() {
    Map<String, Instance> found = instances.describe(claim.machines());
    List<Instance> stopped = found.values().stream().filter(it -> !Instances.isUp(it)).toList();
    var checks = new ArrayList<>(rights.toStartAndStop(claim));
    checks.addAll(quotas.toStart(stopped));
    checks.addAll(
        network.routes(
            found.values().stream().map(Instance::subnetId).distinct().sorted().toList(),
            subnet ->
                found.values().stream()
                    .filter(it -> subnet.subnetId().equals(it.subnetId()))
                    .allMatch(
                        it ->
                            it.publicIpAddress() != null
                                || (!Instances.isUp(it)
                                    && (machines.connect() == Machines.Connect.PUBLIC
                                        || Boolean.TRUE.equals(subnet.mapPublicIpOnLaunch()))))));
    stopped.stream()
        .map(it -> it.securityGroups().stream().map(GroupIdentifier::groupId).toList())
        .filter(groups -> !groups.isEmpty())
        .distinct()
        .forEach(groups -> checks.addAll(network.sshRules(groups)));
    return checks;
  }

  private List<InstanceRequest> batches(Blueprint blueprint, Placement.Choice choice) {
    var ranks = IntStream.range(0, job.cluster().count()).boxed().toList();
    var placement = new Placement(1, choice, ranks, null);
    return IntStream.range(0, machines.pools().size())
        .mapToObj(place -> new InstanceRequest(machines, blueprint, placement, place))
        .toList();
  }

  private int elasticAddresses(Blueprint blueprint) {
    return IntStream.range(0, machines.pools().size())
        .filter(place -> machines.connect() == Machines.Connect.PUBLIC)
        .filter(
            place ->
                blueprint.offers().get(place).stream().anyMatch(Blueprint.Offer::severalInterfaces))
        .map(place -> machines.pools().get(place).count())
        .sum();
  }

  /** How full an image's own volume is cannot be known before it boots. */
  private List<Check> disk(Blueprint.Offer offer) {
    int own =
        ec2.describeImages(request -> request.imageIds(offer.image())).images().stream()
            .mapToInt(Images::rootSize)
            .sum();
    String text =
        "%s GB, of which the image %s may fill %s".formatted(offer.diskGb(), offer.image(), own);
    boolean pulls =
        job.allSteps().stream().anyMatch(step -> PULLING_STEPS.contains(step.action().type()));
    return List.of(
        pulls && offer.diskGb() - own < GB_FOR_A_TRAINING_IMAGE
            ? Check.note(
                "disk",
                "%s. The job uses Docker, and a training image can take %s GB. If yours is large, raise `disk_gb`."
                    .formatted(text, GB_FOR_A_TRAINING_IMAGE))
            : Check.fine("disk", text));
  }
}
