package dev.ratelimit.benchmarks.contenders;

import dev.ratelimit.benchmarks.contenders.Contender.Admits;
import dev.ratelimit.benchmarks.contenders.Contender.Role;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** The limiters that we compare with. */
@SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
public enum Peer {
    LUA(LuaBuckets::new),
    LUA_JEDIS(JedisLuaBuckets::new),
    BUCKET4J(Bucket4jBuckets::plain),
    BUCKET4J_BATCHING(Bucket4jBuckets::batching),
    BUCKET4J_DELAYED(Bucket4jBuckets::delayed),
    BUCKET4J_LOCAL(setup -> Bucket4jBuckets.local()),
    REDISSON(RedissonBuckets::new);

    public static final Contender NO_LIMITER = new Contender(
            "none", Role.BASELINE, Admits.ALL, setup -> Application.withoutUs().serve(Api.Plain.class));

    public static final Contender NO_LIMITER_ON_WEBFLUX = new Contender(
            "none", Role.BASELINE, Admits.ALL, setup -> Application.withoutUs().serveOnWebFlux());

    public static final Contender NO_INTERCEPTOR = new Contender(
            "none",
            Role.BASELINE,
            Admits.ALL,
            setup -> new OutgoingCalls(Application.withoutUs().start(), List.of()));

    private final Function<Setup, Buckets> buckets;

    Peer(Function<Setup, Buckets> buckets) {
        this.buckets = buckets;
    }

    public static Contender bucket4jOnPostgres(boolean advisoryLocks, int connections) {
        return new Contender(
                "bucket4j-" + (advisoryLocks ? "advisory-" : "for-update-") + connections,
                Role.PEER,
                Admits.THE_ALLOWANCE,
                setup -> new PeerLimiter(Bucket4jBuckets.onPostgres(setup, advisoryLocks, connections), setup));
    }

    public Contender called() {
        return contender(this::limiter);
    }

    public Contender behindFilter() {
        return contender(setup -> Application.withoutUs()
                .bean("peerFilter", new PeerFilter(limiter(setup)))
                .serve(Api.Plain.class));
    }

    private PeerLimiter limiter(Setup setup) {
        return new PeerLimiter(buckets.apply(setup), setup);
    }

    private Contender contender(Function<Setup, Limiter> starter) {
        return new Contender(
                name().toLowerCase(Locale.ROOT).replace('_', '-'), Role.PEER, Admits.THE_ALLOWANCE, starter);
    }
}
