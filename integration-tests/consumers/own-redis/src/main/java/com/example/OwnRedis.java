package com.example;

import dev.ratelimit.RateLimited;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

@SpringBootApplication
@EnableCaching
@RestController
public class OwnRedis {

    public static void main(String[] arguments) {
        SpringApplication.run(OwnRedis.class, arguments);
    }

    @GetMapping("/api/books")
    Mono<String> books() {
        return Mono.just("books");
    }

    @RateLimited(limit = "1/h")
    @GetMapping("/report")
    Mono<String> report() {
        return Mono.just("report");
    }
}
