package dev.sortie.rig;

import dev.sortie.rig.AwsProxy.Call;
import dev.sortie.rig.AwsProxy.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** What EC2 does and moto does not. It also counts who is alive. */
public final class Ec2Gaps implements AwsProxy.Layer {
  public static final String OWN_ADDRESS = "203.0.113.7";

  private final Moto moto;
  private final Map<String, String> images = new HashMap<>();
  private final Map<String, Launch> byTokenAndSubnet = new HashMap<>();
  private final Map<String, Call> living = new HashMap<>();
  private final Map<String, Map<String, String>> placementGroups = new TreeMap<>();
  private final Map<String, Integer> mostLiving = new HashMap<>();
  private final Map<String, Integer> unlistedFor = new HashMap<>();
  private final Map<String, String> keyNames = new HashMap<>();
  private int lag;

  private record Launch(Map<String, String> params, Reply reply) {}

  public Ec2Gaps(Moto moto) {
    this.moto = moto;
    deepLearningImage();
  }

  public String deepLearningImage() {
    return image(Moto.REGION);
  }

  private synchronized String image(String region) {
    return images.computeIfAbsent(
        region,
        it -> moto.image("Deep Learning Base OSS Nvidia Driver GPU AMI (Ubuntu 24.04)", it));
  }

  /** From now on a new instance is unknown to this many calls that look for it. */
  public synchronized void lag(int calls) {
    lag = calls;
  }

  /** The most instances that this run has had at once. */
  public synchronized int mostLiving(String run) {
    return mostLiving.getOrDefault(run, 0);
  }

  public synchronized List<String> placementGroups(String run) {
    return placementGroups.keySet().stream()
        .filter(name -> run.equals(placementGroups.get(name).get("sortie:run")))
        .toList();
  }

  /** For an instance that ends by no call to EC2. */
  synchronized void ended(String id) {
    living.remove(id);
  }

  @Override
  public synchronized Reply handle(Call call, Function<Call, Reply> next) {
    String group = call.region() + " " + call.params().get("GroupName");
    return switch (call.action()) {
      case "/checkip" -> new Reply(200, OWN_ADDRESS + "\n");
      case "GetProducts" ->
          new Reply(
              200,
              "{\"PriceList\": [\"{\\\"terms\\\": {\\\"OnDemand\\\": {\\\"a\\\": {\\\"priceDimensions\\\": {\\\"b\\\": {\\\"pricePerUnit\\\": {\\\"USD\\\": \\\"31.25\\\"}}}}}}}\"]}");
      case "GetParameter" ->
          call.body().contains("/aws/service/deeplearning/ami/x86_64/")
              ? new Reply(
                  200, "{\"Parameter\": {\"Value\": \"%s\"}}".formatted(image(call.region())))
              : next.apply(call);
      case "DescribeCapacityReservations" -> Reply.ok(call, "");
      case "RunInstances" -> launch(call, next);
      case "DescribeInstances" -> Xml.withoutInstances(next.apply(call), this::unlisted);
      case "TerminateInstances" -> terminate(call, next);
      case "ImportKeyPair" -> {
        Reply reply = next.apply(call);
        reply.texts("keyPairId").forEach(id -> keyNames.put(id, call.params().get("KeyName")));
        yield reply;
      }
      case "DeleteKeyPair" -> next.apply(byKeyName(call));
      case "DeleteSecurityGroup" ->
          inUse(call.region() + " " + call.params().get("GroupId"))
              ? Reply.error(400, "DependencyViolation")
              : next.apply(call);
      case "CreatePlacementGroup" ->
          placementGroups.putIfAbsent(group, call.tags()) == null
              ? Reply.ok(call, "")
              : Reply.error(400, "InvalidPlacementGroup.Duplicate");
      case "DeletePlacementGroup" ->
          inUse(group)
              ? Reply.error(400, "InvalidPlacementGroup.InUse")
              : placementGroups.remove(group) == null
                  ? Reply.error(400, "InvalidPlacementGroup.Unknown")
                  : Reply.ok(call, "");
      case "DescribePlacementGroups" -> describePlacementGroups(call);
      default -> next.apply(call);
    };
  }

  /** A token counts only within its zone. */
  private Reply launch(Call call, Function<Call, Reply> next) {
    String key =
        call.params().get("ClientToken") + call.params().get("NetworkInterface.1.SubnetId");
    Launch earlier = byTokenAndSubnet.get(key);
    if (earlier != null) {
      return !earlier.params().equals(call.params())
          ? Reply.error(400, "IdempotentParameterMismatch")
          : living.keySet().containsAll(earlier.reply().texts("instanceId"))
              ? earlier.reply()
              : Reply.error(400, "IdempotentInstanceTerminated");
    }
    if (!placementGroups.keySet().containsAll(inItsRegion(call, "Placement.GroupName"))) {
      return Reply.error(400, "InvalidPlacementGroup.Unknown");
    }
    Reply reply =
        next.apply(
            call.without(
                "Placement\\..*|IamInstanceProfile.*|CapacityReservation.*|NetworkInterface\\.([2-9]|\\d\\d)\\..*"));
    if (reply.status() == 200) {
      byTokenAndSubnet.put(key, new Launch(call.params(), reply));
      for (String id : reply.texts("instanceId")) {
        living.put(id, call);
        unlistedFor.put(id, lag);
      }
      String run = call.tags().get("sortie:run");
      mostLiving.merge(
          run,
          (int)
              living.values().stream()
                  .filter(it -> it.tags().get("sortie:run").equals(run))
                  .count(),
          Math::max);
    }
    return reply;
  }

  /** Moto deletes a key pair only by its name. */
  private Call byKeyName(Call call) {
    Call named = call.without("KeyPairId");
    call.all("KeyPairId")
        .forEach(id -> named.params().put("KeyName", keyNames.getOrDefault(id, id)));
    return named;
  }

  private Reply terminate(Call call, Function<Call, Reply> next) {
    List<String> ids = call.all("InstanceId.*");
    if (ids.stream().anyMatch(this::unlisted)) {
      return Reply.error(400, "InvalidInstanceID.NotFound");
    }
    ids.forEach(living::remove);
    return next.apply(call);
  }

  private Reply describePlacementGroups(Call call) {
    List<String> names = inItsRegion(call, "GroupName.*");
    if (!placementGroups.keySet().containsAll(names)) {
      return Reply.error(400, "InvalidPlacementGroup.Unknown");
    }
    var items = new StringBuilder();
    placementGroups.forEach(
        (name, tags) -> {
          if (name.startsWith(call.region() + " ")
              && (names.isEmpty() || names.contains(name))
              && tags.values().containsAll(call.all("Filter.*Value.*"))) {
            items.append(
                "<item><groupName>%s</groupName><state>available</state><tagSet>"
                    .formatted(name.split(" ", 2)[1]));
            tags.forEach(
                (key, value) ->
                    items.append(
                        "<item><key>%s</key><value>%s</value></item>".formatted(key, value)));
            items.append("</tagSet></item>");
          }
        });
    return Reply.ok(call, "<placementGroupSet>" + items + "</placementGroupSet>");
  }

  /** A group's name holds only in its region. */
  private static List<String> inItsRegion(Call call, String params) {
    return call.all(params).stream().map(name -> call.region() + " " + name).toList();
  }

  private boolean unlisted(String id) {
    return unlistedFor.merge(id, -1, Integer::sum) >= 0;
  }

  private boolean inUse(String group) {
    return living.values().stream()
        .anyMatch(
            call ->
                inItsRegion(call, "Placement.GroupName|NetworkInterface.*SecurityGroupId.*")
                    .contains(group));
  }
}
