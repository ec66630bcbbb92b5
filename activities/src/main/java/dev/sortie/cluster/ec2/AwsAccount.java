package dev.sortie.cluster.ec2;

import dev.sortie.run.Claim;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.servicequotas.ServiceQuotasClient;

/** One account and region of AWS. */
interface AwsAccount {
  /**
   * Makes sure that the calls from now on go to this account, or to whichever the credentials
   * belong to if it is null. Returns that account.
   */
  Claim.Account enter(Claim.@Nullable Account account);

  Ec2Client ec2();

  ServiceQuotasClient quotas();

  /** A value from Parameter Store. */
  Optional<String> parameter(String path);

  /** In dollars an hour, on demand. Empty if AWS does not say soon. */
  Optional<Double> listPrice(String type);
}
