package dev.ratelimit.sample;

import dev.ratelimit.testservers.RedisServer;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** One sample on Redis for the tests that only look at it, with Actuator moved to another port, base path and name. */
final class RunningBookshop {

    static final ConfigurableApplicationContext CONTEXT = SpringApplication.run(
            BookshopApplication.class,
            "--server.port=0",
            "--server.shutdown=immediate",
            "--management.server.port=0",
            "--management.server.address=127.0.0.1",
            "--management.endpoints.web.base-path=/manage",
            "--management.endpoints.web.path-mapping.ratelimit=limits",
            "--spring.main.banner-mode=off",
            "--logging.level.root=warn",
            "--ratelimit.admin.enabled=true",
            "--ratelimit.redis.url=" + RedisServer.shared().url(),
            "--ratelimit.redis.key-prefix=running-bookshop",
            "--ratelimit.redis.timeout=10s",
            "--ratelimit.policies.members.key=user",
            "--ratelimit.policies.members.limit=2/h");

    private RunningBookshop() {}

    static String home() {
        return url("local.server.port", "/");
    }

    static String actuator(String endpoint) {
        return url("local.management.port", "/manage/" + endpoint);
    }

    private static String url(String portProperty, String path) {
        return "http://127.0.0.1:" + CONTEXT.getEnvironment().getRequiredProperty(portProperty) + path;
    }
}
