package dev.ratelimit.rule;

import dev.ratelimit.engine.Claim;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Standing;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one request, or one annotated call, has been charged, over all the stages that it passes. It sees to it that an
 * allowance is charged once, given back if a later stage refuses, and settled and released at the end.
 *
 * <p>Stages run one after another, though not always on one thread, and the end can come on any.
 */
public final class Ledger {

    private final Engine engine;
    private final List<Entry> entries = new ArrayList<>(3);

    /** The newest standing with each limit, for the headers. */
    private final List<Standing> shown = new ArrayList<>(3);

    /** The request itself, and any work that may outlast it. */
    private int workers = 1;

    private boolean finished;

    /** The charges that nothing later may give back. */
    private List<Claim> confirmed = List.of();

    /** The rules on the handler whose body has begun. */
    private volatile List<Rule> running = List.of();

    public Ledger(Engine engine) {
        this.engine = engine;
    }

    /**
     * Charges what the rules ask and has not been charged yet, all or nothing.
     *
     * @throws InvalidRequestException before anything is spent
     */
    public Verdict admit(List<Rule> rules, Scope scope) {
        Application application = apply(rules, scope, false);
        return enter(application, engine.decide(application.claims));
    }

    /** As {@link #admit}; see {@link Engine#decideAsync} for the thread that it completes on. */
    public CompletableFuture<Verdict> admitAsync(List<Rule> rules, Scope scope) {
        Application application = apply(rules, scope, false);
        return engine.decideAsync(application.claims).thenApply(verdict -> enter(application, verdict));
    }

    /**
     * Charges on a guess at who is calling. The next {@link #admit} keeps what turns out right and gives back the rest.
     *
     * @param contested see {@link Engine#decide(List, Predicate)}
     */
    public Verdict admitProvisionally(List<Rule> rules, Scope scope, Predicate<Claim> contested) {
        Application application = apply(rules, scope, true);
        return enter(application, engine.decide(application.claims, contested));
    }

    private Application apply(List<Rule> rules, Scope scope, boolean provisional) {
        Application application = new Application(scope, provisional, rules.size());
        for (int i = 0; i < rules.size() && engine.enabled(); i++) {
            Claim claim = claim(rules.get(i), scope, provisional);
            if (claim != null) {
                application.add(rules.get(i), claim);
            }
        }
        reconcile(application);
        return application;
    }

    private static @Nullable Claim claim(Rule rule, Scope scope, boolean provisional) {
        try {
            return rule.claim(scope);
        } catch (InvalidRequestException invalid) {
            // Authentication may yet supply what is missing.
            if (provisional) {
                return null;
            }
            throw invalid;
        }
    }

