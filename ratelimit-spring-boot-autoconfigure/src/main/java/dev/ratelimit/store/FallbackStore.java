package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.Span;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Decides by each policy's {@code on-failure} while Redis cannot. */
public final class FallbackStore implements Store {

    private final Store local;
    private final Store nobody =
            charges -> completedFuture(charges.stream().map(this::undecided).toList());
    private final Ticker ticker;

    public FallbackStore(Store memory, Ticker ticker) {
        this.local = charges -> memory.apply(charges).thenApply(FallbackStore::markLocal);
        this.ticker = ticker;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        return Scatter.apply(charges, charge -> countsLocally(charge) ? local : nobody);
    }

    /** A refund or renewal that comes here is for something that Redis took, and memory knows nothing of. */
    private static boolean countsLocally(Charge charge) {
        return charge.limit().sharing().onFailure() == OnFailure.LOCAL
                && charge.action() != Action.RENEW
                && charge.amount() >= 0;
    }

    private static List<Outcome> markLocal(List<Outcome> outcomes) {
        return outcomes.stream()
                .map(outcome -> outcome.from(Outcome.Source.LOCAL))
                .toList();
    }

    private Outcome undecided(Charge charge) {
        long now = ticker.micros();
        if (charge.action().asks() && charge.neverFits()) {
            return new Outcome(false, 0, 0, Outcome.NEVER, now, now, Outcome.Source.LOCAL, Receipt.NONE);
        }
        if (charge.action().asks() && charge.limit().sharing().onFailure() == OnFailure.CLOSED) {
            return Outcome.refused(0, Span.SECOND, now, Outcome.Source.NONE);
        }
        return Outcome.allowed(charge.limit().capacity(), now, now, Outcome.Source.NONE, Receipt.NONE);
    }
}
