package dev.sortie.relay.internal;

import dev.sortie.api.StepFailure;
import dev.sortie.command.NodeFiles;
import dev.sortie.command.Threads;
import dev.sortie.run.internal.Names;
import dev.sortie.session.EachNode;
import dev.sortie.shell.internal.ShellFiles;
import dev.sortie.store.Event;
import dev.sortie.store.RunFolder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Has nodes pass a transfer's data on to each other, in a pipeline. See {@code relay.sh}, and
 * {@code upload.sh} for what a transfer is.
 *
 * <p>The caller checks the data's hash on each node, and ends the transfer there, which withdraws
 * the node's key or listener. It also supplies the nodes that were not reached.
 */
public final class Relay {
  /** Below sshd's default {@code MaxStartups}. */
  private static final int FAN_OUT = 8;

  private static final int LONGEST_CHAIN = 32;
  private static final long SMALLEST_CHAINED = 16_000_000;

  /** A node that takes longer to answer the worker may have had to be reached anew. */
  private static final Duration PROMPT = Duration.ofSeconds(3);

  private static final String SCRIPT =
      ShellFiles.withoutComments(Relay.class, "/dev/sortie/steps/sshkeys/blocks.sh", "relay.sh");

  private final RunFolder run;
  private final String transfer;
  private final long size;
  private final List<NodeFiles> holders = new ArrayList<>();
  private final Set<NodeFiles> offering = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> supplied = new CompletableFuture<>();

  /** Gets all of the data to the first node. */
  public interface Supply {
    void run() throws StepFailure;
  }

  private enum Way {
    SSH,
    LISTENER;

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }

