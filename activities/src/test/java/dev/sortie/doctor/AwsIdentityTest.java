package dev.sortie.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.UnknownHostException;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.core.exception.SdkClientException;

class AwsIdentityTest {
  @Test
  void nameThatDoesNotResolveIsNamedInPlaceOfTheSdksAdvice() {
    var unknown = new UnknownHostException("sts.example: Name or service not known");
    var failure =
        SdkClientException.create(
            "See cause for the exact endpoint.",
            SdkClientException.create("Unable to execute HTTP request", unknown));

    assertThat(AwsIdentity.noAnswer(failure))
        .isEqualTo(
            "no answer: sts.example: Name or service not known. Check the network and AWS_ENDPOINT_URL.");
  }
}
