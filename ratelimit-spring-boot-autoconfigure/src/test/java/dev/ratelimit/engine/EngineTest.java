package dev.ratelimit.engine;

import static dev.ratelimit.policy.Span.HOUR;
import static dev.ratelimit.policy.Span.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.store.Backend;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestClock;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"memory", "redis"})
class EngineTest {

    private static final Caller CALLER = Caller.of(Caller.Kind.TEXT, "secret-key");
    private static final TestClock still = new TestClock();
    private static volatile Ticker clock;
    private static Backend store;

    @Parameter
    String storeName;

    private final List<RateLimitEvent> events = new CopyOnWriteArrayList<>();
    private Engine engine;

    @BeforeParameterizedClassInvocation
    static void open(String name) {
        clock = still;
        store = name.equals("memory")
                ? new MemoryStore(() -> clock.micros())
                : Stores.redis(RedisServer.shared().url(), () -> clock.micros());
    }

    @AfterParameterizedClassInvocation
    static void close() {
        store.close();
    }

    @BeforeEach
    void start() {
        clock = still;
        engine = new Engine(store, () -> clock.micros(), 2, events::add);
    }

    @AfterEach
    void stop() {
        engine.close();
    }

    @Test
    void theDecisionDescribesTheLimitNearestExhaustionOrTheLongestWait() {
        LivePolicy policy = Policies.of("5/s, 3/m, 3/h, 100/d")
                .algorithm(Algorithm.SLIDING_LOG)
                .live();
        Verdict allowed = decide(policy, null, 3);
        assertThat(allowed.limit()).isEqualTo(3);
        assertThat(allowed.resetAt()).isEqualTo(Ticker.instant(still.micros() + HOUR));
        assertThat(allowed.retryAfter()).isEmpty();
        assertThat(decide(policy, null, 3).retryAfter()).contains(Duration.ofHours(1));
        assertThat(decide(policy, null, 4).retryAfter()).isEmpty();
    }

    @Test
    void anUpgradeAppliesAtOnceAndKeepsUsageOfTheSamePeriod() {
        LivePolicy policy = Policies.of("2/h")
                .plan("pro-plus", "5/h, 100/month")
                .plan("enterprise", "unlimited")
                .live();
        decide(policy, null, 2);
        assertThat(decide(policy, "unheard-of", 1).allowed()).isFalse();
        assertThat(decide(policy, "PRO_PLUS", 1).remaining()).isEqualTo(2);
        assertThat(decide(policy, "enterprise", 1_000).remaining()).isEqualTo(Long.MAX_VALUE);

        assertThat(engine.reset(policy.claim(CALLER, null, 1))).isTrue();
        assertThat(engine.peek(policy.claim(CALLER, "pro-plus", 1)).standings())
                .extracting(standing -> standing.outcome().remaining())
                .containsExactly(5L, 100L);
    }

    @Test
    void aLargerPlanHasAProportionallyLargerBurst() {
        LivePolicy policy = Policies.of("10/s")
                .algorithm(Algorithm.TOKEN_BUCKET)
                .burst(50)
                .plan("pro", "20/s")
                .live();
        assertThat(decide(policy, "pro", 1).limit()).isEqualTo(100);
    }

    @Test
    void regionsTogetherNeverPassTheWhole() {
        assertThat(decide(Policies.of("105/h").share("0.3").live(), null, 1).limit())
                .isEqualTo(31);
        assertThat(decide(Policies.of("105/h").share("0.7").live(), null, 1).limit())
                .isEqualTo(73);
        assertThatThrownBy(Policies.of("2/h").share("0.3")::live).hasMessageContaining("less than 1");
    }