    /** What the run's folder remembers once this way has led nowhere. */
    String failed() {
      return "no-relay-by-" + word();
    }
  }

  private enum Outcome {
    WHOLE,
    UNDER_WAY,
    STUCK,
    UNANSWERED
  }

  private record Group(NodeFiles holder, List<NodeFiles> takers) {}

  private record Take(NodeFiles holder, NodeFiles taker, String ticket) {}

  /** For one {@link #spread}. */
  public Relay(RunFolder run, String transfer, long size) {
    this.run = run;
    this.transfer = transfer;
    this.size = size;
  }

  /**
   * The next nodes take the data from the first while that is still being supplied. A repeated call
   * goes on from what each node has.
   *
   * @return the nodes that have all of it
   * @throws StepFailure only the supply's
   */
  public List<NodeFiles> spread(List<NodeFiles> nodes, Supply supply) throws StepFailure {
    List<Way> ways =
        Stream.of(Way.values())
            .filter(way -> run.recall(way.failed(), Boolean.class).isEmpty())
            .toList();
    if (ways.isEmpty()) {
      return List.of();
    }
    holders.add(nodes.get(0));
    Future<List<NodeFiles>> passing =
        Threads.POOL.submit(() -> passOn(ways, nodes.subList(1, nodes.size())));
    try {
      supply.run();
      supplied.complete(null);
      List<NodeFiles> left = Threads.join(passing, StepFailure.class);
      if (!left.isEmpty()) {
        String text =
            "the files go from the worker to each node that cannot get them from another: %s. To send them only once, let the nodes reach each other by SSH, or on any port with python3 or perl"
                .formatted(Names.some(left.stream().map(it -> it.node().label()).toList()));
        run.journal().tryToAdd(Event.notice(Event.NO_NODE, text));
      }
      return List.copyOf(holders);
    } finally {
      passing.cancel(true);
    }
  }

  /** Returns the nodes that no way has served. */
  private List<NodeFiles> passOn(List<Way> ways, List<NodeFiles> nodes) throws StepFailure {
    List<NodeFiles> left = nodes;
    for (Way way : ways) {
      left = passOn(way, new ArrayDeque<>(left));
    }
    // The caller may withdraw only the offers of the nodes that have the data.
    EachNode.map(
        left.stream().filter(offering::contains).toList(), node -> call(node, "", "withdraw"));
    return left;
  }

  /**
   * In a pipeline a node's failure may be that of a node before it. So after any failure the nodes
   * take only from those that have all of the data, and a node that fails then is left.
   */
  private List<NodeFiles> passOn(Way way, Deque<NodeFiles> waiting) throws StepFailure {
    var left = new ArrayList<NodeFiles>();
    boolean piped = true;
    while (!waiting.isEmpty()) {
      boolean coming = !supplied.isDone();
      List<Group> groups = piped ? pipeline(waiting) : assign(holders, FAN_OUT, waiting);
      List<Take> takes =
          EachNode.map(groups, group -> offer(way, group)).stream().flatMap(List::stream).toList();
      List<Outcome> outcomes = EachNode.map(takes, take -> take(way, take, coming));
      for (int i = 0; i < takes.size(); i++) {
        NodeFiles taker = takes.get(i).taker();
        switch (outcomes.get(i)) {
          case WHOLE -> holders.add(taker);
          case UNDER_WAY -> waiting.add(taker);
          case STUCK, UNANSWERED -> (piped ? waiting : left).add(taker);
        }
      }
      if (outcomes.stream().allMatch(Outcome.UNANSWERED::equals)) {
        if (holders.size() == 1 && isTheWaysFault(takes)) {
          run.remember(way.failed(), Boolean.class, true);
        }
        break;
      }
      piped &= !outcomes.contains(Outcome.STUCK) && !outcomes.contains(Outcome.UNANSWERED);
    }
    left.addAll(waiting);
    return left;
  }

  /**
   * Each node passes the data on while it arrives. A chain uses each link once, and a tree twice,
   * but each further hop adds a delay.
   */
  private List<Group> pipeline(Deque<NodeFiles> waiting) {
    int fanOut = size >= SMALLEST_CHAINED && waiting.size() <= LONGEST_CHAIN ? 1 : 2;
    var groups = new ArrayList<Group>();
    for (List<NodeFiles> level = holders; !waiting.isEmpty(); ) {
      List<Group> next = assign(level, fanOut, waiting);
      groups.addAll(next);
      level = next.stream().flatMap(group -> group.takers().stream()).toList();
    }
    return groups;
  }

  /** Takes as many of the waiting nodes as the givers can serve, and shares them out evenly. */
  private static List<Group> assign(List<NodeFiles> givers, int fanOut, Deque<NodeFiles> waiting) {
    List<Group> groups =
        givers.stream()
            .limit(waiting.size())
            .map(holder -> new Group(holder, new ArrayList<>()))
            .toList();
    for (int i = 0; i < groups.size() * fanOut && !waiting.isEmpty(); i++) {
      groups.get(i % groups.size()).takers().add(waiting.remove());
    }
    return groups;
  }

  /** It is not if data has got through before, or if a node is, or has just been, away. */
  private boolean isTheWaysFault(List<Take> takes) {
    Instant limit = Instant.now().plus(PROMPT);
    try {
      WorkerSupply.received(holders.get(0), transfer, size);
      return EachNode.map(takes, take -> WorkerSupply.received(take.taker(), transfer, size))
              .stream()
              .allMatch(bytes -> bytes == 0)
          && Instant.now().isBefore(limit);
    } catch (StepFailure e) {
      return false;
    }
  }

  /** The tickets are empty where the holder cannot make the offer. */
  private List<Take> offer(Way way, Group group) {
    NodeFiles holder = group.holder();
    offering.add(holder);
    int count = group.takers().size();
    String[] tickets =
        call(holder, "", "offer", way.word(), Integer.toString(count), holder.node().ip())
            .split("\0", -1);
    var takes = new ArrayList<Take>();
    for (int i = 0; i < count; i++) {
      takes.add(new Take(holder, group.takers().get(i), tickets.length > count ? tickets[i] : ""));
    }
    return takes;
  }

  private Outcome take(Way way, Take take, boolean coming) {
    String address = take.holder().node().ip();
    String reply =
        take.ticket().isEmpty()
            ? ""
            : call(take.taker(), take.ticket(), "take", way.word(), Long.toString(size), address);
    if (!reply.endsWith(" answered\n")) {
      return Outcome.UNANSWERED;
    }
    String[] words = reply.split(" ", -1);
    long after = Long.parseLong(words[1]);
    if (after >= size) {
      return Outcome.WHOLE;
    }
    return coming || after > Long.parseLong(words[0]) ? Outcome.UNDER_WAY : Outcome.STUCK;
  }

  /** Empty after a failure. If that is the node's own, the caller meets it again. */
  private String call(NodeFiles node, String input, String... arguments) {
    String folder = node.transferFolder(transfer);
    String mark = "mark=sortie-transfer-" + DigestUtils.sha256Hex(folder).substring(0, 16) + "\n";
    var words =
        new ArrayList<>(List.of("relay", folder, Long.toString(size), mark + SCRIPT, input));
    words.addAll(List.of(arguments));
    try {
      return node.call(words);
    } catch (StepFailure e) {
      return "";
    }
  }
}
