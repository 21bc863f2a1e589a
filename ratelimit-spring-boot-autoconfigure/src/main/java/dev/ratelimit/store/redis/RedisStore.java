package dev.ratelimit.store.redis;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Epoch;
import dev.ratelimit.store.OutageLog;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.ThreadScheduler;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.Warning;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.JedisClusterCRC16;

/** Keeps usage in Redis. */
public final class RedisStore implements SharedStore {

    private static final Duration START_UP_WAIT = Duration.ofSeconds(5);
    private static final Duration START_UP_PAUSE = Duration.ofMillis(25);
    private static final Duration MAINTENANCE = Duration.ofMillis(250);

    /** A cold JVM can spend the whole start-up wait on loading classes, which is no reason to give up on Redis. */
    private static final int FEWEST_ATTEMPTS = 2;

    private final RedisParts parts;
    private final OutageLog outages = new OutageLog(RedisStore.class);
    private final Warning slow;
    private final Primaries primaries;
    private final Router router;
    private volatile boolean running;
    private StoreStatus status;

    /** At the last report. A decision can be late a moment before its connection is, so one look is not enough. */
    private boolean stallHadEnded;

    /**
     * How to use Redis.
     *
     * @param deadline the longest that a decision waits
     * @param heartbeat how often an idle connection is checked
     * @param ownClock whether decisions follow this instance's clock instead of Redis's, as tests need
     */
    public record Options(String prefix, Duration deadline, Duration heartbeat, boolean ownClock) {}

    /** Waits a few seconds for a working connection, and returns either way. */
    public static RedisStore connect(RedisTarget target, Options options, Ticker ticker) {
        RedisStore store = new RedisStore(target, options, ticker);
        store.start();
        return store;
    }

    private RedisStore(RedisTarget target, Options options, Ticker ticker) {
        Connector connector = new Connector(target, options.deadline);
        KeyNames names = new KeyNames(options.prefix);
        RedisClock clock = new RedisClock(ticker, options.ownClock);
        Warning evictions = new Warning(
                "redis-evicted",
                "Redis is evicting keys, and a caller whose key it evicts gets a fresh allowance. Give it more memory,"
                        + " or set maxmemory-policy to noeviction.");
        parts = new RedisParts(
                UUID.randomUUID().toString().substring(24),
                connector,
                names,
                clock,
                new Script(names, clock),
                new Recovery(),
                new CallCounts(),
                new LongAdder(),
                new AtomicInteger(1),
                evictions,
                new Warning(
                        "redis-info-denied",
                        "Redis denies INFO, so the rate limiter cannot tell whether it evicts keys, which gives"
                                + " their callers a fresh allowance. Add +info to its ACL."),
                this::report,
                options.heartbeat);
        slow = new Warning(
                "redis-slow",
                "Redis took longer than " + options.deadline.toMillis()
                        + " ms, so some decisions followed their on-failure setting.");

        status = new StoreStatus("redis", target.toString(), null, Instant.now());
        primaries = new Primaries(parts);
        router = new Router(primaries, connector.timer());
    }

    private void start() {
        long giveUpAt = System.nanoTime() + START_UP_WAIT.toNanos();
        do {
            primaries.refresh();
            LockSupport.parkNanos(START_UP_PAUSE.toNanos());
        } while (!isWell()
                && (giveUpAt - System.nanoTime() > 0
                        || primaries.clients().stream()
                                .anyMatch(client -> !client.isUsable() && client.attempts() < FEWEST_ATTEMPTS)));
        running = true;
        report();
        Runnable maintenance = ThreadScheduler.guarded(this::maintain);
        parts.connector().executor().execute(() -> {
            while (running) {
                maintenance.run();
                LockSupport.parkNanos(MAINTENANCE.toNanos());
            }
        });
    }

    private boolean isWell() {
        return primaries.failure() == null && primaries.clients().stream().allMatch(NodeClient::isUsable);
    }

    private void maintain() {
        primaries.refresh();
        report();
        try {
            // A new connection asks about the breaks before it. This is for those whose slots went to a node that had
            // one.
            if (parts.recovery().isDue() && isWell()) {
                parts.recovery().run(router, parts);
            }
        } catch (JedisException unanswered) {
            // They stay due.
        }
    }

