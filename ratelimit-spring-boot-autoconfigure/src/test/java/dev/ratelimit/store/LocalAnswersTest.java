package dev.ratelimit.store;

import static dev.ratelimit.policy.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.policy.Algorithm.SLIDING_WINDOW;
import static dev.ratelimit.policy.RatePeriod.MILLISECOND;
import static dev.ratelimit.policy.RatePeriod.SECOND;
import static dev.ratelimit.support.Stores.freshName;
import static dev.ratelimit.support.Stores.leased;
import static dev.ratelimit.support.Stores.limit;
import static dev.ratelimit.support.Stores.sharded;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.support.DirectStore;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestClock;
import dev.ratelimit.testservers.RedisCluster;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The refusal cache, leases and shards, over a real cluster. */
class LocalAnswersTest {

    private static final KeyDigest CALLER = Stores.key("caller");
    private static final TestClock clock = new TestClock();
    private static RedisCluster cluster;
    private static DirectStore redis;

    /** Each store stands for an instance, and so remembers keys apart from the others. */
    private final Map<Store, KeyStates> states = new ConcurrentHashMap<>();

    private final Instance one = instance();
    private final Instance other = instance();

    private Instance instance() {
        KeyStates own = new KeyStates(clock);
        Instance store = new Instance(redis.redis(), own);
        states.put(store, own);
        return store;
    }

    @BeforeAll
    static void connect() {
        cluster = RedisCluster.start();
        redis = Stores.redis(cluster.url(), clock);
    }

    @AfterAll
    static void disconnect() {
        redis.close();
        cluster.close();
    }

    @BeforeEach
    void startOnTheHour() {
        clock.set("2030-03-10T10:00:00Z");
    }

    @Test
    void aFloodOnASpentKeyReachesRedisFourTimesASecond() {
        Limit limit = limit(SLIDING_WINDOW, "1/h");
        take(one, limit, 1);
        long before = redis.callCounts().decisions();
        for (int i = 0; i < 1_000; i++) {
            assertThat(take(one, limit, 1).retryIn()).isEqualTo(3_600 * SECOND - i * MILLISECOND);
            clock.advance(MILLISECOND);
        }
        assertThat(redis.callCounts().decisions() - before).isEqualTo(4);
    }

    @Test
    void aCachedRefusalNeverOutlastsItsWait() {
        Limit limit = limit(Algorithm.TOKEN_BUCKET, "1/100ms");
        take(one, limit, 1);
        clock.advance(take(one, limit, 1).retryIn());
        assertThat(take(one, limit, 1).fits()).isTrue();
    }

    @Test
    void aCachedRefusalDoesNotRefuseASmallerCostOrALargerPlan() {
        String policy = freshName();
        Limit free = limit(policy, SLIDING_WINDOW, "10/h", DistributionOptions.DEFAULT);
        take(one, free, 8);
        assertThat(take(one, free, 5).fits()).isFalse();
        assertThat(take(one, free, 1).fits()).isTrue();
        assertThat(take(one, free, 5).fits()).isFalse();
        assertThat(take(one, limit(policy, SLIDING_WINDOW, "20/h", DistributionOptions.DEFAULT), 5)
                        .fits())
                .isTrue();
    }

    @Test
    void aRefundOrResetIsSeenAtOnceHereAndWithinAQuarterSecondElsewhere() {
        Limit limit = limit(SLIDING_WINDOW, "1/h");
        Receipt receipt = take(one, limit, 1);
        assertThat(take(one, limit, 1).fits()).isFalse();
        new Payment(one, receipt).changeTo(0);
        assertThat(take(one, limit, 1).fits()).isTrue();

        assertThat(take(one, limit, 1).fits()).isFalse();
        assertThat(take(other, limit, 1).fits()).isFalse();
        ask(one, Action.RESET, limit, 0);
        assertThat(take(one, limit, 0).fits()).isTrue();
        clock.advance(250 * MILLISECOND);
        assertThat(take(other, limit, 1).fits()).isTrue();
    }

    @Test
    void shardsReachEveryPrimaryAndAdmitExactlyTheLimit() {
        Limit limit = limit(freshName(), SLIDING_WINDOW, "100/h", sharded(3));
        List<Long> remaining = Stream.generate(() -> take(one, limit, 1))
                .takeWhile(Receipt::fits)
                .map(Receipt::remaining)
                .toList();
        assertThat(remaining).hasSize(100).endsWith(2L, 1L, 0L);
        assertThat(remaining.get(0)).isBetween(97L, 99L);
        assertThat(cluster.primaries())
                .allSatisfy(primary -> assertThat(primary.commands().keys("*:" + limit.name() + ":*"))
                        .hasSize(1));

        clock.advance(take(one, limit, 1).retryIn());
        assertThat(take(other, limit, 1).fits()).isTrue();
    }

