package dev.sortie.cluster.ec2;

import dev.sortie.aws.Aws;
import dev.sortie.aws.AwsSetupFailure;
import dev.sortie.run.Claim;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.servicequotas.ServiceQuotasClient;
import software.amazon.awssdk.services.ssm.model.ParameterNotFoundException;

/**
 * AWS by the submitter's credentials or, when those fail, by a later shell's for the same account.
 */
final class PinnedAwsAccount implements AwsAccount {
  private final Map<String, String> submitted;
  private final Supplier<Optional<Map<String, String>>> later;
  private final @Nullable String region;
  private final @Nullable String profile;
  private @Nullable Entered entered;

  private record Entered(Aws aws, Ec2Client ec2, Claim.Account account) {}

  PinnedAwsAccount(
      Map<String, String> submitted,
      Supplier<Optional<Map<String, String>>> later,
      @Nullable String region,
      @Nullable String profile) {
    this.submitted = submitted;
    this.later = later;
    this.region = region;
    this.profile = profile;
  }

  @Override
  public Claim.Account enter(Claim.@Nullable Account account) {
    try {
      return enter(submitted, account);
    } catch (AwsSetupFailure | AwsServiceException first) {
      if (account == null) {
        throw first;
      }
      try {
        return enter(later.get().orElseThrow(() -> first), account);
      } catch (AwsSetupFailure | AwsServiceException second) {
        throw first;
      }
    }
  }

  private Claim.Account enter(Map<String, String> environment, Claim.@Nullable Account wanted) {
    var aws = new Aws(environment, wanted == null ? region : wanted.region(), profile);
    var found = new Claim.Account(aws.sts().getCallerIdentity().account(), aws.region());
    if (wanted != null && !found.equals(wanted)) {
      throw new AwsSetupFailure(
          "the AWS credentials now belong to account %s, but the run's instances are in %s."
              .formatted(found.id(), wanted.id()));
    }
    var fresh = new Entered(aws, aws.ec2(), found);
    synchronized (this) {
      entered = fresh;
    }
    return found;
  }

  @Override
  public Ec2Client ec2() {
    return entered().ec2();
  }

  @Override
  public ServiceQuotasClient quotas() {
    return entered().aws().serviceQuotas();
  }

  @Override
  public Optional<String> parameter(String path) {
    try {
      return Optional.of(entered().aws().parameter(path));
    } catch (ParameterNotFoundException e) {
      return Optional.empty();
    }
  }

  @Override
  public Optional<Double> listPrice(String type) {
    return Prices.onDemand(entered().aws(), type);
  }

  private synchronized Entered entered() {
    if (entered == null) {
      enter(null);
    }
    return Objects.requireNonNull(entered);
  }
}
