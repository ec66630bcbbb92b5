package dev.sortie.client.internal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.client.ClusterStatus;
import dev.sortie.client.ClustersClient;
import dev.sortie.client.GpuQueue;
import dev.sortie.client.JobsClient;
import dev.sortie.client.OffersClient;
import dev.sortie.client.Removal;
import dev.sortie.client.ResultsClient;
import dev.sortie.client.RunComparison;
import dev.sortie.client.SchedulesClient;
import dev.sortie.client.Spending;
import dev.sortie.client.VerdictsClient;
import dev.sortie.client.internal.Replies.Artifacts;
import dev.sortie.client.internal.Replies.Batch;
import dev.sortie.client.internal.Replies.Deadline;
import dev.sortie.client.internal.Replies.Figures;
import dev.sortie.client.internal.Replies.FoundRun;
import dev.sortie.client.internal.Replies.Hosts;
import dev.sortie.client.internal.Replies.Machines;
import dev.sortie.client.internal.Replies.Progress;
import dev.sortie.client.internal.Replies.Queue;
import dev.sortie.client.internal.Replies.RunPage;
import dev.sortie.client.internal.Replies.RunsCluster;
import dev.sortie.client.internal.Replies.ScheduleList;
import dev.sortie.client.internal.Replies.Series;
import dev.sortie.client.internal.Replies.User;
import dev.sortie.client.internal.Requests.Cancel;
import dev.sortie.client.internal.Requests.Costs;
import dev.sortie.client.internal.Requests.Curves;
import dev.sortie.client.internal.Requests.Down;
import dev.sortie.client.internal.Requests.Extension;
import dev.sortie.client.internal.Requests.Following;
import dev.sortie.client.internal.Requests.JobBody;
import dev.sortie.client.internal.Requests.LogBytes;
import dev.sortie.client.internal.Requests.Naming;
import dev.sortie.client.internal.Requests.None;
import dev.sortie.client.internal.Requests.Pair;
import dev.sortie.client.internal.Requests.Prune;
import dev.sortie.client.internal.Requests.Recent;
import dev.sortie.client.internal.Requests.Regions;
import dev.sortie.client.internal.Requests.Remove;
import dev.sortie.client.internal.Requests.Report;
import dev.sortie.client.internal.Requests.Results;
import dev.sortie.client.internal.Requests.Retry;
import dev.sortie.client.internal.Requests.RunsQuery;
import dev.sortie.client.internal.Requests.Waiting;
import dev.sortie.job.ClusterSpec;
import dev.sortie.run.RunRecord;
import dev.sortie.upload.internal.PostedFiles;

/**
 * The routes of the HTTP API. The server, its OpenAPI document and the remote client all take them
 * from here. What is released of them stays.
 */
public final class Api {
  public static final String ROOT = "/api/v1";
  public static final String IDEMPOTENCY_KEY = "Idempotency-Key";

  /** The headers of replies. A notice and a name are URL-encoded. */
  public static final String NOTICE = "Sortie-Notice";

  public static final String NAME = "Sortie-Name";
  public static final String ATTEMPT = "Sortie-Attempt";
  public static final String SIZE = "Sortie-Size";

  public static final long LARGEST_UPLOAD = 64L << 30;

  /** In one page of runs. */
  public static final int MOST_RECORDS = 1000;

  public static final int MOST_SUMMARIES = 100_000;

  /**
   * One route.
   *
   * @param input the query of a GET or DELETE, or the JSON body of a POST
   * @param output the JSON reply, or each line of one. {@code byte[]} stands for any other body
   */
  public record Route<I, O>(
      String method, String path, Class<I> input, Class<O> output, String summary) {}

  public static final Route<None, User> ME =
      get("/me", None.class, User.class, "The caller's name and role.");
  public static final Route<None, JsonNode> OPENAPI =
      get("/openapi.json", None.class, JsonNode.class, "This document.");

  public static final Route<JobBody, PostedFiles.Question> UPLOADS =
      post(
          "/uploads",
          JobBody.class,
          PostedFiles.Question.class,
          "Says what the server has yet to learn of a job's files. Changes nothing.");
  public static final Route<byte[], None> CONTENTS =
      post(
          "/uploads/contents",
          byte[].class,
          None.class,
          "Takes files, each as the line \"SHA256 SIZE\" and then its bytes.");
  public static final Route<JobBody, JobsClient.CheckedJob> CHECK =
      post(
          "/check",
          JobBody.class,
          JobsClient.CheckedJob.class,
          "Reads a job as a run would, and starts nothing.");

