package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.EntryPoint;
import dev.ratelimit.benchmarks.contenders.Limiter;
import dev.ratelimit.benchmarks.contenders.Ours;
import dev.ratelimit.benchmarks.contenders.Peer;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** What {@link InMemory} runs in the forked JVM. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the fields.
public class InMemoryBenchmark {

    /** The fork finds its contender here by name. */
    public static final List<Contender> CONTENDERS =
            List.of(Ours.through("ours", EntryPoint.BEAN), Peer.BUCKET4J_LOCAL.called());

    @Param("ours")
    String contender;

    @Param("1")
    int keys;

    private Limiter limiter;
    private List<Caller> callers;

    @org.openjdk.jmh.annotations.Setup
    public void start() {
        callers = Caller.first(keys);
        limiter = CONTENDERS.stream()
                .filter(candidate -> candidate.name().equals(contender))
                .findFirst()
                .orElseThrow()
                .start(Setup.withoutRedis(Setup.AMPLE));
    }

    @Benchmark
    public void decide() {
        Caller caller = callers.get(ThreadLocalRandom.current().nextInt(keys));
        FailedCheck.unless(limiter.admit(caller), "refused within the allowance");
    }

    @TearDown
    public void stop() {
        limiter.close();
    }
}
