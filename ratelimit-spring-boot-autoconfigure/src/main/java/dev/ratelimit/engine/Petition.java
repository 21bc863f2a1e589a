package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Span;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One request's way to a verdict. A bucket books it a turn and it waits for that; under the other algorithms it waits
 * until there should be room and asks again.
 */
final class Petition {

    /** How often to ask for something that others may give back at any moment. */
    private static final long POLL = 20 * Span.MILLISECOND;

    /** How long to wait for contested permits; several rounds of password checks fit in it. */
    private static final long CONTEST_WAIT = 3 * Span.SECOND;

    private final Store store;
    private final Slots slots;
    private final List<Claim> claims;
    private final @Nullable WaitingRoom room;
    private final Predicate<Claim> contested;

    private long waited;

    /** With no room it never waits, as a shadow must not. */
    Petition(Store store, Slots slots, List<Claim> claims, @Nullable WaitingRoom room, Predicate<Claim> contested) {
        this.store = store;
        this.slots = slots;
        this.claims = claims;
        this.room = room;
        this.contested = contested;
    }

    /** Microseconds spent waiting on purpose. */
    long waited() {
        return waited;
    }

    CompletableFuture<Verdict> ask(Action action) {
        List<Charge> charges = charges(action);
        if (charges.isEmpty()) {
            return completedFuture(Verdict.unlimited(
                    claims.isEmpty() ? "" : claims.get(0).policy().name()));
        }
        return store.apply(charges).thenCompose(outcomes -> {
            Verdict verdict = verdict(charges, outcomes, action == Action.TAKE);
            if (action != Action.TAKE) {
                return completedFuture(verdict);
            }
            return verdict.allowed() ? awaitTurn(verdict, charges, outcomes) : askAgain(verdict);
        });
    }

    private List<Charge> charges(Action action) {
        List<Charge> charges = new ArrayList<>(claims.size() + 1);
        for (int c = 0; c < claims.size(); c++) {
            Claim claim = claims.get(c);
            for (int l = 0; l < claim.limits().size(); l++) {
                Limit limit = claim.limits().get(l);
                long amount = limit.slots() && action.asks() ? 1 : claim.cost();
                long patience = limit.booksTurns() ? patience(claim) : 0;
                charges.add(new Charge(action, limit, claim.caller().key(), amount, patience, 0));
            }
        }
        return charges;
    }

    private long patience(Claim claim) {
        return Math.max(0, claim.policy().maxWait().toNanos() / 1_000 - waited);
    }

    private Verdict verdict(List<Charge> charges, List<Outcome> outcomes, boolean taken) {
        List<Standing> standings = new ArrayList<>(charges.size());
        for (int c = 0; c < claims.size(); c++) {
            Claim claim = claims.get(c);
            for (int l = 0; l < claim.limits().size(); l++) {
                int position = standings.size();
                Outcome outcome =
                        claim.live().terms().withEndOfBlock(claim.caller().key(), outcomes.get(position));
                standings.add(new Standing(claim, charges.get(position), outcome));
            }
        }
        return new Verdict("", standings, taken);
    }

    private CompletableFuture<Verdict> awaitTurn(Verdict verdict, List<Charge> charges, List<Outcome> outcomes) {
        long delay = 0;
        for (int i = 0; i < outcomes.size(); i++) {
            delay = Math.max(delay, outcomes.get(i).delay());
            if (charges.get(i).limit().slots()) {
                verdict.standings().get(i).hold(slots);
            }
        }
        if (delay == 0 || room == null) {
            return completedFuture(verdict);
        }
        CompletableFuture<Void> turn = room.hold(delay);
        if (turn != null) {
            waited += delay;
            return turn.thenApply(due -> verdict);
        }
        verdict.giveBack();
        return completedFuture(
                verdict(charges, outcomes.stream().map(Petition::withoutWaiting).toList(), false));
    }

    private static Outcome withoutWaiting(Outcome booked) {
        long wait = booked.delay();
        return wait == 0
                ? booked
                : new Outcome(false, 0, 0, wait, booked.at(), booked.at() + wait, booked.source(), Receipt.NONE);
    }

    private CompletableFuture<Verdict> askAgain(Verdict refusal) {
        long pause = 0;
        for (Standing standing : refusal.standings()) {
            if (!standing.outcome().fits()) {
                pause = Math.max(pause, pause(standing));
            }
        }
        CompletableFuture<Void> later = pause == Outcome.NEVER || room == null ? null : room.hold(pause);
        if (later == null) {
            return completedFuture(refusal);
        }
        long pausedAt = System.nanoTime();
        return later.thenCompose(due -> {
            waited += (System.nanoTime() - pausedAt) / 1_000;
            return ask(Action.TAKE);
        });
    }

    /** How long until this limit is worth asking again, or never if that is longer than its policy waits. */
    private long pause(Standing standing) {
        long wait = standing.outcome().retryIn();
        if (wait == Outcome.NEVER || !standing.hasFigures()) {
            return Outcome.NEVER;
        }
        if (waited < CONTEST_WAIT && contested.test(standing.claim())) {
            return POLL;
        }
        long patience = patience(standing.claim());
        if (standing.limit().slots()) {
            return patience > 0 ? Math.min(POLL, patience) : Outcome.NEVER;
        }
        return wait <= patience && !standing.limit().booksTurns() ? wait : Outcome.NEVER;
    }
}
