package dev.sortie.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.rig.AwsProxy.Call;
import dev.sortie.rig.AwsProxy.Reply;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.w3c.dom.Element;

/**
 * Makes lab nodes the instances. A launch takes a free node, wipes and boots it, and gives it the
 * key and the user data; stop, start and terminate switch it; and a node that powers itself off
 * stops its instance. Answers carry the nodes' addresses in place of those that moto invents.
 */
public final class Power implements AwsProxy.Layer, AutoCloseable {
  private static final String NOWHERE = "10.77.255.1";

  private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
  private final Map<String, Integer> nodes = new HashMap<>();
  private final Set<String> seen = new HashSet<>();
  private final Map<String, String> regions = new HashMap<>();
  private final Set<String> on = new HashSet<>();
  private final Map<String, String> keys = new HashMap<>();
  private final Map<String, String> reasons = new HashMap<>();
  private final Set<Integer> duds = new HashSet<>();
  private final Lab lab;
  private final Moto moto;
  private final Ec2Gaps gaps;
  private final boolean shared;
  private String image = "";

  /** Where the nodes are shared, every launch gets the same ones, and they are never switched. */
  Power(Lab lab, Moto moto, Ec2Gaps gaps, boolean shared) {
    this.lab = lab;
    this.moto = moto;
    this.gaps = gaps;
    this.shared = shared;
    var unused = watcher.scheduleWithFixedDelay(this::noticePowerOffs, 1, 1, TimeUnit.SECONDS);
  }

  /**
   * Shell text that each new instance runs as root, as if its image had the result. Under
   * cloud-init that is just before the user data, when sshd is up already.
   */
  public synchronized void bake(String script) {
    image = script;
  }

  /** The next instance on this node never boots. */
  public synchronized void dud(int node) {
    duds.add(node);
  }

  /** EC2 ends the instance on this node by itself. */
  public synchronized void reclaim(int node) {
    String id =
        nodes.keySet().stream().filter(it -> nodes.get(it) == node).findFirst().orElseThrow();
    reasons.put(id, "Server.SpotInstanceTermination");
    off(id);
    nodes.remove(id);
    gaps.ended(id);
    moto.ec2(regions.get(id)).terminateInstances(request -> request.instanceIds(id));
  }

  @Override
  public synchronized Reply handle(Call call, Function<Call, Reply> next) {
    Reply reply = next.apply(call);
    if (reply.status() != 200) {
      return reply;
    }
    List<String> ids = call.all("InstanceId.*").stream().filter(nodes::containsKey).toList();
    switch (call.action()) {
      case "ImportKeyPair" ->
          keys.put(call.params().get("KeyName"), decoded(call, "PublicKeyMaterial"));
      case "RunInstances" ->
          reply.texts("instanceId").stream()
              .sorted()
              .filter(seen::add)
              .forEach(id -> launch(id, call));
      case "StartInstances" -> ids.stream().filter(on::add).forEach(this::start);
      case "StopInstances" -> ids.forEach(this::off);
      case "TerminateInstances" -> {
        ids.forEach(this::off);
        ids.forEach(nodes::remove);
      }
      case "DescribeInstances" -> {
        return Xml.edit(reply, "instanceState", this::describe);
      }
      case "DescribeAddresses" -> {
        return Xml.edit(
            reply, "allocationId", item -> Xml.set(item, "publicIp", Lab.address(1 + rank(item))));
      }
      default -> {}
    }
    return reply;
  }

  @Override
  public void close() {
    watcher.shutdownNow();
  }

  private void launch(String id, Call call) {
    int node =
        shared
            ? 1 + ((seen.size() - 1) % lab.size())
            : IntStream.rangeClosed(1, lab.size())
                .filter(it -> !nodes.containsValue(it))
                .findFirst()
                .orElseThrow();
    nodes.put(id, node);
    regions.put(id, call.region());
    String key = keys.getOrDefault(call.params().get("KeyName"), "");
    if (shared) {
      lab.root(node, "echo '%s' >>~ubuntu/.ssh/authorized_keys".formatted(key));
      return;
    }
    lab.lab("wipe", node).succeeds();
    if (duds.remove(node)) {
      return;
    }
    lab.write(node, "/home/ubuntu/.ssh/authorized_keys", key + "\n");
    if (lab.init() == Lab.Init.SYSTEMD) {
      lab.write(node, "/var/lib/cloud/scripts/per-instance/image", "#!/bin/bash -e\n" + image);
      lab.seed(node, id, decoded(call, "UserData"));
      lab.lab("on", node).succeeds();
    } else {
      lab.lab("on", node).succeeds();
      lab.root(node, image);
      lab.root(node, decoded(call, "UserData"));
    }
    on.add(id);
  }

  private void start(String id) {
    reasons.remove(id);
    lab.lab("on", nodes.get(id)).succeeds();
  }

  private void off(String id) {
    if (on.remove(id)) {
      lab.lab("off", nodes.get(id)).succeeds();
    }
  }

  private synchronized void noticePowerOffs() {
    for (String id : List.copyOf(on)) {
      if (!lab.isOn(nodes.get(id))) {
        on.remove(id);
        reasons.put(id, "Client.InstanceInitiatedShutdown");
        moto.ec2(regions.get(id)).stopInstances(request -> request.instanceIds(id));
      }
    }
  }

  private void describe(Element instance) {
    String id = Xml.text(instance, "instanceId");
    String address = nodes.containsKey(id) ? Lab.address(nodes.get(id)) : NOWHERE;
    Xml.set(instance, "privateIpAddress", address);
    Xml.set(instance, "ipAddress", address);
    if (reasons.containsKey(id)) {
      Xml.set(Xml.all(instance, "stateReason").get(0), "code", reasons.get(id));
      Xml.set(Xml.all(instance, "stateReason").get(0), "message", reasons.get(id));
    }
  }

  private static int rank(Element address) {
    return Xml.all(address, "item").stream()
        .filter(tag -> Xml.text(tag, "key").equals("sortie:rank"))
        .mapToInt(tag -> Integer.parseInt(Xml.text(tag, "value")))
        .sum();
  }

  private static String decoded(Call call, String param) {
    return new String(Base64.getDecoder().decode(call.params().get(param)), UTF_8);
  }
}
