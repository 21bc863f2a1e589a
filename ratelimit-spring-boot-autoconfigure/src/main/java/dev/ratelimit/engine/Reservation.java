package dev.ratelimit.engine;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Decision;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one request or call has been charged, over all the stages that it passes. It charges a policy and key once,
 * gives charges back if a later stage refuses, and settles and releases them at the end. It is also the {@link
 * Decision} that the application sees.
 *
 * <p>Stages run one after another, though not always on one thread, and the end can come on any. The lists are replaced
 * and never changed.
 */
public final class Reservation implements Decision {

    private final Engine engine;
    private volatile List<PolicyCharge> held;

    /** Its figures: the most telling charge under each enforced limit. */
    private volatile List<PolicyCharge> shown;

    private final boolean allowed;

    /** The request itself, and any work that may outlast it. */
    private short workers = 1;

    /** Whether code gave the cost, so that it can be settled even if the policy sets none. */
    private final boolean explicitCost;

    public Reservation(Engine engine) {
        this(engine, List.of(), List.of(), false);
    }

    private Reservation(Engine engine, List<PolicyCharge> charges, List<PolicyCharge> enforced, boolean explicitCost) {
        this.engine = engine;
        this.allowed = Charge.allFit(enforced);
        this.held = allowed ? charges : List.of();
        this.shown = enforced;
        this.explicitCost = explicitCost;
    }

    /** A reservation with one stage, whose charges have been decided. */
    static Reservation of(Engine engine, List<PolicyCharge> charges, List<PolicyCharge> enforced) {
        return new Reservation(engine, charges, enforced, true);
    }

    /**
     * Works out what a stage is to charge.
     *
     * @param provisional policies to charge on a guess at who is calling, which the next stage may correct
     * @throws InvalidRequestException before anything is spent
     */
    public List<PolicyCharge> prepare(List<Policy> policies, List<Policy> provisional, ExpressionRoot root) {
        List<PolicyCharge> charges = List.of();
        for (int i = 0; i < policies.size(); i++) {
            charges = merge(charges, chargesOf(policies.get(i), root));
        }
        for (Policy policy : provisional) {
            try {
                List<PolicyCharge> guessed = chargesOf(policy, root);
                guessed.forEach(charge -> charge.settlement().provisional = true);
                charges = merge(charges, guessed);
            } catch (InvalidRequestException invalid) {
                // Authentication may yet supply what is missing.
            }
        }
        return charges;
    }

    /** The same for a password that nobody has vouched for, which must not depend on its address's other requests. */
    public List<PolicyCharge> prepareUnknownPassword(List<Policy> provisional, ExpressionRoot root) {
        return prepare(List.of(), provisional, root).stream()
                .map(PolicyCharge::forPassword)
                .toList();
    }

    private List<PolicyCharge> chargesOf(Policy policy, ExpressionRoot root) {
        List<PolicyCharge> charges = engine.enabled() ? policy.charges(root, engine.keyStates()) : List.of();
        if (policy.hasRefundWhen()) {
            charges.forEach(charge -> charge.settlement().root = root);
        }
        return charges;
    }

    /** A policy that is named twice for one key is charged once, at the higher cost. */
    private static List<PolicyCharge> merge(List<PolicyCharge> charges, List<PolicyCharge> ofPolicy) {
        if (charges.isEmpty() || ofPolicy.isEmpty()) {
            return charges.isEmpty() ? ofPolicy : charges;
        }
        PolicyCharge added = ofPolicy.get(0);
        PolicyCharge twin = find(charges, added::hasSamePolicyAndKey);
        if (twin != null && twin.amount() >= added.amount()) {
            return charges;
        }
        return concat(twin == null ? charges : without(charges, added::hasSamePolicyAndKey), ofPolicy);
    }

    /** What no earlier stage has paid. Earlier charges that these correct are given back. */
    private List<PolicyCharge> unpaid(List<PolicyCharge> wanted) {
        return held.isEmpty() ? wanted : reconcile(wanted);
    }

