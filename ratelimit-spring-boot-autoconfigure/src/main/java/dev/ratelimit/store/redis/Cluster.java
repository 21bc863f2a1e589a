package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Scatter;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.redis.Request.Way;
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
 * A lane for each primary, so that one that is slow or dead holds up only its own keys. Redirections are followed, so
 * a slot that is moving, or has moved, is still decided rightly until the layout catches up.
 */
final class Cluster implements Topology {

    private static final int MAX_REDIRECTS = 8;

    private final RedisTarget target;
    private final Pulse pulse;
    private final Informants informants;
    private final Function<Node, Lane> newLane;
    private final Store fallback;
    private final Map<Node, Lane> lanes = new ConcurrentHashMap<>();

    /** Where redirections have led since the last layout, which omits a node that is receiving its first slot. */
    private final Set<Node> visited = new HashSet<>();

    private volatile Layout layout;

    Cluster(RedisTarget target, Connector connector, Function<Node, Lane> newLane, Store fallback) {
        this.target = target;
        this.pulse = connector.pulse();
        this.newLane = newLane;
        this.fallback = fallback;
        layout = new Layout(List.of(), "", newLane);
        informants = new Informants(connector, Duration.ofSeconds(5), CommandType.CLUSTER, "SLOTS");
        informants.are(target.seeds());
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        Layout routes = layout;
        return Scatter.apply(charges, charge -> {
            Lane lane = routes.laneOf(charge.key().slot());
            return lane == null ? fallback : new Slot(this, charge.key().slot(), lane);
        });
    }

    /** While a slot moves, Redis refuses a call with several keys unless all are on one side, but never a lone key. */
    private CompletableFuture<List<Outcome>> decide(List<Charge> charges, Lane lane) {
        long deadline = pulse.deadline();
        return send(lane, Way.SHARED, deadline, 0, (to, way) -> to.submit(charges, way))
                .exceptionallyCompose(failure -> Redirect.straddles(failure)
                        ? Scatter.apply(charges, charge -> alone -> decideAlone(List.of(charge), lane, deadline))
                        : fallback.apply(charges));
    }

    private CompletableFuture<List<Outcome>> decideAlone(List<Charge> one, Lane lane, long deadline) {
        return pulse.by(deadline, () -> send(lane, Way.ALONE, deadline, 0, (to, way) -> to.submit(one, way)))
                .exceptionallyCompose(failure -> fallback.apply(one));
    }

    @Override
    public CompletableFuture<List<String>> run(Errand errand) {
        Lane lane = layout.laneOf(errand.slot());
        return lane == null
                ? Trouble.unusable(trouble())
                : send(lane, Way.ALONE, pulse.deadline(), 0, (to, way) -> to.run(errand, way));
    }

    private <T> CompletableFuture<T> send(
            Lane lane, Way way, long deadline, int redirects, BiFunction<Lane, Way, CompletableFuture<T>> attempt) {
        return attempt.apply(lane, way).exceptionallyCompose(failure -> {
            Redirect redirect = Redirect.in(failure, lane.host());
            if (redirect == null || redirects == MAX_REDIRECTS) {
                return CompletableFuture.failedFuture(failure);
            }
            Way next = !redirect.forGood() ? Way.ASKING : way == Way.ASKING ? Way.ALONE : way;
            return pulse.by(deadline, () -> send(follow(redirect), next, deadline, redirects + 1, attempt));
        });
    }

    private synchronized Lane follow(Redirect redirect) {
        if (redirect.forGood()) {
            informants.expectNews();
        }
        boolean known = lanes.containsKey(redirect.to());
        Lane lane = laneTo(redirect.to());
        visited.add(redirect.to());
        if (!known) {
            var unused = lane.repair();
        }
        return lane;
    }

    private Lane laneTo(Node node) {
        return lanes.computeIfAbsent(node, newLane);
    }

    @Override
    public CompletableFuture<?> maintain() {
        Set<Lane> before = Set.copyOf(lanes.values());
        return CompletableFuture.allOf(
                repair(before.stream()),
                informants
                        .ask(trouble() != null, this::adopt)
                        .thenCompose(asked -> repair(lanes.values().stream().filter(lane -> !before.contains(lane)))));
    }

    private CompletableFuture<?> repair(Stream<Lane> some) {
        Map<Lane, Integer> slots = layout.primaries();
        return CompletableFuture.allOf(some.map(lane -> {
                    Integer slot = slots.get(lane);
                    return slot == null ? lane.repair() : lane.repair(slot);
                })
                .toArray(CompletableFuture<?>[]::new));
    }

    private synchronized void adopt(List<Object> ranges, String host) {
        Layout fresh = new Layout(ranges, host, this::laneTo);
        layout = fresh;
        // The seeds stay: their names may lead to the cluster after all its addresses have changed.
        informants.are(Stream.concat(fresh.nodes().stream().map(target::at), target.seeds().stream())
                .distinct()
                .toList());
        for (var entry : Map.copyOf(lanes).entrySet()) {
            if (!fresh.primaries().containsKey(entry.getValue()) && !visited.contains(entry.getKey())) {
                lanes.remove(entry.getKey());
                var unused = entry.getValue().close();
            }
        }
        visited.clear();
    }

    @Override
    public @Nullable String trouble() {
        Layout routes = layout;
        if (routes.primaries().isEmpty()) {
            return requireNonNullElse(informants.trouble(), "The cluster's layout is not known yet");
        }
        String broken = lanes.values().stream()
                .map(Lane::trouble)
                .filter(Objects::nonNull)
                .collect(Collectors.joining("; "));
        if (!broken.isEmpty()) {
            return broken;
        }
        return routes.complete() ? null : "Some of the cluster's slots have no primary";
    }

    @Override
    public Collection<Lane> lanes() {
        return lanes.values();
    }

    /** One script reaches one slot, so only charges to the same slot travel together. */
    private record Slot(Cluster cluster, int number, Lane lane) implements Store {
        @Override
        public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
            return cluster.decide(charges, lane);
        }
    }
}
