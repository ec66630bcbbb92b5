package dev.sortie.cluster.ec2;

import dev.sortie.api.Diagnosis;
import dev.sortie.cluster.ec2.Quotas.Demand;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.servicequotas.ServiceQuotasClient;
import software.amazon.awssdk.services.servicequotas.model.ServiceQuota;

/** Holds what a run needs, and what is in use, against the account's quotas in the region. */
final class PreflightQuotas {
  private static final String SUBJECT = "quota";
  private static final String ELASTIC_IPS = "L-0263D0A3";

  private final Instances instances;
  private final Quotas quotas;
  private final @Nullable String cluster;

  /** What is in use may be a named cluster's own, so with a name a full quota is only a note. */
  PreflightQuotas(Instances instances, ServiceQuotasClient client, @Nullable String cluster) {
    this.instances = instances;
    quotas = new Quotas(instances, client);
    this.cluster = cluster;
  }

  /**
   * Takes the batches of each try, in a run's order. A run passes over a try whose spot instances
   * are only preferred and exceed their quota; any other quota that it meets ends it.
   */
  List<Check> toLaunch(List<List<InstanceRequest>> tries) {
    var checks = new ArrayList<Check>();
    boolean reached = true;
    for (List<InstanceRequest> batches : tries) {
      List<Check> found =
          vcpuChecks(
              batches.stream()
                  .filter(batch -> batch.pool().reservation() == null)
                  .map(batch -> new Demand(batch.offer().type(), batch.spot(), batch.count()))
                  .toList());
      boolean passedOver =
          batches.get(0).placement().choice().spot()
              && found.stream().anyMatch(it -> it.outcome() == Diagnosis.Outcome.PROBLEM);
      for (Check check : found) {
        if (passedOver && check.outcome() == Diagnosis.Outcome.PROBLEM) {
          checks.add(Check.note(SUBJECT, check.text()));
        } else {
          checks.add(reached ? check : check.asFallback());
        }
      }
      reached &= passedOver;
    }
    return checks;
  }

  List<Check> toStart(List<Instance> stopped) {
    return vcpuChecks(Quotas.demands(stopped));
  }

  List<Check> forAddresses(int needed) {
    return Check.ifAnswered(
        SUBJECT,
        () ->
            List.of(
                compare(
                    ELASTIC_IPS,
                    "Elastic IPs",
                    needed,
                    instances.ec2().describeAddresses().addresses().size())));
  }

  private List<Check> vcpuChecks(List<Demand> demands) {
    return Check.ifAnswered(
        SUBJECT,
        () -> {
          var checks = new ArrayList<Check>();
          var needed = new LinkedHashMap<String, Integer>();
          for (Demand demand : demands) {
            quotas
                .code(demand)
                .ifPresentOrElse(
                    code -> needed.merge(code, quotas.vcpus(demand), Integer::sum),
                    () ->
                        checks.add(
                            Check.notMade(SUBJECT, "Sortie knows no quota for " + demand.type())));
          }
          needed.forEach(
              (code, count) -> checks.add(compare(code, "vCPUs", count, quotas.inUse(code))));
          return checks;
        });
  }

  private Check compare(String code, String unit, int needed, int used) {
    ServiceQuota quota = quotas.quota(code).orElse(null);
    if (quota == null || quota.value() == null) {
      return Check.notMade(
          SUBJECT, "Service Quotas has no value for %s (%s)".formatted(code, unit));
    }
    int limit = quota.value().intValue();
    String text =
        "the job needs %s %s; \"%s\" allows %s, and %s are in use"
            .formatted(needed, unit, quota.quotaName(), limit, used);
    if (needed + used <= limit) {
      return Check.fine(SUBJECT, text);
    }
    if (cluster != null && needed <= limit) {
      return Check.note(
          SUBJECT, "%s. That is enough only if the cluster %s has them.".formatted(text, cluster));
    }
    return Check.problem(
        SUBJECT,
        "%s. Raise it to %s in Service Quotas (ec2, %s), which can take days."
            .formatted(text, needed + used, code));
  }
}
