package dev.sortie.lifecycle;

import dev.sortie.aws.AwsSetupFailure;
import dev.sortie.aws.S3Prefix;
import dev.sortie.job.JobRequest;
import dev.sortie.reader.JobException;
import dev.sortie.reader.Reading;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import software.amazon.awssdk.core.exception.SdkException;

/**
 * A job that lies on S3, copied into a folder until this is closed. Its paths start from the S3
 * folder that it is in, which is copied too if the job turns out to need more than itself.
 */
public final class JobCopy implements AutoCloseable {
  private static final int MOST_FILES = 10_000;
  private static final long MOST_BYTES = 1L << 30;

  private final JobRequest asked;
  private final String url;
  private final S3Prefix source;
  private final Path scratch;
  private final Path file;

  /** Reads a job from a file of this machine. */
  public interface Reader {
    Reading read(JobRequest request) throws JobException;
  }

  /** Takes a request that {@link JobRequest#isOnS3}. */
  public JobCopy(JobRequest asked, Map<String, String> environment) throws JobException {
    this.asked = asked;
    url = String.valueOf(asked.job());
    int slash = url.lastIndexOf('/');
    if (!S3Prefix.isUrl(url.substring(0, slash)) || url.matches(".*/\\.{0,2}")) {
      throw problem("names no file. Write it like s3://my-bucket/jobs/train.yaml.");
    }
    source = new S3Prefix(url.substring(0, slash), environment);
    try {
      scratch = Files.createTempDirectory("sortie-job");
    } catch (IOException e) {
      throw problem("cannot be copied to this machine: " + e);
    }
    // A job may be named for its folder.
    String folder = url.substring(url.lastIndexOf('/', slash - 1) + 1, slash).replace("..", "__");
    file = scratch.resolve(folder).resolve(url.substring(slash + 1));
  }

  /** The request, with the copy in place of the URL. */
  public JobRequest request() {
    return asked.withJob(file.toString());
  }

  public Reading read(Reader reader) throws JobException {
    try {
      source.download(String.valueOf(file.getFileName()), file);
      try {
        Reading alone = reader.read(request());
        if (alone.blobs().isEmpty()
            && alone.jobs().stream().allMatch(job -> job.fileSelections().isEmpty())
            && !alone.matrix()) {
          return alone;
        }
      } catch (JobException e) {
        // It may only lack a step file or an upload.
      }
      copyFolder();
      return reader.read(request());
    } catch (SdkException | AwsSetupFailure | IOException e) {
      throw problem("cannot be read: " + S3Prefix.reason(e));
    } catch (JobException e) {
      String folder = file.resolveSibling("").toString();
      throw new JobException(
          e.problems().stream().map(it -> it.replace(folder, source.url(""))).toList());
    }
  }

  private void copyFolder() throws IOException, JobException {
    List<S3Prefix.Entry> all = source.below("", "").limit(MOST_FILES + 1).toList();
    if (all.size() > MOST_FILES
        || all.stream().mapToLong(S3Prefix.Entry::size).sum() > MOST_BYTES) {
      throw problem(
          "has a mistake or needs the files beside it, and those are over 10,000 or 1 GB. Give it a folder of its own.");
    }
    for (S3Prefix.Entry entry : all) {
      source.download(entry.key(), entry.inside("", file.resolveSibling("")));
    }
  }

  private JobException problem(String what) {
    return new JobException(List.of(url + ": this " + what));
  }

  @Override
  public void close() {
    FileUtils.deleteQuietly(scratch.toFile());
  }
}
