package dev.sortie.doctor;

import dev.sortie.api.Allocation;
import dev.sortie.api.Capability;
import dev.sortie.api.Diagnosis;
import dev.sortie.api.Machine;
import dev.sortie.api.NodeState;
import dev.sortie.api.Provider;
import dev.sortie.api.StepFailure;
import dev.sortie.api.Transport;
import dev.sortie.aws.AwsSetupFailure;
import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.internal.RunContext;
import dev.sortie.command.Caller;
import dev.sortie.command.Link;
import dev.sortie.job.Job;
import dev.sortie.run.ClusterNode;
import dev.sortie.run.RunRef;
import dev.sortie.session.EachNode;
import dev.sortie.session.internal.OpenProvider;
import dev.sortie.settings.ConfiguredProvider;
import dev.sortie.store.Home;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import software.amazon.awssdk.core.exception.SdkException;

/** Looks at the machines that a job names, and changes nothing on them. */
public final class Hosts {
  private Hosts() {}

  /**
   * What the provider's own check finds; then at least one finding for each node that exists. A
   * cluster whose nodes cannot be found or planned has only that finding.
   */
  public static List<Finding> examine(Job job, Map<String, String> environment, Home home) {
    var run = new RunRef("doctor", "doctor", null);
    var notices = new CopyOnWriteArrayList<String>();
    var provider =
        OpenProvider.of(
            job.cluster(),
            new RunContext(run, job.cluster().count(), environment, home, () -> job, notices::add));
    try {
      Allocation plan = provider.ask(Provider::plan);
      var findings = new ArrayList<Finding>();
      notices.stream().distinct().forEach(text -> findings.add(Finding.note("cluster", text)));
      provider.ask(it -> it.check(plan)).forEach(it -> findings.add(finding(it)));
      findings.addAll(nodes(job, provider.provider(), provider.ask(it -> it.observe(plan))));
      return findings;
    } catch (ClusterFailure
        | StepFailure
        | SdkException
        | AwsSetupFailure
        | UncheckedIOException e) {
      return List.of(Finding.problem("cluster", String.valueOf(e.getMessage())));
    }
  }

  private static Finding finding(Diagnosis check) {
    return switch (check.outcome()) {
      case FINE -> Finding.fine(check.subject(), check.text());
      case NOTE -> Finding.note(check.subject(), check.text());
      case PROBLEM -> Finding.problem(check.subject(), check.text());
    };
  }

  private static List<Finding> nodes(Job job, Provider provider, List<NodeState> states)
      throws StepFailure {
    List<List<Finding>> byNode =
        EachNode.map(
            IntStream.range(0, states.size()).boxed().toList(),
            rank ->
                states.get(rank) instanceof NodeState.Up up
                    ? examine(job, rank, up.machine(), provider.transport(up.machine()))
                    : List.of(
                        Finding.note(
                            "node " + rank, "not running, so not looked at; a run starts it")));
    return byNode.stream().flatMap(List::stream).toList();
  }

  private static List<Finding> examine(Job job, int rank, Machine machine, Transport transport) {
    String label = ClusterNode.label(rank, machine.address());
    try (var link = new Link(transport)) {
      // A caller would try twice, and so keep the user waiting twice as long for a silent host.
      transport.open().close();
      var caller = new Caller(link, rank, Duration.ZERO, true, why -> {});
      Finding tools = Tools.examine(job, rank, label, caller);
      var findings = new ArrayList<Finding>();
      // This machine's own disk has a line already, and its commands hang on no connection.
      if (tools.verdict() != Finding.Verdict.PROBLEM
          && !ConfiguredProvider.of(job.cluster()).has(Capability.WORKER_HOST)) {
        findings.addAll(HostHealth.examine(job.cluster(), label, caller));
      }
      if (findings.isEmpty() || tools.verdict() != Finding.Verdict.FINE) {
        findings.add(tools);
      }
      return findings;
    } catch (Transport.Refused | StepFailure e) {
      return List.of(Finding.problem(label, String.valueOf(e.getMessage())));
    } catch (IOException e) {
      return List.of(
          Finding.problem(
              label,
              String.valueOf(e.getMessage()).replaceFirst("\\.$", "")
                  + ". Check the address, that the host is up, and that its SSH port is open to this machine."));
    }
  }
}
