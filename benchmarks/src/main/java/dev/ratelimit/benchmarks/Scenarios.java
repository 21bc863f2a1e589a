package dev.ratelimit.benchmarks;

import static dev.ratelimit.benchmarks.contenders.EntryPoint.ANNOTATED_CONTROLLER;
import static dev.ratelimit.benchmarks.contenders.EntryPoint.ANNOTATED_METHOD;
import static dev.ratelimit.benchmarks.contenders.EntryPoint.BEAN;
import static dev.ratelimit.benchmarks.contenders.EntryPoint.BEAN_ASYNC;
import static dev.ratelimit.benchmarks.contenders.EntryPoint.FILTER;
import static dev.ratelimit.benchmarks.contenders.Peer.NO_LIMITER;

import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.EntryPoint;
import dev.ratelimit.benchmarks.contenders.Ours;
import dev.ratelimit.benchmarks.contenders.Peer;
import dev.ratelimit.benchmarks.measure.Comparison;
import dev.ratelimit.benchmarks.measure.Figure;
import dev.ratelimit.benchmarks.measure.Idle;
import dev.ratelimit.benchmarks.measure.InMemory;
import dev.ratelimit.benchmarks.measure.InMemoryBenchmark;
import dev.ratelimit.benchmarks.measure.KeyMemory;
import dev.ratelimit.benchmarks.measure.Work;
import dev.ratelimit.benchmarks.measure.Work.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Everything that is measured. */
final class Scenarios {

    private static final Work USUAL = Work.of(64, 10_000);
    private static final Work HOT_KEY = Work.of(64, 1);

    private static final Contender OUR_BEAN = Ours.through("ours", BEAN);
    private static final Contender OUR_METHOD = Ours.through("ours", ANNOTATED_METHOD);
    private static final Contender OUR_FILTER = Ours.through("ours", FILTER);
    private static final Contender LUA = Peer.LUA.called();

    private static final Contender LUA_JEDIS = Peer.LUA_JEDIS.called();
    private static final List<Contender> EXACT = withExactPeers(Peer::called, OUR_BEAN);
    private static final List<Contender> EXACT_HTTP = withExactPeers(Peer::behindFilter, NO_LIMITER, OUR_FILTER);
    private static final List<Contender> LEASED = List.of(Ours.leased(BEAN), Peer.BUCKET4J_DELAYED.called());
    private static final List<Contender> HTTP_ENTRY_POINTS =
            List.of(NO_LIMITER, OUR_FILTER, Ours.through("ours-annotation", ANNOTATED_CONTROLLER));