    private synchronized List<PolicyCharge> reconcile(List<PolicyCharge> wanted) {
        List<PolicyCharge> unpaid = new ArrayList<>(wanted);
        for (PolicyCharge earlier : held) {
            PolicyCharge twin = find(wanted, earlier::isEquivalentTo);
            if (twin != null) {
                earlier.standInFor(twin);
                unpaid.remove(twin);
            } else if (earlier.isProvisional() || find(wanted, earlier::hasSamePolicyAndKey) != null) {
                wanted.stream()
                        .filter(later -> later.policy().sharesUsageWith(earlier.policy()))
                        .forEach(later -> later.settlement().countedAlready = true);
                undo(earlier);
            }
        }
        return unpaid;
    }

    /**
     * Takes a stage's charges, all or nothing. It blocks for at most the store's deadline and the policies'
     * {@code max-wait}.
     *
     * @param contested whether a key's permits are held by requests that may soon give them back, so that a provisional
     *     charge should wait a little
     * @return itself if the stage is allowed, and else a refusal that holds nothing and never changes
     */
    public Reservation acquire(List<PolicyCharge> charges, @Nullable Predicate<ClientKey> contested) {
        List<PolicyCharge> due = unpaid(PendingLimits.await(charges));
        return engine.observed(record(due, engine.decider().decide(due, contested)));
    }

    /**
     * Completes on one of the limiter's own threads, which the caller must leave before it runs anybody else's code.
     */
    public CompletableFuture<Reservation> acquireAsync(
            List<PolicyCharge> charges, @Nullable Predicate<ClientKey> contested) {
        return PendingLimits.resolve(charges).thenCompose(resolved -> {
            List<PolicyCharge> due = unpaid(resolved);
            return engine.decider().decideAsync(due, contested).thenApply(enforced -> record(due, enforced));
        });
    }

    private synchronized Reservation record(List<PolicyCharge> charges, List<PolicyCharge> enforced) {
        if (!Charge.allFit(enforced)) {
            return of(engine, charges, enforced);
        }
        held = concat(held, charges);
        show(enforced);
        if (workers == 0) {
            // The request ended while this was being decided.
            release();
        }
        return this;
    }

    /** Adds allowed charges, its own or a nested call's, to its figures. */
    public synchronized void show(List<PolicyCharge> charges) {
        if (shown.isEmpty() || charges.isEmpty()) {
            shown = shown.isEmpty() ? charges : shown;
            return;
        }
        List<PolicyCharge> all = new ArrayList<>(shown);
        for (PolicyCharge charge : charges) {
            PolicyCharge rival =
                    find(all, each -> each.limit().name().equals(charge.limit().name()));
            if (rival == null) {
                all.add(charge);
            } else if (!rival.outranks(charge)) {
                all.set(all.indexOf(rival), charge);
            }
        }
        shown = all;
    }

    /** The charges that the headers, and its figures as a {@link Decision}, describe. */
    public List<PolicyCharge> figures() {
        return shown;
    }

    /** Makes the charges so far final, but for {@code refund-when}: the work that they pay for has been done. */
    public synchronized void confirm() {
        held.forEach(charge -> charge.confirmed = true);
    }

    /** Gives back all that is not confirmed: the request has been refused after all. */
    public synchronized void undo() {
        held.forEach(this::undo);
        hideFigures();
    }

    /** A refusal's figures take the place of its own. */
    public void hideFigures() {
        shown = List.of();
    }

    private void undo(PolicyCharge charge) {
        if (!charge.confirmed) {
            held = without(held, charge::equals);
            shown = without(shown, charge::equals);
            charge.settlement().undo();
        }
    }

    /** Whether anything is left to do at the end: a slot to release, or a refund to consider. */
    public boolean awaitsEnd() {
        return find(held, charge -> charge.limit().slots() || charge.policy().hasRefundWhen()) != null;
    }

    /** Evaluates {@code refund-when} on the result, and gives back the cost where it is true. */
    public void applyRefundWhen(int status, boolean authenticated) {
        for (PolicyCharge charge : held) {
            ExpressionRoot root = charge.policy().hasRefundWhen() ? charge.settlement().root : null;
            if (root != null && !charge.limit().slots()) {
                root.useResult(status, authenticated);
                if (charge.policy().refunds(charge.key(), root)) {
                    charge.settlement().settle(0);
                }
                charge.settlement().closeRefund();
            }
        }
    }

    /** Keeps the slots, even past the request's end, until a matching {@link #workEnded}. */
    public synchronized void workBegan() {
        workers++;
    }

