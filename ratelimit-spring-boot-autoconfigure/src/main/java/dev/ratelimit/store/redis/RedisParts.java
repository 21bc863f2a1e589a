package dev.ratelimit.store.redis;

import dev.ratelimit.store.Warning;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;

/**
 * What all of a store's connections share.
 *
 * @param stalls the decisions that have stopped waiting for a connection that still stands
 * @param heartbeat how often an idle connection is checked
 */
record RedisParts(
        Connector connector,
        KeyNames names,
        RedisClock clock,
        Script script,
        Recovery recovery,
        CallCounts callCounts,
        LongAdder stalls,
        Warning evictions,
        Duration heartbeat) {}
