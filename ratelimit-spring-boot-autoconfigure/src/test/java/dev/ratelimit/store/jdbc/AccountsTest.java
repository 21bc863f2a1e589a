package dev.ratelimit.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.LimitProvider;
import dev.ratelimit.Limits;
import dev.ratelimit.Permits;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Usage;
import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.NamedPolicyLimiter;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.ThreadScheduler;
import dev.ratelimit.support.Databases;
import dev.ratelimit.support.TestClock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.mock.env.MockEnvironment;

/** Credits and history, on the memory store and on each database, with a clock that the test moves. */
@ParameterizedClass
@ValueSource(strings = {"memory", "h2", "postgresql", "mariadb", "mysql"})
class AccountsTest {

    private final TestClock clock = new TestClock();
    private final String kind;
    private volatile Instant anchor = Instant.parse("2030-01-01T00:00:00Z");
    private PolicyRegistry policies;
    private Engine engine;
    private RateLimiter limiter;

    AccountsTest(String kind) {
        this.kind = kind;
    }

    private void start(String... properties) {
        String url = kind.equals("memory") ? null : Databases.create(kind);
        MockEnvironment environment =
                new MockEnvironment().withProperty("ratelimit.store", url == null ? "memory" : "jdbc");
        Stream.of(properties)
                .map(each -> each.split("=", 2))
                .forEach(pair -> environment.setProperty("ratelimit.policies." + pair[0], pair[1]));
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        beans.registerSingleton("contracts", (LimitProvider)
                (policy, key) -> Limits.of("10/month").renewingFrom(anchor));
        engine = new Engine(
                        null,
                        url == null ? null : Databases.store(url, clock),
                        new KeyStates(clock),
                        new ThreadScheduler(),
                        0,
                        event -> {})
                .start();
        policies = new ConfiguredPolicies(beans, environment).registry();
        limiter = new NamedPolicyLimiter(engine, policies, ExpressionRoot::empty, 64);
    }

    @AfterEach
    void stop() {
        Optional.ofNullable(engine).ifPresent(Engine::close);
    }

    private boolean take(long cost) {
        return limiter.tryAcquire("p", "ann", cost).allowed();
    }

    /** The look comes after any write that is on its way. */
    private long credits() {
        var unused = limiter.usage("p", "ann");
        return limiter.credits("p", "ann");
    }