    /** Drops the claims that are paid already, and gives back the charges that the new claims correct. */
    private synchronized void reconcile(Application application) {
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            int again = application.indexOf(entry.claim);
            Claim claim = again < 0 ? null : application.claims.get(again);
            if (claim != null
                    && claim.cost() == entry.claim.cost()
                    && claim.limits().equals(entry.claim.limits())) {
                entries.set(
                        i,
                        new Entry(
                                application.rules.remove(again), application.scope, entry.claim, entry.verdict, false));
                application.claims.remove(again);
            } else if ((claim != null || entry.provisional) && !confirmed.contains(entry.claim)) {
                entries.remove(i);
                entry.verdict.giveBack(entry.claim);
                shown.removeIf(standing -> standing.claim().sharesAllowanceWith(entry.claim));
            }
        }
    }

    private synchronized Verdict enter(Application application, Verdict verdict) {
        if (!verdict.allowed()) {
            return verdict;
        }
        if (workers == 0) {
            // The request ended while this was being decided.
            verdict.release();
        }
        for (int i = 0; i < application.claims.size(); i++) {
            entries.add(new Entry(
                    application.rules.get(i),
                    application.scope,
                    application.claims.get(i),
                    verdict,
                    application.provisional));
        }
        show(verdict);
        return verdict;
    }

    /** Lets an allowed verdict appear in the headers. */
    public synchronized void show(Verdict verdict) {
        for (int i = 0; i < verdict.standings().size(); i++) {
            Standing standing = verdict.standings().get(i);
            if (standing.hasFigures()) {
                int at = 0;
                while (at < shown.size()
                        && !shown.get(at).limit().name().equals(standing.limit().name())) {
                    at++;
                }
                if (at == shown.size()) {
                    shown.add(standing);
                } else if (!shown.get(at).outranks(standing)) {
                    shown.set(at, standing);
                }
            }
        }
    }

    public synchronized List<Standing> standings() {
        return new ArrayList<>(shown);
    }

    /** Makes the charges so far final, but for {@code refund-when}: authentication has done the work that they pay for. */
    public synchronized void confirm() {
        confirmed = entries.stream().map(Entry::claim).toList();
    }

    /** The handler's body is about to run, so what its own rules charged stays, whatever is refused inside it. */
    public void handlerBegan(List<Rule> rules) {
        running = rules;
    }

    /** Undoes all that has not been used: the request has been refused after all. */
    public synchronized void giveBack() {
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            if (!confirmed.contains(entry.claim) && !running.contains(entry.rule)) {
                entries.remove(i);
                entry.verdict.giveBack(entry.claim);
            }
        }
        shown.clear();
    }

    /** Replaces the cost of the policies that set one. */
    public synchronized void settle(long cost) {
        Engine.checkCost(cost);
        for (Entry entry : entries) {
            if (entry.rule.reserves()) {
                entry.verdict.settle(entry.claim, cost);
            }
        }
    }

    /** Whether anything is left to do at the end: a slot to release, or a refund to consider. */
    public synchronized boolean awaitsEnd() {
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).rule.mayRefund() || entries.get(i).claim.policy().concurrency() != null) {
                return true;
            }
        }
        return false;
    }

    /** Keeps the slots, even past {@link #finish}, until a matching {@link #workEnded}. */
    public synchronized void workBegan() {
        workers++;
    }

    public synchronized void workEnded() {
        if (--workers == 0) {
            release();
        }
    }

    /** Frees the slots now. */
    public synchronized void release() {
        for (int i = 0; i < entries.size(); i++) {
            entries.get(i).verdict.release();
        }
    }

    /** The response is known. Only the first call counts. */
    public void finish(int status, BooleanSupplier authenticated) {
        List<Entry> refundable = List.of();
        synchronized (this) {
            if (finished) {
                return;
            }
            finished = true;
            if (awaitsEnd()) {
                refundable =
                        entries.stream().filter(entry -> entry.rule.mayRefund()).toList();
            }
        }
        for (Entry entry : refundable) {
            entry.scope.finished(status, authenticated.getAsBoolean());
            if (entry.rule.refunds(entry.claim, entry.scope)) {
                entry.verdict.settle(entry.claim, 0);
            }
        }
        workEnded();
    }

    private record Entry(Rule rule, Scope scope, Claim claim, Verdict verdict, boolean provisional) {}

    /** One stage's claims, each beside the rule that made it. */
    private static final class Application {

        final Scope scope;
        final boolean provisional;
        final List<Rule> rules;
        final List<Claim> claims;

        Application(Scope scope, boolean provisional, int size) {
            this.scope = scope;
            this.provisional = provisional;
            this.rules = new ArrayList<>(size);
            this.claims = new ArrayList<>(size);
        }

        /** Two claims on one allowance are one, at the higher cost. */
        void add(Rule rule, Claim claim) {
            int twin = indexOf(claim);
            if (twin < 0) {
                rules.add(rule);
                claims.add(claim);
            } else if (claim.cost() > claims.get(twin).cost()) {
                rules.set(twin, rule);
                claims.set(twin, claim);
            }
        }

        int indexOf(Claim claim) {
            for (int i = 0; i < claims.size(); i++) {
                if (claims.get(i).sharesAllowanceWith(claim)) {
                    return i;
                }
            }
            return -1;
        }
    }
}
