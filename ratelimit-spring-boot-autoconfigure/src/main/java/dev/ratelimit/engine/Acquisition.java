package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.Decision;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.RefusalCache;
import dev.ratelimit.store.Store;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One stage of one call, from what it asks of its policies to the decision. Its methods are its steps, in order: the
 * gates, the limits in force, one call to the store, any wait for a turn, and the holds or the refusal.
 *
 * <p>A caller that blocks runs every step on its own thread. Otherwise each step goes on where the last one ended.
 */
final class Acquisition {

    /** What all of an engine's acquisitions share. {@code refusals} is null where the store is as quick as a cache. */
    record Parts(
            Store store,
            @Nullable RefusalCache refusals,
            CallerLimits limits,
            Holds holds,
            Bans bans,
            RefusalReview review,
            ShadowDecisions shadows,
            DecisionReporter reporter,
            LatencySampler latency,
            WaitQueues queues) {}

    private final Parts parts;
    private final Reservation reservation;
    private final long maxWait;
    private final @Nullable Predicate<ClientKey> contested;

    /** The holds of earlier stages that this one replaces, for which the request has been counted as allowed. */
    private final List<Hold> corrected;

    private List<PermitRequest> requests;
    private List<Hold> holds = List.of();
    private List<Charge> charges = List.of();
    private int refundsBefore;
    private long askedAt = LatencySampler.UNTIMED;
    private @Nullable PauseCheck pauseCheck;
    private @Nullable Wait wait;
    private @Nullable Decision decision;

    /** Null for a caller that blocks. */
    private @Nullable CompletableFuture<Decision> result;

    private @Nullable CompletableFuture<Boolean> abandoned;

    /** {@code maxWait} is the caller's own bound, below the policies'. */
    Acquisition(
            Parts parts,
            Reservation reservation,
            List<PermitRequest> requests,
            long maxWait,
            @Nullable Predicate<ClientKey> contested,
            List<Hold> corrected) {
        this.parts = parts;
        this.reservation = reservation;
        this.requests = requests;
        this.maxWait = maxWait;
        this.contested = contested;
        this.corrected = corrected;
    }

    Acquisition unlessPaused(@Nullable PauseCheck check) {
        pauseCheck = check;
        return this;
    }

    /** Takes over a blocking call's one charge, which the store has refused. */
    Decision refused(Hold hold, List<Receipt> receipts, int refundsBeforeAsking) {
        holds = List.of(hold);
        charges = List.of(receipts.get(0).charge());
        refundsBefore = refundsBeforeAsking;
        refuse(receipts);
        return requireNonNull(decision);
    }

    Decision decide() {
        checkGates();
        while (decision == null) {
            afterPause(requireNonNull(wait).sleep());
        }
        return decision;
    }

    CompletableFuture<Decision> decideAsync() {
        result = new CompletableFuture<>();
        checkGates();
        return result;
    }

    void abandon() {
        abandoned().complete(true);
    }

    private synchronized CompletableFuture<Boolean> abandoned() {
        if (abandoned == null) {
            abandoned = new CompletableFuture<>();
        }
        return abandoned;
    }

    /** Turns away a caller that is banned or shed, which needs neither its limits nor the store. */
    private void checkGates() {
        boolean mustLookUp = false;
        List<PermitRequest> all = requests;
        for (int i = 0; i < all.size(); i++) {
            PermitRequest request = all.get(i);
            boolean shadow = request.policy().mode() == Mode.SHADOW;
            Receipt ban = shadow ? null : parts.bans.refusalOf(request);
            if (ban != null) {
                refuseForBan(parts.holds.of(request), ban);
                return;
            }
            if (request.policy().sheds(request)) {
                // The waits vary, or all who were shed would return together.
                Duration later = Duration.ofSeconds(ThreadLocalRandom.current().nextLong(1, 6));
                UncountedDecision shed =
                        UncountedDecision.refusing(request, UncountedDecision.Reason.OVERLOADED, later);
                parts.reporter.turnedAway(shed, request);
                if (!shadow) {
                    finish(shed);
                    return;
                }
                requests = requests.stream()
                        .filter(other -> !other.equals(request))
                        .toList();
            }
            mustLookUp |= parts.limits.mustLookUp(request);
        }
        if (mustLookUp) {
            screenBeforeLookUp();
        } else {
            makeHolds();
        }
    }