    @Test
    void creditsPayForWhatTheLongestLimitHasNoRoomForAndShorterLimitsStillApply() {
        start("p.limit=12/h, 10/month");
        assertThat(limiter.grant("p", "ann", 20, "order-1")).isTrue();
        assertThat(limiter.grant("p", "ann", 20, "order-1")).isFalse();

        assertThat(take(8)).isTrue();
        assertThat(credits()).isEqualTo(20);
        assertThat(take(4)).isTrue();
        assertThat(credits()).isEqualTo(18);
        assertThat(limiter.tryAcquire("p", "ann", 1).period()).isEqualTo("h");
        assertThat(credits()).isEqualTo(18);
        assertThat(limiter.credits("p", "bob")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sliding-window", "sliding-counter", "token-bucket", "fixed-window", "sliding-log"})
    void everyAlgorithmThatCountsPermitsSpendsCredits(String algorithm) {
        start("p.limit=3/d", "p.algorithm=" + algorithm);
        limiter.grant("p", "ann", 2, "a");
        assertThat(Stream.generate(() -> take(1)).limit(7).filter(allowed -> allowed))
                .hasSize(5);
        assertThat(credits()).isZero();
    }

    @Test
    void aPrepaidCallerPassesAtOnceAfterAGrantAndCreditsNeverExpireOrGoBelowZero() {
        start("p.limit=0/month");
        assertThat(take(1)).isFalse();
        limiter.grant("p", "ann", 5, "a");
        assertThat(limiter.tryAcquire("p", "ann", 1).remaining()).isEqualTo(4);
        assertThat(take(5)).isFalse();

        clock.set("2040-01-01T00:00:00Z");
        assertThat(take(2)).isTrue();
        assertThat(limiter.grant("p", "ann", -100, "chargeback")).isTrue();
        assertThat(credits()).isZero();
        assertThat(take(1)).isFalse();
    }

    @Test
    void aRefundGoesBackToWhereItWasTakenFromEvenInALaterMonth() {
        start("p.limit=10/month");
        limiter.grant("p", "ann", 20, "a");
        Decision ofAllowance = limiter.tryAcquire("p", "ann", 6);
        Decision ofBoth = limiter.tryAcquire("p", "ann", 10);
        Decision ofCredits = limiter.tryAcquire("p", "ann", 5);
        assertThat(credits()).isEqualTo(9);

        ofAllowance.settle(4);
        assertThat(credits()).isEqualTo(9);
        ofBoth.settle(7);
        assertThat(credits()).isEqualTo(12);
        ofBoth.settle(2);
        assertThat(credits()).isEqualTo(15);
        assertThat(limiter.usage("p", "ann").get(0).used()).isEqualTo(6);

        clock.set("2030-04-01T00:00:01Z");
        ofCredits.settle(1);
        assertThat(credits()).isEqualTo(19);
        assertThat(limiter.usage("p", "ann").get(0).used()).isZero();
        assertThat(limiter.history("p", "ann"))
                .containsExactly(new Usage("month", 10, 7, 4, Instant.parse("2030-04-01T00:00:00Z"), false));
    }

    @Test
    void aDebtTakesCreditsBeforeItPassesTheLimit() {
        start("p.limit=10/month");
        limiter.grant("p", "ann", 3, "a");
        limiter.tryAcquire("p", "ann", 1).settle(15);
        assertThat(credits()).isZero();
        assertThat(limiter.usage("p", "ann").get(0).used()).isEqualTo(12);
        limiter.grant("p", "ann", 1, "b");
        assertThat(take(1)).isTrue();
    }

    @Test
    void whateverIsSettledTheHistoryAddsUpToItAndNoCreditAppearsOrVanishes() {
        start("p.limit=60/month");
        Random random = new Random(7);
        List<Decision> open = new ArrayList<>();
        List<Long> costs = new ArrayList<>();
        long granted = 0;
        for (int step = 0; step < 300; step++) {
            long amount = random.nextInt(12);
            int choice = random.nextInt(10);
            if (choice == 0) {
                granted += limiter.grant("p", "ann", 2 * amount, "g" + random.nextInt(30)) ? 2 * amount : 0;
            } else if (choice == 1) {
                clock.advance(4 * RatePeriod.DAY);
            } else if (choice < 5 && !open.isEmpty()) {
                int index = Math.max(0, open.size() - 1 - random.nextInt(4));
                open.get(index).settle(amount);
                costs.set(index, amount);
            } else {
                Decision decision = limiter.tryAcquire("p", "ann", amount);
                if (decision.allowed()) {
                    open.add(decision);
                    costs.add(amount);
                }
            }
            assertThat(credits()).isBetween(0L, granted);
        }
        clock.advance(40 * RatePeriod.DAY);
        List<Accounts.PastUsage> past = engine.accountsOf(policies.get("p"))
                .history(new Accounts.Id(
                        "p", ClientKey.of(ClientKey.Kind.TEXT, "ann").digest()));
        assertThat(past.stream().mapToLong(Accounts.PastUsage::used).sum())
                .isEqualTo(costs.stream().mapToLong(cost -> cost).sum());
        assertThat(past.stream().mapToLong(Accounts.PastUsage::credits).sum())
                .isPositive()
                .isEqualTo(granted - credits());
    }

    @Test
    void historyListsEndedPeriodsNewestFirstAndOutlivesAReset() {
        start("p.limit=unlimited/month");
        take(3);
        limiter.reset("p", "ann");
        clock.set("2030-05-02T00:00:00Z");
        take(4);
        clock.set("2030-06-02T00:00:00Z");
        take(5);
        assertThat(limiter.history("p", "ann")).extracting(Usage::used).containsExactly(4L, 3L);
    }

    @Test
    void aRefundFromBeforeAResetReachesTheCreditsAndTheBillButNotTheNewUsage() {
        start("p.limit=10/month");
        limiter.grant("p", "ann", 5, "order-1");
        Decision before = limiter.tryAcquire("p", "ann", 12);
        clock.advance(RatePeriod.SECOND);
        limiter.reset("p", "ann");
        take(7);

        before.settle(1);
        assertThat(limiter.usage("p", "ann")).extracting(Usage::used).containsExactly(7L);
        assertThat(credits()).isEqualTo(5);
        clock.set("2030-06-02T00:00:00Z");
        assertThat(limiter.history("p", "ann")).extracting(Usage::used).containsExactly(8L);
    }

    @Test
    void aChangedBillingDayMovesThePeriodWithItsUsage() {
        start("p.limit=1/month", "p.provider=contracts");
        take(3);
        anchor = Instant.parse("2030-01-20T00:00:00Z");
        limiter.invalidate("p", "ann");
        take(4);
        clock.set("2030-05-02T00:00:00Z");
        assertThat(limiter.history("p", "ann"))
                .containsExactly(new Usage("month", 10, 7, 3, Instant.parse("2030-03-20T00:00:00Z"), false));
    }

    @Test
    void severalPoliciesAreTakenAllOrNothingAndCostsForOneKeyAddUp() {
        start("p.limit=10/month", "q.limit=3/h");
        limiter.grant("p", "ann", 5, "a");
        assertThat(limiter.tryAcquireAll(
                                Permits.of("p", "ann", 12), Permits.of("q", "bob", 2), Permits.of("q", "bob", 2))
                        .policy())
                .isEqualTo("q");
        assertThat(credits()).isEqualTo(5);
        assertThat(limiter.tryAcquireAll(
                                Permits.of("p", "ann", 12), Permits.of("q", "bob", 1), Permits.of("q", "bob", 2))
                        .allowed())
                .isTrue();
        assertThat(credits()).isEqualTo(3);
        assertThat(limiter.peek("q", "bob").remaining()).isZero();
    }
}
