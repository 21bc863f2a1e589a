package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.FanOut;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A client for each primary, so that one that is slow or dead holds up only its own keys. Redirections are followed, so
 * a slot that is moving, or has moved, is still decided rightly until the slot map catches up.
 */
final class Cluster implements Topology {

    private static final int MAX_REDIRECTS = 8;

    private final RedisTarget target;
    private final DeadlineTimer timer;
    private final TopologyDiscovery discovery;
    private final Function<NodeAddress, NodeClient> newClient;
    private final Store fallback;
    private final Map<NodeAddress, NodeClient> clients = new ConcurrentHashMap<>();

    /** Where redirections have led since the last slot map, which omits a node that is receiving its first slot. */
    private final Set<NodeAddress> visited = new HashSet<>();

    private volatile SlotMap slotMap;

    Cluster(RedisTarget target, Connector connector, Function<NodeAddress, NodeClient> newClient, Store fallback) {
        this.target = target;
        this.timer = connector.timer();
        this.newClient = newClient;
        this.fallback = fallback;
        slotMap = new SlotMap(List.of(), "", newClient);
        discovery = new TopologyDiscovery(connector, Duration.ofSeconds(5), CommandType.CLUSTER, "SLOTS");
        discovery.useServers(target.seeds());
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        SlotMap routes = slotMap;
        return FanOut.apply(charges, charge -> {
            NodeClient client = routes.clientOf(charge.state().digest().slot());
            return client == null
                    ? fallback
                    : new SlotStore(this, charge.state().digest().slot(), client);
        });
    }

    /** While a slot moves, Redis refuses a call with several keys unless all are on one side, but never a lone key. */
    private CompletableFuture<Void> decide(List<? extends Charge> charges, NodeClient client) {
        long deadline = timer.deadline();
        return send(client, RoutingMode.SHARED, deadline, 0, (to, routing) -> to.submit(charges, routing))
                .thenAccept(readings -> readings.writeInto(charges))
                .exceptionallyCompose(failure -> Redirect.straddles(failure)
                        ? FanOut.apply(charges, charge -> alone -> decideAlone(List.of(charge), client, deadline))
                        : fallback.apply(charges));
    }

    private CompletableFuture<Void> decideAlone(List<? extends Charge> one, NodeClient client, long deadline) {
        return timer.withDeadline(
                        deadline,
                        () -> send(client, RoutingMode.ALONE, deadline, 0, (to, routing) -> to.submit(one, routing)))
                .thenAccept(readings -> readings.writeInto(one))
                .exceptionallyCompose(failure -> fallback.apply(one));
    }

    @Override
    public CompletableFuture<List<String>> run(ScriptCall call) {
        NodeClient client = slotMap.clientOf(call.slot());
        return client == null
                ? FailureMessages.unusable(failure())
                : send(client, RoutingMode.ALONE, timer.deadline(), 0, (to, routing) -> to.run(call, routing));
    }

    private <T> CompletableFuture<T> send(
            NodeClient client,
            RoutingMode routing,
            long deadline,
            int redirects,
            BiFunction<NodeClient, RoutingMode, CompletableFuture<T>> attempt) {
        return attempt.apply(client, routing).exceptionallyCompose(failure -> {
            Redirect redirect = Redirect.in(failure, client.host());
            if (redirect == null || redirects == MAX_REDIRECTS) {
                return CompletableFuture.failedFuture(failure);
            }
            RoutingMode next = !redirect.permanent()
                    ? RoutingMode.ASKING
                    : routing == RoutingMode.ASKING ? RoutingMode.ALONE : routing;
            return timer.withDeadline(deadline, () -> send(follow(redirect), next, deadline, redirects + 1, attempt));
        });
    }

    private synchronized NodeClient follow(Redirect redirect) {
        if (redirect.permanent()) {
            discovery.refreshNow();
        }
        boolean known = clients.containsKey(redirect.to());
        NodeClient client = clientFor(redirect.to());
        visited.add(redirect.to());
        if (!known) {
            var unused = client.repair();
        }
        return client;
    }

    private NodeClient clientFor(NodeAddress node) {
        return clients.computeIfAbsent(node, newClient);
    }

    @Override
    public CompletableFuture<?> maintain() {
        Set<NodeClient> before = Set.copyOf(clients.values());
        return CompletableFuture.allOf(
                repair(before.stream()),
                discovery
                        .ask(failure() != null, this::adopt)
                        .thenCompose(
                                asked -> repair(clients.values().stream().filter(client -> !before.contains(client)))));
    }

    private CompletableFuture<?> repair(Stream<NodeClient> some) {
        Map<NodeClient, Integer> slots = slotMap.primaries();
        return CompletableFuture.allOf(some.map(client -> {
                    Integer slot = slots.get(client);
                    return slot == null ? client.repair() : client.repair(slot);
                })
                .toArray(CompletableFuture<?>[]::new));
    }

    private synchronized void adopt(List<Object> ranges, String host) {
        SlotMap fresh = new SlotMap(ranges, host, this::clientFor);
        slotMap = fresh;
        // The seeds stay: their names may lead to the cluster after all its addresses have changed.
        discovery.useServers(Stream.concat(fresh.nodes().stream().map(target::at), target.seeds().stream())
                .distinct()
                .toList());
        for (var entry : Map.copyOf(clients).entrySet()) {
            if (!fresh.primaries().containsKey(entry.getValue()) && !visited.contains(entry.getKey())) {
                clients.remove(entry.getKey());
                var unused = entry.getValue().close();
            }
        }
        visited.clear();
    }

    @Override
    public @Nullable String failure() {
        SlotMap routes = slotMap;
        if (routes.primaries().isEmpty()) {
            return requireNonNullElse(discovery.failure(), "The cluster's slot map is not known yet");
        }
        String broken = clients.values().stream()
                .map(NodeClient::failure)
                .filter(Objects::nonNull)
                .collect(Collectors.joining("; "));
        if (!broken.isEmpty()) {
            return broken;
        }
        return routes.complete() ? null : "Some of the cluster's slots have no primary";
    }

    @Override
    public Collection<NodeClient> clients() {
        return clients.values();
    }

    /** One script reaches one slot, so only charges to the same slot travel together. */
    private record SlotStore(Cluster cluster, int number, NodeClient client) implements Store {
        @Override
        public CompletableFuture<Void> apply(List<? extends Charge> charges) {
            return cluster.decide(charges, client);
        }
    }
}