    /** Frees the slots once the request and all of its work have ended. */
    public synchronized void workEnded() {
        if (--workers == 0) {
            for (int i = 0; i < held.size(); i++) {
                if (held.get(i).isRefundable()) {
                    held.get(i).settlement().closeRefund();
                }
            }
            release();
        }
    }

    @Override
    public synchronized void release() {
        for (int i = 0; i < held.size(); i++) {
            if (held.get(i).limit().slots()) {
                held.get(i).settlement().release();
            }
        }
    }

    /** Frees what it holds under {@code concurrency: adaptive}, where a long, idle connection would look like load. */
    public synchronized void releaseAdaptive() {
        for (PolicyCharge charge : held) {
            if (charge.policy().definition().adaptive()) {
                charge.settlement().release();
            }
        }
    }

    @Override
    public synchronized void settle(long cost) {
        Costs.check(cost);
        PolicyCharge first = null;
        for (PolicyCharge charge : held) {
            if (!charge.limit().slots() && (explicitCost || charge.policy().hasCost())) {
                first = requireNonNullElse(first, charge);
                charge.settlement().settle(Costs.inProportion(cost, first.amount(), charge.amount()));
            }
        }
    }

    @Override
    public synchronized void settle(String policy, long cost) {
        Costs.check(cost);
        String name = engine.policyName(policy);
        for (PolicyCharge charge : held) {
            if (charge.policy().name().equals(name)) {
                charge.settlement().settle(cost);
            }
        }
    }

    @Override
    public String period() {
        PolicyCharge decisive = decisive();
        return decisive == null ? "" : decisive.limit().periodName();
    }

    @Override
    public boolean degraded() {
        return find(shown, PolicyCharge::isDoubtful) != null;
    }

    @Override
    public boolean allowed() {
        return allowed;
    }

    @Override
    public boolean unavailable() {
        PolicyCharge decisive = decisive();
        return decisive != null && !decisive.fits() && !decisive.hasFigures();
    }

    @Override
    public String policy() {
        PolicyCharge decisive = decisive();
        return decisive != null
                ? decisive.policy().name()
                : held.isEmpty() ? "" : held.get(0).policy().name();
    }

    @Override
    public long limit() {
        PolicyCharge decisive = decisive();
        return decisive == null || decisive.limit().isMeter()
                ? Long.MAX_VALUE
                : decisive.limit().capacity();
    }

    @Override
    public long remaining() {
        PolicyCharge decisive = decisive();
        return decisive == null || decisive.limit().isMeter() ? Long.MAX_VALUE : decisive.remaining();
    }

    @Override
    public Optional<Duration> retryAfter() {
        PolicyCharge decisive = decisive();
        return decisive == null || decisive.fits() || decisive.retryIn() == Charge.NEVER
                ? Optional.empty()
                : Optional.of(Duration.of(decisive.retryIn(), ChronoUnit.MICROS));
    }

    @Override
    public Instant resetAt() {
        PolicyCharge decisive = decisive();
        return decisive == null || decisive.limit().isUnlimited() ? Instant.now() : Ticker.instant(decisive.resetAt());
    }

    /** Whether it is the refusal of a key that was banned or blocked already. */
    public boolean isBanned() {
        PolicyCharge decisive = decisive();
        return decisive != null && decisive.limit().isBan();
    }

    private @Nullable PolicyCharge decisive() {
        return PolicyCharge.decisive(figures());
    }

    @Override
    public String toString() {
        return (allowed() ? "allowed" : "refused") + " by '" + policy() + "', " + remaining() + " of " + limit()
                + " left";
    }

    private static @Nullable PolicyCharge find(List<PolicyCharge> charges, Predicate<PolicyCharge> test) {
        for (int i = 0; i < charges.size(); i++) {
            if (test.test(charges.get(i))) {
                return charges.get(i);
            }
        }
        return null;
    }

    private static List<PolicyCharge> without(List<PolicyCharge> charges, Predicate<PolicyCharge> test) {
        return charges.stream().filter(test.negate()).toList();
    }

    private static List<PolicyCharge> concat(List<PolicyCharge> first, List<PolicyCharge> second) {
        if (first.isEmpty() || second.isEmpty()) {
            return first.isEmpty() ? second : first;
        }
        List<PolicyCharge> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }
}
