package dev.ratelimit.store;

import dev.ratelimit.policy.RatePeriod;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a refused key again without asking, so that a flood costs Redis almost nothing. Such an answer is at most
 * {@link #TRUSTED_FOR} old, which bounds how late this instance sees another's refund or reset.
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
            LimitState state = charge.state();
            // Any instance may free a slot at any moment, and a local answer is as quick as a cached one.
            if (charge.retryIn > 0 && (taken || !charge.fits) && !charge.limit().slots() && !charge.degraded()) {
                state.refusal = new CachedRefusal(charge.copy(), ticker.micros(), generation.get());
                state.keepFor(charge.retryIn == Charge.NEVER ? TRUSTED_FOR : charge.retryIn);
                state.updateWeight();
                if (refunds(charges) != refundsBefore) {
                    state.refusal = null;
                }
            } else if (state.refusal != null) {
                state.refusal = null;
            }
        }
    }
}
