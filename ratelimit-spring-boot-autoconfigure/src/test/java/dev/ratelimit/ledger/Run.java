package dev.ratelimit.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.LimitProvider;
import dev.ratelimit.Limits;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.engine.CountedDecision;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.LimitStatus;
import dev.ratelimit.engine.PermitRequest;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.engine.ProviderSettings;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.expression.Outcome;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.OnMissingKey;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Renewal;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Epoch;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.UsageServer;
import dev.ratelimit.support.SimulatedScheduler;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestClock;
import dev.ratelimit.sync.NotStoredException;
import dev.ratelimit.sync.OverrideChange;
import dev.ratelimit.sync.OverrideSetting;
import dev.ratelimit.sync.OverrideTarget;
import dev.ratelimit.sync.Poller;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Plays one scenario on whole engines, writes what happens into the ledgers, and has them checked. */
final class Run {

    private static final long MILLI = 1_000;

    /** Longer than any fault, wait and work together, and than the leases that follow them. */
    private static final long UNTIL_QUIET = 9_000 * MILLI;

    private final Scenario scenario;
    private final UsageServer usage;
    private final UsageServer tables;
    private final TestClock clock = new TestClock();
    private final SimulatedScheduler scheduler = new SimulatedScheduler(clock);
    private final SimulatedRedis redis;

    /** It stalls and is cut off when Redis is, and never loses data. */
    private final SimulatedRedis database;

    private final Ledger.Faults faults = new Ledger.Faults();
    private final Ledger.Faults databaseFaults = new Ledger.Faults();
    private final Map<String, Options> options = new LinkedHashMap<>();
    private final Map<List<String>, Ledger> ledgers = new LinkedHashMap<>();
    private final List<Instance> instances = new ArrayList<>();
    private final List<Runnable> refusalChecks = new ArrayList<>();
    private final List<String> outcomes = new ArrayList<>();
    private final List<Throwable> failures = new ArrayList<>();
    private Step.ProviderTrouble providerTrouble;
    private long providerWellAt;

    Run(Scenario scenario, UsageServer usage, UsageServer tables) {
        this.scenario = scenario;
        this.usage = usage;
        this.tables = tables;
        this.database = new SimulatedRedis(tables, clock, scheduler, scenario.instances(), this::noteUncertain);
        this.redis = new SimulatedRedis(usage, clock, scheduler, scenario.instances(), this::noteUncertain);
        int highestCost = scenario.policies().stream()
                .mapToInt(Options::highestCost)
                .max()
                .orElseThrow();
        for (Options policy : scenario.policies()) {
            options.put(policy.name(), policy);
            Scenario.KEYS.forEach(key -> ledgers.put(
                    List.of(policy.name(), key),
                    new Ledger(
                            policy,
                            policy.inDatabase() ? databaseFaults : faults,
                            policy.highestCost() == 1 ? 1 : highestCost)));
        }
    }

    /** Throws if a promise is broken. Returns each answer and the final usage, for comparing one run with another. */
    List<String> play() {
        IntStream.range(0, scenario.instances()).forEach(i -> instances.add(new Instance()));
        for (Step step : scenario.steps()) {
            // No two steps share a microsecond, as no two calls to Redis do.
            scheduler.advance(7);
            play(step);
        }
        scheduler.advance(UNTIL_QUIET);
        assertThat(failures).isEmpty();
        refusalChecks.forEach(Runnable::run);
        ledgers.forEach((subject, ledger) -> check(options.get(subject.get(0)), subject.get(1), ledger));
        return outcomes;
    }

