package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.store.DeadlineTimer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Asks a sentinel, or a cluster's node, where the primaries are. It stays with a server until {@link #moveOn}. Each
 * question blocks, and throws if it gets no answer. Use it from one thread.
 */
final class Discovery {

    /** The primary that has the slots from the first to the last. */
    record SlotRange(int first, int last, NodeAddress primary) {

        static List<SlotRange> allAt(NodeAddress primary) {
            return List.of(new SlotRange(0, KeyDigest.SLOTS - 1, primary));
        }

        static boolean coverAll(List<SlotRange> ranges) {
            return ranges.stream()
                            .mapToInt(range -> range.last - range.first + 1)
                            .sum()
                    == KeyDigest.SLOTS;
        }
    }

    /** A server that is silent for this long must not hold up asking the next. */
    private static final long PATIENCE_MILLIS = 250;

    private final Map<NodeAddress, CompletableFuture<Connection>> opening = new HashMap<>();
    private final Connector connector;
    private final RedisTarget target;
    private List<NodeAddress> servers;
    private NodeAddress server;
    private @Nullable Connection connection;
    private int moves;
    private boolean demandsPassword;

    Discovery(Connector connector) {
        this.connector = connector;
        this.target = connector.target();
        this.servers = target.seeds();
        this.server = servers.get(0);
    }

    /** The server that is being asked. */
    NodeAddress server() {
        return server;
    }

    List<SlotRange> askSentinel(RedisTarget.Sentinels set) {
        Object answer = ask(
                Connection.command(Protocol.Command.SENTINEL, "get-master-addr-by-name", set.primaryName()),
                demandsPassword ? target.credentials() : set.credentials());
        if (answer instanceof JedisDataException error) {
            // A URL has room for one password, and sentinels commonly have that of their primary.
            demandsPassword |= FailureMessages.describe(error).startsWith("NOAUTH");
            throw error;
        }
        if (!(answer instanceof List<?> address)) {
            throw new JedisException("Sentinel knows no primary named " + set.primaryName());
        }
        return SlotRange.allAt(NodeAddress.in(address, server.host()));
    }

    /** The answer may leave slots out, or be empty. */
    List<SlotRange> askCluster() {
        Object answer = ask(Connection.command(Protocol.Command.CLUSTER, "SLOTS"), target.credentials());
        if (answer instanceof JedisDataException refused) {
            if (servers.size() > 1) {
                throw refused;
            }
            // One address that keeps slots apart and will not list them is a proxy for them all.
            return SlotRange.allAt(server);
        }
        List<SlotRange> ranges = new ArrayList<>();
        // The seeds stay: their names may lead to the cluster after all its addresses have changed.
        Set<NodeAddress> nodes = new LinkedHashSet<>(target.seeds());
        for (Object each : (List<?>) requireNonNull(answer)) {
            List<?> range = (List<?>) each;
            List<NodeAddress> primaryAndReplicas = range.stream()
                    .skip(2)
                    .map(node -> NodeAddress.in((List<?>) node, server.host()))
                    .toList();
            ranges.add(new SlotRange(
                    Math.toIntExact((Long) range.get(0)),
                    Math.toIntExact((Long) range.get(1)),
                    primaryAndReplicas.get(0)));
            nodes.addAll(primaryAndReplicas);
        }
        if (!SlotRange.coverAll(ranges)) {
            nodes.addAll(servers);
        }
        servers = List.copyOf(nodes);
        return ranges;
    }

    private @Nullable Object ask(CommandArguments question, Supplier<RedisTarget.Credentials> credentials) {
        if (connection == null) {
            connection = connect(credentials);
        }
        DeadlineTimer timer = connector.timer();
        try {
            return connection.call(question, timer, Math.min(timer.deadline(), connector.connectDeadline()));
        } catch (JedisDataException error) {
            return error;
        }
    }

    /** Only the first attempt is waited out. A later one that is slow goes on, for that server's next turn. */
    private Connection connect(Supplier<RedisTarget.Credentials> credentials) {
        int attempt = moves / servers.size();
        CompletableFuture<Connection> opened = opening.computeIfAbsent(
                server,
                address -> CompletableFuture.supplyAsync(
                        () -> connector.open(address, credentials.get(), 0, attempt), connector.executor()));
        if (moves > 0
                && !opened.handle((result, failure) -> true)
                        .completeOnTimeout(false, PATIENCE_MILLIS, TimeUnit.MILLISECONDS)
                        .join()) {
            throw new JedisException("Not connected yet");
        }
        CompletableFuture<?> unused = opening.remove(server);
        Connection ready = opened.join();
        for (CompletableFuture<Connection> other : opening.values()) {
            unused = other.thenAccept(Connection::close);
        }
        opening.clear();
        return ready;
    }

    /** The next question goes to another server. */
    void moveOn() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
        server = servers.get(Math.floorMod(++moves, servers.size()));
    }
}
