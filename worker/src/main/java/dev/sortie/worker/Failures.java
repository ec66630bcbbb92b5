package dev.sortie.worker;

import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import dev.sortie.job.JobRequest;
import dev.sortie.workflow.JobWorkflow;
import io.temporal.api.failure.v1.Failure;
import io.temporal.common.converter.DataConverter;
import io.temporal.common.converter.DataConverterException;
import io.temporal.common.converter.FailureConverter;
import io.temporal.failure.ApplicationFailure;
import io.temporal.failure.DefaultFailureConverter;
import io.temporal.failure.TemporalFailure;

/**
 * Makes failures read in Temporal's CLI and UI as they do in Sortie's terminal. Only what was not
 * foreseen keeps its stack trace.
 */
final class Failures implements FailureConverter {
  private static final String EXAMPLE =
      "{\"job\": \"/jobs/train.yaml\", \"params\": {\"epochs\": 3}}";

  private final FailureConverter usual = new DefaultFailureConverter();

  @Override
  public RuntimeException failureToException(Failure failure, DataConverter converter) {
    return usual.failureToException(failure, converter);
  }

  @Override
  public Failure exceptionToFailure(Throwable thrown, DataConverter converter) {
    Throwable told =
        thrown instanceof DataConverterException
                && thrown.getCause() instanceof JsonMappingException wrong
                && String.valueOf(wrong.getMessage()).contains(JobRequest.class.getName())
            ? ApplicationFailure.newNonRetryableFailure(explain(wrong), JobWorkflow.WRONG_JOB)
            : thrown;
    Failure failure = usual.exceptionToFailure(told, converter);
    return told instanceof TemporalFailure
        ? failure.toBuilder().clearStackTrace().build()
        : failure;
  }

  private static String explain(JsonMappingException wrong) {
    String key = wrong.getPath().isEmpty() ? "" : wrong.getPath().get(0).getFieldName();
    if (wrong instanceof UnrecognizedPropertyException) {
      return "the input has no key \"%s\". It takes job or yaml, and params, cluster, name, steps, up and replace, as in %s"
          .formatted(key, EXAMPLE);
    }
    return switch (key) {
      case "" -> "the input must be a JSON object such as " + EXAMPLE;
      case "params", "vars" -> mustBe(key, "an object such as {\"epochs\": 3}");
      case "steps" -> mustBe(key, "a list of the ids of the steps to run");
      case "up", "replace" -> mustBe(key, "true or false");
      default -> mustBe(key, "a string");
    };
  }

  private static String mustBe(String key, String what) {
    return "the input's \"%s\" must be %s.".formatted(key, what);
  }
}
