package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * What the home page calls: one limit under each algorithm. The page picks its own key so that it can start afresh,
 * which a real API would never allow.
 */
@RestController
@RequestMapping("/playground")
class PlaygroundController {

    private static final String LIMIT = "5/5s";

    @RateLimited(limit = LIMIT, key = "#visitor", algorithm = "sliding-window")
    @PostMapping("/sliding-window")
    void slidingWindow(@RequestParam String visitor) {}

    @RateLimited(limit = LIMIT, key = "#visitor", algorithm = "token-bucket")
    @PostMapping("/token-bucket")
    void tokenBucket(@RequestParam String visitor) {}

    @RateLimited(limit = LIMIT, key = "#visitor", algorithm = "leaky-bucket", maxWait = "3s")
    @PostMapping("/leaky-bucket")
    void leakyBucket(@RequestParam String visitor, HttpServletResponse response) {
        response.setHeader("Playground-Served", Long.toString(System.currentTimeMillis()));
    }

    @RateLimited(limit = LIMIT, key = "#visitor", algorithm = "fixed-window")
    @PostMapping("/fixed-window")
    void fixedWindow(@RequestParam String visitor) {}

    @RateLimited(limit = LIMIT, key = "#visitor", algorithm = "sliding-log")
    @PostMapping("/sliding-log")
    void slidingLog(@RequestParam String visitor) {}

    @RateLimited(limit = LIMIT, key = "#visitor", algorithm = "sliding-counter")
    @PostMapping("/sliding-counter")
    void slidingCounter(@RequestParam String visitor) {}
}
