package dev.ratelimit.benchmarks.contenders;

import dev.ratelimit.RateLimited;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The application under the limiters. It does next to nothing, so that their cost shows. */
final class Api {

    static final String PATH = "/api/hello";

    private Api() {}

    @RestController
    static class Plain {

        @GetMapping(PATH)
        String hello() {
            return "hello";
        }
    }

    @RestController
    static class Annotated {

        @RateLimited("user")
        @GetMapping(PATH)
        String hello() {
            return "hello";
        }
    }

    static class Service {

        @RateLimited(value = "user", key = "#user")
        void underOneLimit(String user) {}

        @RateLimited(value = "user", key = "#user")
        @RateLimited(value = "address", key = "#address")
        @RateLimited("everyone")
        void underThreeLimits(String user, String address) {}
    }

    /** Public, for SpEL. */
    public static class Accounts {

        public String planOf(String key) {
            return key.startsWith("u") ? "pro" : "free";
        }
    }
}
