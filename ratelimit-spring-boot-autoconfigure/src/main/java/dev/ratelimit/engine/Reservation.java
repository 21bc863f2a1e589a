package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.expression.Outcome;
import dev.ratelimit.key.ClientKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The holds of one request or call, over all the stages that it passes. It has one for each policy and key, gives them
 * back if a later stage refuses, and ends them when the work ends. It is also the {@link Decision} that the application
 * sees.
 *
 * <p>Stages run one after another, though not always on one thread, and the end can come on any. The lists are replaced
 * and never changed.
 */
public final class Reservation extends CountedDecision {

    private final Engine engine;
    private List<Hold> held;

    /** The latest hold of each policy among the annotated calls that its work has made. */
    private List<Hold> nested = List.of();

    /** Whether {@code refund-when} is to be applied after the work has ended. */
    private boolean awaitsStatus;

    /** Its figures; null while they are simply those of its holds. */
    private @Nullable List<LimitStatus> shown;

    /** The request itself, and any work that may outlast it. */
    private int workers = 1;

    /** The stage that is being decided without a thread. */
    private @Nullable Acquisition deciding;

    private boolean ofRequest;

    public static Reservation ofRequest(Engine engine) {
        Reservation reservation = new Reservation(engine);
        reservation.ofRequest = true;
        return reservation;
    }

    boolean isOfRequest() {
        return ofRequest;
    }

    public Reservation(Engine engine) {
        this(engine, List.of());
    }

    Reservation(Engine engine, List<Hold> held) {
        super(List.of());
        this.engine = engine;
        this.held = held;
    }

    /**
     * Takes a stage's permits, all or nothing. It blocks for at most the store's deadline and the policies' {@code
     * max-wait}.
     *
     * @param contested whether a key's permits are held by requests that may soon give them back, so that a provisional
     *     request should wait a little
     * @return itself if the stage is allowed, and else a refusal that holds nothing and never changes
     */
    public Decision acquire(List<PermitRequest> requests, @Nullable Predicate<ClientKey> contested) {
        return engine.observed(stage(requests, contested).decide());
    }

    /** Completes on one of the limiter's own threads, which the caller must leave before it runs anybody else's code. */
    public CompletableFuture<Decision> acquireAsync(
            List<PermitRequest> requests, @Nullable Predicate<ClientKey> contested) {
        return decideAsync(stage(requests, contested));
    }

    CompletableFuture<Decision> decideAsync(Acquisition stage) {
        synchronized (this) {
            deciding = stage;
        }
        return stage.decideAsync();
    }

    /** Leaves out what an earlier stage has paid, and gives back the earlier holds that these requests correct. */
    private synchronized Acquisition stage(List<PermitRequest> requests, @Nullable Predicate<ClientKey> contested) {
        List<PermitRequest> unpaid = held.isEmpty() ? requests : new ArrayList<>(requests);
        List<Hold> corrected = List.of();
        for (Hold earlier : held) {
            PermitRequest later = requests.stream()
                    .filter(earlier.request()::hasSamePolicyAndKey)
                    .findAny()
                    .orElse(null);
            if (later != null && earlier.request().isEquivalentTo(later)) {
                earlier.standInFor(later);
                unpaid.remove(later);
            } else if (later != null || earlier.request().isProvisional()) {
                corrected = concat(corrected, List.of(earlier));
                undo(earlier);
            }
        }
        return new Acquisition(engine.decisionParts(), this, unpaid, Long.MAX_VALUE, contested, corrected);
    }

    /** Takes the holds of a stage that is allowed. */
    synchronized void add(List<Hold> holds) {
        deciding = null;
        shown = shown == null && held.isEmpty() ? null : merged(figures(), LimitStatus.of(holds));
        held = concat(held, holds);
        if (workers == 0) {
            // The request ended while this was being decided.
            holds.forEach(Hold::release);
        }
    }

    /** Lets its work settle the holds of an annotated call that it has made, whose figures stand in for none of its own. */
    public void include(Reservation call) {
        List<Hold> added = call.holds();
        synchronized (this) {
            if (LimitStatus.of(held).isEmpty()) {
                shown = merged(figures(), LimitStatus.of(added));
            }
            if (workers > 0) {
                Predicate<Hold> replaced = earlier ->
                        added.stream().anyMatch(later -> later.policy().sharesUsageWith(earlier.policy()));
                nested.stream().filter(replaced).forEach(hold -> hold.keepForRequest(false));
                added.forEach(hold -> hold.keepForRequest(true));
                nested = concat(without(nested, replaced), added);
            }
        }
    }

    private synchronized List<Hold> holds() {
        return held;
    }

    /** The most telling of each limit's. */
    private static List<LimitStatus> merged(List<LimitStatus> earlier, List<LimitStatus> later) {
        Map<String, LimitStatus> byLimit = new LinkedHashMap<>();
        for (LimitStatus each : concat(earlier, later)) {
            byLimit.merge(each.limit().name(), each, (known, added) -> known.outranks(added) ? known : added);
        }
        return later.isEmpty() ? earlier : List.copyOf(byLimit.values());
    }

