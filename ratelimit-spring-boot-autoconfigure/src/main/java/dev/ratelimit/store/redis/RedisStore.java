package dev.ratelimit.store.redis;

import dev.ratelimit.store.Backend;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Keeps usage in Redis. Whatever Redis does not decide in time goes to the fallback. */
public final class RedisStore implements Backend {

    private static final Log log = LogFactory.getLog(RedisStore.class);

    private static final Duration START_UP_WAIT = Duration.ofSeconds(5);
    private static final long MAINTENANCE_MILLIS = 250;

    /** A cold JVM can spend the whole start-up wait on loading classes, which is no reason to give up on Redis. */
    private static final int FEWEST_ATTEMPTS = 3;

    private final RedisTarget target;
    private final Duration deadline;
    private final Store fallback;
    private final Connector connector;
    private final KeyNames names;
    private final Script script;
    private final Traffic traffic = new Traffic();
    private final ScheduledExecutorService maintainer =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("ratelimit-redis-repair", true));

    private volatile Topology topology;
    private volatile StoreStatus status;

    /**
     * Waits a few seconds for a working connection, and returns either way.
     *
     * @param ticker this instance's clock
     * @param ownClock whether decisions follow that clock instead of Redis's, as tests need
     */
    public static RedisStore connect(
            RedisTarget target, String prefix, Duration deadline, Store fallback, Ticker ticker, boolean ownClock) {
        RedisStore store = new RedisStore(target, prefix, deadline, fallback, ticker, ownClock);
        store.start();
        return store;
    }

    private RedisStore(
            RedisTarget target, String prefix, Duration deadline, Store fallback, Ticker ticker, boolean ownClock) {
        this.target = target;
        this.deadline = deadline;
        this.fallback = fallback;
        this.connector = new Connector(target, deadline);
        this.names = new KeyNames(prefix);
        this.script = new Script(names, ticker, ownClock, this);
        this.status = new StoreStatus("redis", target.toString(), null, Instant.now());
        this.topology =
                connector.knownCluster() ? cluster() : new SingleServer(lane(target.toString(), connector::toServer));
    }

    private Cluster cluster() {
        return new Cluster(connector, address -> lane(address, connector::toCluster), fallback);
    }

    private Lane lane(String address, Supplier<Connection> connect) {
        return new Lane(address, () -> new Pipeline(connect.get(), script, deadline, traffic), fallback);
    }

    private void start() {
        long giveUpAt = System.nanoTime() + START_UP_WAIT.toNanos();
        for (int attempt = 1; !maintain(); attempt++) {
            if (attempt >= FEWEST_ATTEMPTS && System.nanoTime() + MAINTENANCE_MILLIS * 1_000_000 - giveUpAt > 0) {
                break;
            }
            LockSupport.parkNanos(MAINTENANCE_MILLIS * 1_000_000);
        }
        report();
        var unused = maintainer.scheduleWithFixedDelay(
                () -> {
                    report();
                    maintain();
                    report();
                },
                MAINTENANCE_MILLIS,
                MAINTENANCE_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    /** Tells whether all is well afterwards. */
    private boolean maintain() {
        try {
            topology.maintain();
            if (topology instanceof SingleServer server && server.isClusterNode()) {
                topology = cluster();
                topology.maintain();
            }
        } catch (RuntimeException failure) {
            log.debug("Could not check the way to Redis; will try again", failure);
        }
        return topology.trouble() == null;
    }

    /** Logs changes of state alone. */
    private synchronized void report() {
        if (maintainer.isShutdown()) {
            return;
        }
        String trouble = topology.trouble();
        boolean changed = (trouble != null) != status.degraded();
        if (changed && trouble != null) {
            log.error("Redis is unusable, so rate limits follow their on-failure setting until it is back: " + trouble);
        } else if (changed) {
            log.info("Redis is back, and rate limits are shared again");
        }
        status = new StoreStatus("redis", target.toString(), trouble, changed ? Instant.now() : status.since());
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        return topology.apply(charges);
    }

    /**
     * Runs another Lua script, whose {@code KEYS[1]} is {@code prefix:rl1:name}. Its errors never affect decisions.
     *
     * @return the reply as flat text, without nils; it fails if the script does, at once while Redis is unusable, and
     *     otherwise by the deadline. It completes on the connection's thread, which must not be blocked.
     */
    public CompletableFuture<List<String>> run(String script, String name, String... arguments) {
        return topology.run(new Errand(script, names.of(name), List.of(arguments)));
    }

    @Override
    public StoreStatus status() {
        report();
        return status;
    }

    @Override
    public boolean shared() {
        return true;
    }

    public Traffic traffic() {
        return traffic;
    }

    /** The decisions that are waiting to be sent. */
    public int queued() {
        return topology.queued();
    }

    @Override
    public void close() {
        if (maintainer.isShutdown()) {
            return;
        }
        maintainer.shutdownNow();
        try {
            maintainer.awaitTermination(2, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        topology.close();
        connector.close();
    }
}
