package dev.sortie.cluster.ec2;

import static software.amazon.awssdk.services.ec2.model.InstanceStateName.PENDING;
import static software.amazon.awssdk.services.ec2.model.InstanceStateName.RUNNING;
import static software.amazon.awssdk.services.ec2.model.InstanceStateName.STOPPED;
import static software.amazon.awssdk.services.ec2.model.InstanceStateName.STOPPING;

import dev.sortie.run.Claim;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.DescribeImagesRequest;
import software.amazon.awssdk.services.ec2.model.DescribeImagesResponse;
import software.amazon.awssdk.services.ec2.model.DescribeInstancesRequest;
import software.amazon.awssdk.services.ec2.model.DescribeInstancesResponse;
import software.amazon.awssdk.services.ec2.model.Ec2Exception;
import software.amazon.awssdk.services.ec2.model.Image;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.InstanceStateChange;
import software.amazon.awssdk.services.ec2.model.InstanceStateName;
import software.amazon.awssdk.services.ec2.model.Reservation;
import software.amazon.awssdk.services.ec2.model.StartInstancesRequest;
import software.amazon.awssdk.services.ec2.model.StartInstancesResponse;
import software.amazon.awssdk.services.ec2.model.StateReason;
import software.amazon.awssdk.services.ec2.model.StopInstancesRequest;
import software.amazon.awssdk.services.ec2.model.StopInstancesResponse;
import software.amazon.awssdk.services.servicequotas.ServiceQuotasClient;

/**
 * What moto lacks: states that take time, stale reads, errors, and a new public address at each
 * start. Time passes as instances are described.
 */
final class FakeEc2 implements Ec2Client, AwsAccount {
  private static final int LOOKS_TO_CHANGE = 3;

  final Map<String, Box> boxes = new TreeMap<>();
  final List<List<String>> starts = new ArrayList<>();

  /** By {@code enter}, {@code describe}, {@code images}, {@code start} or {@code stop}. */
  final Map<String, AwsServiceException> errors = new HashMap<>();

  /** The looks after a start that still show the instance as it was. */
  int staleLooks;

  /** Runs as a stop arrives, before it is carried out. */
  Runnable beforeStop = () -> {};

  /** One instance, in a reservation of its own. */
  static final class Box {
    final int number;
    InstanceStateName state;
    String image = "";
    boolean hasPublicAddress = true;
    int looksLeft = LOOKS_TO_CHANGE;
    int boots;
    String refusesStart;
    String refusesStop;
    String fallsBack;
    Instant started = Instant.EPOCH;
    private StateReason reason;
    private Instance stale;
    private int staleLooksLeft;

    Box(int number, InstanceStateName state) {
      this.number = number;
      this.state = state;
    }

    private Instance look() {
      if (staleLooksLeft-- > 0) {
        return stale;
      }
      if (--looksLeft == 0) {
        if (state == PENDING && fallsBack != null) {
          reason = StateReason.builder().code(fallsBack).message(fallsBack).build();
          state = STOPPED;
        } else if (state == PENDING || state == STOPPING) {
          state = state == PENDING ? RUNNING : STOPPED;
        }
      }
      return now();
    }

    private Instance now() {
      return Instance.builder()
          .instanceId("i-" + number)
          .imageId(image)
          .instanceType("p3dn.24xlarge")
          .state(it -> it.name(state))
          .stateReason(reason)
          .launchTime(started.plusSeconds(boots))
          .privateIpAddress("10.0.0." + number)
          .publicIpAddress(
              state == RUNNING && hasPublicAddress ? "192.0.2." + number + boots : null)
          .build();
    }

    private void become(InstanceStateName next) {
      state = next;
      looksLeft = LOOKS_TO_CHANGE;
    }
  }

  /** Its id is {@code i-1}, then {@code i-2} and so on. */
  Box add(InstanceStateName state) {
    var box = new Box(boxes.size() + 1, state);
    boxes.put("i-" + box.number, box);
    return box;
  }

