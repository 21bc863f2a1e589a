package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.Limiter;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.util.List;

/** Proves that a contender limits at all, which a timed run under an ample allowance cannot show. */
final class CorrectnessCheck {

    private static final List<Caller> CALLERS = Caller.first(2);

    private CorrectnessCheck() {}

    /** Each of two callers asks for twice the allowance, from all threads at once, and must get just its own. */
    static void run(Contender contender, Setup tight, int threads) {
        try (Limiter limiter = contender.start(tight)) {
            CALLERS.forEach(caller -> spend(contender, new LoadGenerator(limiter, List.of(caller), threads)));
            requireNoFallbacks(limiter.fallbacks());
        }
    }

    /** The same, and Redis must then hold a key for every limit. */
    static void run(Contender contender, RedisUnderTest redis) {
        redis.flush();
        run(contender, redis.setup("check", Setup.TIGHT), redis.work().threads());
        long limits = redis.work().threeLimits() ? 2L * CALLERS.size() + 1 : CALLERS.size();
        FailedCheck.unless(
                contender.role() == Contender.Role.BASELINE
                        || redis.work().topology() == Work.Topology.NONE
                        || redis.primaries().isEmpty()
                        || redis.keys() >= limits,
                "Redis holds " + redis.keys() + " keys for " + limits + " limits");
    }

    /** Uses up one caller's tight allowance. */
    static void spend(Contender contender, LoadGenerator oneCaller) {
        long admitted =
                oneCaller.each(2 * (int) Setup.TIGHT).requireNoFailures().admitted();
        FailedCheck.unless(
                contender.admits().least() <= admitted
                        && admitted <= contender.admits().most(),
                "admitted " + admitted + " under a limit of " + Setup.TIGHT + ", expected " + contender.admits());
    }

    static void requireNoFallbacks(long count) {
        FailedCheck.unless(count == 0, count + " decisions were made without the store");
    }
}
