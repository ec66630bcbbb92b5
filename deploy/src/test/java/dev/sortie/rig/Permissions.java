package dev.sortie.rig;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** What IAM is asked for one request, by AWS's Service Authorization Reference. */
final class Permissions {
  private static final String ACCOUNT = "123456789012";
  private static final String ON_NO_RESOURCE =
      "ec2:Describe(Addresses|AvailabilityZones|CapacityReservations|Images|InstanceTypeOfferings|InstanceTypes"
          + "|Instances|KeyPairs|PlacementGroups|RouteTables|SecurityGroups|SpotPriceHistory"
          + "|Subnets|Volumes|Vpcs)|ec2:GetSpotPlacementScores|pricing:GetProducts";

  private final ApiRequest request;
  private final Function<String, Map<String, String>> tagsOf;
  private final String action;
  private final List<Permission> asked = new ArrayList<>();

  /**
   * One action on one resource. A request needs every one of its own.
   *
   * @param keys the condition keys, but for the resource's tags
   */
  record Permission(
      String action,
      String resource,
      Map<String, String> keys,
      Supplier<Map<String, String>> resourceTags) {

    Optional<String> value(String key) {
      return Optional.ofNullable(
          key.startsWith("aws:ResourceTag/")
              ? resourceTags.get().get(key.substring("aws:ResourceTag/".length()))
              : keys.get(key));
    }
  }

  private Permissions(ApiRequest request, Function<String, Map<String, String>> tagsOf) {
    this.request = request;
    this.tagsOf = tagsOf;
    action = request.service().replace("monitoring", "cloudwatch") + ":" + request.operation();
  }

  /** The function gives the tags of {@code TYPE/ID}. Throws for an unknown call. */
  static List<Permission> of(ApiRequest request, Function<String, Map<String, String>> tagsOf) {
    return new Permissions(request, tagsOf).list();
  }

  private List<Permission> list() {
    Map<String, String> params = request.params();
    String bucket = "arn:aws:s3:::" + params.get("Bucket");
    String object = bucket + "/" + params.get("Key");
    switch (action) {
      // Anyone may ask who they are, and a role's own trust policy says who may assume it.
      case "sts:GetCallerIdentity", "sts:AssumeRole" -> {
        return List.of();
      }
      case "ec2:RunInstances" -> launch();
      case "ec2:ImportKeyPair" -> makes("key-pair", params.get("KeyName"));
      case "ec2:CreatePlacementGroup" -> makes("placement-group", params.get("GroupName"));
      case "ec2:AllocateAddress" -> makes("elastic-ip", "*");
      case "ec2:CreateSecurityGroup" -> {
        makes("security-group", "*");
        uses("vpc", "VpcId");
      }
      case "ec2:AuthorizeSecurityGroupIngress", "ec2:AuthorizeSecurityGroupEgress" -> {
        uses("security-group", "GroupId|GroupName");
        makesIfTagged("security-group-rule");
      }
      case "ec2:AssociateAddress", "ec2:ReleaseAddress" -> {
        uses("elastic-ip", "AllocationId");
        uses("network-interface", "NetworkInterfaceId");
        uses("instance", "InstanceId");
      }
      case "ec2:StartInstances", "ec2:StopInstances", "ec2:TerminateInstances" ->
          uses("instance", "InstanceId\\.\\d+");
      case "ec2:DeleteKeyPair" -> uses("key-pair", "KeyName|KeyPairId");
      case "ec2:DeletePlacementGroup" -> uses("placement-group", "GroupName");
      case "ec2:DeleteSecurityGroup" -> uses("security-group", "GroupId|GroupName");
      case "ssm:GetParameter" -> {
        String name = params.get("Name").replaceFirst("^/", "");
        String owner = name.startsWith("aws/service/") ? "" : ACCOUNT;
        ask(action, arn("ssm", owner, "parameter/" + name), Map.of());
      }
      case "servicequotas:GetServiceQuota" -> {
        String quota = params.get("ServiceCode") + "/" + params.get("QuotaCode");
        ask(action, arn("servicequotas", ACCOUNT, quota), Map.of());
      }
      case "cloudwatch:PutMetricData" -> ask(action, "*", Map.of());
      case "s3:ListObjectsV2", "s3:HeadBucket" -> ask("s3:ListBucket", bucket, Map.of());
      case "s3:GetObject", "s3:HeadObject" -> ask("s3:GetObject", object, Map.of());
      case "s3:PutObject",
          "s3:CreateMultipartUpload",
          "s3:UploadPart",
          "s3:CompleteMultipartUpload" ->
          ask("s3:PutObject", object, Map.of());
      case "s3:AbortMultipartUpload", "s3:DeleteObject" -> ask(action, object, Map.of());
      default -> {
        if (action.matches(ON_NO_RESOURCE)) {
          ask(action, "*", Map.of());
        }
      }
    }
    if (asked.isEmpty()) {
      throw new IllegalArgumentException("what IAM asks for it is not known; see Permissions.java");
    }
    return asked;
  }