    /** A stall is reported by itself only if it ends without an outage. */
    private synchronized void report() {
        if (!running) {
            return;
        }
        StoreStatus current = status();
        outages.note(current);
        boolean ended = parts.stalls().sum() > 0 && isWell();
        if (current.degraded()) {
            parts.stalls().reset();
        } else if (ended && stallHadEnded) {
            slow.raise(parts.stalls().sumThenReset());
        }
        stallHadEnded = ended;
    }

    @Override
    public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
        return router.apply(charges, callerWaits);
    }

    /**
     * Runs another script, whose keys are {@code prefix:rl1:name} and have the same hash tag, and blocks. Its errors never affect
     * decisions.
     *
     * @return the reply as flat text, without nils
     * @throws CompletionException if the script fails, at once while Redis is unusable, and otherwise by the deadline
     */
    public List<String> run(LuaScript script, List<String> names, List<String> arguments) {
        return runOn(names.stream().map(parts.names()::of).toList(), script, arguments);
    }

    /** The same, for the key that holds a caller's usage of a limit. */
    public List<String> run(LuaScript script, Limit limit, KeyDigest caller, List<String> arguments) {
        return runOn(
                List.of(new String(parts.names().of(limit.name(), caller), StandardCharsets.UTF_8)), script, arguments);
    }

    private List<String> runOn(List<String> keys, LuaScript script, List<String> arguments) {
        Object[] all = Stream.concat(Stream.of(Long.toString(parts.clock().forScript())), arguments.stream())
                .toArray();
        return textsOf(() -> script.run(router, keys, all));
    }

    /** The same for a plain command that reads one key, which costs Redis a third of what a script does. */
    public List<String> read(String command, String name, String... arguments) {
        String key = parts.names().of(name);
        CommandArguments words =
                Connection.command(Protocol.Command.valueOf(command), key).addObjects(List.of(arguments));
        return textsOf(() -> router.call(JedisClusterCRC16.getSlot(key.getBytes(StandardCharsets.UTF_8)), words));
    }

    private static List<String> textsOf(Supplier<@Nullable Object> call) {
        try {
            return texts(call.get()).toList();
        } catch (JedisException failure) {
            throw new CompletionException(FailureMessages.describe(failure), null);
        }
    }

    private static Stream<String> texts(@Nullable Object reply) {
        return reply instanceof List<?> items
                ? items.stream().flatMap(RedisStore::texts)
                : Stream.ofNullable(reply).map(Connection::text);
    }

    @Override
    public boolean isUsable(KeyDigest key) {
        NodeClient client = primaries.clientOf(key.slot());
        return client != null && client.isUsable();
    }

    @Override
    public long now() {
        return parts.clock().now();
    }

    @Override
    public Epoch epoch(KeyDigest key) {
        NodeClient client = primaries.clientOf(key.slot());
        return client == null ? Epoch.UNKNOWN : client.epoch();
    }

    @Override
    public int restarts() {
        return parts.recovery().restarts();
    }

    @Override
    public long flushedAt() {
        return parts.recovery().flushedAt();
    }

    @Override
    public int instances() {
        return parts.instances().get();
    }

    /** How many connections have ended. Whatever Redis loses while this stays the same was deleted on purpose. */
    public long breaks() {
        return parts.recovery().breaks();
    }

    @Override
    public synchronized StoreStatus status() {
        if (running) {
            String failure = primaries.failure();
            Instant since = (failure != null) == status.degraded() ? status.since() : Instant.now();
            status = new StoreStatus(status.type(), status.address(), failure, since);
        }
        return status;
    }

    @Override
    public List<Warning> warnings() {
        return List.of(
                slow,
                parts.evictions(),
                parts.evictionsUnknown(),
                parts.recovery().lost());
    }

    public CallCounts callCounts() {
        return parts.callCounts();
    }

    /** The decisions that are waiting to be sent. */
    public int queued() {
        return primaries.clients().stream().mapToInt(NodeClient::queued).sum();
    }

    @Override
    public void close() {
        running = false;
        NodeClient.closeAll(primaries.clients()).join();
        parts.connector().close();
    }
}
