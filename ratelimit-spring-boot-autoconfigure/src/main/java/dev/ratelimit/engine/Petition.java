package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Span;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * One request's way to a verdict. A bucket books it a turn and it waits for that; under the other algorithms it waits
 * until there should be room and asks again.
 */
final class Petition {

    /** How often to ask for something that others may give back at any moment. */
    private static final long POLL = 20 * Span.MILLISECOND;

    /** The more there are, the less often each asks, so that all together ask at most 5,000 times a second. */
    private static final long POLL_PER_WAITER = 200;

    /** How long to wait for contested permits; several rounds of password checks fit in it. */
    private static final long CONTEST_WAIT = 3 * Span.SECOND;

    private final Store store;
    private final Slots slots;
    private final List<Claim> claims;
    private final Predicate<Claim> contested;

    private List<Charge> charges = List.of();
    private boolean waiting;
    private long waitingSince;

    Petition(Store store, Slots slots, List<Claim> claims, Predicate<Claim> contested) {
        this.store = store;
        this.slots = slots;
        this.claims = claims;
        this.contested = contested;
    }

    /** Blocks. The work after each answer is done on the caller's thread, to keep it off the one that reads Redis. */
    Verdict decide(WaitingRoom room) {
        while (true) {
            Verdict verdict = take(room.answerTo(ask(Action.TAKE)));
            long pause = pause(verdict, room);
            if (pause == 0) {
                return verdict;
            }
            if (!room.sleep(pause)) {
                return withoutWaiting(verdict);
            }
            if (verdict.allowed()) {
                return verdict;
            }
        }
    }

    CompletableFuture<Verdict> decideAsync(WaitingRoom room) {
        return decideAtOnce().thenCompose(verdict -> {
            long pause = pause(verdict, room);
            CompletableFuture<Void> later = pause == 0 ? null : room.hold(pause);
            if (later == null) {
                return completedFuture(pause == 0 ? verdict : withoutWaiting(verdict));
            }
            return later.thenCompose(due -> verdict.allowed() ? completedFuture(verdict) : decideAsync(room));
        });
    }

    /** The first answer, with no waiting. */
    CompletableFuture<Verdict> decideAtOnce() {
        return ask(Action.TAKE).thenApply(this::take);
    }

    Verdict peek() {
        return verdict(ask(Action.PEEK).join(), false);
    }

    /** The nanoseconds since it was first told to wait. */
    long waitedNanos() {
        return waiting ? System.nanoTime() - waitingSince : 0;
    }

    private CompletableFuture<List<Outcome>> ask(Action action) {
        charges = new ArrayList<>(claims.size());
        for (int c = 0; c < claims.size(); c++) {
            Claim claim = claims.get(c);
            for (int l = 0; l < claim.limits().size(); l++) {
                Limit limit = claim.limits().get(l);
                long patience = limit.booksTurns() ? patience(claim) : 0;
                charges.add(
                        new Charge(action, limit, claim.caller().key(), limit.slots() ? 1 : claim.cost(), patience, 0));
            }
        }
        return charges.isEmpty() ? completedFuture(List.of()) : store.apply(charges);
    }

    private long patience(Claim claim) {
        return Math.max(0, claim.policy().maxWait().toNanos() - waitedNanos()) / 1_000;
    }

    private Verdict take(List<Outcome> outcomes) {
        Verdict verdict = verdict(outcomes, true);
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).limit().slots() && verdict.allowed()) {
                verdict.standings().get(i).hold(slots);
            }
        }
        return verdict;
    }

    private Verdict verdict(List<Outcome> outcomes, boolean taken) {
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
        return new Verdict(claims.isEmpty() ? "" : claims.get(0).policy().name(), standings, taken);
    }

    /** How long until its booked turn, or until it is worth asking again; zero if the verdict stands as it is. */
    private long pause(Verdict verdict, WaitingRoom room) {
        long pause = 0;
        for (int i = 0; i < charges.size(); i++) {
            Standing standing = verdict.standings().get(i);
            if (verdict.allowed()) {
                pause = Math.max(pause, standing.outcome().delay());
            } else if (!standing.outcome().fits()) {
                pause = Math.max(pause, untilWorthAsking(standing, room));
            }
        }
        if (pause == 0 || pause == Outcome.NEVER) {
            return 0;
        }
        if (!waiting) {
            waiting = true;
            waitingSince = System.nanoTime();
        }
        return pause;
    }

    /** Never, if that is longer than the limit's policy waits. */
    private long untilWorthAsking(Standing standing, WaitingRoom room) {
        long wait = standing.outcome().retryIn();
        if (wait == Outcome.NEVER || !standing.hasFigures()) {
            return Outcome.NEVER;
        }
        if (waitedNanos() / 1_000 < CONTEST_WAIT && contested.test(standing.claim())) {
            return poll(room);
        }
        long patience = patience(standing.claim());
        if (standing.limit().slots()) {
            return patience > 0 ? Math.min(poll(room), patience) : Outcome.NEVER;
        }
        return wait <= patience && !standing.limit().booksTurns() ? wait : Outcome.NEVER;
    }

    private static long poll(WaitingRoom room) {
        return Math.max(POLL, POLL_PER_WAITER * room.occupants());
    }

    /** It may not wait after all, so a booked turn is given back and becomes a refusal. */
    private Verdict withoutWaiting(Verdict verdict) {
        if (!verdict.allowed()) {
            return verdict;
        }
        verdict.giveBack();
        List<Outcome> outcomes = verdict.standings().stream()
                .map(Standing::outcome)
                .map(each -> each.delay() == 0 ? each : Outcome.refused(0, each.delay(), each.at(), each.source()))
                .toList();
        return verdict(outcomes, false);
    }
}
