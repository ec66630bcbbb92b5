package dev.sortie.doctor;

import com.google.common.base.Throwables;
import dev.sortie.aws.Aws;
import dev.sortie.aws.AwsSetupFailure;
import dev.sortie.job.Job;
import dev.sortie.settings.ConfiguredProvider;
import dev.sortie.store.Home;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;

/** Who AWS takes the user for. */
public final class AwsIdentity {
  private static final String SUBJECT = "AWS";

  private AwsIdentity() {}

  /** AWS is asked only if the job or the shell has to do with it, and matters only for EC2. */
  public static Finding examine(@Nullable Job job, Map<String, String> environment) {
    Optional<ConfiguredProvider<?>> onAws =
        Optional.ofNullable(job)
            .<ConfiguredProvider<?>>map(it -> ConfiguredProvider.of(it.cluster()))
            .filter(ConfiguredProvider::isOnAws);
    if (onAws.isEmpty() && !isSetUp(environment)) {
      return Finding.note(SUBJECT, "not asked: there is no AWS_PROFILE, access key or ~/.aws");
    }
    String trouble;
    try {
      return Finding.fine(
          SUBJECT,
          Aws.identity(
              environment,
              onAws.flatMap(ConfiguredProvider::awsRegion).orElse(null),
              onAws.flatMap(ConfiguredProvider::awsProfile).orElse(null)));
    } catch (AwsSetupFailure e) {
      trouble = String.valueOf(e.getMessage());
    } catch (SdkClientException e) {
      trouble = noAnswer(e);
    } catch (SdkException e) {
      trouble =
          "refused: %s. Renew the credentials with `aws login`, `aws sso login` or `aws configure`."
              .formatted(e.getMessage());
    }
    return onAws.isEmpty() ? Finding.note(SUBJECT, trouble) : Finding.problem(SUBJECT, trouble);
  }

  /**
   * For a name that does not resolve, the SDK's own message is three sentences that lack the name.
   */
  public static String noAnswer(SdkClientException failure) {
    Throwable telling =
        Throwables.getCausalChain(failure).stream()
            .filter(UnknownHostException.class::isInstance)
            .findFirst()
            .orElse(failure);
    return "no answer: %s. Check the network and AWS_ENDPOINT_URL.".formatted(telling.getMessage());
  }

  /** Whether the shell has credentials that can be found without asking the network. */
  public static boolean isSetUp(Map<String, String> environment) {
    return environment.containsKey("AWS_ACCESS_KEY_ID")
        || environment.containsKey("AWS_PROFILE")
        || Files.exists(Home.userHome(environment).resolve(".aws"));
  }
}