    private void play(Step step) {
        if (step instanceof Step.Pause pause) {
            scheduler.advance(pause.millis() * MILLI);
        } else if (step instanceof Step.Request request) {
            new Request(request).send();
        } else if (step instanceof Step.Stall stall) {
            noteStoreFault();
            redis.stall(stall.millis() * MILLI);
            database.stall(stall.millis() * MILLI);
        } else if (step instanceof Step.Cut cut) {
            noteStoreFault();
            instances.get(cut.instance()).cut(cut.millis() * MILLI);
        } else if (step instanceof Step.Snapshot) {
            faults.snapshots.add(clock.micros());
            redis.save();
        } else if (step instanceof Step.Restart restart) {
            noteStoreFault();
            faults.losses.add(clock.micros());
            faults.lossesOfBans++;
            databaseFaults.lossesOfBans++;
            for (int i = 0; i < instances.size(); i++) {
                instances.get(i).cut(restart.reconnectAfter().get(i) * MILLI);
            }
            redis.restart(restart.empty());
        } else if (step instanceof Step.Replace replace) {
            instances.get(replace.instance()).stop(replace.gracefully());
            instances.set(replace.instance(), new Instance());
        } else if (step instanceof Step.ProviderTrouble trouble) {
            providerTrouble = trouble;
            providerWellAt = clock.micros() + trouble.millis() * MILLI;
        } else if (step instanceof Step.OverrideLimit override) {
            override(override);
        }
    }

    private void noteStoreFault() {
        faults.firstStoreFaultAt = Math.min(faults.firstStoreFaultAt, clock.micros());
        databaseFaults.firstStoreFaultAt = faults.firstStoreFaultAt;
    }

    private void noteUncertain(Receipt ran) {
        ledgers.forEach((subject, ledger) -> {
            String name = ran.limit().name();
            boolean ofKey = ran.charge().state().digest().high()
                    == key(subject.get(1)).digest().high();
            if (ofKey && name.startsWith(subject.get(0) + ":") && !name.contains(":reserved")) {
                ledger.uncertain += Math.abs(ran.charge().amount());
            }
        });
    }

    private void override(Step.OverrideLimit step) {
        Options policy = options.get(step.policy());
        long count = step.raises() ? 2 * policy.count() : Math.max(3, policy.count() / 2);
        String period =
                policy.contract() == null ? policy.period() : policy.contract().split("/", -1)[1];
        if (!period.equals(policy.period())) {
            return;
        }
        ledgers.get(List.of(step.policy(), step.key())).overridden(count);
        OverrideTarget target =
                new OverrideTarget(step.policy(), key(step.key()).digest());
        OverrideSetting limit = new OverrideSetting.Limits(Rate.parseAll(count + "/" + period));
        try {
            instances
                    .get(step.instance())
                    .poller
                    .overrides()
                    .apply(new OverrideChange(target, List.of(limit), null, List.of(), "test"));
        } catch (NotStoredException storeIsAway) {
            // The operator is told so.
        }
    }

    private void check(Options policy, String key, Ledger ledger) {
        ledger.checkAdmissions(scenario.steady());
        ledger.checkEvents();
        PolicyDefinition definition =
                instances.get(0).policies.get(policy.name()).definition();
        Allowance allowance = policy.contract() == null
                ? definition.own()
                : definition.own().withRates(Rate.parseAll(policy.contract()));
        List<Limit> limits = definition.limits(allowance);
        if (policy.isLasting()) {
            long stored = stored(limits.get(0), key);
            outcomes.add(policy.name() + " " + key + " " + stored);
            ledger.checkStored(stored);
        }
        ledger.checkHolds(
                policy.concurrency() == 0 ? 0 : stored(limits.get(1), key),
                stored(Limit.ofReservations(policy.name(), definition.distribution(), limits), key));
        assertThat(instances)
                .allMatch(
                        instance -> instance.policies.get(policy.name()).state().slotsInUse() == 0,
                        "A slot is still renewed");
    }

    /** Read as by an instance that remembers nothing, and under a count that no usage exceeds. */
    private long stored(Limit limit, String key) {
        KeyStates states = new KeyStates(clock);
        int shards = limit.distribution().shards();
        long used = 0;
        for (int shard = 0; shard < shards; shard++) {
            Charge look = Stores.charge(
                    states,
                    Action.PEEK,
                    limit.part(shard, shards),
                    key(key).digest().shard(shard, shards),
                    0);
            used += (limit.distribution().inDatabase() ? tables : usage)
                    .run(List.of(look), Epoch.UNKNOWN, clock.micros())
                    .get(0)
                    .used();
        }
        return used;
    }