    /** A caller that another limit is refusing must not reach the database with each key that it invents. */
    private void screenBeforeLookUp() {
        holds = requests.stream()
                .filter(request -> !parts.limits.mustLookUp(request))
                .map(parts.holds::of)
                .filter(hold -> !hold.isShadow() && parts.reporter.hasLatelyRefused(hold))
                .toList();
        if (holds.isEmpty()) {
            lookUp();
            return;
        }
        then(answerTo(Action.PEEK), receipts -> {
            if (receipts.stream()
                    .anyMatch(each ->
                            !each.fits() && each.retryIn() > each.charge().maxWait())) {
                refuse(receipts);
            } else {
                lookUp();
            }
        });
    }

    private void lookUp() {
        then(
                CompletableFuture.allOf(
                        requests.stream().map(parts.limits::lookUp).toArray(CompletableFuture<?>[]::new)),
                over -> makeHolds());
    }

    private void makeHolds() {
        holds = new ArrayList<>(requests.size());
        for (int i = 0; i < requests.size(); i++) {
            Hold hold = parts.holds.of(requests.get(i));
            holds.add(hold);
            if (hold.awaitsProvider()
                    && hold.policy().definition().distribution().onFailure() == OnFailure.CLOSED
                    && !hold.isShadow()) {
                UncountedDecision unknown = UncountedDecision.refusing(
                        hold.request(), UncountedDecision.Reason.LIMITS_UNKNOWN, Duration.ofSeconds(1));
                parts.reporter.turnedAway(unknown, hold.request());
                finish(unknown);
                return;
            }
        }
        askedAt = parts.latency.start();
        ask();
    }

    private void ask() {
        then(answerTo(Action.TAKE), this::answered);
    }

    /** From the cache if it has just refused the same, and otherwise from the store. */
    private CompletableFuture<List<Receipt>> answerTo(Action action) {
        charges = charges(action);
        List<Receipt> known =
                charges.isEmpty() ? List.of() : parts.refusals == null ? null : parts.refusals.find(charges);
        if (known != null) {
            return completedFuture(known);
        }
        refundsBefore = RefusalCache.refunds(charges);
        return parts.store.apply(charges, result == null);
    }

    /** The charges of the enforced holds, in order, then the looks at stored bans, and last any at a pause. */
    private List<Charge> charges(Action action) {
        if (holds.size() == 1
                && pauseCheck == null
                && holds.get(0).size() == 1
                && !holds.get(0).isShadow()
                && !parts.bans.mustAskStore(holds.get(0))) {
            return List.of(holds.get(0).charge(0, action, mayWait(holds.get(0))));
        }
        List<Charge> all = new ArrayList<>();
        for (Hold hold : holds) {
            for (int index = 0; !hold.isShadow() && index < hold.size(); index++) {
                all.add(hold.charge(index, action, mayWait(hold)));
            }
        }
        for (Hold hold : holds) {
            if (parts.bans.mustAskStore(hold)) {
                all.add(parts.bans.check(hold.request(), action));
            }
        }
        if (pauseCheck != null && action == Action.TAKE) {
            all.add(pauseCheck.charge());
        }
        return all;
    }

    private long mayWait(Hold hold) {
        long longest = Math.min(maxWait, hold.policy().maxWait());
        return wait == null ? longest : Math.max(0, longest - wait.waited());
    }

