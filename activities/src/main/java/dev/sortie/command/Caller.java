package dev.sortie.command;

import dev.sortie.api.StepFailure;
import dev.sortie.api.Transport;
import dev.sortie.command.internal.LoginWait;
import dev.sortie.job.Durations;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gets one activity's requests through to a node, over any number of lost connections. */
public final class Caller {
  /** A try that seems to take longer was spent with this worker frozen or asleep. */
  private static final Duration LONGEST_TRY = Duration.ofSeconds(30);

  private static final Duration LOGIN_LOOKS = Duration.ofSeconds(1);

  private final Link link;
  private final int rank;
  private final Duration patience;
  private final boolean firstContact;
  private final Consumer<String> onTrouble;
  private final @Nullable LoginWait loginWait;
  private volatile Duration withoutLogin = Duration.ZERO;
  private volatile @Nullable String boot;
  private volatile @Nullable String lost;

  private interface Try<T> {
    Link.Reply<T> make() throws IOException, ShellSession.Refusal;
  }

  /**
   * Makes a caller for one activity.
   *
   * @param patience how long to try in vain before the node is given up
   * @param firstContact whether a refused login is final. Later on it may be a reboot's doing
   * @param onTrouble told why, once for each spell without contact
   */
  public Caller(
      Link link, int rank, Duration patience, boolean firstContact, Consumer<String> onTrouble) {
    this(link, rank, patience, firstContact, onTrouble, null);
  }

  private Caller(
      Link link,
      int rank,
      Duration patience,
      boolean firstContact,
      Consumer<String> onTrouble,
      @Nullable LoginWait loginWait) {
    this.loginWait = loginWait;
    this.link = link;
    this.rank = rank;
    this.patience = patience;
    this.firstContact = firstContact;
    this.onTrouble = onTrouble;
  }

  /** For what is not worth waiting for: it gives a silent node up at once, and tells nobody. */
  public static Caller inPassing(Link link, int rank) {
    return new Caller(link, rank, Duration.ZERO, false, why -> {});
  }

  /** This one, for a spell in which the node is expected to be away. */
  public Caller waitingAtLeast(Duration longer) {
    return new Caller(
        link,
        rank,
        longer.compareTo(patience) > 0 ? longer : patience,
        false,
        why -> {},
        loginWait);
  }

  /** This one, but a login that has expired is waited for, and does not make the node lost. */
  public Caller waitingForLogins(LoginWait wait) {
    return new Caller(link, rank, patience, firstContact, onTrouble, wait);
  }

  /** How long it has waited for logins in all. A time limit on its work should not count that. */
  public Duration timeWithoutLogin() {
    return withoutLogin;
  }

  /** Whether the node has been given up. */
  public boolean lost() {
    return lost != null;
  }

  /** Why it has been given up. It follows "It". */
  public Optional<String> whyLost() {
    return Optional.ofNullable(lost);
  }

  /** The boot id that came with the latest reply. */
  public Optional<String> lastBoot() {
    return Optional.ofNullable(boot);
  }

  public String askBoot() throws StepFailure {
    return call(Request.here(List.of("tell_boot")), true);
  }

  /** The same, but a node that has spoken just now is not asked. */
  public String currentBoot() throws StepFailure {
    Optional<String> fresh = link.freshBoot();
    fresh.ifPresent(it -> boot = it);
    return fresh.isPresent() ? fresh.get() : askBoot();
  }

  /**
   * Makes a request that may hold its shell for a moment. It is told whether it may, and only one
   * at a time does.
   */
  <T> T callLingering(Function<Boolean, Request<T>> request) throws StepFailure {
    boolean may = link.lingering().tryAcquire();
    try {
      return call(request.apply(may), true);
    } finally {
      if (may) {
        link.lingering().release();
      }
    }
  }

  String text(List<String> words) throws StepFailure {
    return call(new Request<>(() -> words, null, ShellSession::text), true);
  }

  <T> T call(Request<T> request, boolean queue) throws StepFailure {
    return call(() -> link.ask(request, queue));
  }

  /** See {@code follow} in {@code follow.sh}. */
  Subscription subscribe(List<String> arguments) throws StepFailure {
    return call(() -> link.subscribe(arguments));
  }

  private <T> T call(Try<T> once) throws StepFailure {
    Duration before = withoutLogin;
    boolean answered = false;
    try {
      T value = insist(once);
      answered = true;
      return value;
    } finally {
      if (loginWait != null && !withoutLogin.equals(before)) {
        loginWait.isOver(answered);
      }
    }
  }

  private <T> T insist(Try<T> once) throws StepFailure {
    Duration inVain = Duration.ZERO;
    Duration before = withoutLogin;
    int tries = 0;
    while (lost == null) {
      long began = System.nanoTime();
      try {
        var reply = once.make();
        boot = reply.boot();
        return reply.value();
      } catch (ShellSession.Refusal e) {
        throw failure(String.valueOf(e.getMessage()));
      } catch (IOException e) {
        Threads.checkInterrupt(e);
        String why = Objects.requireNonNullElse(e.getMessage(), e.toString());
        if (e instanceof MachineGone) {
          throw giveUp("is gone: " + why);
        }
        if (firstContact && e instanceof Transport.Refused) {
          throw failure(why);
        }
        if (loginWait != null && e instanceof AccessRefused it && !it.timeToRenew().isZero()) {
          Duration limit = Collections.max(List.of(it.timeToRenew(), patience));
          if (withoutLogin.minus(before).compareTo(limit) >= 0) {
            throw giveUp("got no new login for %s: %s".formatted(Durations.format(limit), why));
          }
          withoutLogin = withoutLogin.plus(since(began)).plus(LOGIN_LOOKS);
          loginWait.goesOn(why);
          Threads.pause(LOGIN_LOOKS.toMillis());
          inVain = Duration.ZERO;
          continue;
        }
        // The first try may only have met a shell that had died long before.
        if (++tries > 1) {
          if (tries == 2) {
            onTrouble.accept(why);
          }
          Threads.pause(Math.min(100L * tries, 1000));
        }
        inVain = inVain.plus(since(began));
        if (tries > 1 && inVain.compareTo(patience) >= 0) {
          String howLong = patience.isZero() ? "" : " for " + Durations.format(patience);
          lost = "could not be reached" + howLong + ": " + why;
        }
      }
    }
    throw giveUp(lost);
  }

  private static Duration since(long began) {
    return Collections.min(List.of(Duration.ofNanos(System.nanoTime() - began), LONGEST_TRY));
  }

  /** Takes the node for lost. The reason goes on from "It". */
  public NodeFailure giveUp(String reason) {
    lost = reason;
    return failure(firstContact ? "it " + reason : "the node is lost. It " + reason);
  }

  NodeFailure failure(String message) {
    return new NodeFailure(rank, message, System.nanoTime(), lost());
  }
}
