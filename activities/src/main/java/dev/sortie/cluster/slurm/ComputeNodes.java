package dev.sortie.cluster.slurm;

import dev.sortie.api.Machine;
import dev.sortie.api.Transport;
import dev.sortie.cluster.ssh.LoginKeys;
import dev.sortie.cluster.ssh.PipedSsh;
import dev.sortie.command.MachineGone;
import dev.sortie.command.Workspace;
import dev.sortie.command.internal.LoginLine;
import dev.sortie.shell.internal.ShellFiles;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The ways to a run's nodes. Each is one {@code srun} from the login node, which carries SSH to an
 * sshd of the user's own, and so any number of shells. Steps thus cost the controller nothing.
 */
final class ComputeNodes {
  /** Between calls to the controller about a node that does not answer. */
  static final Duration COURTESY = Duration.ofSeconds(10);

  private static final String PIPE = ShellFiles.withoutComments(ComputeNodes.class, "pipe.sh");

  private final LoginNode login;
  private final Path key;
  private final Set<Way> ways = ConcurrentHashMap.newKeySet();
  private final Map<SlurmJob, JobState> lastSeen = new ConcurrentHashMap<>();
  private Instant asked = Instant.EPOCH;

  /** The key is made at its first use. */
  ComputeNodes(LoginNode login, Path key) {
    this.login = login;
    this.key = key;
  }

  Transport to(Machine machine) {
    return new Way(machine);
  }

  /** Why the job or this node of it is gone, if a lost connection has shown that. */
  Optional<String> end(Machine machine) {
    return Optional.ofNullable(lastSeen.get(SlurmJob.of(machine)))
        .flatMap(job -> job.endOf(machine.address()));
  }

  /** A job is not idle while any of its nodes has a connection. */
  void stayConnected(Machine machine) throws IOException {
    for (Way way : ways) {
      if (SlurmJob.of(way.machine).equals(SlurmJob.of(machine)) && way.failure == null) {
        way.open().close();
        return;
      }
    }
    try (Transport way = to(machine)) {
      way.open().close();
    }
  }

  private synchronized void askAbout(SlurmJob job) {
    JobState known = lastSeen.get(job);
    if ((known != null && known.hasEnded()) || Instant.now().isBefore(asked.plus(COURTESY))) {
      return;
    }
    asked = Instant.now();
    try {
      lastSeen.put(job, job.show(login));
    } catch (IOException e) {
      // The node's own failure is reported, and the next one asks again.
    }
  }

  private final class Way implements Transport {
    private final Machine machine;
    private final SlurmJob job;
    private final LoginNode.Use use = login.use();
    private final PipedSsh ssh;
    private volatile @Nullable IOException failure;
    private volatile Instant notBefore = Instant.EPOCH;

    Way(Machine machine) {
      this.machine = machine;
      job = SlurmJob.of(machine);
      ssh =
          new PipedSsh(
              machine.address(),
              machine.login().orElseThrow().user(),
              key,
              () -> login.start(pipe()));
    }

    @Override
    public Channel open() throws IOException {
      IOException earlier = failure;
      if (earlier != null && Instant.now().isBefore(notBefore)) {
        throw explained(earlier);
      }
      try {
        Channel channel = ssh.open();
        failure = null;
        ways.add(this);
        return channel;
      } catch (Refused | InterruptedIOException e) {
        throw e;
      } catch (IOException e) {
        failure = e;
        notBefore = earlier == null ? Instant.EPOCH : Instant.now().plus(COURTESY);
        throw explained(e);
      }
    }

    private IOException explained(IOException e) {
      if (String.valueOf(e.getMessage()).contains("no sshd is installed")) {
        return new Refused(
            "%s lacks OpenSSH's server. Sortie needs that program, though not as a service. Ask the cluster's admins for it."
                .formatted(machine.address()));
      }
      askAbout(job);
      return end(machine).<IOException>map(MachineGone::new).orElse(e);
    }

    @Override
    public Channel dial(String host, int port) throws IOException {
      open().close();
      return ssh.dial(host, port);
    }

    @Override
    public String sshConfig(List<String> aliases, Path file) throws IOException {
      String via = aliases.get(0) + "-login";
      String entries = login.way().sshConfig(List.of(via), file);
      String line = LoginLine.of(LoginNode.line(pipe()));
      String command =
          entries.isEmpty()
              ? line.replaceFirst("^exec ", "")
              : "ssh -F %s -T %s %s"
                  .formatted(Workspace.quote(file.toString()), via, Workspace.quote(line));
      return ssh.config(aliases, file, command) + entries;
    }

    private List<String> pipe() throws IOException {
      if (!Files.exists(key)) {
        Files.createDirectories(key.resolveSibling(""));
        LoginKeys.make(key);
      }
      return List.of(
          "pipe", job.id(), machine.address(), PIPE, job.name(), LoginKeys.publicHalf(key));
    }

    @Override
    public void close() {
      ways.remove(this);
      ssh.close();
      use.close();
    }
  }
}
