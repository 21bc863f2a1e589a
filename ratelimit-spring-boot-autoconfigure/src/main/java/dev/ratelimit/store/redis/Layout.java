package dev.ratelimit.store.redis;

import dev.ratelimit.store.Key;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which lane serves each slot of a cluster, by one reply to {@code CLUSTER SLOTS}. */
final class Layout {

    private final @Nullable Lane[] bySlot = new Lane[Key.SLOTS];
    private final Map<Lane, Integer> primaries = new HashMap<>();
    private final Set<Node> nodes = new LinkedHashSet<>();
    private final boolean complete;

    /** Each range is its first and last slot, its primary, and then its replicas. */
    Layout(List<Object> ranges, String ownHost, Function<Node, Lane> laneTo) {
        for (Object each : ranges) {
            List<?> range = (List<?>) each;
            int first = ((Number) range.get(0)).intValue();
            int last = ((Number) range.get(1)).intValue();
            List<Node> servers = range.stream()
                    .skip(2)
                    .map(server -> Node.in((List<?>) server, ownHost))
                    .toList();
            Lane lane = laneTo.apply(servers.get(0));
            Arrays.fill(bySlot, first, last + 1, lane);
            primaries.put(lane, first);
            nodes.addAll(servers);
        }
        complete = !Arrays.asList(bySlot).contains(null);
    }

    @Nullable
    Lane laneOf(int slot) {
        return bySlot[slot];
    }

    /** Each with one of its slots. */
    Map<Lane, Integer> primaries() {
        return primaries;
    }

    /** Replicas too. */
    Set<Node> nodes() {
        return nodes;
    }

    /** Whether every slot has a primary. */
    boolean complete() {
        return complete;
    }
}
