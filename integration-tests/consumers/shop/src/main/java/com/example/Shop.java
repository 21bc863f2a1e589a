package com.example;

import dev.ratelimit.RateLimited;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@EnableCaching
@RestController
public class Shop {

    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }

    @GetMapping("/api/{page}")
    String page() {
        return "page";
    }

    @RateLimited(limit = "2/h", key = "#email")
    @GetMapping("/reset")
    String reset(String email) {
        return "sent";
    }
}
