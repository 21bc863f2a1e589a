package com.example;

import dev.ratelimit.Decision;
import org.glassfish.jersey.server.ResourceConfig;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;

@SpringBootApplication
@EnableScheduling
public class BackOffice {

    @Bean
    ResourceConfig jersey() {
        return new ResourceConfig(Reports.class);
    }

    static long secondsToWait(Decision decision) {
        return decision.retryAfter().orElseThrow().toSeconds() + 1;
    }
}
