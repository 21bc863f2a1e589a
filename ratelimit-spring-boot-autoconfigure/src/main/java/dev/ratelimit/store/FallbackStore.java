package dev.ratelimit.store;

import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.RatePeriod;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Decides by each policy's {@code on-failure} while Redis cannot. */
public final class FallbackStore implements Store {

    private final Ticker ticker;
    private final Store memory;
    private final Store local = this::countLocally;
    private final Store uncounted = this::answerWithoutCounting;

    public FallbackStore(Ticker ticker) {
        this.ticker = ticker;
        this.memory = new MemoryStore(ticker);
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        return FanOut.apply(charges, charge -> countsLocally(charge) ? local : uncounted);
    }

    /** A refund or renewal that comes here is for something that Redis took, and memory knows nothing of. */
    private static boolean countsLocally(Charge charge) {
        return charge.limit().distribution().onFailure() == OnFailure.LOCAL
                && charge.action() != Action.RENEW
                && charge.amount() >= 0;
    }

    private CompletableFuture<Void> countLocally(List<? extends Charge> charges) {
        memory.apply(charges).join();
        charges.forEach(charge -> charge.source = Charge.Source.LOCAL);
        return DONE;
    }

    private CompletableFuture<Void> answerWithoutCounting(List<? extends Charge> charges) {
        long now = ticker.micros();
        for (Charge charge : charges) {
            if (charge.action().asks() && charge.neverFits()) {
                charge.refuse(0, Charge.NEVER, now, Charge.Source.LOCAL);
            } else if (charge.action().asks() && charge.limit().distribution().onFailure() == OnFailure.CLOSED) {
                charge.refuse(0, RatePeriod.SECOND, now, Charge.Source.NONE);
            } else {
                charge.allow(charge.limit().capacity(), now, now, Charge.Source.NONE, null);
            }
        }
        return DONE;
    }
}
