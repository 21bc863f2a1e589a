package dev.ratelimit.store.redis;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/** Something that has been written to a connection, and awaits its reply. */
abstract class Call {

    /** When it is late, by its connection's clock. */
    long deadline;

    long sentAt;
    int bytes;

    /** Whether ASKING goes before it, whose own reply comes first. */
    boolean asking;

    /** Whether its lateness says that Redis is unusable. */
    abstract boolean judgesRedis();

    /**
     * Takes the reply, which may be a {@link JedisDataException}. Replies come here one at a time, in order.
     *
     * @return what is left to do once another thread can read the next, such as waking those who wait
     */
    abstract Runnable receive(@Nullable Object reply, long roundTripNanos);

    /** The connection has ended before its reply came. */
    abstract void abandon(Throwable cause);

    /** Fails whoever has waited until now. */
    abstract void expire(long now, Throwable timeout);

    /** A thread that waits for it, and would read its reply if it were woken. */
    @Nullable
    Thread waiter() {
        return null;
    }

    /** A command other than a decision. */
    static final class Command extends Call {

        final CompletableFuture<@Nullable Object> reply = new CompletableFuture<>();
        private final boolean judgesRedis;

        Command(boolean judgesRedis, boolean asking) {
            this.judgesRedis = judgesRedis;
            this.asking = asking;
        }

        @Override
        boolean judgesRedis() {
            return judgesRedis;
        }

        @Override
        Runnable receive(@Nullable Object received, long roundTripNanos) {
            return () -> {
                if (received instanceof JedisDataException error) {
                    reply.completeExceptionally(error);
                } else {
                    reply.complete(received);
                }
            };
        }

        @Override
        void abandon(Throwable cause) {
            reply.completeExceptionally(cause);
        }

        @Override
        void expire(long now, Throwable timeout) {
            if (deadline <= now) {
                abandon(timeout);
            }
        }
    }
}