    static final List<Scenario> GOALS = List.of(
            new Scenario(
                    "many-keys",
                    "Exact, 64 threads, 10,000 keys",
                    Comparison.CALLS,
                    USUAL,
                    EXACT,
                    Goal.timesBestPeer(3),
                    Goal.ofBestPeer("Redis CPU", Figure.REDIS_CPU, 0.5)),
            new Scenario(
                    "three-limits",
                    "Exact, 64 threads, three limits (user, address, global); ours by annotation",
                    Comparison.CALLS,
                    USUAL.underThreeLimits(),
                    withExactPeers(Peer::called, OUR_METHOD),
                    Goal.timesBestPeer(4)),
            new Scenario(
                    "hot-key", "Exact, 64 threads, one key", Comparison.CALLS, HOT_KEY, EXACT, Goal.timesBestPeer(1.5)),
            new Scenario(
                    "one-thread",
                    "Exact, one thread, 10,000 keys",
                    Comparison.CALLS,
                    Work.of(1, 10_000),
                    EXACT,
                    Goal.timesBestPeer(1)),
            new Scenario(
                    "eight-threads",
                    "Exact, 8 threads, 10,000 keys",
                    Comparison.CALLS,
                    Work.of(8, 10_000),
                    EXACT,
                    Goal.timesBestPeer(1.5)),
            new Scenario(
                    "flood",
                    "64 threads on a spent key",
                    Comparison.CALLS,
                    HOT_KEY.asFlood(),
                    withExactPeers(
                            Peer::called,
                            OUR_BEAN,
                            Peer.BUCKET4J_DELAYED.called().forReference()),
                    Goal.timesBestPeer(25),
                    Goal.percentReachingRedis(1, HOT_KEY.threads())),
            new Scenario(
                    "leased-many-keys",
                    "Leased, 64 threads, 10,000 keys",
                    Comparison.CALLS,
                    USUAL.withLeases(),
                    LEASED,
                    Goal.timesBestPeer(2)),
            new Scenario(
                    "leased-hot-key",
                    "Leased, 64 threads, one key",
                    Comparison.CALLS,
                    HOT_KEY.withLeases(),
                    LEASED,
                    Goal.timesBestPeer(10)),
            new Scenario(
                    "redis-memory",
                    "Redis memory, one limit, 50,000 keys",
                    new KeyMemory(false),
                    Work.of(64, 50_000),
                    List.of(OUR_BEAN, LUA, Peer.BUCKET4J.called(), Peer.REDISSON.called()),
                    Goal.bytesPerKey(210)),
            new Scenario(
                    "redis-memory-busy",
                    "Redis memory, one limit, 5,000 keys that are busy for a whole period",
                    new KeyMemory(true),
                    Work.of(64, 5_000),
                    List.of(KeyMemory.OURS_BUSY)),
            new Scenario(
                    "http-one-limit",
                    "HTTP, 64 connections, 10,000 keys",
                    Comparison.HTTP,
                    USUAL,
                    EXACT_HTTP,
                    Goal.addedTimeOfBestPeer(0.6)),
            new Scenario(
                    "http-three-limits",
                    "HTTP, 64 connections, three limits",
                    Comparison.HTTP,
                    USUAL.underThreeLimits(),
                    EXACT_HTTP,
                    Goal.addedTimeOfBestPeer(0.33)),
            new Scenario(
                    "http-leased",
                    "HTTP, leased, 64 connections, 10,000 keys",
                    Comparison.HTTP,
                    USUAL.withLeases(),
                    List.of(NO_LIMITER, Ours.leased(FILTER), Peer.BUCKET4J_DELAYED.behindFilter()),
                    Goal.timesNoLimiter(0.88)),
            new Scenario(
                    "http-eventual",
                    "HTTP, eventual, 64 connections, 100,000 keys",
                    Comparison.HTTP,
                    Work.of(64, 100_000),
                    List.of(NO_LIMITER, Ours.eventual(FILTER)),
                    Goal.timesNoLimiter(0.85)),
            new Scenario(
                    "http-eventual-latency",
                    "HTTP latency at 2,000 requests a second, eventual, Redis 1 ms away, 100,000 keys",
                    Comparison.httpAt(2000),
                    Work.of(64, 100_000).on(Topology.DISTANT),
                    List.of(NO_LIMITER, Ours.eventual(FILTER)),
                    Goal.addedP99Micros(200)),
            new Scenario(
                    "http-memory",
                    "HTTP, no Redis, 64 connections, 10,000 keys",
                    Comparison.HTTP,
                    USUAL.on(Topology.NONE),
                    List.of(NO_LIMITER, Ours.inMemory(FILTER), Peer.BUCKET4J_LOCAL.behindFilter()),
                    Goal.timesNoLimiter(0.9)),
            new Scenario(
                    "http-adaptive",
                    "HTTP, adaptive concurrency with no overload, 64 connections",
                    Comparison.HTTP,
                    USUAL.on(Topology.NONE),
                    List.of(NO_LIMITER, Ours.adaptive()),
                    Goal.timesNoLimiter(0.95)),
            new Scenario(
                    "http-flood",
                    "HTTP, 64 connections on a spent key",
                    Comparison.HTTP,
                    HOT_KEY.asFlood(),
                    List.of(NO_LIMITER, OUR_FILTER, Peer.BUCKET4J_BATCHING.behindFilter()),
                    Goal.timesNoLimiter(1)),
            paced(500, Topology.SINGLE),
            paced(3_000, Topology.SINGLE),
            paced(10_000, Topology.SINGLE),
            paced(500, Topology.DISTANT),
            paced(3_000, Topology.DISTANT),
            new Scenario(
                    "idle",
                    "No requests",
                    new Idle(),
                    USUAL,
                    List.of(NO_LIMITER, OUR_FILTER, Ours.tracked(), Peer.LUA_JEDIS.behindFilter()),
                    Goal.idleCommands(10)),
            new Scenario(
                    "http-latency-moderate",
                    "HTTP latency at 2,000 requests a second",
                    Comparison.httpAt(2000),
                    USUAL,
                    Stream.concat(
                                    HTTP_ENTRY_POINTS.stream(),
                                    Stream.of(Ours.through("ours-gateway", EntryPoint.GATEWAY)))
                            .toList(),
                    Goal.addedP99Micros(1000)),
            new Scenario(
                    "webflux-latency",
                    "WebFlux latency at 2,000 requests a second",
                    Comparison.httpAt(2000),
                    USUAL,
                    List.of(Peer.NO_LIMITER_ON_WEBFLUX, Ours.through("ours", EntryPoint.WEB_FILTER)),
                    Goal.addedP99Micros(1000)),
            new Scenario(
                    "client-latency",
                    "RestClient latency at 1,000 calls a second",
                    Comparison.callsAt(1000),
                    Work.of(4, 10_000),
                    List.of(Peer.NO_INTERCEPTOR, Ours.through("ours", EntryPoint.CLIENT)),
                    Goal.addedP99Micros(1000)));

