package dev.ratelimit.store.redis;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/** Something that has been written to a connection, and awaits its reply. */
abstract class Call {

    /** When it is late, by its connection's clock. */
    long deadline;

    long sentAt;
    int bytes;

    /** Whether ASKING goes before it, whose own reply comes first. */
    boolean asking;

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

        final CommandArguments words;
        private final CompletableFuture<@Nullable Object> reply = new CompletableFuture<>();

        Command(CommandArguments words, boolean asking) {
            this.words = words;
            this.asking = asking;
            words.forEach(word -> bytes += word.getRaw().length + 16);
        }

        /** See {@link Commands#call}. */
        @Nullable
        Object await() {
            try {
                return reply.join();
            } catch (CompletionException failed) {
                throw failed.getCause() instanceof JedisException cause
                        ? cause
                        : new JedisConnectionException(failed.getCause());
            }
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