    @Test
    void aCostLargerThanAnyShardIsBorneBySeveralAndRefundedToThem() {
        Limit limit = limit(freshName(), FIXED_WINDOW, "100/h", sharded(8));
        Receipt large = take(one, limit, 90);
        assertThat(large.remaining()).isEqualTo(10);
        assertThat(take(one, limit, 11).retryIn()).isEqualTo(3_600 * SECOND);
        assertThat(take(one, limit, 101).retryIn()).isEqualTo(Receipt.NEVER);
        new Payment(one, large).changeTo(20);
        assertThat(ask(other, Action.PEEK, limit, 1).remaining()).isEqualTo(80);
        ask(other, Action.RESET, limit, 0);
        assertThat(take(other, limit, 100).fits()).isTrue();
    }

    @Test
    void aDebtIsSpreadOverAllShardsAndCanBeRefunded() {
        Limit limit = limit(freshName(), FIXED_WINDOW, "1000/h", sharded(10));
        Payment debt = new Payment(one, take(one, limit, 1));
        debt.changeTo(5_001);
        assertThat(take(other, limit, 1).fits()).isFalse();
        debt.changeTo(1);
        await().untilAsserted(() ->
                assertThat(ask(one, Action.PEEK, limit, 1).remaining()).isEqualTo(999));
    }

    @Test
    void aCachedRefusalDoesNotHideALongerWait() {
        Charge daily = charge(one, Action.TAKE, limit(FIXED_WINDOW, "1/d"), CALLER, 1);
        Charge everyone = charge(one, Action.TAKE, limit(FIXED_WINDOW, "1/s"), Stores.key("global"), 1);
        one.apply(List.of(everyone, daily), false).join();
        one.apply(everyone).join();

        assertThat(one.apply(List.of(everyone, daily), false).join()).noneMatch(Receipt::fits);
    }

    @Test
    void inAnOutageASpentKeyStaysRefusedUnlessItWasSeenToHaveRoomAgain() {
        SharedMemory shared = new SharedMemory(clock, 1);
        Store store = new Instance(shared, new KeyStates(clock));
        Store elsewhere = new Instance(shared, new KeyStates(clock));
        Limit spent = limit(FIXED_WINDOW, "1000/d");
        Limit freed = limit(FIXED_WINDOW, "1000/d");
        for (Limit limit : List.of(spent, freed)) {
            take(store, limit, 1_000);
            take(store, limit, 1);
            take(store, limit, 500);
        }
        ask(elsewhere, Action.RESET, freed, 0);
        clock.advance(SECOND);
        assertThat(take(store, freed, 1).fits()).isTrue();

        shared.down(true);
        assertThat(take(store, spent, 1).fits()).isFalse();
        assertThat(take(store, freed, 1).fits()).isTrue();
    }

    @Test
    void aVoidedLeaseServesNothingMoreAndIsGivenBack() {
        Limit limit = limit(freshName(), FIXED_WINDOW, "1000000/h", leased());
        IntStream.range(0, 100).forEach(i -> take(one, limit, 1));
        ask(redis, Action.PEEK, limit, 1);
        one.leases.forget();
        one.maintain();
        assertThat(take(redis, limit, 999_900).fits()).isTrue();
        assertThat(take(one, limit, 1).fits()).isFalse();
    }

    @Test
    void aBusyLeasedKeyIsServedLocallyAndGivesBackWhatItDoesNotUse() {
        Limit limit = limit(freshName(), FIXED_WINDOW, "1000000/h", leased());
        long before = redis.callCounts().decisions();
        for (int i = 0; i < 5_000; i++) {
            assertThat(take(one, limit, 1).fits()).isTrue();
            clock.advance(100);
        }
        assertThat(redis.callCounts().decisions() - before).isLessThan(30);
        assertThat(ask(redis, Action.PEEK, limit, 1).remaining()).isLessThan(995_000);

        clock.advance(3 * SECOND);
        one.maintain();
        assertThat(ask(redis, Action.PEEK, limit, 1).remaining()).isEqualTo(995_000);
    }

    @Test
    void unspentPermitsWaitForTheNextFlushToShareItsCall() {
        Limit limit = limit(freshName(), FIXED_WINDOW, "1000000/h", leased());
        IntStream.range(0, 100).forEach(i -> take(one, limit, 1));
        long withSlice = ask(redis, Action.PEEK, limit, 1).remaining();

        clock.advance(3 * SECOND);
        one.leases.sweep();
        assertThat(ask(redis, Action.PEEK, limit, 1).remaining()).isEqualTo(withSlice);

        one.backlog.flush();
        assertThat(ask(redis, Action.PEEK, limit, 1).remaining())
                .isEqualTo(999_900)
                .isGreaterThan(withSlice);
    }

    @Test
    void aCallersOwnRefundDoesNotWaitForAFlush() {
        Limit limit = limit(freshName(), FIXED_WINDOW, "1000/h", leased());
        one.giveBack(List.of(ask(one, Action.RESERVE, limit, 600)));
        assertThat(ask(redis, Action.PEEK, limit, 1).remaining()).isEqualTo(1_000);
    }

