package dev.ratelimit.store.redis;

import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.core.NestedExceptionUtils;

/** An open connection to one server. It never reconnects, and so never replays. */
final class Connection {

    private final StatefulRedisConnection<byte[], byte[]> channel;
    private final AtomicBoolean closed = new AtomicBoolean();

    Connection(StatefulRedisConnection<byte[], byte[]> channel) {
        this.channel = channel;
    }

    /** For one command, to be sent at once and from the connection's own thread, so that none comes between. */
    RedisAsyncCommands<byte[], byte[]> next(RoutingMode routing) {
        if (routing == RoutingMode.ASKING) {
            var unused = channel.async().asking();
        }
        return channel.async();
    }

    /** Whether Redis answered. A refusal is an answer too, so this needs no permission. */
    CompletableFuture<Boolean> ping() {
        return channel.async()
                .ping()
                .toCompletableFuture()
                .handle((pong, failure) -> failure == null
                        || NestedExceptionUtils.getMostSpecificCause(failure)
                                instanceof RedisCommandExecutionException);
    }

    boolean isOpen() {
        return channel.isOpen();
    }

    void close() {
        if (closed.compareAndSet(false, true)) {
            var unused = channel.closeAsync();
        }
    }
}
