package dev.sortie.rig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.ec2.model.Filter;
import software.amazon.awssdk.services.ec2.model.TagDescription;

/**
 * Stands before moto. Each call passes through the layers, the one added last first. Each of
 * Sortie's is also held against the API's model and {@code deploy/iam-policy.json}, and closing the
 * proxy fails if they do not allow one. A test makes its own calls as the user {@code user}.
 */
public final class AwsProxy implements AutoCloseable {
  private static final String REQUEST_HEADERS =
      "(?i)Authorization|Content-(Type|Encoding)|If-None-Match|Range|X-Amz-.*";
  private static final String S3_REPLY_HEADERS = "(?i)Content-(Length|Range)|ETag|X-Amz-meta-.*";

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Layer> layers = new CopyOnWriteArrayList<>();
  private final List<Call> calls = new CopyOnWriteArrayList<>();
  private final Map<String, IamPolicy> enforced = new ConcurrentHashMap<>();
  private final RequestAudit audit = new RequestAudit(this::tagsInMoto);
  private final Moto moto;
  private final String upstream;
  private final HttpServer server;

  /** Changes a call, answers it, or lets it through. */
  public interface Layer {
    Reply handle(Call call, Function<Call, Reply> next);
  }

  /**
   * One request.
   *
   * @param user its access key
   * @param action such as {@code RunInstances}; the path for what is no call to an API
   * @param params those of EC2's query protocol, which a layer may change
   */
  public record Call(
      String user, String action, Map<String, String> params, String body, HttpExchange exchange) {
    /** The values of the params whose names match. */
    public List<String> all(String pattern) {
      return params.entrySet().stream()
          .filter(it -> it.getKey().matches(pattern))
          .map(Map.Entry::getValue)
          .toList();
    }

    /** The tags that it gives to the first kind of thing that it makes. */
    public Map<String, String> tags() {
      var tags = new TreeMap<String, String>();
      for (int i = 1; params.containsKey("TagSpecification.1.Tag." + i + ".Key"); i++) {
        tags.put(
            params.get("TagSpecification.1.Tag." + i + ".Key"),
            params.get("TagSpecification.1.Tag." + i + ".Value"));
      }
      return tags;
    }

    /** That it is signed for. */
    public String region() {
      return header("Authorization").replaceFirst(".*Credential=(?:[^/]*/){2}([^/]*).*", "$1");
    }

    /** Empty if it has none. */
    String header(String name) {
      return Objects.toString(exchange.getRequestHeaders().getFirst(name), "");
    }

    Call without(String pattern) {
      var fewer = new TreeMap<>(params);
      fewer.keySet().removeIf(name -> name.matches(pattern));
      return new Call(user, action, fewer, body, exchange);
    }
  }

  /** An answer. */
  public record Reply(int status, String body) {
    /** The connection is closed with no answer. */
    public static final Reply DROPPED = new Reply(0, "");

    public static Reply ok(Call call, String xml) {
      return new Reply(200, "<%sResponse>%s</%1$sResponse>".formatted(call.action(), xml));
    }

    /** In the forms of both EC2 and STS. */
    public static Reply error(int status, String code) {
      return error(status, code, "So the proxy says.");
    }

    static Reply error(int status, String code, String message) {
      String error = "<Error><Code>%s</Code><Message>%s</Message></Error>".formatted(code, message);
      return new Reply(status, "<Response><Errors>%s</Errors>%<s</Response>".formatted(error));
    }

    public List<String> texts(String element) {
      return Pattern.compile("<%s>([^<]*)<".formatted(element))
          .matcher(body)
          .results()
          .map(it -> it.group(1))
          .distinct()
          .toList();
    }
  }

  /**
   * It listens on every interface of this JVM's network, which has no way out, so that lab nodes
   * reach it.
   */
  public AwsProxy(Moto moto) throws IOException {
    Needs.that(Boolean.getBoolean("sortie.isolated"), "root and network namespaces");
    this.moto = moto;
    layers.add(new DoctorGaps(moto));
    upstream = moto.variables().get("AWS_ENDPOINT_URL");
    server = HttpServer.create(new InetSocketAddress(0), 0);
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    server.start();
  }

  public int port() {
    return server.getAddress().getPort();
  }

  /**
   * What a shell exports to be this user. Every address that Sortie might ask is this machine's
   * own.
   */
  public Map<String, String> variables(String user) {
    String url = "http://127.0.0.1:" + port();
    return Map.of(
        "AWS_ENDPOINT_URL",
        url,
        "AWS_REGION",
        Moto.REGION,
        "AWS_ACCESS_KEY_ID",
        user,
        "AWS_SECRET_ACCESS_KEY",
        "secret-of-" + user,
        "AWS_EC2_METADATA_DISABLED",
        "true",
        "SORTIE_CHECKIP_URL",
        url + "/checkip",
        "SORTIE_NODE_METADATA_URL",
        "http://127.0.0.1:1338");
  }

  /** Closing the result takes the layer away. */
  public AutoCloseable add(Layer layer) {
    layers.add(0, layer);
    return () -> layers.remove(layer);
  }

