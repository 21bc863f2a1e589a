package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The engine's decision on some claims, and the means to settle and release what they took. */
public final class Verdict implements Decision {

    private final String name;
    private final List<Standing> standings;
    private final @Nullable Standing decisive;
    private final boolean holds;

    /** The verdicts of policies in shadow mode, which the caller does not wait for. */
    private List<CompletableFuture<Verdict>> shadows = List.of();

    Verdict(String name, List<Standing> standings, boolean taken) {
        this.name = name;
        this.standings = standings;
        this.decisive = decisive(standings);
        this.holds = taken && allowed();
    }

    /** Allows, with no limit to tell of. */
    public static Verdict unlimited(String policy) {
        return new Verdict(policy, List.of(), false);
    }

    /** The standing that a caller is told about, of these. */
    public static @Nullable Standing decisive(List<Standing> standings) {
        Standing top = null;
        for (int i = 0; i < standings.size(); i++) {
            if (top == null || standings.get(i).outranks(top)) {
                top = standings.get(i);
            }
        }
        return top;
    }

    /** A view of standings that other verdicts own: it settles and releases nothing. */
    public static Verdict viewOf(List<Standing> standings) {
        return new Verdict("", standings, false);
    }

    public List<Standing> standings() {
        return standings;
    }

    @Override
    public boolean allowed() {
        return decisive == null || decisive.outcome().fits();
    }

    @Override
    public boolean unavailable() {
        return decisive != null && !decisive.outcome().fits() && !decisive.hasFigures();
    }

    @Override
    public String policy() {
        return decisive == null ? name : decisive.claim().policy().name();
    }

    @Override
    public long limit() {
        return decisive == null ? Long.MAX_VALUE : decisive.limit().capacity();
    }

    @Override
    public long remaining() {
        return decisive == null ? Long.MAX_VALUE : decisive.outcome().remaining();
    }

    @Override
    public Optional<Duration> retryAfter() {
        if (decisive == null || allowed() || decisive.outcome().retryIn() == Outcome.NEVER) {
            return Optional.empty();
        }
        return Optional.of(Duration.of(decisive.outcome().retryIn(), ChronoUnit.MICROS));
    }

    @Override
    public Instant resetAt() {
        return decisive == null
                ? Instant.now()
                : Ticker.instant(decisive.outcome().resetAt());
    }

    @Override
    public void settle(long cost) {
        Engine.checkCost(cost);
        forEachHeld(standing -> standing.settle(cost));
    }

    /** Settles one of its claims. */
    public void settle(Claim claim, long cost) {
        forEachHeld(standing -> {
            if (standing.claim().sharesAllowanceWith(claim)) {
                standing.settle(cost);
            }
        });
    }

    @Override
    public void release() {
        forEachHeld(Standing::release);
    }

    /** Undoes one of its claims, slot and all. */
    public void giveBack(Claim claim) {
        forEachHeld(standing -> {
            if (standing.claim().sharesAllowanceWith(claim)) {
                standing.settle(0);
                standing.release();
            }
        });
    }

    /** Undoes all of them. */
    public void giveBack() {
        settle(0);
        release();
    }

    void attach(List<CompletableFuture<Verdict>> shadowVerdicts) {
        shadows = shadowVerdicts;
    }

    private void forEachHeld(Consumer<Standing> action) {
        if (holds) {
            standings.forEach(action);
        }
        for (CompletableFuture<Verdict> shadow : shadows) {
            var unused = shadow.thenAccept(verdict -> verdict.forEachHeld(action));
        }
    }

    @Override
    public String toString() {
        return (allowed() ? "allowed" : "refused") + " by '" + policy() + "', " + remaining() + " of " + limit()
                + " left";
    }
}
