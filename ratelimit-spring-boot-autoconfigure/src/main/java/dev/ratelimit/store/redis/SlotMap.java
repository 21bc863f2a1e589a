package dev.ratelimit.store.redis;

import dev.ratelimit.key.KeyDigest;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which primary serves each slot of a cluster, by one reply to {@code CLUSTER SLOTS}. */
final class SlotMap {

    private final @Nullable NodeClient[] bySlot = new NodeClient[KeyDigest.SLOTS];
    private final Map<NodeClient, BitSet> primaries = new HashMap<>();
    private final Set<NodeAddress> nodes = new LinkedHashSet<>();
    private final boolean complete;

    /** Each range is its first and last slot, its primary, and then its replicas. */
    SlotMap(List<?> ranges, String ownHost, Function<NodeAddress, NodeClient> clientFor) {
        for (Object each : ranges) {
            List<?> range = (List<?>) each;
            int first = ((Number) range.get(0)).intValue();
            int last = ((Number) range.get(1)).intValue();
            List<NodeAddress> servers = range.stream()
                    .skip(2)
                    .map(server -> NodeAddress.in((List<?>) server, ownHost))
                    .toList();
            NodeClient client = clientFor.apply(servers.get(0));
            Arrays.fill(bySlot, first, last + 1, client);
            primaries.computeIfAbsent(client, any -> new BitSet()).set(first, last + 1);
            nodes.addAll(servers);
        }
        complete = !Arrays.asList(bySlot).contains(null);
    }

    @Nullable
    NodeClient clientOf(int slot) {
        return bySlot[slot];
    }

    /** Each with its slots. */
    Map<NodeClient, BitSet> primaries() {
        return primaries;
    }

    /** Replicas too. */
    Set<NodeAddress> nodes() {
        return nodes;
    }

    /** Whether every slot has a primary. */
    boolean complete() {
        return complete;
    }
}
