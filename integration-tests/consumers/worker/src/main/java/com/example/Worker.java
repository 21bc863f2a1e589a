package com.example;

import dev.ratelimit.RateLimited;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class Worker {

    public static void main(String[] arguments) {
        SpringApplication.run(Worker.class, arguments);
    }

    @RateLimited(limit = "1/h", key = "#recipient")
    public void mail(String recipient) {}
}