    private void answered(List<Receipt> receipts) {
        parts.latency.stop(charges.isEmpty() ? LatencySampler.UNTIMED : askedAt);
        askedAt = LatencySampler.UNTIMED;
        boolean allowed = Receipt.allFit(receipts);
        distribute(receipts);
        if (allowed) {
            // A booked turn can be further off than a slot lives, so the holds begin before any wait.
            for (int i = 0; i < holds.size(); i++) {
                if (!holds.get(i).isShadow()) {
                    holds.get(i).grant(reservation);
                }
            }
        } else {
            parts.store.giveBack(receipts);
        }
        if (pauseCheck != null && !receipts.get(receipts.size() - 1).fits()) {
            finish(UncountedDecision.paused(
                    pauseCheck.policy(),
                    Duration.of(receipts.get(receipts.size() - 1).retryIn(), ChronoUnit.MICROS)));
            return;
        }
        if (wait == null && Wait.isPossible(receipts, contested)) {
            wait = new Wait(parts.queues.of(reservation, result == null), contested);
        }
        if (wait != null && wait.plan(holds, receipts)) {
            if (result != null) {
                then(wait.schedule(abandoned()), this::afterPause);
            }
        } else if (allowed) {
            allow(receipts);
        } else {
            refuse(receipts);
        }
    }

    private void distribute(List<Receipt> receipts) {
        for (int i = 0, from = 0; i < holds.size(); i++) {
            Hold hold = holds.get(i);
            if (!hold.isShadow()) {
                hold.answer(hold.size() == receipts.size() ? receipts : receipts.subList(from, from + hold.size()));
                from += hold.size();
            }
        }
    }

    /** If it could not wait after all, a booked turn is given back and becomes a refusal. */
    private void afterPause(boolean slept) {
        List<Receipt> receipts = requireNonNull(wait).receipts();
        boolean booked = Receipt.allFit(receipts);
        if (slept && booked) {
            allow(receipts);
        } else if (slept) {
            ask();
        } else {
            if (booked) {
                holds.forEach(Hold::undo);
            }
            distribute(receipts.stream()
                    .map(each -> booked && each.delay() > 0
                            ? Receipt.refused(each.charge(), each.source(), 0, each.delay(), each.at())
                            : each)
                    .toList());
            finishRefused();
        }
    }

    private void allow(List<Receipt> receipts) {
        if (parts.refusals != null) {
            parts.refusals.learn(charges, receipts, refundsBefore);
        }
        for (int i = 0; i < holds.size(); i++) {
            Hold hold = holds.get(i);
            if (hold.isShadow()) {
                parts.shadows.decide(hold, reservation);
            } else {
                hold.beginWork();
                parts.reporter.allowed(hold, !isCorrection(hold));
            }
        }
        reservation.add(holds);
        finish(reservation);
    }

    private boolean isCorrection(Hold hold) {
        return !corrected.isEmpty()
                && corrected.stream().anyMatch(earlier -> earlier.policy().sharesUsageWith(hold.policy()));
    }

    private void refuse(List<Receipt> receipts) {
        distribute(receipts);

        for (int i = 0; i < holds.size(); i++) {
            Receipt ban = Bans.refusalAmong(receipts, holds.get(i));
            if (ban != null) {
                refuseForBan(holds.get(i), ban);
                return;
            }
        }
        // A refusal from the cache has been reviewed already.
        if (receipts.get(0).source() == Receipt.Source.CACHE || receipts.get(0).source() == Receipt.Source.UNASKED) {
            finishRefused();
            return;
        }
        then(parts.review.review(holds, receipts), reviewed -> {
            distribute(reviewed);
            if (parts.refusals != null) {
                parts.refusals.learn(charges, reviewed, refundsBefore);
            }
            finishRefused();
        });
    }

    private void refuseForBan(Hold hold, Receipt ban) {
        LimitStatus banned = new LimitStatus(hold, ban);
        parts.reporter.refused(banned);
        finish(new CountedDecision(List.of(banned)));
    }

    private void finishRefused() {
        for (int i = 0; i < holds.size(); i++) {
            if (!holds.get(i).isShadow()) {
                parts.reporter.refused(holds.get(i));
            }
        }
        finish(new CountedDecision(LimitStatus.of(holds)));
    }

    private void finish(Decision made) {
        decision = made;
        if (result != null) {
            result.complete(made);
        }
    }

    /** Goes on once this has completed. */
    private <T> void then(CompletableFuture<T> awaited, Consumer<T> next) {
        CompletableFuture<Decision> pending = result;
        if (pending == null || awaited.isDone()) {
            next.accept(awaited.join());
        } else {
            var unused = awaited.thenAccept(next).exceptionally(failure -> {
                pending.completeExceptionally(failure);
                return null;
            });
        }
    }
}
