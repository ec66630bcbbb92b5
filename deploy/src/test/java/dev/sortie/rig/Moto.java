package dev.sortie.rig;

import dev.sortie.aws.Aws;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.cloudwatch.CloudWatchClient;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.ssm.SsmClient;

/**
 * A stand-in for AWS on loopback, with nothing in it at first. The public addresses that it invents
 * are other people's, so jobs against it say {@code connect: private}.
 */
public final class Moto implements AutoCloseable {
  public static final String REGION = "us-east-1";

  /** Those that tests launch in. */
  public static final List<String> REGIONS = List.of(REGION, "us-west-2");

  private final MotoServer server = MotoServer.take();
  private final Map<String, String> variables;
  private final Aws aws;
  private final Ec2Client ec2;

  public Moto() {
    variables =
        Map.of(
            "AWS_ENDPOINT_URL", server.url(),
            "AWS_REGION", REGION,
            "AWS_ACCESS_KEY_ID", "testing",
            "AWS_SECRET_ACCESS_KEY", "testing",
            "AWS_EC2_METADATA_DISABLED", "true");
    aws = new Aws(variables, null, null);
    ec2 = aws.ec2();
  }

  /** What a shell exports to talk to this moto. */
  public Map<String, String> variables() {
    return variables;
  }

  /** The same for an account that has nothing in it. */
  public Map<String, String> variablesOfAnotherAccount() {
    var keys =
        aws.sts()
            .assumeRole(
                request ->
                    request.roleArn("arn:aws:iam::111111111111:role/other").roleSessionName("test"))
            .credentials();
    var other = new HashMap<>(variables);
    other.put("AWS_ACCESS_KEY_ID", keys.accessKeyId());
    other.put("AWS_SECRET_ACCESS_KEY", keys.secretAccessKey());
    other.put("AWS_SESSION_TOKEN", keys.sessionToken());
    return other;
  }

  public Sortie exportTo(Sortie sortie) {
    variables.forEach(sortie::export);
    return sortie;
  }

  public Ec2Client ec2() {
    return ec2;
  }

  public Ec2Client ec2(String region) {
    return region.equals(REGION) ? ec2 : new Aws(variables, region, null).ec2();
  }

  public S3Client s3() {
    return aws.s3();
  }

  public CloudWatchClient cloudWatch() {
    return aws.cloudWatch();
  }

  /** Makes an Ubuntu instance in a reservation of its own, at an address in the lab's network. */
  public String stoppedInstance(String privateAddress) {
    String id = runningInstance(privateAddress);
    ec2.stopInstances(request -> request.instanceIds(id));
    return id;
  }

  public String runningInstance(String privateAddress) {
    String image = image("ubuntu-24.04-" + System.nanoTime());
    return ec2.runInstances(
            request ->
                request
                    .imageId(image)
                    .instanceType("p3dn.24xlarge")
                    .minCount(1)
                    .maxCount(1)
                    .subnetId(subnet())
                    .privateIpAddress(privateAddress))
        .instances()
        .get(0)
        .instanceId();
  }

  /** A copy of one of moto's own, since one that is registered gets no architecture. */
  public String image(String name) {
    return image(name, REGION);
  }

  String image(String name, String region) {
    return ec2(region)
        .copyImage(request -> request.name(name).sourceRegion(REGION).sourceImageId("ami-785db401"))
        .imageId();
  }

  public void putParameter(String path, String secret) {
    try (var ssm =
        SsmClient.builder()
            .region(Region.of(REGION))
            .endpointOverride(URI.create(variables.get("AWS_ENDPOINT_URL")))
            .credentialsProvider(() -> AwsBasicCredentials.create("testing", "testing"))
            .build()) {
      ssm.putParameter(request -> request.name(path).value(secret).type("SecureString"));
    }
  }

  /** Such as {@code running} or {@code stopped}. */
  public String state(String id) {
    return ec2.describeInstances(request -> request.instanceIds(id))
        .reservations()
        .get(0)
        .instances()
        .get(0)
        .state()
        .nameAsString();
  }

  public List<String> states(List<String> ids) {
    return ids.stream().map(this::state).toList();
  }

  @Override
  public void close() {
    server.giveBack();
  }

  /** A network for each instance, so that tests may use one lab node's address again and again. */
  private String subnet() {
    String vpc = ec2.createVpc(request -> request.cidrBlock("10.77.0.0/16")).vpc().vpcId();
    return ec2.createSubnet(request -> request.vpcId(vpc).cidrBlock("10.77.0.0/24"))
        .subnet()
        .subnetId();
  }
}