    private static ClientKey key(String text) {
        return ClientKey.of(ClientKey.Kind.TEXT, text);
    }

    private final class Instance {
        final Ledger.Life life = new Ledger.Life();
        final PolicyRegistry policies = new PolicyRegistry();
        final SimulatedScheduler.Tasks process =
                scheduler.forEngine(job -> job.equals("provider") ? providerDelay() : 0);
        final SimulatedRedis.Connection connection = redis.connect();
        final SimulatedRedis.Connection toDatabase = database.connect();
        final Engine engine;
        final Poller poller;

        Instance() {
            life.startedAt = clock.micros();
            faults.lives.add(life);
            databaseFaults.lives.add(life);
            options.values().forEach(each -> policies.add(policy(each)));
            engine = new Engine(connection, toDatabase, new KeyStates(clock), process, 0, this::onEvent).start();
            poller = new Poller(policies, engine, connection).start(Duration.ofMillis(500));
        }

        private void onEvent(RateLimitEvent event) {
            ledgers.get(List.of(event.policy(), event.key()))
                    .events
                    .add(new Ledger.Event(event.type().name(), event.limit(), clock.micros()));
        }

        void cut(long time) {
            connection.cut(time);
            toDatabase.cut(time);
        }

        void stop(boolean gracefully) {
            life.endedAt = clock.micros();
            if (gracefully) {
                boolean wasWell = faults.firstStoreFaultAt == Ledger.NEVER;
                poller.close();
                engine.close();
                life.wroteAll = wasWell;
            }
            process.kill();
            connection.abandon();
            toDatabase.abandon();
        }
    }

    private long providerDelay() {
        return clock.micros() < providerWellAt && !providerTrouble.fails() ? 400 * MILLI : 5 * MILLI;
    }

    private Policy policy(Options policy) {
        PolicyDefinition definition = new PolicyDefinition(
                policy.name(),
                new Allowance(
                        Rate.parseAll(policy.count() + "/" + policy.period()),
                        policy.concurrency() == 0 ? null : Long.valueOf(policy.concurrency()),
                        Renewal.UTC),
                Map.of(),
                Algorithm.valueOf(constant(policy.algorithm())),
                0,
                Duration.ofMillis(policy.maxWaitMillis()),
                policy.softLimit() ? Options.SOFT_LIMIT : 1,
                Mode.ENFORCE,
                new DistributionOptions(
                        OnFailure.valueOf(constant(policy.onFailure())),
                        Consistency.valueOf(constant(policy.consistency())),
                        policy.shards(),
                        policy.inDatabase()),
                BigDecimal.ONE,
                false,
                policy.ban() ? List.of(Duration.ofHours(1)) : List.of(),
                false);
        Map<ExpressionKind, Expression> expressions = new EnumMap<>(ExpressionKind.class);
        expressions.put(ExpressionKind.KEY, expression(root -> key((String) root.argument(0))));
        if (policy.highestCost() > 1) {
            expressions.put(ExpressionKind.COST, expression(root -> root.argument(1)));
        }
        if (policy.refundWhen()) {
            expressions.put(ExpressionKind.REFUND_WHEN, expression(root -> root.getStatus() < 400));
        }
        LimitProvider provider = (name, key) -> {
            if (clock.micros() < providerWellAt && providerTrouble.fails()) {
                throw new IllegalStateException("The database is down");
            }
            return Limits.of(policy.contract());
        };
        return new Policy(
                definition,
                expressions,
                OnMissingKey.IP,
                policy.contract() == null ? null : new ProviderSettings(() -> provider, Duration.ofSeconds(3)));
    }

