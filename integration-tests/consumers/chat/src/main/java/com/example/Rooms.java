package com.example;

import dev.ratelimit.RateLimited;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import org.springframework.graphql.data.method.annotation.BatchMapping;
import org.springframework.graphql.data.method.annotation.MutationMapping;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.graphql.data.method.annotation.SubscriptionMapping;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Controller
class Rooms {

    record Room(String name) {}

    @QueryMapping
    @RateLimited(limit = "2/h")
    String plain() {
        return "ok";
    }

    @QueryMapping
    @RateLimited(limit = "2/h")
    Mono<String> reactive() {
        return Mono.just("ok");
    }

    @QueryMapping("me")
    @RateLimited(limit = "2/h")
    String name(Principal user) {
        return user.getName();
    }

    @QueryMapping
    @RateLimited(limit = "100/h")
    Mono<String> signedIn() {
        return Mono.just(SecurityContextHolder.getContext().getAuthentication().getName());
    }

    @QueryMapping
    @RateLimited(limit = "1/h")
    String overSocket() {
        return "ok";
    }

    @QueryMapping
    @RateLimited(limit = "2/h", key = "header('X-Tenant')", onMissingKey = "reject")
    String tenant() {
        return "ok";
    }

    @MutationMapping
    @RateLimited(limit = "2/h")
    String post() {
        return "ok";
    }

    @SubscriptionMapping
    @RateLimited(limit = "1/h")
    Flux<String> news() {
        return Flux.just("ok");
    }

    /** Its fields are fetched on another thread. */
    @QueryMapping
    Mono<Room> room() {
        return Mono.delay(Duration.ofMillis(5)).thenReturn(new Room("lobby"));
    }

    @SchemaMapping
    @RateLimited(limit = "2/h")
    String topic(Room room) {
        return "ok";
    }

    @BatchMapping
    @RateLimited(limit = "2/h")
    Flux<Integer> size(List<Room> rooms) {
        return Flux.fromIterable(rooms).map(room -> 1);
    }
}