    static final List<Scenario> WIDTH = List.of(
            new Scenario(
                    "algorithms",
                    "Each algorithm, 64 threads, 10,000 keys",
                    Comparison.CALLS,
                    USUAL,
                    List.of(
                            Ours.algorithm("sliding-window"),
                            Ours.algorithm("sliding-counter"),
                            Ours.algorithm("token-bucket"),
                            Ours.algorithm("leaky-bucket"),
                            Ours.algorithm("fixed-window"),
                            Ours.algorithm("sliding-log"),
                            LUA)),
            new Scenario(
                    "features",
                    "Other policies and entry points, 64 threads, 10,000 keys",
                    Comparison.CALLS,
                    USUAL,
                    List.of(
                            OUR_BEAN,
                            Ours.through("ours-async", BEAN_ASYNC),
                            Ours.through("ours-annotation", ANNOTATED_METHOD),
                            Ours.concurrency(),
                            Ours.plans(),
                            Ours.cost(),
                            Ours.amongPolicies(1000, BEAN))),
            new Scenario(
                    "provider",
                    "100,000 customers, each with limits of its own, beside one plan for all; 64 threads",
                    Comparison.CALLS,
                    Work.of(64, 100_000),
                    List.of(Ours.staticPlan(), Ours.provider())),
            keys(10),
            keys(1_000_000),
            new Scenario(
                    "http-features",
                    "HTTP by annotation; by filter with the endpoint exposed, and among many policies",
                    Comparison.HTTP,
                    USUAL,
                    Stream.concat(
                                    HTTP_ENTRY_POINTS.stream(),
                                    Stream.of(Ours.tracked(), Ours.amongPolicies(1000, FILTER)))
                            .toList()),
            new Scenario(
                    "cluster",
                    "Three primaries, 64 threads, 10,000 keys",
                    Comparison.CALLS,
                    USUAL.on(Topology.CLUSTER),
                    List.of(OUR_BEAN, LUA, LUA_JEDIS),
                    Goal.timesBestPeer(1.5)),
            new Scenario(
                    "cluster-three-limits",
                    "Three primaries, 64 threads, three limits",
                    Comparison.CALLS,
                    USUAL.underThreeLimits().on(Topology.CLUSTER),
                    List.of(OUR_METHOD, LUA, LUA_JEDIS)),
            new Scenario(
                    "cluster-hot-key",
                    "Three primaries, 64 threads, one key",
                    Comparison.CALLS,
                    HOT_KEY.on(Topology.CLUSTER),
                    List.of(OUR_BEAN, Ours.sharded(), LUA)),
            postgres("one-thread", Work.of(1, 10_000), 1),
            postgres("many-keys", USUAL, 5),
            postgres("hot-key", HOT_KEY, 1.5),
            new Scenario(
                    "postgres-million",
                    "PostgreSQL, 64 threads, a million keys",
                    Comparison.CALLS,
                    Work.of(64, 1_000_000).on(Topology.POSTGRES),
                    List.of(Ours.inDatabase("ours", "24h", BEAN))),
            new Scenario(
                    "postgres-latency",
                    "PostgreSQL, HTTP latency at 1,000 requests a second",
                    Comparison.httpAt(1000),
                    USUAL.on(Topology.POSTGRES),
                    List.of(NO_LIMITER, Ours.inDatabase("ours-monthly", "month", FILTER)),
                    Goal.addedP99Micros(1000)),
            distant(1),
            distant(8),
            distant(64),
            distant(256),
            new Scenario(
                    "memory-store",
                    "No Redis, one thread, 10,000 keys (JMH)",
                    new InMemory(),
                    Work.of(1, 10_000),
                    InMemoryBenchmark.CONTENDERS,
                    Goal.timesBestPeer(1),
                    Goal.bytesAllocated(200)),
            new Scenario(
                    "memory-store-hot-key",
                    "No Redis, two threads, one key (JMH)",
                    new InMemory(),
                    Work.of(2, 1),
                    InMemoryBenchmark.CONTENDERS,
                    Goal.timesBestPeer(1),
                    Goal.bytesAllocated(200)));

