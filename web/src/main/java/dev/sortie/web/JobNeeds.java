package dev.sortie.web;

import dev.sortie.api.StepType;
import dev.sortie.job.Action;
import dev.sortie.job.Job;
import dev.sortie.job.Machines;
import dev.sortie.job.Pool;
import dev.sortie.job.Step;
import dev.sortie.job.Template;
import dev.sortie.job.Value;
import dev.sortie.settings.ConfiguredProvider;
import dev.sortie.settings.StepTypes;
import dev.sortie.web.Permission.Kind;
import java.net.URI;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the permissions that a job needs: for all that runs on a worker's host, reaches out from
 * there or uses its credentials. It goes by the job as read, so params and step files hide nothing.
 */
final class JobNeeds {
  private final Set<Permission> needs = new LinkedHashSet<>();
  private final StepTypes types = StepTypes.installed();
  private final Job job;

  private JobNeeds(Job job) {
    this.job = job;
  }

  static Set<Permission> of(Job job, Stream<Step> steps) {
    var found = new JobNeeds(job);
    found.ofCluster(job.cluster().machines());
    job.exportedSecrets().forEach(name -> found.need(Kind.SECRET, name));
    job.ssmPaths().values().forEach(path -> found.need(Kind.SSM, path));
    if (job.forwardAws()) {
      found.need(Kind.FORWARD_AWS, "");
    }
    if (job.notification() != null) {
      found.ofWebhook(job.notification().webhook());
    }
    steps.forEach(found::ofStep);
    return found.needs;
  }

  private void ofCluster(Machines machines) {
    need(Kind.PROVIDER, ConfiguredProvider.of(job.cluster()).type().name());
    if (machines instanceof Machines.Ssh ssh) {
      String user = ssh.login().user();
      for (String host : ssh.hosts()) {
        ofHost(Kind.HOST, user == null || host.contains("@") ? host : user + "@" + host);
      }
      ofLogin(ssh.login());
    }
    if (machines instanceof Machines.Slurm slurm) {
      String host = slurm.host();
      String user = slurm.login().user();
      if (host == null) {
        // The job then runs as the worker's user, in that user's home.
        need(Kind.PROVIDER, "local");
      } else {
        ofHost(Kind.HOST, user == null || host.contains("@") ? host : user + "@" + host);
      }
      ofLogin(slurm.login());
    }
    if (machines instanceof Machines.Kubernetes pods) {
      need(Kind.CONTEXT, pods.context());
      need(Kind.NAMESPACE, pods.namespace());
      // It can mount any secret of the namespace, and take any service account there.
      if (pods.pod() != null) {
        need(Kind.POD, "");
      }
    }
    if (machines instanceof Machines.Ec2 ec2) {
      need(Kind.PROFILE, ec2.profile());
      if (!ec2.instanceIds().isEmpty()) {
        need(Kind.EXISTING_INSTANCES, "");
      }
      ec2.pools().forEach(this::ofPool);
      ofLogin(ec2.login());
    }
  }

  private void ofPool(Pool pool) {
    need(Kind.IAM_PROFILE, pool.iamProfile());
    if (!pool.launches()) {
      need(Kind.EXISTING_INSTANCES, "");
    }
    // A launch's error would show the parameter's value. AWS's own are public.
    String image = Objects.toString(pool.image(), "").replaceFirst("^ssm:", "");
    if (image.startsWith("/") && !image.startsWith("/aws/service/")) {
      need(Kind.SSM, image);
    }
  }

  private void ofLogin(Machines.Login login) {
    need(Kind.KEY, login.key());
    need(Kind.KNOWN_HOSTS, login.knownHosts());
    login.jump().forEach(host -> ofHost(Kind.JUMP, host));
    if (login.client() == Machines.SshClient.OPENSSH) {
      need(Kind.SSH_CLIENT, "openssh");
    }
    ofSshWord(Objects.toString(login.user(), ""));
  }

  private void ofHost(Kind kind, String host) {
    need(kind, host);
    ofSshWord(host);
  }

  /** A worker's ProxyCommand hands users' and hosts' names to a shell. */
  private void ofSshWord(String word) {
    if (!word.matches("[\\w@.:\\[\\]-]*")) {
      need(Kind.PROVIDER, "local");
    }
  }

  private void ofStep(Step step) {
    if (step.checkpoint() != null && step.checkpoint().to().contains("://")) {
      ofBucket(step.checkpoint().to());
    }
    if (!(step.action() instanceof Action.Uses uses)) {
      return;
    }
    // A plugin is Java that runs in the worker, and may have a built-in type's name.
    if (types.find(uses.type()).filter(JobNeeds::isBuiltIn).isEmpty()) {
      need(Kind.STEP, uses.type());
    } else if (uses.type().equals("submit")) {
      setting(uses, "webhook").forEach(this::ofWebhook);
      setting(uses, "s3").forEach(this::ofBucket);
      setting(uses, "cloudwatch").forEach(namespace -> need(Kind.CLOUDWATCH, namespace));
    }
  }

  /** By its jar, since a plugin may be in any package. */
  private static boolean isBuiltIn(StepType<?> type) {
    return type.getClass().getProtectionDomain().equals(StepType.class.getProtectionDomain());
  }

  private void ofBucket(String url) {
    // With its slash, so that "team/*" covers the bucket's top and no bucket "team-other".
    need(Kind.S3, url.replaceFirst("^s3://", "").replaceFirst("/*$", "/"));
  }

  private void ofWebhook(String setting) {
    if (setting.matches("\\w+")) {
      if (!job.ssmPaths().containsKey(setting)) {
        need(Kind.SECRET, setting);
      }
      return;
    }
    try {
      URI url = URI.create(setting.strip());
      String port = url.getPort() < 0 ? "" : ":" + url.getPort();
      need(
          Kind.WEBHOOK,
          url.getHost() == null ? setting : url.getHost().toLowerCase(Locale.ROOT) + port);
    } catch (IllegalArgumentException e) {
      // It has a reference, which may also become the name of any variable.
      need(Kind.WEBHOOK, setting);
      need(Kind.SECRET, setting);
    }
  }

  private static Stream<String> setting(Action.Uses uses, String key) {
    return Stream.ofNullable(uses.with().fields().get(key))
        .flatMap(Value::templates)
        .map(Template::toString)
        .filter(text -> !text.isEmpty());
  }

  private void need(Kind kind, @Nullable String value) {
    if (value != null) {
      needs.add(new Permission(kind, value));
    }
  }
}