    /** The list is replaced whenever they change. */
    @Override
    public synchronized List<LimitStatus> figures() {
        if (shown == null && !held.isEmpty()) {
            shown = LimitStatus.of(held);
        }
        return shown == null ? List.of() : shown;
    }

    /** A refusal's figures take the place of its own. */
    public synchronized void hideFigures() {
        shown = List.of();
    }

    /** Makes the holds so far final, but for {@code refund-when}: the work that they pay for has been done. */
    public synchronized void confirm() {
        held.forEach(hold -> hold.confirmed = true);
    }

    /** Gives back all that is not confirmed: the request has been refused after all. */
    public synchronized void undo() {
        held.forEach(this::undo);
        hideFigures();
    }

    private void undo(Hold hold) {
        if (!hold.confirmed) {
            shown = without(figures(), status -> status.hold == hold);
            held = without(held, hold::equals);
            hold.undo();
        }
    }

    /** Whether time has passed since the store's last answer. */
    public boolean hasWaitedForBookedTurn() {
        return figures().stream().anyMatch(status -> status.receipt().delay() > 0);
    }

    /** Whether anything is left to do at the end: a slot to release, or a refund to consider. */
    public synchronized boolean awaitsEnd() {
        for (int i = 0; i < held.size(); i++) {
            if (held.get(i).hasSlot() || held.get(i).request().isRefundable()) {
                return true;
            }
        }
        return false;
    }

    /** Whether {@code refund-when} will be evaluated for any hold. */
    public boolean isRefundable() {
        List<Hold> all = holds();
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).request().isRefundable()) {
                return true;
            }
        }
        return false;
    }

    /** Evaluates {@code refund-when} on the result, and gives back the cost where it is true. */
    public void applyRefundWhen(Outcome outcome) {
        for (Hold hold : holds()) {
            if (hold.request().isRefundable()) {
                hold.request().root().useOutcome(outcome);
                if (hold.policy().refunds(hold.request())) {
                    hold.settle(0);
                } else {
                    hold.settleAsReserved();
                }
            }
        }
    }

    /** The work has failed, and {@link #applyRefundWhen} will follow once a status has been chosen. */
    public synchronized void awaitStatus() {
        awaitsStatus = true;
    }

    /** Nobody waits any longer for the stage that is being decided, so it stops waiting for its turn. */
    public void abandon() {
        Acquisition stage;
        synchronized (this) {
            stage = deciding;
        }
        if (stage != null) {
            stage.abandon();
        }
    }

    /** Keeps the holds, even past the request's end, until a matching {@link #workEnded}. */
    public synchronized void workBegan() {
        workers++;
    }

    /** Ends the holds once the request and all of its work have ended. */
    public synchronized void workEnded() {
        if (--workers == 0) {
            release();
            nested.forEach(hold -> hold.keepForRequest(false));
        }
    }

    /** A hold that {@code refund-when} has yet to judge stays reserved. */
    @Override
    public synchronized void release() {
        for (int i = 0; i < held.size(); i++) {
            Hold hold = held.get(i);
            if (!hold.request().isRefundable() || (workers == 0 && !awaitsStatus)) {
                hold.release();
            } else {
                hold.freeSlot();
            }
        }
    }

    /** Frees what it holds under {@code concurrency: adaptive}, where a long, idle connection would look like load. */
    public synchronized void releaseAdaptive() {
        held.stream().filter(hold -> hold.policy().definition().adaptive()).forEach(Hold::release);
    }

    @Override
    public synchronized void settle(long cost) {
        Costs.check(cost);
        Predicate<Hold> unpriced =
                hold -> !hold.policy().hasCost() && hold.request().basis() != PermitRequest.Basis.NAMED;
        List<Hold> priced = without(held.stream().allMatch(unpriced) ? nested : held, unpriced);
        for (Hold hold : priced) {
            settle(
                    hold,
                    Costs.inProportion(
                            cost, priced.get(0).request().cost(), hold.request().cost()));
        }
    }

    @Override
    public synchronized void settle(String policy, long cost) {
        Costs.check(cost);
        String name = engine.policyName(policy);
        List<Hold> own = without(held, hold -> !hold.policy().name().equals(name));
        for (Hold hold :
                own.isEmpty() ? without(nested, hold -> !hold.policy().name().equals(name)) : own) {
            settle(hold, cost);
        }
    }

    private static void settle(Hold hold, long cost) {
        hold.policy().state().noteSettledByCode();
        hold.settle(cost);
    }

    @Override
    public boolean allowed() {
        return true;
    }

    @Override
    public synchronized String policy() {
        return figures().isEmpty() && !held.isEmpty() ? held.get(0).policy().name() : super.policy();
    }

    private static <T> List<T> without(List<T> all, Predicate<T> test) {
        return all.isEmpty() ? all : all.stream().filter(test.negate()).toList();
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        if (first.isEmpty() || second.isEmpty()) {
            return first.isEmpty() ? second : first;
        }
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