    private Scenarios() {}

    /** Requests arrive apart, as they do in most applications, so that few decisions share a call. */
    private static Scenario paced(int perSecond, Topology topology) {
        boolean distant = topology == Topology.DISTANT;
        Contender eventual = Ours.eventual(FILTER);
        List<Goal> goals = new ArrayList<>(List.of(
                Goal.ofBestPeer("Redis CPU", Figure.REDIS_CPU, perSecond < 10_000 ? 1 : 0.75)
                        .onlyFor(OUR_FILTER),
                Goal.addedOfBestPeer("CPU", Figure.APPLICATION_CPU, 1).onlyFor(OUR_FILTER),
                Goal.ofBestPeer("bytes replicated", Figure.REPLICATED, 1).onlyFor(OUR_FILTER),
                Goal.addedOfBestPeer("p99", Figure.P99, 1).onlyFor(OUR_FILTER),
                Goal.ofBestPeer("Redis CPU", Figure.REDIS_CPU, 0.5).onlyFor(eventual),
                Goal.addedOfBestPeer("CPU", Figure.APPLICATION_CPU, 0.5).onlyFor(eventual)));
        if (!distant && perSecond <= 3_000) {
            goals.add(Goal.addedP99Micros(1000).onlyFor(OUR_FILTER));
        }
        return new Scenario(
                (distant ? "paced-distant-" : "paced-") + perSecond,
                "HTTP, 10,000 keys, " + (distant ? "Redis 1 ms away, " : "") + "requests a second: " + perSecond,
                Comparison.httpAt(perSecond),
                USUAL.on(topology),
                Stream.concat(
                                Stream.of(NO_LIMITER, OUR_FILTER, eventual),
                                Stream.of(Peer.LUA, Peer.LUA_JEDIS, Peer.BUCKET4J, Peer.REDISSON)
                                        .map(Peer::behindFilter))
                        .toList(),
                goals);
    }

    private static Scenario postgres(String name, Work work, double goal) {
        Contender ours = Ours.inDatabase("ours", "24h", BEAN);
        List<Contender> all = new ArrayList<>(List.of(ours, Ours.inDatabase("ours-monthly", "month", BEAN)));
        for (int connections : work.threads() > 1 && work.keys() > 1 ? List.of(4, 12, 32) : List.of(4)) {
            all.add(Peer.bucket4jOnPostgres(false, connections));
            all.add(Peer.bucket4jOnPostgres(true, connections));
        }
        return new Scenario(
                "postgres-" + name,
                "PostgreSQL, threads: " + work.threads() + ", keys: " + work.keys(),
                Comparison.CALLS,
                work.on(Topology.POSTGRES),
                all,
                Goal.timesBestPeer(goal).onlyFor(ours));
    }

    private static Scenario keys(int count) {
        return new Scenario(
                "keys-" + count,
                "Exact, 64 threads, keys: " + count,
                Comparison.CALLS,
                Work.of(64, count),
                List.of(OUR_BEAN, LUA),
                count == 1_000_000 ? List.of(Goal.timesBestPeer(2)) : List.of());
    }

    private static Scenario distant(int threads) {
        return new Scenario(
                "distant-" + threads,
                "Redis 1 ms away, 10,000 keys, threads: " + threads,
                Comparison.CALLS,
                Work.of(threads, 10_000).on(Topology.DISTANT),
                List.of(OUR_BEAN, LUA, LUA_JEDIS),
                Goal.timesBestPeer(1));
    }

    private static List<Contender> withExactPeers(Function<Peer, Contender> style, Contender... others) {
        Stream<Peer> peers = Stream.of(Peer.LUA, Peer.LUA_JEDIS, Peer.BUCKET4J, Peer.BUCKET4J_BATCHING, Peer.REDISSON);
        return Stream.concat(Stream.of(others), peers.map(style)).toList();
    }
}