    @Test
    void aSliceFromBeforeAnotherInstancesResetFreesNothingThatWasSpentSince() {
        Limit limit = limit(freshName(), FIXED_WINDOW, "100000/h", leased());
        IntStream.range(0, 100).forEach(i -> take(one, limit, 1));
        assertThat(ask(redis, Action.PEEK, limit, 1).used()).isGreaterThan(100);
        clock.advance(10 * MILLISECOND);
        Receipt reset = ask(other, Action.RESET, limit, 0);
        take(redis, limit, 100_000);

        states.get(one).notices().receive(new Notice(limit.name(), CALLER, reset.at()));
        states.get(one).sweep();
        one.maintain();
        assertThat(ask(redis, Action.PEEK, limit, 1).remaining()).isZero();
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
    void aRefundFromBeforeAResetFreesNothingThatWasSpentSince(Algorithm algorithm) {
        Limit limit = limit(algorithm, "10/h");
        Receipt before = take(one, limit, 6);
        clock.advance(10 * MILLISECOND);
        ask(one, Action.RESET, limit, 0);
        Receipt since = take(one, limit, 10);

        one.giveBack(List.of(before));
        assertThat(ask(one, Action.PEEK, limit, 1).remaining()).isZero();
        one.giveBack(List.of(since));
        assertThat(ask(one, Action.PEEK, limit, 1).remaining()).isEqualTo(10);
    }

    @Test
    void leasedPermitsDieWithTheirFixedWindowAndWithTheirCount() {
        String policy = freshName();
        Limit limit = limit(policy, FIXED_WINDOW, "100000/m", leased());
        clock.advance(59_990 * MILLISECOND);
        IntStream.range(0, 100).forEach(i -> take(one, limit, 1));
        assertThat(take(one, limit(policy, FIXED_WINDOW, "50/m", leased()), 1).fits())
                .isFalse();

        IntStream.range(0, 100).forEach(i -> take(one, limit, 1));
        ask(redis, Action.PEEK, limit, 1);
        clock.advance(10 * MILLISECOND);
        assertThat(take(redis, limit, 100_000).fits()).isTrue();
        assertThat(take(one, limit, 1).fits()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"leased", "sharded"})
    void threadsOnTwoInstancesNeverPassTheLimitAndAreNotRefusedEarly(String kind) throws Exception {
        Limit limit = limit(freshName(), FIXED_WINDOW, "4000/h", kind.equals("leased") ? leased() : sharded(6));
        AtomicInteger admitted = new AtomicInteger();
        ExecutorService threads = Executors.newFixedThreadPool(16);
        List<Callable<Void>> callers = IntStream.range(0, 16)
                .<Callable<Void>>mapToObj(thread -> () -> {
                    while (take(thread % 2 == 0 ? one : other, limit, 1).fits()) {
                        admitted.incrementAndGet();
                    }
                    return null;
                })
                .toList();
        for (Future<Void> each : threads.invokeAll(callers)) {
            each.get();
        }
        threads.shutdown();
        assertThat(admitted.get()).isBetween(3_800, 4_000);

        one.leases.close();
        other.leases.close();
        one.maintain();
        other.maintain();
        await().until(() -> ask(one, Action.PEEK, limit, 1).remaining() == 4_000 - admitted.get());
    }

    @Test
    void aLeasedPermitGoesBackWhenAnotherLimitRefuses() {
        Charge lease = charge(one, Action.TAKE, limit(freshName(), FIXED_WINDOW, "10000/h", leased()), CALLER, 1);
        for (int i = 0; i < 100; i++) {
            Charge exact = charge(one, Action.TAKE, limit(SLIDING_WINDOW, i % 2 + "/h"), CALLER, 1);
            one.apply(List.of(lease, exact), false).join();
        }
        await().until(() -> ask(one, Action.PEEK, lease.limit(), 1).remaining() == 9_950);
    }

    private Receipt take(Store store, Limit limit, long cost) {
        return ask(store, Action.TAKE, limit, cost);
    }

    private Receipt ask(Store store, Action action, Limit limit, long cost) {
        return store.apply(charge(store, action, limit, CALLER, cost)).join();
    }

    private Charge charge(Store store, Action action, Limit limit, KeyDigest key, long cost) {
        return Stores.charge(states.computeIfAbsent(store, any -> new KeyStates(clock)), action, limit, key, cost);
    }

    /** The stores, asked as an engine asks them. */
    private static final class Instance implements Store {
        final Leases leases;
        final Backlog backlog;
        private final Store router;
        private final RefusalCache refusals = new RefusalCache(clock);

        Instance(SharedStore shared, KeyStates states) {
            backlog = new Backlog(shared, states, new ThreadScheduler());
            WriteBehindStore direct = new WriteBehindStore(shared, states, backlog);
            leases = new Leases(direct, states);
            router = new StoreRouter(direct, leases);
        }

        void maintain() {
            leases.sweep();
            backlog.flush();
        }

        @Override
        public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
            if (!charges.get(0).action().takes()) {
                return router.apply(charges, callerWaits);
            }
            List<Receipt> cached = refusals.find(charges);
            int refunds = RefusalCache.refunds(charges);
            return cached != null
                    ? completedFuture(cached)
                    : router.apply(charges, callerWaits).thenApply(receipts -> {
                        if (!Receipt.allFit(receipts)) {
                            router.giveBack(receipts);
                        }
                        refusals.learn(charges, receipts, refunds);
                        return receipts;
                    });
        }
    }
}
