package dev.sortie.rig;

import dev.sortie.aws.Aws;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import software.amazon.awssdk.services.ec2.model.Filter;

/** An AWS account to launch in: moto, the proxy before it, and lab nodes as its instances. */
public record MockEc2(Lab lab, Moto moto, AwsProxy proxy, Ec2Gaps gaps, Power power)
    implements AutoCloseable {

  public static MockEc2 start(int nodes, boolean shared) throws IOException {
    return start(new Lab(nodes), shared);
  }

  /** Each instance boots systemd, and gets its id and the launch's user data from cloud-init. */
  public static MockEc2 withCloudInit(int nodes) throws IOException {
    return start(new Lab(nodes, Lab.Init.SYSTEMD), false);
  }

  private static MockEc2 start(Lab lab, boolean shared) throws IOException {
    var moto = new Moto();
    var proxy = new AwsProxy(moto);
    var gaps = new Ec2Gaps(moto);
    var power = new Power(lab, moto, gaps, shared);
    proxy.add(gaps);
    proxy.add(power);
    return new MockEc2(lab, moto, proxy, gaps, power);
  }

  /** From now on the shell's access key is this one, by which the proxy tells its calls. */
  public Sortie as(String user, Sortie shell) {
    proxy.variables(user).forEach(shell::export);
    return shell;
  }

  /** As a user would, behind Sortie's back. */
  public void terminate(String id) {
    new Aws(proxy.variables("user"), null, null)
        .ec2()
        .terminateInstances(request -> request.instanceIds(id));
  }

  /** The states of a run's instances, those that are terminated left out. */
  public List<String> states(String run) {
    return Moto.REGIONS.stream()
        .flatMap(
            region ->
                moto
                    .ec2(region)
                    .describeInstances(request -> request.filters(of(run)))
                    .reservations()
                    .stream())
        .flatMap(reservation -> reservation.instances().stream())
        .map(instance -> instance.state().nameAsString())
        .filter(state -> !state.equals("terminated"))
        .toList();
  }

  /** Everything of a run that is still there. */
  public List<String> leftOf(String run) {
    var left = new ArrayList<>(states(run));
    for (String region : Moto.REGIONS) {
      var ec2 = moto.ec2(region);
      ec2.describeSecurityGroups(request -> request.filters(of(run)))
          .securityGroups()
          .forEach(it -> left.add(it.groupId()));
      ec2.describeKeyPairs(request -> request.filters(of(run)))
          .keyPairs()
          .forEach(it -> left.add(it.keyName()));
      ec2.describeAddresses(request -> request.filters(of(run)))
          .addresses()
          .forEach(it -> left.add(it.allocationId()));
    }
    left.addAll(gaps.placementGroups(run));
    return left;
  }

  @Override
  public void close() {
    // The proxy throws if a request was not allowed.
    try (lab;
        moto;
        proxy) {
      power.close();
    }
  }

  private static Filter of(String run) {
    return Filter.builder().name("tag:sortie:run").values(run).build();
  }
}
