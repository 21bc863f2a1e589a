package dev.ratelimit.store.redis;

import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.exceptions.JedisException;

/** Sends commands other than decisions. They are rare, and come from background threads. */
@FunctionalInterface
interface Commands {

    /**
     * Blocks until the primary that has this slot replies.
     *
     * @throws JedisException for an error reply, at once while Redis is unusable, and otherwise by the deadline
     */
    @Nullable
    Object call(int slot, CommandArguments command);
}
