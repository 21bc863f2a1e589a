package com.example;

import dev.ratelimit.RateLimited;
import org.springframework.stereotype.Service;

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

    private String later() {
        return "later";
    }
}
