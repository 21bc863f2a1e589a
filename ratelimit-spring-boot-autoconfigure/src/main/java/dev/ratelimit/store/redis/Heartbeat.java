package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.policy.RatePeriod;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Keeps watch over one connection. It proves that an idle one still answers, so that health is true without traffic and
 * no firewall forgets it. It also follows Redis's clock, notices a restart, a flush or evictions, and renews expiring credentials.
 */
final class Heartbeat {

    private static final LuaScript SCRIPT = new LuaScript(LuaScript.resource(Heartbeat.class, "heartbeat.lua"));
    private static final Pattern EVICTED = Pattern.compile("evicted_keys:(\\d+)");

    /** How often instances are counted and evictions checked. */
    private static final Duration CENSUS = Duration.ofSeconds(5);

    private static final long CREDENTIALS_NANOS = Duration.ofSeconds(3).toNanos();

    /** An instance counts until it has missed the census so often. */
    private static final int MISSES_UNTIL_GONE = 3;

    /** What {@code heartbeat.lua} returns, for the keys in one cluster slot. */
    record Beat(int slot, long dataBegan, long generation, int instances, long time, boolean showsRestarts) {}

    private final NodeClient node;
    private final CallPipeline pipeline;
    private final RedisParts parts;

    private RedisTarget.Credentials credentials;
    private volatile @Nullable Beat last;
    private long nextBeatAt;
    private long nextCredentialsAt = System.nanoTime() + CREDENTIALS_NANOS;
    private long nextCensusAt = System.nanoTime();
    private long evicted = Long.MAX_VALUE;
    private boolean infoDenied;

    Heartbeat(NodeClient node, CallPipeline pipeline, RedisParts parts, RedisTarget.Credentials credentials) {
        this.node = node;
        this.pipeline = pipeline;
        this.parts = parts;
        this.credentials = credentials;
    }

    @Nullable
    Beat last() {
        return last;
    }

    /** {@code lostGeneration} is one in which this instance has found data to be missing, or 0. */
    static Beat ask(Commands redis, RedisParts parts, int slot, boolean connecting, long lostGeneration) {
        return ask(redis, parts, slot, connecting, lostGeneration, true);
    }

    private static Beat ask(
            Commands redis, RedisParts parts, int slot, boolean connecting, long lostGeneration, boolean census) {
        Duration interval = Collections.max(List.of(CENSUS, parts.heartbeat()));
        Object reply = SCRIPT.run(
                redis,
                Stream.of("_epoch:", "_generation:", "_instances:")
                        .map(name -> parts.names().of(name, slot))
                        .toList(),
                parts.instance(),
                census ? MISSES_UNTIL_GONE * TimeUnit.MICROSECONDS.convert(interval) : 0,
                parts.clock().forScript(),
                Boolean.toString(connecting),
                lostGeneration);
        long[] numbers = ((List<?>) requireNonNull(reply))
                .stream().map(Connection::text).mapToLong(Long::parseLong).toArray();
        return new Beat(slot, numbers[0], numbers[1], (int) numbers[2], numbers[3], numbers[4] == 1);
    }

    /** Does what is due, and blocks meanwhile. A connection that is late and idle gets a chance to answer in time. */
    void run() {
        long now = System.nanoTime();
        try {
            if (now - nextBeatAt >= 0 || (pipeline.isLate() && pipeline.calls() == 0)) {
                boolean census = now - nextCensusAt >= 0;
                nextCensusAt = census ? now + CENSUS.toNanos() : nextCensusAt;
                beat(census);
                if (census && !infoDenied) {
                    checkEvictions();
                }
            }
            if (now - nextCredentialsAt >= 0) {
                nextCredentialsAt = now + CREDENTIALS_NANOS;
                renewCredentials();
            }
        } catch (Throwable failure) {
            // The connection judges Redis by itself, and anything else is tried again.
        }
    }

    void beat(boolean census) {
        nextBeatAt = System.nanoTime() + parts.heartbeat().toNanos();
        int slot = node.homeSlot();
        long sentAt = System.nanoTime();
        Beat beat = ask(pipeline, parts, slot, last == null, 0, census);
        parts.clock().refusedInScripts(beat.time == 0);
        if (beat.time == 0) {
            askForTheTime(slot);
            beat = beat.dataBegan != 0 ? beat : ask(pipeline, parts, slot, last == null, 0, census);
        } else {
            parts.clock().set(beat.time, System.nanoTime() - sentAt);
        }
        if (beat.instances > 0) {
            parts.instances().set(beat.instances);
        }
        node.enter(parts.recovery().epochAfter(beat, last), beat.showsRestarts);
        last = beat;
    }

    private void askForTheTime(int slot) {
        long sentAt = System.nanoTime();
        List<?> time = (List<?>) requireNonNull(pipeline.call(slot, Connection.command(Protocol.Command.TIME)));
        long micros = Long.parseLong(Connection.text(time.get(0))) * RatePeriod.SECOND
                + Long.parseLong(Connection.text(time.get(1)));
        parts.clock().set(micros, System.nanoTime() - sentAt);
    }

    private void checkEvictions() {
        try {
            Matcher count = EVICTED.matcher(
                    Connection.text(pipeline.call(0, Connection.command(Protocol.Command.INFO, "stats"))));
            long total = count.find() ? Long.parseLong(count.group(1)) : 0;
            if (total > evicted) {
                parts.evictions().raise(total - evicted);
            }
            evicted = total;
        } catch (JedisDataException denied) {
            infoDenied = true;
            parts.evictionsUnknown().raise(1);
        }
    }

    private void renewCredentials() {
        RedisTarget.Credentials current =
                parts.connector().target().credentials().get();
        if (!current.equals(credentials) && !current.password().isEmpty()) {
            pipeline.call(0, Connector.authentication(current));
            credentials = current;
        }
    }
}
