package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Keeps usage in Redis. Whatever Redis does not decide in time goes to the fallback. */
public final class RedisStore implements SharedStore {

    private static final Duration START_UP_WAIT = Duration.ofSeconds(5);
    private static final long MAINTENANCE_MILLIS = 250;

    /** A cold JVM can spend the whole start-up wait on loading classes, which is no reason to give up on Redis. */
    private static final int FEWEST_ATTEMPTS = 2;

    private final RedisTarget target;
    private final Store fallback;
    private final Connector connector;
    private final KeyNames names;
    private final Script script;
    private final OutageLog outages = new OutageLog();
    private final CallCounts callCounts = new CallCounts();
    private final ScheduledExecutorService maintainer;

    private volatile Topology topology;
    private StoreStatus status;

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
        this.fallback = fallback;
        this.connector = new Connector(target, deadline);
        this.maintainer = Executors.newSingleThreadScheduledExecutor(connector.threads("repair"));
        this.names = new KeyNames(prefix);
        this.script = new Script(names, ticker, ownClock, this);
        this.status = new StoreStatus("redis", target.toString(), null, Instant.now());
        RedisURI first = target.seeds().get(0);
        if (target.seeds().size() > 1) {
            topology = cluster();
        } else if (first.getSentinels().isEmpty()) {
            topology = new SingleServer(client(first, false), fallback);
        } else {
            topology = new Sentinel(first, connector, node -> client(target.at(node), false), fallback);
        }
    }

    private Cluster cluster() {
        return new Cluster(target, connector, node -> client(target.at(node), true), fallback);
    }

    private NodeClient client(RedisURI server, boolean clustered) {
        return new NodeClient(
                server,
                connector,
                connection -> new ScriptBatcher(connection, clustered, script, connector.timer(), callCounts));
    }

    private void start() {
        long giveUpAt = System.nanoTime() + START_UP_WAIT.toNanos();
        for (int attempt = 1; attempt <= FEWEST_ATTEMPTS || giveUpAt - System.nanoTime() > 0; attempt++) {
            CompletableFuture<Boolean> well = maintain();
            if (attempt > FEWEST_ATTEMPTS) {
                well = well.completeOnTimeout(false, giveUpAt - System.nanoTime(), TimeUnit.NANOSECONDS);
            }
            if (well.join()) {
                break;
            }
            LockSupport.parkNanos(Math.min(MAINTENANCE_MILLIS * 1_000_000, giveUpAt - System.nanoTime()));
        }
        outages.note(status());
        var unused = maintainer.scheduleWithFixedDelay(
                () -> {
                    outages.note(status());
                    var unusedRepairs = maintain();
                },
                MAINTENANCE_MILLIS,
                MAINTENANCE_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    /** Tells whether all is well afterwards. */
    private CompletableFuture<Boolean> maintain() {
        Topology current = topology;
        return current.maintain().thenCompose(over -> {
            if (current instanceof SingleServer server && server.isClusterNode() && topology == current) {
                topology = cluster();
                return maintain();
            }
            return CompletableFuture.completedFuture(topology.failure() == null);
        });
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        return topology.apply(charges);
    }

    /**
     * Runs another Lua script, whose {@code KEYS[1]} is {@code prefix:rl1:name}. Its errors never affect decisions.
     *
     * @return the reply as flat text, without nils; it fails if the script does, at once while Redis is unusable, and
     *     otherwise by the deadline. It completes on the connection's thread, which must not be blocked.
     */
    public CompletableFuture<List<String>> run(String script, String name, String... arguments) {
        return topology.run(new ScriptCall(script, names.of(name), List.of(arguments)));
    }

    @Override
    public synchronized StoreStatus status() {
        if (!maintainer.isShutdown()) {
            String failure = topology.failure();
            Instant since = (failure != null) == status.degraded() ? status.since() : Instant.now();
            status = new StoreStatus(status.type(), status.address(), failure, since);
        }
        return status;
    }

    public CallCounts callCounts() {
        return callCounts;
    }

    /** The decisions that are waiting to be sent. */
    public int queued() {
        return topology.clients().stream().mapToInt(NodeClient::queued).sum();
    }

    @Override
    public void close() {
        if (maintainer.isShutdown()) {
            return;
        }
        maintainer.shutdown();
        try {
            maintainer.awaitTermination(2, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        NodeClient.closeAll(topology.clients()).join();
        connector.close();
    }
}
