package dev.ratelimit.store;

import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.RatePeriod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Counts without waiting for the shared store: it goes on from each key's last reading, and writes the usage there
 * later, exactly once. That serves an outage, under each policy's {@code on-failure}, and {@code consistency:
 * eventual}.
 */
final class WriteBehindStore implements SharedStore.Listener {

    private static final long REPORT_MILLIS = 5;

    private final SharedStore shared;
    private final KeyStates states;
    private final Backlog backlog;
    private final Map<String, UsageShare> sharesByLimit = new ConcurrentHashMap<>();
    private final Store local = this::decideLocally;
    private final Store remote = this::send;
    private final AtomicBoolean flushDue = new AtomicBoolean();

    private volatile @Nullable ScheduledExecutorService timer;

    WriteBehindStore(SharedStore shared, KeyStates states) {
        this.shared = shared;
        this.states = states;
        this.backlog = new Backlog(shared, this, states);
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        boolean takes = charges.get(0).action() == Action.TAKE;
        boolean eventual = takes;
        boolean recovering = false;
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            eventual &= charge.limit().distribution().consistency() == Consistency.EVENTUAL;
            recovering |= usageOf(charge).isRecovering(shared);
        }
        if (takes && recovering) {
            return FanOut.apply(charges, charge -> usageOf(charge).isRecovering(shared) ? local : remote);
        }
        if (charges.get(0).action() == Action.RESET) {
            return reset(charges);
        }
        return eventual && admitUnreported(charges) ? DONE : send(charges);
    }

    private CompletableFuture<Void> send(List<? extends Charge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            backlog.send(usageOf(charges.get(i)));
        }
        return shared.apply(charges, this);
    }

    private CompletableFuture<Void> reset(List<? extends Charge> charges) {
        charges.forEach(charge -> usageOf(charge).forget(Long.MAX_VALUE));
        return shared.apply(charges, this).thenRun(() -> {
            for (Charge charge : charges) {
                if (!charge.degraded()) {
                    states.notices()
                            .publish(new Notice(
                                    charge.limit().name(), charge.state().digest(), charge.at));
                }
            }
        });
    }

    private SharedUsage usageOf(Charge charge) {
        LimitState state = charge.state();
        List<DataLoss> losses = shared.losses();
        SharedUsage usage = state.shared;
        if (usage == null) {
            UsageShare ofPolicy = sharesByLimit.computeIfAbsent(state.name(), name -> new UsageShare());
            int seen = losses.isEmpty() ? 0 : losses.get(losses.size() - 1).number();
            return state.create(() -> state.shared, () -> state.shared = new SharedUsage(charge, this, ofPolicy, seen));
        }
        usage.catchUp(losses);
        return usage;
    }

    private boolean admitUnreported(List<? extends Charge> charges) {
        long now = shared.now();
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            if (!shared.isUsable(charge.state().digest()) || !usageOf(charge).admitUnreported(charge, now)) {
                charges.subList(0, i).forEach(taken -> taken.sendRefund(taken.amount()));
                return false;
            }
            backlog.add(usageOf(charge));
        }
        flushSoon();
        return true;
    }

    @Override
    public void onReading(Charge charge, CounterState reading) {
        if (charge.limit().isBan()) {
            // Without the store, the instance's own list of bans decides.
            return;
        }
        long mattersFor = reading.expiresAt(charge.limit(), charge.at) - charge.at;
        usageOf(charge).remember(charge, reading);
        charge.state().keepFor(mattersFor);
        charge.state().updateWeight();
    }

    @Override
    public CompletableFuture<Void> onUnanswered(List<? extends Charge> charges, CompletableFuture<List<Charge>> late) {
        Action action = charges.get(0).action();
        if (action.asks()) {
            // What the caller is told is counted here, so whatever the store took as well goes back.
            var unused = late.thenAccept(results -> {
                if (!results.isEmpty()) {
                    FanOut.undo(results);
                }
            });
            return decideLocally(charges);
        }
        long now = shared.now();
        for (int i = 0; i < charges.size(); i++) {
            int position = i;
            Charge charge = charges.get(i);
            charge.allow(charge.limit().capacity(), now, now, Charge.Source.LOCAL, null);
            if (isUnsentDebt(charge, late)) {
                // Summed like other local usage, or a long outage would keep one write for each request.
                usageOf(charge).decide(charge, now, true);
                queue(usageOf(charge), charge);
            } else if (action != Action.RESET) {
                writeLater(
                        charge,
                        late.thenApply(
                                results -> results.stream().skip(position).findFirst()),
                        now);
            }
        }
        return DONE;
    }

    private static boolean isUnsentDebt(Charge charge, CompletableFuture<List<Charge>> late) {
        return charge.action() == Action.SETTLE
                && charge.amount() > 0
                && !(charge instanceof PendingWrite.Attempt)
                && late.isDone()
                && late.join().isEmpty();
    }

    private void writeLater(Charge charge, CompletableFuture<Optional<Charge>> late, long now) {
        SharedUsage usage = usageOf(charge);
        if (charge instanceof Restoration restoration) {
            usage.restoreLater(restoration);
            queue(usage, charge);
            return;
        }
        // A renewal is the release of one slot and the use of another.
        boolean renews = charge.action() == Action.RENEW;
        PendingWrite write = charge instanceof PendingWrite.Attempt attempt
                ? attempt.write
                : usage.hold(charge, renews ? -charge.amount() : charge.amount(), now);
        charge.issuer = write;
        if (renews) {
            Charge next = new Charge(Action.SETTLE, charge.limit(), charge.state(), charge.amount());
            usage.decide(next, now, true);
            charge.issuer = next.issuer;
        }
        var unused = late.thenAccept(result -> {
            write.resolve(result.orElse(null));
            if (renews) {
                result.ifPresent(renewed -> renewed.sendRefund(renewed.amount()));
            }
            queue(usage, charge);
        });
    }

    private CompletableFuture<Void> decideLocally(List<? extends Charge> charges) {
        long now = shared.now();
        boolean takes = charges.get(0).action() == Action.TAKE;
        charges.forEach(charge -> decideLocally(charge, now, false));
        for (int i = 0; takes && i < charges.size() && Charge.allFit(charges); i++) {
            decideLocally(charges.get(i), now, true);
            if (!charges.get(i).fits) {
                charges.subList(0, i).forEach(taken -> taken.sendRefund(taken.amount()));
            }
        }
        return DONE;
    }

    private void decideLocally(Charge charge, long now, boolean keep) {
        OnFailure onFailure = charge.limit().distribution().onFailure();
        SharedUsage usage = usageOf(charge);
        usage.decide(charge, now, keep && onFailure == OnFailure.LOCAL);
        // Under every setting, a key that is known to be spent stays refused. A slot may be free at any moment.
        if (onFailure == OnFailure.LOCAL
                || charge.neverFits()
                || (!charge.fits && !charge.limit().slots())) {
            queue(usage, charge);
        } else if (onFailure == OnFailure.CLOSED) {
            charge.refuse(0, RatePeriod.SECOND, now, Charge.Source.NONE);
        } else {
            charge.allow(charge.limit().capacity(), now, now, Charge.Source.NONE, null);
        }
    }

    private void queue(SharedUsage usage, Charge charge) {
        if (usage.hasUnsent()) {
            usage.state.keepFor(Math.max(charge.limit().period().micros(), charge.resetAt - charge.at));
            usage.state.updateWeight();
            backlog.add(usage);
            if (shared.isUsable(usage.state.digest())) {
                flushSoon();
            }
        }
    }

    /** Without a timer, writes leave only with {@link #flush}. */
    void flushOn(ScheduledExecutorService scheduler) {
        timer = scheduler;
    }

    private void flushSoon() {
        ScheduledExecutorService scheduler = timer;
        if (scheduler != null && !flushDue.get() && flushDue.compareAndSet(false, true)) {
            try {
                var unused = scheduler.schedule(
                        () -> {
                            flushDue.set(false);
                            flush();
                        },
                        REPORT_MILLIS,
                        TimeUnit.MILLISECONDS);
            } catch (RejectedExecutionException stopping) {
                // Closing flushes once more.
            }
        }
    }

    /** Writes some of the backlog, and tells whether more is ready. */
    boolean flush() {
        boolean more = backlog.flush();
        if (more) {
            flushSoon();
        }
        return more;
    }
}