  public static final Route<Requests.JobFile, Replies.JobName> JOB_NAME =
      post(
          "/job-name",
          Requests.JobFile.class,
          Replies.JobName.class,
          "Gives the name under which a job file's runs and results are kept.");

  public static final Route<RunsQuery, RunPage> RUNS =
      get(
          "/runs",
          RunsQuery.class,
          RunPage.class,
          "Lists runs, the newest first. `after` takes an earlier page's `next`.");
  public static final Route<JobBody, RunRecord> SUBMIT =
      post("/runs", JobBody.class, RunRecord.class, "Starts a run.");
  public static final Route<Naming, FoundRun> FIND =
      get(
          "/find",
          Naming.class,
          FoundRun.class,
          "Finds a run by its id or as `latest`, and with `prefix` by the start of its id.");
  public static final Route<Waiting, RunRecord> RUN =
      get(
          "/runs/{id}",
          Waiting.class,
          RunRecord.class,
          "Gives run.json. With `until`, first waits for that, for at most 20 seconds.");
  public static final Route<Cancel, RunRecord> CANCEL =
      post(
          "/runs/{id}/cancel",
          Cancel.class,
          RunRecord.class,
          "Stops a run, and answers when its machines are released.");
  public static final Route<Retry, RunRecord> RETRY =
      post(
          "/runs/{id}/retry",
          Retry.class,
          RunRecord.class,
          "Runs an ended run's job again: from `files`, or else as it was.");
  public static final Route<Extension, Deadline> EXTEND =
      post(
          "/runs/{id}/extend",
          Extension.class,
          Deadline.class,
          "Moves a run's deadline. The reply's is null if the run has ended first.");
  public static final Route<None, Figures> ACCEPT =
      post(
          "/runs/{id}/accept",
          None.class,
          Figures.class,
          "Makes a run's figures the new baseline.");
  public static final Route<LogBytes, byte[]> LOGS =
      get(
          "/runs/{id}/logs",
          LogBytes.class,
          byte[].class,
          "Gives a step's output on one node from `offset`. Without `step`, all lines.");
  public static final Route<Following, Batch> FOLLOW =
      post(
          "/runs/{id}/follow",
          Following.class,
          Batch.class,
          "Streams a run's events and lines. Post `marks` to go on after a break.");
  public static final Route<None, Artifacts> ARTIFACTS =
      get("/runs/{id}/artifacts", None.class, Artifacts.class, "Lists a run's artifacts.");
  public static final Route<None, byte[]> ARTIFACT =
      get("/runs/{id}/artifacts/<name>", None.class, byte[].class, "Gives one artifact.");
  public static final Route<None, byte[]> ARCHIVE =
      get(
          "/runs/{id}/archive",
          None.class,
          byte[].class,
          "Gives run.json, the logs and the artifacts as a tar archive.");
  public static final Route<Curves, Series> SERIES =
      get(
          "/runs/{id}/series",
          Curves.class,
          Series.class,
          "Gives each metric's values as they were printed, thinned to `points`.");
  public static final Route<Curves, Series> USAGE =
      get(
          "/runs/{id}/usage",
          Curves.class,
          Series.class,
          "Gives the CPU, memory, network and GPU use that `monitor` steps have sampled.");
  public static final Route<None, RunsCluster> CLUSTER_OF_RUN =
      get(
          "/runs/{id}/cluster",
          None.class,
          RunsCluster.class,
          "Gives a run's named cluster, if that is up.");
  public static final Route<None, VerdictsClient.RunVerdicts> VERDICTS =
      get(
          "/runs/{id}/nodes",
          None.class,
          VerdictsClient.RunVerdicts.class,
          "Gives a run's nodes with their verdicts.");
  public static final Route<None, Hosts> HEALTHY_HOSTS =
      get(
          "/runs/{id}/healthy-hosts",
          None.class,
          Hosts.class,
          "Lists the hosts that a run has found healthy.");
  public static final Route<None, Queue> QUEUE =
      get(
          "/queue",
          None.class,
          Queue.class,
          "Lists the queued runs, the oldest first, with what they wait for.");

  public static final Route<Results, ResultsClient.History> RESULTS =
      get(
          "/results",
          Results.class,
          ResultsClient.History.class,
          "Gives a job's figures. Each `where` is NAME=VALUE.");
  public static final Route<Pair, RunComparison> COMPARE =
      get(
          "/compare",
          Pair.class,
          RunComparison.class,
          "Compares two runs that have ended; by default the caller's last two.");
  public static final Route<Report, byte[]> REPORT =
      get("/report", Report.class, byte[].class, "Gives the HTML report on a job or run.");
  public static final Route<Recent, Machines> NODES =
      get(
          "/nodes",
          Recent.class,
          Machines.class,
          "Gives what recent runs have found about each machine, or about one.");

