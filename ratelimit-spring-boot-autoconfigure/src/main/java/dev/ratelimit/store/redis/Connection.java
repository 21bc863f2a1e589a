package dev.ratelimit.store.redis;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import java.util.concurrent.ScheduledExecutorService;

/**
 * An open connection that never reconnects, and so never replays.
 *
 * @param loop the one thread that does its input and output
 * @param clustered whether a script can reach only one slot
 */
record Connection(
        StatefulConnection<byte[], byte[]> channel,
        RedisScriptingAsyncCommands<byte[], byte[]> commands,
        ScheduledExecutorService loop,
        boolean clustered) {}