  private void launch() {
    List.of("instance", "volume", "network-interface").forEach(type -> makes(type, "*"));
    makesIfTagged("spot-instances-request");
    uses("image", "ImageId");
    uses("snapshot", ".*SnapshotId");
    uses("key-pair", "KeyName");
    uses("placement-group", "Placement.Group(Name|Id)");
    uses("capacity-reservation", ".*CapacityReservationId");
    uses("launch-template", "LaunchTemplate.LaunchTemplate(Id|Name)");
    usesOrDefaults("subnet", ".*SubnetId");
    usesOrDefaults("security-group", ".*SecurityGroup(Id)?\\.\\d+");
    // The console names an instance profile as its role, and the tests do too.
    for (String profile : request.all("IamInstanceProfile.(Name|Arn)")) {
      ask(
          "iam:PassRole",
          "arn:aws:iam::%s:role/%s".formatted(ACCOUNT, profile.replaceFirst(".*/", "")),
          Map.of("iam:PassedToService", "ec2.amazonaws.com"));
    }
    // As in an account that has never had a spot instance.
    if (request.all("InstanceMarketOptions.MarketType").contains("spot")) {
      ask(
          "iam:CreateServiceLinkedRole",
          "arn:aws:iam::%s:role/aws-service-role/spot.amazonaws.com/AWSServiceRoleForEC2Spot"
              .formatted(ACCOUNT),
          Map.of("iam:AWSServiceName", "spot.amazonaws.com"));
    }
  }

  /** A new resource has only the request's tags for its own type, and they take CreateTags. */
  private void makes(String type, String name) {
    var keys = new HashMap<String, String>();
    request
        .tags()
        .getOrDefault(type, Map.of())
        .forEach((key, value) -> keys.put("aws:RequestTag/" + key, value));
    String resource = arn("ec2", ACCOUNT, type + "/" + name);
    ask(action, resource, Map.copyOf(keys));
    if (!keys.isEmpty()) {
      keys.put("ec2:CreateAction", request.operation());
      ask("ec2:CreateTags", resource, keys);
    }
  }

  private void makesIfTagged(String type) {
    if (request.tags().containsKey(type)) {
      makes(type, "*");
    }
  }

  private void uses(String type, String params) {
    request.all(params).forEach(id -> usesOne(type, id));
  }

  private void usesOrDefaults(String type, String params) {
    uses(type, params);
    if (request.all(params).isEmpty()) {
      usesOne(type, "default");
    }
  }

  private void usesOne(String type, String id) {
    String resource = arn("ec2", type.matches("image|snapshot") ? "" : ACCOUNT, type + "/" + id);
    asked.add(new Permission(action, resource, Map.of(), () -> tagsOf.apply(type + "/" + id)));
  }

  private void ask(String needed, String resource, Map<String, String> keys) {
    asked.add(new Permission(needed, resource, keys, Map::of));
  }

  private static String arn(String service, String account, String resource) {
    return String.join(":", "arn:aws", service, Moto.REGION, account, resource);
  }
}