  List<InstanceStateName> states() {
    return boxes.values().stream().map(box -> box.state).toList();
  }

  static AwsServiceException error(String code, int status) {
    return Ec2Exception.builder()
        .statusCode(status)
        .awsErrorDetails(AwsErrorDetails.builder().errorCode(code).errorMessage("No.").build())
        .build();
  }

  /** A page for each reservation. */
  @Override
  public synchronized DescribeInstancesResponse describeInstances(
      DescribeInstancesRequest request) {
    failIfTold("describe");
    var ids = boxes.keySet().stream().filter(request.filters().get(0).values()::contains).toList();
    int page = request.nextToken() == null ? 0 : Integer.parseInt(request.nextToken());
    var answer = DescribeInstancesResponse.builder();
    if (!ids.isEmpty()) {
      answer.reservations(Reservation.builder().instances(boxes.get(ids.get(page)).look()).build());
    }
    return answer.nextToken(page + 1 < ids.size() ? String.valueOf(page + 1) : null).build();
  }

  @Override
  public DescribeImagesResponse describeImages(DescribeImagesRequest request) {
    failIfTold("images");
    var image = Image.builder().name(request.imageIds().get(0)).build();
    return DescribeImagesResponse.builder().images(image).build();
  }

  /** Those before one that refuses are started all the same. */
  @Override
  public synchronized StartInstancesResponse startInstances(StartInstancesRequest request) {
    failIfTold("start");
    starts.add(request.instanceIds());
    for (String id : request.instanceIds()) {
      Box box = boxes.get(id);
      if (box.refusesStart != null) {
        throw error(box.refusesStart, 500);
      } else if (box.state == STOPPING) {
        throw error("IncorrectInstanceState", 400);
      } else if (box.state == STOPPED) {
        box.stale = box.now();
        box.staleLooksLeft = staleLooks;
        box.boots++;
        box.become(PENDING);
      }
    }
    return StartInstancesResponse.builder().build();
  }

  /** One that refuses fails the whole batch. */
  @Override
  public StopInstancesResponse stopInstances(StopInstancesRequest request) {
    failIfTold("stop");
    if (Boolean.TRUE.equals(request.dryRun())) {
      throw error("DryRunOperation", 412);
    }
    beforeStop.run();
    return stopAll(request);
  }

  private synchronized StopInstancesResponse stopAll(StopInstancesRequest request) {
    for (String id : request.instanceIds()) {
      Box box = boxes.get(id);
      if (box == null) {
        throw error("InvalidInstanceID.NotFound", 400);
      } else if (box.refusesStop != null) {
        throw error(box.refusesStop, 400);
      } else if (!List.of(RUNNING, STOPPING, STOPPED).contains(box.state)) {
        throw error("IncorrectInstanceState", 400);
      }
    }
    return StopInstancesResponse.builder()
        .stoppingInstances(request.instanceIds().stream().map(this::stop).toList())
        .build();
  }

  private InstanceStateChange stop(String id) {
    Box box = boxes.get(id);
    var change =
        InstanceStateChange.builder().instanceId(id).previousState(it -> it.name(box.state));
    if (box.state == RUNNING) {
      box.become(STOPPING);
    }
    return change.currentState(it -> it.name(box.state)).build();
  }

  private void failIfTold(String call) {
    if (errors.containsKey(call)) {
      throw errors.get(call);
    }
  }

  @Override
  public Claim.Account enter(Claim.Account account) {
    failIfTold("enter");
    return new Claim.Account("123456789012", "us-east-1");
  }

  @Override
  public Ec2Client ec2() {
    return this;
  }

  @Override
  public ServiceQuotasClient quotas() {
    throw new UnsupportedOperationException();
  }

  @Override
  public Optional<String> parameter(String path) {
    return Optional.empty();
  }

  @Override
  public Optional<Double> listPrice(String type) {
    return Optional.empty();
  }

  @Override
  public String serviceName() {
    return SERVICE_NAME;
  }

  @Override
  public void close() {}
}
