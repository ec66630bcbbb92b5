package dev.sortie.cluster.ec2;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.InstanceLifecycleType;
import software.amazon.awssdk.services.ec2.model.InstanceTypeInfo;
import software.amazon.awssdk.services.servicequotas.ServiceQuotasClient;
import software.amazon.awssdk.services.servicequotas.model.NoSuchResourceException;
import software.amazon.awssdk.services.servicequotas.model.ServiceQuota;

/** The account's quotas in one region, and the vCPUs in use. Each is asked for once. */
final class Quotas {
  /** Some accounts count these apart from the other P instances. */
  private static final String P5_SPOT = "L-C4BD4855";

  private static final List<Family> FAMILIES =
      List.of(
          new Family("[acdhimrtz]|i[ms]", "L-1216C47A", "L-34B43A08"),
          new Family("gr?|vt", "L-DB2E81BA", "L-3819A6DF"),
          new Family("p", "L-417A185B", "L-7212CCBC"),
          new Family("trn", "L-2C3B7624", "L-6B0D517C"),
          new Family("inf", "L-1945791B", "L-B5D1601B"),
          new Family("dl", "L-6E869C2A", "L-85EED4F7"),
          new Family("f", "L-74FC7D96", "L-88CF9481"),
          new Family("x", "L-7295265B", "L-E3A00192"),
          new Family("hpc", "L-F7808C92", null),
          new Family("u", "L-43DA4232", null));

  private final Instances instances;
  private final ServiceQuotasClient client;
  private final Map<String, Optional<ServiceQuota>> quotas = new HashMap<>();
  private final Map<String, Integer> vcpus = new HashMap<>();
  private @Nullable List<Demand> running;

  /** The codes of the vCPU quotas for the types whose first letters match. */
  private record Family(String letters, String onDemand, @Nullable String spot) {}

  /** So many instances of a type, in one market. */
  record Demand(String type, boolean spot, int count) {
    static Demand of(Instance instance) {
      return new Demand(
          instance.instanceTypeAsString(),
          instance.instanceLifecycle() == InstanceLifecycleType.SPOT,
          1);
    }
  }

  Quotas(Instances instances, ServiceQuotasClient client) {
    this.instances = instances;
    this.client = client;
  }

  /** How many more instances of this type the quota allows. Empty where that is not known. */
  Optional<Integer> room(InstanceTypeInfo type, boolean spot) {
    int each = type.vCpuInfo().defaultVCpus();
    return code(new Demand(type.instanceTypeAsString(), spot, 1))
        .flatMap(
            code ->
                quota(code)
                    .map(ServiceQuota::value)
                    .map(limit -> Math.max(0, limit.intValue() - inUse(code)) / each));
  }

  int inUse(String code) {
    if (running == null) {
      running =
          demands(
              instances.matching(
                  List.of(Tags.filter("instance-state-name", List.of("pending", "running")))));
    }
    return running.stream()
        .filter(it -> code(it).filter(code::equals).isPresent())
        .mapToInt(this::vcpus)
        .sum();
  }

  /** Instances in a capacity block count against no vCPU quota. */
  static List<Demand> demands(List<Instance> instances) {
    return instances.stream()
        .filter(it -> it.instanceLifecycle() != InstanceLifecycleType.CAPACITY_BLOCK)
        .map(Demand::of)
        .toList();
  }

  Optional<String> code(Demand demand) {
    if (demand.spot() && demand.type().startsWith("p5") && quota(P5_SPOT).isPresent()) {
      return Optional.of(P5_SPOT);
    }
    String letters = demand.type().replaceFirst("[^a-z].*", "");
    return FAMILIES.stream()
        .filter(family -> letters.matches(family.letters()))
        .findFirst()
        .map(family -> demand.spot() ? family.spot() : family.onDemand());
  }

  Optional<ServiceQuota> quota(String code) {
    return quotas.computeIfAbsent(
        code,
        key -> {
          try {
            return Optional.of(
                client.getServiceQuota(it -> it.serviceCode("ec2").quotaCode(code)).quota());
          } catch (NoSuchResourceException e) {
            return Optional.empty();
          }
        });
  }

  int vcpus(Demand demand) {
    return demand.count()
        * vcpus.computeIfAbsent(
            demand.type(),
            type ->
                instances
                    .ec2()
                    .describeInstanceTypes(it -> it.instanceTypesWithStrings(type))
                    .instanceTypes()
                    .stream()
                    .mapToInt(it -> it.vCpuInfo().defaultVCpus())
                    .sum());
  }
}
