package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Key;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Scatter;
import dev.ratelimit.store.Store;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A lane for each primary, so that one that is slow or dead holds up only its own keys. A lane follows redirections, so
 * a slot that has moved is still decided rightly until the routes catch up.
 */
final class Cluster implements Topology {

    private final Connector connector;
    private final Function<String, Lane> newLane;
    private final Store fallback;

    private volatile List<Shard> shards = List.of();
    private volatile @Nullable Lane[] bySlot = new Lane[Key.SLOTS];
    private volatile @Nullable String unknown = "The cluster's layout is not known yet";

    /** Takes the lanes' addresses only to name them. */
    Cluster(Connector connector, Function<String, Lane> newLane, Store fallback) {
        this.connector = connector;
        this.newLane = newLane;
        this.fallback = fallback;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        @Nullable Lane[] routes = bySlot;
        return Scatter.apply(charges, charge -> {
            Lane lane = routes[charge.key().slot()];
            return lane == null ? fallback : new Slot(charge.key().slot(), lane);
        });
    }

    @Override
    public CompletableFuture<List<String>> run(Errand errand) {
        Lane lane = bySlot[errand.slot()];
        return lane == null ? Lane.unusable(trouble()) : lane.run(errand);
    }

    @Override
    public void maintain() {
        Partitions partitions;
        try {
            partitions = connector.partitions(trouble() != null);
        } catch (RuntimeException failure) {
            if (shards.isEmpty()) {
                unknown = Lane.describe(failure);
            }
            return;
        }
        List<Shard> before = shards;
        List<Shard> after = new ArrayList<>();
        Lane[] routes = new Lane[Key.SLOTS];
        for (RedisClusterNode node : List.copyOf(partitions)) {
            List<Integer> slots = node.getSlots();
            if (!slots.isEmpty()) {
                Lane lane = before.stream()
                        .filter(shard -> shard.node.equals(node.getNodeId()))
                        .map(Shard::lane)
                        .findAny()
                        .orElseGet(() -> newLane.apply(RedisTarget.address(node.getUri())));
                int slot = slots.get(slots.size() / 2);
                lane.repair(slot);
                slots.forEach(each -> routes[each] = lane);
                after.add(new Shard(node.getNodeId(), lane, slot));
            }
        }
        bySlot = routes;
        shards = after;
        unknown = Arrays.asList(routes).contains(null) ? "Some of the cluster's slots have no primary" : null;
        before.stream()
                .filter(old -> after.stream().noneMatch(shard -> shard.lane == old.lane))
                .forEach(Shard::close);
    }

    @Override
    public @Nullable String trouble() {
        String lanes = shards.stream()
                .map(shard -> shard.lane.trouble())
                .filter(Objects::nonNull)
                .collect(Collectors.joining("; "));
        return lanes.isEmpty() ? unknown : lanes;
    }

    @Override
    public int queued() {
        return shards.stream().mapToInt(shard -> shard.lane.queued()).sum();
    }

    @Override
    public void close() {
        shards.forEach(Shard::close);
    }

    private record Shard(String node, Lane lane, int slot) {
        void close() {
            lane.close(slot);
        }
    }

    /** One script reaches one slot, so only charges to the same slot travel together. */
    private record Slot(int number, Lane lane) implements Store {
        @Override
        public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
            return lane.apply(charges);
        }
    }
}
