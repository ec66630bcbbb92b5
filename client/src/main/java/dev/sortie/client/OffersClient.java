package dev.sortie.client;

import dev.sortie.cluster.ClusterFailure;
import dev.sortie.cluster.ec2.Ec2Offers;
import dev.sortie.command.Threads;
import dev.sortie.doctor.AwsIdentity;
import dev.sortie.job.Durations;
import dev.sortie.job.Gpus;
import dev.sortie.job.Job;
import dev.sortie.run.GpuOffer;
import dev.sortie.settings.ConfiguredProvider;
import dev.sortie.settings.Scalars;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;

/** The calls about what GPUs cost on EC2. They ask AWS, need no engine, and change nothing. */
public class OffersClient {
  /** So that a check of a job ends soon where there is no network. */
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final ClientContext context;

  /**
   * What AWS offers.
   *
   * @param offers cheapest first, and those with no known price last
   * @param notices what AWS would not tell, and the regions that are left out
   */
  public record Offers(List<GpuOffer> offers, List<String> notices) {}

  OffersClient(ClientContext context) {
    this.context = context;
  }

  /**
   * Lists the ways to get so many nodes.
   *
   * @param gpus of each node: {@code N} or {@code MODEL:N}, or several with commas
   * @param regions none for the shell's
   */
  public Offers list(String gpus, int count, List<String> regions) {
    List<Gpus> wanted = Stream.of(gpus.split(",", -1)).map(OffersClient::parse).distinct().toList();
    if (count < 1) {
      throw new WrongCall("the count must be 1 or more, not %s.".formatted(count));
    }
    for (String region : regions) {
      // It becomes part of the name of a host, to which signed requests go.
      if (!region.matches("[a-z]+(-[a-z]+)+-\\d+")) {
        throw new WrongCall(
            "%s is no region. Write it like us-east-1.".formatted(Scalars.quote(region)));
      }
    }
    var notices = new CopyOnWriteArrayList<String>();
    try {
      List<GpuOffer> offers =
          new Ec2Offers(context.environment(), notices::add)
              .list(wanted, count, regions.stream().distinct().toList());
      return new Offers(offers, notices.stream().distinct().sorted().toList());
    } catch (ClusterFailure e) {
      rejectUnknownGpus(e);
      throw new CloudFailure(String.valueOf(e.getMessage()), e);
    } catch (SdkException e) {
      Threads.checkInterrupt();
      throw new CloudFailure("cannot list the offers: " + reason(e), e);
    }
  }

  /**
   * Says what a run of the job is likely to cost an hour, or why that is not known. Empty for a job
   * that launches nothing.
   *
   * @throws WrongCall if AWS says that no instance type has the job's {@code gpus}
   */
  public Optional<String> likelyCost(Job job) {
    if (!Ec2Offers.launches(job)) {
      return Optional.empty();
    }
    if (context.remote()) {
      return Optional.of("not asked through a server; see `sortie offers`");
    }
    if (ConfiguredProvider.of(job.cluster()).awsProfile().isEmpty()
        && !AwsIdentity.isSetUp(context.environment())) {
      return Optional.of("not known: there is no AWS_PROFILE, access key or ~/.aws");
    }
    Future<String> answer = Threads.POOL.submit(() -> ask(job));
    try {
      return Optional.of(answer.get(PATIENCE.toSeconds(), TimeUnit.SECONDS));
    } catch (TimeoutException e) {
      return Optional.of("not known: AWS has not answered in " + Durations.format(PATIENCE));
    } catch (ExecutionException e) {
      return Optional.of(Threads.join(answer, RuntimeException.class));
    } catch (InterruptedException e) {
      throw Threads.letGo();
    } finally {
      answer.cancel(true);
    }
  }

  private String ask(Job job) {
    try {
      return new Ec2Offers(context.environment(), context::notice).likely(job);
    } catch (ClusterFailure e) {
      rejectUnknownGpus(e);
      return "not known: " + e.getMessage();
    } catch (SdkException e) {
      return "not known: " + reason(e);
    }
  }

  private static String reason(SdkException failure) {
    return failure instanceof SdkClientException e
        ? AwsIdentity.noAnswer(e)
        : String.valueOf(failure.getMessage());
  }

  private static void rejectUnknownGpus(ClusterFailure failure) {
    if (Ec2Offers.isOfUnknownGpus(failure)) {
      throw new WrongCall(String.valueOf(failure.getMessage()));
    }
  }

  private static Gpus parse(String text) {
    return Gpus.parse(text)
        .orElseThrow(
            () ->
                new WrongCall(
                    "%s asks for no GPUs. Write 1 to %s for each node, such as 4 or H100:8."
                        .formatted(Scalars.quote(text), Gpus.MOST)));
  }
}