  public static final Route<Costs, Spending> COST =
      get(
          "/cost",
          Costs.class,
          Spending.class,
          "Adds up what machines have cost in the last `days`: 30 by default, and all for 0.");

  public static final Route<Requests.WantedGpus, OffersClient.Offers> OFFERS =
      get(
          "/offers",
          Requests.WantedGpus.class,
          OffersClient.Offers.class,
          "Asks EC2 for `count` nodes with these `gpus`, with the server's credentials. Cheapest first.");

  public static final Route<None, GpuQueue> GPU_QUEUE =
      get(
          "/gpus",
          None.class,
          GpuQueue.class,
          "The shared hosts' GPUs, who holds them and who waits.");

  public static final Route<Regions, ClustersClient.Listing> CLUSTERS =
      get(
          "/clusters",
          Regions.class,
          ClustersClient.Listing.class,
          "Lists the named clusters, and the machines that runs have or have left.");
  public static final Route<JobBody, RunRecord> UP =
      post(
          "/clusters",
          JobBody.class,
          RunRecord.class,
          "Starts the run that brings a cluster up under `name`.");
  public static final Route<None, ClusterStatus> CLUSTER =
      get("/clusters/{name}", None.class, ClusterStatus.class, "Gives a named cluster's state.");
  public static final Route<None, ClusterSpec> CLUSTER_SPEC =
      get(
          "/clusters/{name}/spec",
          None.class,
          ClusterSpec.class,
          "Gives the `cluster` block that a job on a named cluster gets.");
  public static final Route<Extension, Deadline> EXTEND_CLUSTER =
      post(
          "/clusters/{name}/extend",
          Extension.class,
          Deadline.class,
          "Moves a named cluster's deadline.");
  public static final Route<Down, Progress> DOWN =
      post(
          "/clusters/{name}/down",
          Down.class,
          Progress.class,
          "Ends or stops a named cluster. The last line has the `outcome`.");
  public static final Route<Regions, ClustersClient.Orphans> ORPHANS =
      get(
          "/orphans",
          Regions.class,
          ClustersClient.Orphans.class,
          "Lists what has been launched and no run answers for.");
  public static final Route<Regions, Progress> REMOVE_ORPHANS =
      post(
          "/orphans/remove",
          Regions.class,
          Progress.class,
          "Removes that. The first line has what was `found`, the last what was `removed`.");

  public static final Route<None, ScheduleList> SCHEDULES =
      get("/schedules", None.class, ScheduleList.class, "Lists the schedules.");
  public static final Route<JobBody, SchedulesClient.Created> CREATE_SCHEDULE =
      post(
          "/schedules",
          JobBody.class,
          SchedulesClient.Created.class,
          "Schedules a job under `name`, by `cron` and `timezone`, or `every`.");
  public static final Route<None, None> PAUSE =
      post("/schedules/{name}/pause", None.class, None.class, "Has a schedule start no more runs.");
  public static final Route<None, None> RESUME =
      post("/schedules/{name}/resume", None.class, None.class, "Undoes a pause.");
  public static final Route<None, SchedulesClient.Triggered> TRIGGER =
      post(
          "/schedules/{name}/trigger",
          None.class,
          SchedulesClient.Triggered.class,
          "Starts a run now, unless the last one is still going.");
  public static final Route<None, None> DELETE_SCHEDULE =
      new Route<>("DELETE", "/schedules/{name}", None.class, None.class, "Removes a schedule.");

  public static final Route<Remove, Removal> REMOVE =
      post(
          "/remove",
          Remove.class,
          Removal.class,
          "Removes runs' logs, artifacts, checkpoints and uploads.");
  public static final Route<Prune, Removal> PRUNE =
      post(
          "/prune",
          Prune.class,
          Removal.class,
          "Lists old runs' files. With `yes` removes them, unless they exceed a given `agreed`.");

  private Api() {}

  private static <I, O> Route<I, O> get(
      String path, Class<I> query, Class<O> reply, String summary) {
    return new Route<>("GET", path, query, reply, summary);
  }

  private static <I, O> Route<I, O> post(
      String path, Class<I> body, Class<O> reply, String summary) {
    return new Route<>("POST", path, body, reply, summary);
  }
}
