package dev.ratelimit.engine;

import static dev.ratelimit.policy.RatePeriod.HOUR;
import static dev.ratelimit.policy.RatePeriod.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.store.SystemTicker;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestClock;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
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

    private static final ClientKey CALLER = ClientKey.of(ClientKey.Kind.TEXT, "secret-key");
    private static final TestClock still = new TestClock();
    private static volatile Ticker clock;
    private static RedisStore redis;

    @Parameter
    String storeName;

    private final List<RateLimitEvent> events = new CopyOnWriteArrayList<>();
    private Engine engine;

    @BeforeParameterizedClassInvocation
    static void open(String name) {
        clock = still;
        redis = name.equals("memory")
                ? null
                : Stores.redis(RedisServer.shared().url(), () -> clock.micros()).redis();
    }

    @AfterParameterizedClassInvocation
    static void close() {
        if (redis != null) {
            redis.close();
        }
    }

    @BeforeEach
    void start() {
        clock = still;
        engine =
                new Engine(redis == null ? null : Stores.keptOpen(redis), () -> clock.micros(), 2, events::add).start();
    }

    @AfterEach
    void stop() {
        engine.close();
    }

    @Test
    void theDecisionDescribesTheLimitNearestExhaustionOrTheLongestWait() {
        Policy policy = Policies.of("5/s, 3/m, 3/h, 100/d")
                .algorithm(Algorithm.SLIDING_LOG)
                .build();
        Decision allowed = decide(policy, null, 3);
        assertThat(allowed.limit()).isEqualTo(3);
        assertThat(allowed.resetAt()).isEqualTo(Ticker.instant(still.micros() + HOUR));
        assertThat(allowed.retryAfter()).isEmpty();
        assertThat(decide(policy, null, 3).retryAfter()).contains(Duration.ofHours(1));
        assertThat(decide(policy, null, 4).retryAfter()).isEmpty();
    }

    @Test
    void anUpgradeAppliesAtOnceAndKeepsUsageOfTheSamePeriod() {
        Policy policy = Policies.of("2/h")
                .plan("pro-plus", "5/h, 100/month")
                .plan("enterprise", "unlimited")
                .build();
        decide(policy, null, 2);
        assertThat(decide(policy, "unheard-of", 1).allowed()).isFalse();
        assertThat(decide(policy, "PRO_PLUS", 1).remaining()).isEqualTo(2);
        assertThat(decide(policy, "enterprise", 1_000).remaining()).isEqualTo(Long.MAX_VALUE);

        assertThat(engine.keys().reset(policy, CALLER)).isTrue();
        assertThat(engine.keys().peek(policy, CALLER, "pro-plus").figures())
                .extracting(status -> status.receipt().remaining())
                .containsExactly(5L, 100L);
    }

    @Test
    void aLargerPlanHasAProportionallyLargerBurst() {
        Policy policy = Policies.of("10/s")
                .algorithm(Algorithm.TOKEN_BUCKET)
                .burst(50)
                .plan("pro", "20/s")
                .build();
        assertThat(decide(policy, "pro", 1).limit()).isEqualTo(100);
    }

    @Test
    void regionsTogetherNeverPassTheWhole() {
        assertThat(decide(Policies.of("105/h").share("0.3").build(), null, 1).limit())
                .isEqualTo(31);
        assertThat(decide(Policies.of("105/h").share("0.7").build(), null, 1).limit())
                .isEqualTo(73);
        assertThatThrownBy(Policies.of("2/h").share("0.3")::build).hasMessageContaining("less than 1");
    }

    @Test
    void settlingTwiceRefundsOnceAndARefusalSettlesNothing() {
        Policy policy = Policies.of("100/m").build();
        decide(policy, null, 30);
        Decision reserved = decide(policy, null, 60);
        decide(policy, null, 60).settle(0);
        reserved.settle(20);
        reserved.settle(20);
        assertThat(remaining(policy)).isEqualTo(50);
        assertThatThrownBy(() -> reserved.settle(-1)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void anAbsurdDebtRefuses() {
        for (Algorithm algorithm : Algorithm.values()) {
            Policy policy = Policies.of("100/m").algorithm(algorithm).build();
            decide(policy, null, 10).settle(Long.MAX_VALUE);
            assertThat(decide(policy, null, 1).retryAfter().orElseThrow()).isPositive();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SLIDING_LOG", "SLIDING_WINDOW", "FIXED_WINDOW", "TOKEN_BUCKET"})
    void aDebtFromALaterWindowIsRefundedThere(Algorithm algorithm) {
        Policy policy = Policies.of("100/m").algorithm(algorithm).build();
        Decision reserved = decide(policy, null, 10);
        still.advance(120 * SECOND);
        decide(policy, null, 7);
        reserved.settle(50);
        assertThat(remaining(policy)).isEqualTo(53);
        reserved.settle(5);
        await().until(() -> remaining(policy) == 93);
    }

    @Test
    void anInterruptEndsTheWaitAndGivesTheTurnBack() {
        Policy policy = Policies.of("1/m")
                .algorithm(Algorithm.TOKEN_BUCKET)
                .maxWait(600_000)
                .build();
        decide(policy, null, 1);
        Thread.currentThread().interrupt();
        Decision reservation = decide(policy, null, 1);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(reservation.retryAfter()).contains(Duration.ofMinutes(1));
        still.advance(60 * SECOND);
        assertThat(remaining(policy)).isEqualTo(1);
    }

    @Test
    void aSlotIsReleasedOnceAndARequestRefusedForItSpendsNoRate() {
        Policy policy = Policies.of("10/h").concurrency(2).build();
        Decision first = decide(policy, null, 1);
        Decision second = decide(policy, null, 1);
        assertThat(decide(policy, null, 1).retryAfter()).contains(Duration.ofSeconds(1));
        first.release();
        first.release();
        Decision third = decide(policy, null, 1);
        assertThat(third.remaining()).isEqualTo(7);
        assertThat(decide(policy, null, 1).allowed()).isFalse();
        assertThat(policy.state().slotsInUse()).isEqualTo(2);
        second.close();
        third.close();
        assertThat(policy.state().slotsInUse()).isZero();
    }

    @Test
    void fiveMinutesOfWorkKeepsItsSlotAndShutdownGivesItBack() {
        Policy policy = Policies.of("unlimited").concurrency(1).build();
        Decision running = decide(policy, null, 1);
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
        Policy policy = Policies.of("unlimited").concurrency(1).build();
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
        Policy shadow = Policies.of("1/h").shadow().build();
        Policy enforced = Policies.of("3/h").build();
        List<DecisionEvent> published = watch(shadow);
        assertThat(Stream.generate(() -> new Reservation(engine)
                                .acquire(List.of(request(shadow, null, 1), request(enforced, null, 1)), null))
                        .limit(4)
                        .map(each -> each.allowed() + " " + each.limit()))
                .containsExactly("true 3", "true 3", "true 3", "false 3");
        await().untilAsserted(() -> assertThat(published)
                .containsExactlyInAnyOrder(
                        DecisionEvent.ALLOWED, DecisionEvent.SHADOW_REFUSED, DecisionEvent.SHADOW_REFUSED));
        await().until(() -> !events.isEmpty());
        assertThat(events).extracting(RateLimitEvent::policy).containsExactly(enforced.name());
    }

    @Test
    void aShadowPolicysSlotIsReleasedWithTheRequests() {
        Policy shadow = Policies.of("unlimited").concurrency(1).shadow().build();
        Decision reservation = decide(shadow, null, 1);
        assertThat(remaining(shadow)).isZero();
        reservation.release();
        await().until(() -> remaining(shadow) == 1);
    }

    @Test
    void eventsComeOncePerPeriodAndKeepTheKeyOutOfLogs() {
        Policy policy = Policies.of("10/h").softLimit(0.8).build();
        List<DecisionEvent> published = watch(policy);
        for (int period = 0; period < 2; period++) {
            IntStream.range(0, 14).forEach(i -> decide(policy, null, 1));
            int soFar = 2 * period + 2;
            await().until(() -> events.size() >= soFar);
            still.advance(2 * HOUR);
        }
        await().until(() -> events.size() == 4);
        assertThat(events)
                .extracting(event -> event.type() + " " + event.remaining())
                .containsExactly("SOFT_LIMIT_PASSED 1", "REFUSED 0", "SOFT_LIMIT_PASSED 1", "REFUSED 0");
        assertThat(events.get(0).key()).isEqualTo("secret-key");
        assertThat(events.toString()).doesNotContain("secret-key");
        assertThat(published.stream().collect(Collectors.groupingBy(Function.identity(), Collectors.counting())))
                .isEqualTo(Map.of(
                        DecisionEvent.ALLOWED,
                        20L,
                        DecisionEvent.SOFT_LIMIT,
                        4L,
                        DecisionEvent.REFUSED,
                        8L,
                        DecisionEvent.EARLY_RETRY,
                        6L));
    }

    @ParameterizedTest
    @EnumSource
    void aRequestIsHeldUntilItsTurn(Algorithm algorithm) {
        clock = new SystemTicker();
        Policy policy =
                Policies.of("1/100ms").algorithm(algorithm).maxWait(5_000).build();
        long start = System.nanoTime();
        assertThat(Stream.generate(() -> decide(policy, null, 1)).limit(3)).allMatch(Decision::allowed);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(100));
    }

    @Test
    void aWaitLongerThanTheMostIsRefusedWithoutWaiting() {
        Policy policy = Policies.of("1/h").maxWait(600_000).build();
        decide(policy, null, 1);
        assertThat(engine.acquireAllAsync(List.of(request(policy, null, 1)), Long.MAX_VALUE, null))
                .succeedsWithin(Duration.ofSeconds(30))
                .matches(reservation -> !reservation.allowed());
    }

    @Test
    void pastTheBoundOnWaitersARequestIsRefusedAndItsTurnGivenBack() throws Exception {
        Policy policy = Policies.of("1/s")
                .algorithm(Algorithm.LEAKY_BUCKET)
                .maxWait(60_000)
                .build();
        assertThat(decide(policy, null, 1).allowed()).isTrue();
        List<CompletableFuture<Decision>> waiting = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            CompletableFuture<Decision> turn = new CompletableFuture<>();
            Thread thread = new Thread(() -> turn.complete(decide(policy, null, 1)));
            thread.start();
            await().pollInterval(Duration.ofMillis(5)).until(() -> thread.getState() == Thread.State.TIMED_WAITING);
            waiting.add(turn);
        }
        assertThat(Stream.generate(() -> decide(policy, null, 1)).limit(3))
                .allMatch(each -> each.retryAfter().isPresent());
        assertThat(waiting).allMatch(each -> each.join().allowed());
        still.advance(3 * SECOND);
        assertThat(engine.keys().peek(policy, CALLER, null).resetAt()).isEqualTo(Ticker.instant(still.micros()));
    }

    @Test
    void aWaiterGetsTheSlotThatAnotherReleases() {
        Policy policy = Policies.of("unlimited").concurrency(1).maxWait(30_000).build();
        Decision running = decide(policy, null, 1);
        CompletableFuture<Decision> waiting =
                engine.acquireAllAsync(List.of(request(policy, null, 1)), Long.MAX_VALUE, null);
        assertThat(remaining(policy)).isZero();
        assertThat(waiting).isNotDone();
        running.release();
        assertThat(waiting.join().allowed()).isTrue();
    }

    private Decision decide(Policy policy, String plan, long cost) {
        return engine.acquire(request(policy, plan, cost), Long.MAX_VALUE);
    }

    private PermitRequest request(Policy policy, String plan, long cost) {
        return new PermitRequest(
                policy,
                CALLER,
                engine.keyStates().get(CALLER),
                cost,
                policy.state().limits().ofPlan(plan),
                ExpressionRoot.empty(),
                PermitRequest.Basis.NAMED);
    }

    private long remaining(Policy policy) {
        return engine.keys().peek(policy, CALLER, null).remaining();
    }

    private static List<DecisionEvent> watch(Policy policy) {
        List<DecisionEvent> published = new CopyOnWriteArrayList<>();
        policy.state().addListener((event, caller) -> published.add(event));
        return published;
    }
}
