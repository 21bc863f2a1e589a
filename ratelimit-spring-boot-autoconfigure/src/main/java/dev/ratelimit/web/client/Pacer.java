package dev.ratelimit.web.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.ratelimit.client.OutgoingCallRefusedException;
import dev.ratelimit.engine.DecisionEvent;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PauseCheck;
import dev.ratelimit.engine.PermitRequest;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.UncountedDecision;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.store.LimitState;
import dev.ratelimit.store.SharedStore;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** Lets a call of any client leave when its policy gives it a turn and no hold is in force. */
public final class Pacer {

    private final Engine engine;
    private final Policy policy;
    private final int ipv6Prefix;
    private final RetryAfterHold hold;

    public Pacer(Engine engine, Policy policy, int ipv6Prefix) {
        this.engine = engine;
        this.policy = policy;
        this.ipv6Prefix = ipv6Prefix;
        this.hold = new RetryAfterHold(engine, policy);
    }

    boolean isOff() {
        return !engine.enabled() || policy.mode() == Mode.OFF;
    }

    /** Whether asking for a turn may run the application's code, as a {@code plan} that calls a bean does. */
    boolean mayBlock() {
        return policy.mayNeedIdentity();
    }

    ClientKey key(@Nullable String text) {
        return Objects.requireNonNullElse(policy.keyNamed(text, ipv6Prefix), ClientKey.GLOBAL);
    }

    /**
     * A call that may leave.
     *
     * @param number its place among this instance's calls for the key
     */
    public record Turn(Reservation reservation, ClientKey key, long number) {}

    /** Completes when the call may leave, or fails with {@link OutgoingCallRefusedException}. It costs 1. */
    CompletableFuture<Turn> turn(ClientKey key, Waiter waiter) {
        return turn(key, List.of(policy.request(key, 1, ExpressionRoot.empty(), engine.keyStates())), waiter);
    }

    /** The same for a call that asks this of any policies, and heeds this one's hold for the key. */
    public CompletableFuture<Turn> turn(ClientKey key, List<PermitRequest> requests, Waiter waiter) {
        return new PendingCall(key, requests, waiter)
                .takeTurn()
                .thenApply(reservation ->
                        new Turn(reservation, key, calls(key).sent.incrementAndGet()));
    }

    /** Completes when later calls will heed the response. */
    public CompletableFuture<Void> heed(Turn turn, int status, HttpHeaders headers) {
        long now = System.currentTimeMillis();
        Duration untilReset = untilReset(turn, RemoteLimit.of(headers, now));
        boolean refused = status == HttpStatus.TOO_MANY_REQUESTS.value();
        Optional<Duration> asked = refused || status == HttpStatus.SERVICE_UNAVAILABLE.value()
                ? RetryAfter.of(headers, now)
                : Optional.empty();
        return hold.extendTo(turn.key, asked.orElse(refused && untilReset.isZero() ? RetryAfter.UNSTATED : untilReset));
    }

    /** The same for a client that has read the headers itself. */
    public CompletableFuture<Void> heed(Turn turn, List<RemoteLimit> limits) {
        return hold.extendTo(turn.key, untilReset(turn, limits));
    }

    private Duration untilReset(Turn turn, List<RemoteLimit> limits) {
        Calls calls = calls(turn.key);
        // An answer that a later call's has overtaken is too old to subtract from.
        boolean latest = calls.answered.accumulateAndGet(turn.number, Math::max) == turn.number;
        long later = latest ? Math.max(0, calls.sent.get() - turn.number) : 0;
        SharedStore shared = engine.sharedStore();
        return limits.stream()
                .filter(limit -> limit.isSpent(later, shared == null ? 1 : shared.instances()))
                .map(RemoteLimit::reset)
                .max(Comparator.naturalOrder())
                .map(RetryAfter::capped)
                .orElse(Duration.ZERO);
    }

    private Calls calls(ClientKey key) {
        return hold.state(key).part(Calls.class, Calls::new);
    }

    /** The numbers of the latest call that was sent for a key, and of the latest that was answered. */
    private static final class Calls implements LimitState.Part {
        final AtomicLong sent = new AtomicLong();
        final AtomicLong answered = new AtomicLong();

        @Override
        public int bytes() {
            return 72;
        }
    }

    private final class PendingCall {

        private final ClientKey key;
        private final List<PermitRequest> requests;
        private final Waiter waiter;
        private final long began = System.nanoTime();

        PendingCall(ClientKey key, List<PermitRequest> requests, Waiter waiter) {
            this.key = key;
            this.requests = requests;
            this.waiter = waiter;
        }

        CompletableFuture<Reservation> takeTurn() {
            PauseCheck pause = policy.mode() == Mode.ENFORCE ? new PauseCheck(policy.name(), hold.check(key)) : null;
            Duration longest = requests.stream()
                    .map(request -> waitLeft(request.policy()))
                    .max(Comparator.naturalOrder())
                    .orElse(Duration.ZERO);
            return waiter.acquire(requests, TimeUnit.MICROSECONDS.convert(longest), pause)
                    .thenCompose(decision -> {
                        if (decision instanceof Reservation turn) {
                            return pause != null && turn.hasWaitedForBookedTurn()
                                    ? unlessHeldMeanwhile(turn)
                                    : completedFuture(turn);
                        }
                        return decision instanceof UncountedDecision uncounted
                                        && uncounted.reason() == UncountedDecision.Reason.PAUSED
                                ? turnAfter(decision.retryAfter().orElseThrow())
                                : failedFuture(new OutgoingCallRefusedException(decision));
                    });
        }

        /** The turn is taken after the hold, so that calls which waited it out together still leave one by one. */
        private CompletableFuture<Reservation> turnAfter(Duration held) {
            return held.compareTo(waitLeft(policy)) > 0
                    ? refuseFor(held)
                    : waiter.sleep(held).thenCompose(slept -> slept ? takeTurn() : refuseFor(held));
        }

        /** A call that went ahead may have met a 429 while this one waited. */
        private CompletableFuture<Reservation> unlessHeldMeanwhile(Reservation turn) {
            return waiter.await(hold.left(key)).thenCompose(held -> {
                if (held.isZero()) {
                    return completedFuture(turn);
                }
                turn.undo();
                return turnAfter(held);
            });
        }

        private CompletableFuture<Reservation> refuseFor(Duration held) {
            policy.state().publish(DecisionEvent.REFUSED, key);
            return failedFuture(new OutgoingCallRefusedException(UncountedDecision.paused(policy.name(), held)));
        }

        private Duration waitLeft(Policy under) {
            return Duration.ofNanos(Math.max(0, under.definition().maxWait().toNanos() - (System.nanoTime() - began)));
        }
    }
}