    private static String constant(String spelling) {
        return spelling.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    private static Expression expression(Function<ExpressionRoot, Object> evaluator) {
        return new Expression("#argument", evaluator, Set.of(), Set.of("argument"), Set.of(), false);
    }

    /** One request, driven as a web adapter drives it. */
    private final class Request {
        private final Step.Request step;
        private final Instance instance;
        private final Reservation reservation;
        private final Map<String, Ledger.Entry> entries = new LinkedHashMap<>();
        private boolean ended;

        Request(Step.Request step) {
            this.step = step;
            this.instance = instances.get(step.instance());
            this.reservation = new Reservation(instance.engine);
        }

        void send() {
            for (String policy : step.policies()) {
                Ledger.Entry entry = new Ledger.Entry(
                        instance.life, clock.micros(), options.get(policy).highestCost() == 1 ? 1 : step.cost());
                entries.put(policy, entry);
                ledger(policy).entries.add(entry);
            }
            ExpressionRoot root = new ExpressionRoot(
                    null, () -> null, List.of("key", "cost"), new Object[] {step.key(), step.cost()});
            List<Policy> policies =
                    step.policies().stream().map(instance.policies::get).toList();
            var unused = reservation
                    .acquireAsync(
                            PermitRequest.of(policies, root, PermitRequest.Basis.CALL, instance.engine.keyStates()),
                            null)
                    .thenAccept(this::answered)
                    .exceptionally(failure -> {
                        failures.add(failure);
                        return null;
                    });
            if (step.cancelledAfter() >= 0) {
                var unusedToo = instance.process.schedule(step.cancelledAfter() * MILLI, this::end);
            }
        }

        private Ledger ledger(String policy) {
            return ledgers.get(List.of(policy, step.key()));
        }

        private void answered(Decision decision) {
            if (!instance.life.runs()) {
                return;
            }
            outcomes.add(step + " " + decision);
            entries.forEach((policy, entry) -> {
                List<LimitStatus> own = decision instanceof CountedDecision counted
                        ? counted.figures().stream()
                                .filter(status -> status.policy().name().equals(policy))
                                .toList()
                        : List.of();
                entry.answeredAt = clock.micros();
                entry.answer = answerOf(decision, own);
                entry.endedAt = ended || !decision.allowed() ? clock.micros() : Ledger.NEVER;
                entry.refusedByRate = own.stream()
                        .anyMatch(status ->
                                !status.receipt().fits() && status.limit().kind() == Limit.Kind.RATE);
            });
            if (decision.allowed()) {
                var unused = instance.process.schedule(step.works() * MILLI, this::finishWork);
            } else if (!ended && clock.micros() < faults.firstStoreFaultAt) {
                boolean limitsUnknown = decision.unavailable() && providerWellAt > 0;
                refusalChecks.add(() -> assertThat(limitsUnknown
                                || entries.entrySet().stream()
                                        .anyMatch(each -> ledger(each.getKey()).mayRefuse(each.getValue())))
                        .as("A caller within its limits was refused: %s %s", step, decision)
                        .isTrue());
            }
        }

        private static Ledger.Answer answerOf(Decision decision, List<LimitStatus> own) {
            if (!decision.allowed()) {
                return Ledger.Answer.REFUSED;
            }
            if (own.stream().anyMatch(LimitStatus::isGuessed)) {
                return Ledger.Answer.ON_A_GUESS;
            }
            return own.stream().anyMatch(status -> status.receipt().degraded())
                    ? Ledger.Answer.WITHOUT_THE_STORE
                    : Ledger.Answer.BY_THE_STORE;
        }

        private void finishWork() {
            if (ended || !instance.life.runs()) {
                return;
            }
            entries.forEach((policy, entry) -> {
                Options of = options.get(policy);
                boolean refunded = of.refundWhen() && step.status() < 400;
                if (of.settles() && !refunded) {
                    entry.cost = step.realCost();
                    reservation.settle(policy, entry.cost);
                }
                entry.cost = refunded ? 0 : entry.cost;
            });
            reservation.applyRefundWhen(new Outcome(step.status(), false, false));
            end();
        }

        private void end() {
            if (!ended) {
                ended = true;
                entries.values().stream()
                        .filter(Ledger.Entry::isAllowed)
                        .forEach(entry -> entry.endedAt = clock.micros());
                reservation.abandon();
                reservation.confirm();
                reservation.workEnded();
            }
        }
    }
}
