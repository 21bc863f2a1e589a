package com.example;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimited;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.Mono;

@Controller
public class Stock {

    @MessageMapping("stock")
    @RateLimited(limit = "1/h", key = "#shop", fallback = "refuse")
    public Mono<String> stock(String shop) {
        return Mono.just("in stock");
    }

    @SuppressWarnings("unused") // The limiter calls it.
    private Mono<String> refuse(String shop, Decision decision) {
        return Mono.just("Wait " + BackOffice.secondsToWait(decision) + " s");
    }
}
