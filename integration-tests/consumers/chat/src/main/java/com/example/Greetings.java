package com.example;

import dev.ratelimit.RateLimited;
import org.springframework.stereotype.Service;

@Service
class Greetings {

    @RateLimited(limit = "1/h", fallback = "later")
    String greet() {
        return "hello";
    }

    private String later() {
        return "later";
    }
}