  /** Answers, in moto's place, the calls of this action for which the function has an answer. */
  public AutoCloseable answer(String action, Function<Call, Reply> answer) {
    return add(
        (call, next) ->
            Optional.of(call)
                .filter(it -> it.action().equals(action))
                .map(answer)
                .orElseGet(() -> next.apply(call)));
  }

  /** Until the result is closed, what the policy denies this user is refused as AWS refuses it. */
  public AutoCloseable enforce(String user, IamPolicy policy) {
    enforced.put(user, policy);
    return () -> enforced.remove(user);
  }

  /** Fails for the requests since the last call that the model or the policy does not allow. */
  public void assertRequestsWereAllowed() {
    List<String> violations = audit.takeViolations();
    if (!violations.isEmpty()) {
      throw new AssertionError(
          "AWS would refuse these, by its API's model or by deploy/iam-policy.json:\n"
              + String.join("\n", violations));
    }
  }

  public List<Call> calls(String user) {
    return calls.stream().filter(call -> call.user().equals(user)).toList();
  }

  public List<Call> calls(String user, String action) {
    return calls(user).stream().filter(call -> call.action().equals(action)).toList();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
    assertRequestsWereAllowed();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Call call = read(exchange);
      calls.add(call);
      Reply reply =
          call.header("Authorization").isEmpty() ? pass(call, List.copyOf(layers)) : judge(call);
      if (!reply.equals(Reply.DROPPED)) {
        byte[] body = reply.body().getBytes(ISO_8859_1);
        exchange.sendResponseHeaders(reply.status(), body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
      }
    } catch (RuntimeException | AssertionError e) {
      LoggerFactory.getLogger(AwsProxy.class).error("a layer failed", e);
    }
  }

  /** Curl is a job's own command, with credentials that were forwarded to it. */
  private Reply judge(Call call) {
    var request = ApiRequest.of(call);
    if (!call.user().equals("user") && !call.header("User-Agent").startsWith("curl/")) {
      audit.check(request);
      IamPolicy policy =
          enforced.getOrDefault(call.user(), request.isDryRun() ? audit.shipped() : null);
      Optional<Reply> refusal = policy == null ? Optional.empty() : audit.refusal(request, policy);
      if (refusal.isPresent()) {
        return refusal.get();
      }
    }
    audit.rememberPlacementGroup(request);
    // Ec2Gaps would carry a dry run out.
    return pass(
        call,
        layers.stream().filter(it -> !(request.isDryRun() && it instanceof Ec2Gaps)).toList());
  }

  private Map<String, String> tagsInMoto(String id) {
    synchronized (client) {
      return Moto.REGIONS.stream()
          .flatMap(
              region ->
                  moto
                      .ec2(region)
                      .describeTags(
                          request ->
                              request.filters(
                                  Filter.builder().name("resource-id").values(id).build()))
                      .tags()
                      .stream())
          .collect(Collectors.toMap(TagDescription::key, TagDescription::value));
    }
  }

  private Reply pass(Call call, List<Layer> rest) {
    return rest.isEmpty()
        ? forward(call)
        : rest.get(0).handle(call, next -> pass(next, rest.subList(1, rest.size())));
  }

  private static Call read(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1);
    var params = ApiRequest.form(body.startsWith("Action=") ? body : "");
    var headers = exchange.getRequestHeaders();
    String other =
        Objects.toString(headers.getFirst("X-Amz-Target"), exchange.getRequestURI().getPath());
    return new Call(
        Objects.toString(headers.getFirst("Authorization"), "")
            .replaceFirst(".*Credential=([^/]*).*", "$1"),
        params.getOrDefault("Action", other.replaceFirst("^\\w+\\.", "")),
        params,
        body,
        exchange);
  }

  private Reply forward(Call call) {
    String body =
        call.params().isEmpty()
            ? call.body()
            : call.params().entrySet().stream()
                .map(it -> it.getKey() + "=" + URLEncoder.encode(it.getValue(), UTF_8))
                .collect(Collectors.joining("&"));
    var request =
        HttpRequest.newBuilder(URI.create(upstream + call.exchange().getRequestURI()))
            .method(
                call.exchange().getRequestMethod(),
                HttpRequest.BodyPublishers.ofString(body, ISO_8859_1));
    call.exchange().getRequestHeaders().keySet().stream()
        .filter(name -> name.matches(REQUEST_HEADERS))
        .forEach(name -> request.header(name, call.header(name)));
    // Moto's state is not safe against calls side by side.
    synchronized (client) {
      var response =
          client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString(ISO_8859_1)).join();
      var reply = new Reply(response.statusCode(), response.body());
      if (call.header("Authorization").contains("/s3/")) {
        response.headers().map().entrySet().stream()
            .filter(it -> it.getKey().matches(S3_REPLY_HEADERS))
            .forEach(it -> call.exchange().getResponseHeaders().put(it.getKey(), it.getValue()));
      } else {
        audit.rememberMade(ApiRequest.of(call), reply);
      }
      return reply;
    }
  }
}
