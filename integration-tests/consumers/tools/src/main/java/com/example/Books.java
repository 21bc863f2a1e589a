package com.example;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Books {

    private final RateLimiter limiter;

    Books(RateLimiter limiter) {
        this.limiter = limiter;
    }

    @RateLimited(limit = "1/h", algorithm = "token-bucket")
    @GetMapping("/search")
    String search(Decision decision) {
        return "allowed: " + decision.allowed();
    }

    @RateLimited(limit = "1/h", fallback = "cached")
    @GetMapping("/quote")
    String quote() {
        return "fresh";
    }

    String cached() {
        return "cached";
    }

    @GetMapping("/books/{id}")
    String book(@PathVariable long id) {
        return "book " + id;
    }

    @DeleteMapping("/books/{id}")
    void remove(@PathVariable long id) {
        Decision decision = limiter.tryAcquire("vendor", "removals");
        if (!decision.allowed()) {
            throw new RateLimitExceededException(decision);
        }
    }
}
