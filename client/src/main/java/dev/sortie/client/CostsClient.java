package dev.sortie.client;

import dev.sortie.client.Spending.Amount;
import dev.sortie.run.AllocationHandle;
import dev.sortie.run.AllocationHandle.Rate;
import dev.sortie.run.Cost;
import dev.sortie.run.NamedCluster;
import dev.sortie.run.RunRecord;
import dev.sortie.run.Usage;
import dev.sortie.store.Charge;
import dev.sortie.store.CostNote;
import dev.sortie.store.IdleCosts;
import dev.sortie.store.RunFolder;
import dev.sortie.store.StoreFailure;
import dev.sortie.store.internal.DamagedRuns;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** The calls about what machines have cost. They read only the store, and ask no cloud. */
public class CostsClient {
  private final ClientContext context;

  CostsClient(ClientContext context) {
    this.context = context;
  }

  /**
   * A run's final cost, or its cost so far; for a matrix run, that of its children. Empty if none
   * of its machines is billed.
   */
  public Optional<Cost> of(RunRecord run) {
    if (!run.runs().isEmpty()) {
      return run.runs().stream()
          .filter(child -> !child.key().isEmpty())
          .flatMap(child -> of(child).stream())
          .reduce(CostsClient::sum);
    }
    return Optional.ofNullable(run.cost()).or(() -> note(run).map(it -> it.until(Instant.now())));
  }

  /** Adds up ended runs, runs in flight, and the idle time of named clusters. */
  public Spending spending(CostQuery query) {
    var tally = new Tally(query, Instant.now());
    List<RunFolder> unsettled =
        context.index(
            index -> {
              index.settledCharges(tally.firstDay).forEach(tally::add);
              return index.unfinished();
            });
    unsettled.forEach(folder -> addRun(folder, tally));
    for (IdleCosts.Ledger ledger : context.store().idleCosts().all()) {
      ledger.charges().stream()
          .filter(tally::add)
          .forEach(
              it -> tally.idle.merge(ledger.cluster(), amount(ledger.cluster(), it), Amount::plus));
    }
    for (NamedCluster cluster : context.store().clusters()) {
      if (cluster.holder() == null) {
        tally.addRate("", context.store().cluster(cluster.name()).user().orElse(""), rate(cluster));
      }
    }
    return tally.result();
  }

  private void addRun(RunFolder folder, Tally tally) {
    try {
      RunRecord run = folder.record().filter(it -> it.runs().isEmpty()).orElse(null);
      if (run == null) {
        return;
      }
      if (run.cost() != null) {
        Charge.of(run, run.cost(), Objects.requireNonNullElse(run.ended(), tally.now))
            .forEach(tally::add);
        return;
      }
      note(run)
          .ifPresent(
              note -> {
                Charge.of(run, note.until(tally.now), tally.now).forEach(tally::add);
                tally.addRate(run.job(), Objects.requireNonNullElse(run.user(), ""), note.rate());
              });
    } catch (StoreFailure e) {
      DamagedRuns.leaveOut(e, context::notice);
    }
  }

  private Optional<CostNote> note(RunRecord run) {
    return run.hasMachines() ? context.store().folder(run.ref()).costNote() : Optional.empty();
  }

  /** A named cluster's cost at the meter's last look, with its present rate. */
  Optional<ClusterCost> asLastSeen(NamedCluster cluster) {
    Usage usage = context.store().cluster(cluster.name()).usage();
    Rate rate = rate(cluster);
    boolean seen = !usage.equals(Usage.NONE);
    return seen || rate.machines() > 0
        ? Optional.of(
            new ClusterCost(
                usage.cost().nodeHours(),
                seen ? usage.cost().dollars() : null,
                rate.dollarsPerHour(),
                rate.machines(),
                usage.asOf()))
        : Optional.empty();
  }

  /** Between runs its nodes may have powered themselves off, which only the meter's look shows. */
  private Rate rate(NamedCluster cluster) {
    NamedCluster.Holding holding = cluster.holding();
    AllocationHandle machines =
        holding == null || holding.stopped() ? null : holding.estate().allocation();
    if (machines == null || !machines.traits().billed()) {
      return Rate.NONE;
    }
    Usage usage = context.store().cluster(cluster.name()).usage();
    boolean seenOff =
        cluster.holder() == null
            && usage.running().isEmpty()
            && context
                .store()
                .idleCosts()
                .uncountedSince(cluster)
                .filter(it -> !it.isAfter(usage.asOf()))
                .isPresent();
    return seenOff ? Rate.NONE : machines.rate();
  }

  private static Cost sum(Cost one, Cost other) {
    return new Cost(
        one.nodeHours() + other.nodeHours(),
        one.dollars() == null || other.dollars() == null ? null : one.dollars() + other.dollars());
  }

  private static Amount amount(String name, Charge charge) {
    return new Amount(
        name,
        charge.dollars(),
        charge.job().isEmpty() ? charge.dollars() : 0,
        charge.nodeHours(),
        charge.unpricedHours());
  }

  /** Collects what a query asks for. */
  private static final class Tally {
    private final CostQuery query;
    private final Instant now;
    private final LocalDate firstDay;
    private final List<Charge> charges = new ArrayList<>();
    private final Map<String, Amount> idle = new TreeMap<>();
    private double dollarsPerHour;

    Tally(CostQuery query, Instant now) {
      this.query = query;
      this.now = now;
      firstDay =
          query.days() == 0
              ? LocalDate.EPOCH
              : LocalDate.ofInstant(now, ZoneOffset.UTC).minusDays(query.days() - 1L);
    }

    /** Returns whether it counts. */
    boolean add(Charge charge) {
      return wants(charge.job(), charge.user())
          && !charge.day().isBefore(firstDay)
          && charges.add(charge);
    }

    void addRate(String job, String user, Rate rate) {
      if (wants(job, user)) {
        dollarsPerHour += Objects.requireNonNullElse(rate.dollarsPerHour(), 0.0);
      }
    }

    Spending result() {
      Map<String, Amount> jobs = by(Charge::job);
      jobs.remove("");
      return new Spending(
          by(charge -> "total").getOrDefault("total", new Amount("total", 0, 0, 0, 0)),
          dollarsPerHour,
          List.copyOf(by(charge -> charge.day().toString()).values()),
          dearestFirst(jobs),
          dearestFirst(by(Charge::user)),
          dearestFirst(idle));
    }

    private boolean wants(String job, String user) {
      return (query.job().isEmpty() || query.job().equals(job))
          && (query.user().isEmpty() || query.user().equals(user));
    }

    private Map<String, Amount> by(Function<Charge, String> naming) {
      var sums = new TreeMap<String, Amount>();
      for (Charge charge : charges) {
        String name = naming.apply(charge);
        sums.merge(name, amount(name, charge), Amount::plus);
      }
      return sums;
    }

    private static List<Amount> dearestFirst(Map<String, Amount> sums) {
      return sums.values().stream()
          .sorted(
              Comparator.comparingDouble(Amount::dollars)
                  .thenComparingDouble(Amount::nodeHours)
                  .reversed())
          .toList();
    }
  }
}
