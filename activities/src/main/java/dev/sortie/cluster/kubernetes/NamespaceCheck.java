package dev.sortie.cluster.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.api.Diagnosis;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** For {@code sortie doctor}: whether a namespace would take a run's Job. */
final class NamespaceCheck {
  private static final List<String> RIGHTS =
      List.of(
          "create jobs",
          "get jobs",
          "patch jobs",
          "delete jobs",
          "get pods",
          "delete pods",
          "list events",
          "create pods --subresource=exec");

  private NamespaceCheck() {}

  static Diagnosis of(Kubectl kubectl, Manifest manifest) throws IOException {
    var lacking = new ArrayList<String>();
    for (String right : RIGHTS) {
      try {
        kubectl.run(List.of(("auth can-i " + right).split(" ", -1)));
      } catch (Kubectl.Failure e) {
        lacking.add(right.replace(" --subresource=", "/"));
      }
    }
    if (!lacking.isEmpty()) {
      return problem(
          "you may not " + String.join(", ", lacking) + ". " + KubernetesProvider.ASK_FOR_ROLE);
    }
    try {
      String job = manifest.job(0, List.of(), false, manifest.settings().idleTimeout()).toString();
      JsonNode taken = kubectl.jsonFor(job, "create", "--filename=-", "--dry-run=server");
      return new Diagnosis(
          Diagnosis.Outcome.FINE,
          "kubernetes",
          "the namespace " + taken.at("/metadata/namespace").asText() + " would take the Job");
    } catch (Kubectl.Failure e) {
      return problem(e.getMessage() + ". Correct the cluster's keys.");
    }
  }

  private static Diagnosis problem(String text) {
    return new Diagnosis(Diagnosis.Outcome.PROBLEM, "kubernetes", text);
  }
}
