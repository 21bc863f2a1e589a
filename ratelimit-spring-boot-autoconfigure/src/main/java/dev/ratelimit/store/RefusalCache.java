package dev.ratelimit.store;

import dev.ratelimit.policy.RatePeriod;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a refused key again without asking, so that a flood costs Redis almost nothing. Such an answer is at most
 * {@link #TRUSTED_FOR} old, which bounds how late this instance sees another's refund or reset. While Redis is unusable
 * it stands until its wait ends: the fallback starts from zero, and would hand a spent key a fresh allowance.
 */
final class RefusalCache implements Store {

    static final long TRUSTED_FOR = 250 * RatePeriod.MILLISECOND;

    private final Store store;
    private final Ticker ticker;
    private final AtomicInteger generation = new AtomicInteger();

    RefusalCache(Store store, Ticker ticker) {
        this.store = store;
        this.ticker = ticker;
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        if (charges.get(0).action() == Action.RESET) {
            charges.forEach(charge -> charge.state().forgetRefusal());
        }
        if (charges.get(0).action() != Action.TAKE) {
            return store.apply(charges);
        }
        if (refuseFromCache(charges)) {
            return DONE;
        }
        // A request that has waited may have outlived its key's state.
        charges.forEach(Charge::refreshState);
        int refunds = refunds(charges);
        CompletableFuture<Void> answer = store.apply(charges);
        if (answer != DONE) {
            return answer.thenRun(() -> learn(charges, refunds));
        }
        learn(charges, refunds);
        return DONE;
    }

    void forget() {
        generation.incrementAndGet();
    }

    private @Nullable CachedRefusal cached(Charge charge) {
        CachedRefusal refusal = charge.state().refusal;
        return refusal != null && refusal.generation() == generation.get() ? refusal : null;
    }

    private static int refunds(List<? extends Charge> charges) {
        int sum = 0;
        for (int i = 0; i < charges.size(); i++) {
            sum += charges.get(i).state().refunds();
        }
        return sum;
    }

    /** False unless some limit has just refused the same; also if an older refusal might mean a longer wait. */
    private boolean refuseFromCache(List<? extends Charge> charges) {
        boolean refused = false;
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            CachedRefusal refusal = cached(charge);
            long now = refusal == null ? 0 : ticker.micros();
            if (refusal == null || !refusal.bars(charge, now)) {
                charge.allow(Long.MAX_VALUE, 0, 0, Charge.Source.UNASKED, null);
            } else if (refusal.answers(charge, now)) {
                refusal.refuse(charge, now);
                refused = true;
            } else {
                return false;
            }
        }
        return refused;
    }

    private void learn(List<? extends Charge> charges, int refundsBefore) {
        boolean taken = Charge.allFit(charges);
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            if (charge.limit().slots()) {
                // Any instance may free a slot at any moment.
                continue;
            }
            if (charge.degraded()) {
                refuseDespiteOutage(charge, charges);
            } else if (charge.retryIn > 0 && (taken || !charge.fits)) {
                remember(charge);
                if (refunds(charges) != refundsBefore) {
                    charge.state().refusal = null;
                }
            } else {
                forgetIfOutdated(charge);
            }
        }
    }

    private void remember(Charge charge) {
        LimitState state = charge.state();
        state.refusal = CachedRefusal.of(charge, ticker.micros(), generation.get(), cached(charge));
        state.keepFor(charge.retryIn == Charge.NEVER ? TRUSTED_FOR : charge.retryIn);
        state.updateWeight();
    }

    /** The key may have room again through another instance's refund or reset. */
    private static void forgetIfOutdated(Charge charge) {
        CachedRefusal refusal = charge.state().refusal;
        if (refusal != null && charge.remaining + charge.amount() >= refusal.amount()) {
            charge.state().refusal = null;
        }
    }

    private void refuseDespiteOutage(Charge charge, List<? extends Charge> all) {
        long now = ticker.micros();
        for (CachedRefusal refusal = cached(charge); refusal != null; refusal = refusal.cheapest()) {
            if (refusal.bars(charge, now)) {
                FanOut.undo(all);
                refusal.refuse(charge, now);
                return;
            }
        }
    }
}
