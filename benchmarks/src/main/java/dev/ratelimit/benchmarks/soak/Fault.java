package dev.ratelimit.benchmarks.soak;

import dev.ratelimit.testservers.RedisServer;

/** What happens to Redis in a run. */
enum Fault {
    NONE,
    FROZEN,
    KILLED;

    void begin(RedisServer redis) {
        switch (this) {
            case NONE -> {}
            case FROZEN -> redis.freeze();
            case KILLED -> redis.kill();
        }
    }

    void end(RedisServer redis) {
        switch (this) {
            case NONE -> {}
            case FROZEN -> redis.thaw();
            case KILLED -> redis.restart();
        }
    }
}
