package dev.ratelimit.sample;

import dev.ratelimit.testservers.RedisServer;

/** One sample on Redis, for the tests that neither stop it nor need settings of their own. */
final class RunningBookshop {

    static final Bookshop SHOP = new Bookshop(
            "--ratelimit.admin.enabled=true",
            "--ratelimit.redis.url=" + RedisServer.shared().url(),
            "--ratelimit.redis.key-prefix=running-bookshop",
            // Only a policy with a plan has the metric of unknown plans.
            "--ratelimit.policies.tokens.plan=header('X-Plan')",
            "--ratelimit.policies.tokens.plans.pro=5000/h",
            "--ratelimit.redis.timeout=10s");

    private RunningBookshop() {}

    static String actuator(String endpoint) {
        return SHOP.actuator(endpoint);
    }
}
