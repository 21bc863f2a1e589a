package com.example;

import dev.ratelimit.RateLimited;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Mono;

@Service
class Greetings {

    @RateLimited(limit = "1/h", fallback = "later")
    String greet() {
        return "hello";
    }

    @RateLimited(limit = "1/h", fallback = "later")
    String welcome() {
        return "welcome";
    }

    @RateLimited(limit = "1/h", fallback = "later")
    String farewell() {
        return "goodbye";
    }

    @RateLimited(limit = "2/h")
    Mono<String> listen() {
        return Mono.just("heard");
    }

    @SuppressWarnings("unused") // The limiter calls it.
    private String later() {
        return "later";
    }
}