    @Test
    void settlingTwiceRefundsOnceAndARefusalSettlesNothing() {
        LivePolicy policy = Policies.of("100/m").live();
        decide(policy, null, 30);
        Verdict reserved = decide(policy, null, 60);
        decide(policy, null, 60).settle(0);
        reserved.settle(20);
        reserved.settle(20);
        assertThat(remaining(policy)).isEqualTo(50);
        assertThatThrownBy(() -> reserved.settle(-1)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void anAbsurdDebtRefuses() {
        for (Algorithm algorithm : Algorithm.values()) {
            LivePolicy policy = Policies.of("100/m").algorithm(algorithm).live();
            decide(policy, null, 10).settle(Long.MAX_VALUE);
            assertThat(decide(policy, null, 1).retryAfter().orElseThrow()).isPositive();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SLIDING_LOG", "SLIDING_WINDOW", "FIXED_WINDOW", "TOKEN_BUCKET"})
    void aDebtFromALaterWindowIsRefundedThere(Algorithm algorithm) {
        LivePolicy policy = Policies.of("100/m").algorithm(algorithm).live();
        Verdict reserved = decide(policy, null, 10);
        still.advance(120 * SECOND);
        decide(policy, null, 7);
        reserved.settle(50);
        assertThat(remaining(policy)).isEqualTo(53);
        reserved.settle(5);
        await().until(() -> remaining(policy) == 93);
    }

    @Test
    void anInterruptEndsTheWaitAndGivesTheTurnBack() {
        LivePolicy policy = Policies.of("1/m")
                .algorithm(Algorithm.TOKEN_BUCKET)
                .maxWait(600_000)
                .live();
        decide(policy, null, 1);
        Thread.currentThread().interrupt();
        Verdict verdict = decide(policy, null, 1);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(verdict.retryAfter()).contains(Duration.ofMinutes(1));
        still.advance(60 * SECOND);
        assertThat(remaining(policy)).isEqualTo(1);
    }

    @Test
    void aSlotIsReleasedOnceAndARequestRefusedForItSpendsNoRate() {
        LivePolicy policy = Policies.of("10/h").concurrency(2).live();
        Verdict first = decide(policy, null, 1);
        Verdict second = decide(policy, null, 1);
        assertThat(decide(policy, null, 1).retryAfter()).contains(Duration.ofSeconds(1));
        first.release();
        first.release();
        Verdict third = decide(policy, null, 1);
        assertThat(third.remaining()).isEqualTo(7);
        assertThat(decide(policy, null, 1).allowed()).isFalse();
        assertThat(policy.slotsInUse()).isEqualTo(2);
        second.close();
        third.close();
        assertThat(policy.slotsInUse()).isZero();
    }

    @Test
    void fiveMinutesOfWorkKeepsItsSlotAndShutdownGivesItBack() {
        LivePolicy policy = Policies.of("unlimited").concurrency(1).live();
        Verdict running = decide(policy, null, 1);
        for (int i = 0; i < 60; i++) {
            still.advance(5 * SECOND);
            assertThat(remaining(policy)).isZero();
            engine.renewSlots();
            assertThat(remaining(policy)).isZero();
        }
        engine.close();
        await().until(() -> remaining(policy) == 1);
        running.release();
    }

    @Test
    void aSlotWhoseDecisionWasDroppedIsNotRenewedForEver() {
        LivePolicy policy = Policies.of("unlimited").concurrency(1).live();
        decide(policy, null, 1);
        assertThat(remaining(policy)).isZero();
        await().until(() -> {
            System.gc();
            engine.renewSlots();
            return remaining(policy) == 1;
        });
    }

    @Test
    void aShadowPolicyCountsAndReportsButAffectsNothing() {
        LivePolicy shadow = Policies.of("1/h").shadow().live();
        LivePolicy enforced = Policies.of("3/h").live();
        List<Signal> signals = watch(shadow);
        List<Claim> claims = List.of(shadow.claim(CALLER, null, 1), enforced.claim(CALLER, null, 1));

        assertThat(Stream.generate(() -> engine.decide(claims))
                        .limit(4)
                        .map(each -> each.allowed() + " " + each.limit()))
                .containsExactly("true 3", "true 3", "true 3", "false 3");
        await().untilAsserted(() -> assertThat(signals)
                .containsExactlyInAnyOrder(Signal.ALLOWED, Signal.SHADOW_REFUSED, Signal.SHADOW_REFUSED));
        await().until(() -> !events.isEmpty());
        assertThat(events).extracting(RateLimitEvent::policy).containsExactly(enforced.name());
    }

    @Test
    void aShadowPolicysSlotIsReleasedWithTheRequests() {
        LivePolicy shadow = Policies.of("unlimited").concurrency(1).shadow().live();
        Verdict verdict = decide(shadow, null, 1);
        assertThat(remaining(shadow)).isZero();
        verdict.release();
        await().until(() -> remaining(shadow) == 1);
    }

    @Test
    void eventsComeOncePerPeriodAndKeepTheKeyOutOfLogs() {
        LivePolicy policy = Policies.of("10/h").softLimit(0.8).live();
        List<Signal> signals = watch(policy);
        for (int period = 0; period < 2; period++) {
            IntStream.range(0, 14).forEach(i -> decide(policy, null, 1));
            still.advance(2 * HOUR);
        }
        await().until(() -> events.size() == 4);
        assertThat(events)
                .extracting(event -> event.type() + " " + event.remaining())
                .containsExactly("SOFT_LIMIT_PASSED 1", "REFUSED 0", "SOFT_LIMIT_PASSED 1", "REFUSED 0");
        assertThat(events.get(0).key()).isEqualTo("secret-key");
        assertThat(events.toString()).doesNotContain("secret-key");
        assertThat(signals.stream().collect(Collectors.groupingBy(Function.identity(), Collectors.counting())))
                .isEqualTo(
                        Map.of(Signal.ALLOWED, 20L, Signal.SOFT_LIMIT, 4L, Signal.REFUSED, 8L, Signal.EARLY_RETRY, 6L));
    }

    @ParameterizedTest
    @EnumSource
    void aRequestIsHeldUntilItsTurn(Algorithm algorithm) {
        clock = Ticker.SYSTEM;
        LivePolicy policy =
                Policies.of("1/100ms").algorithm(algorithm).maxWait(5_000).live();
        long start = System.nanoTime();
        assertThat(Stream.generate(() -> decide(policy, null, 1)).limit(3)).allMatch(Verdict::allowed);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(100));
    }

    @Test
    void aWaitLongerThanTheMostIsRefusedWithoutWaiting() {
        LivePolicy policy = Policies.of("1/h").maxWait(600_000).live();
        decide(policy, null, 1);
        assertThat(engine.decideAsync(List.of(policy.claim(CALLER, null, 1))))
                .succeedsWithin(Duration.ofSeconds(30))
                .matches(verdict -> !verdict.allowed());
    }

    @Test
    void pastTheBoundOnWaitersARequestIsRefusedAndItsTurnGivenBack() throws Exception {
        LivePolicy policy = Policies.of("1/s")
                .algorithm(Algorithm.LEAKY_BUCKET)
                .maxWait(60_000)
                .live();
        ExecutorService threads = Executors.newFixedThreadPool(6);
        int allowed = 0;
        for (Future<Verdict> each :
                threads.invokeAll(Collections.<Callable<Verdict>>nCopies(6, () -> decide(policy, null, 1)))) {
            allowed += each.get().allowed() ? 1 : 0;
            assertThat(each.get().retryAfter().isPresent())
                    .isNotEqualTo(each.get().allowed());
        }
        threads.shutdown();
        assertThat(allowed).isEqualTo(3);
        still.advance(3 * SECOND);
        assertThat(engine.peek(policy.claim(CALLER, null, 1)).resetAt()).isEqualTo(Ticker.instant(still.micros()));
    }

    @Test
    void aWaiterGetsTheSlotThatAnotherReleases() {
        LivePolicy policy =
                Policies.of("unlimited").concurrency(1).maxWait(30_000).live();
        Verdict running = decide(policy, null, 1);
        CompletableFuture<Verdict> waiting = engine.decideAsync(List.of(policy.claim(CALLER, null, 1)));
        assertThat(remaining(policy)).isZero();
        assertThat(waiting).isNotDone();
        running.release();
        assertThat(waiting.join().allowed()).isTrue();
    }

    private Verdict decide(LivePolicy policy, String plan, long cost) {
        return engine.decide(List.of(policy.claim(CALLER, plan, cost)));
    }

    private long remaining(LivePolicy policy) {
        return engine.peek(policy.claim(CALLER, null, 1)).remaining();
    }

    private static List<Signal> watch(LivePolicy policy) {
        List<Signal> signals = new CopyOnWriteArrayList<>();
        policy.watch((signal, caller) -> signals.add(signal));
        return signals;
    }
}
