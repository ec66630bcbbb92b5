package dev.sortie.rig;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Real Kubernetes, whose nodes each claim four GPUs. Its user has only the Role that Sortie ships.
 */
public final class KubernetesLab implements AutoCloseable {
  /** Bash, coreutils, findutils, grep and tar. */
  public static final String SHELL = "lab.invalid/shell:1";

  private final Lab lab;

  public KubernetesLab(int nodes) {
    lab = new Lab(nodes, Lab.Init.KUBERNETES);
  }

  public Lab lab() {
    return lab;
  }

  /** Those of the user's shell. */
  public Map<String, String> variables() {
    return Map.of(
        "KUBECONFIG",
        lab.key().resolveSibling("kubeconfig").toString(),
        "PATH",
        System.getenv("PATH") + ":" + Needs.framework("kubernetes") + "/bin");
  }

  public Sortie logIn(Sortie user) {
    variables().forEach(user::export);
    return user;
  }

  /** Runs kubectl as the cluster's admin, in the user's namespace. */
  public Program kubectl(Object... words) {
    return lab.lab(Stream.concat(Stream.of("kubectl"), Stream.of(words)).toArray());
  }

  /** Of all namespaces. */
  public List<JsonNode> all(String kinds) {
    return kubectl("get", kinds, "-A", "-o", "json")
        .succeeds()
        .json()
        .get("items")
        .valueStream()
        .toList();
  }

  @Override
  public void close() {
    lab.close();
  }
}
