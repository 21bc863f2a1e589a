package com.example;

import dev.ratelimit.RateLimited;
import graphql.GraphQLError;
import java.time.Duration;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.simp.SimpAttributesContextHolder;
import org.springframework.messaging.simp.annotation.SendToUser;
import org.springframework.messaging.simp.annotation.SubscribeMapping;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ControllerAdvice;
import reactor.core.publisher.Mono;

@Controller
class Messages {

    private final Greetings greetings;

    Messages(Greetings greetings) {
        this.greetings = greetings;
    }

    @MessageMapping("/say")
    @SendToUser(destinations = "/topic/replies", broadcast = false)
    @RateLimited(limit = "2/h")
    String say() {
        return "heard";
    }

    @MessageMapping("/later")
    @SendToUser(destinations = "/topic/replies", broadcast = false)
    @RateLimited(limit = "2/h")
    Mono<String> later() {
        return Mono.just("heard");
    }

    /** A bean in the websocket scope is found in the same way. */
    @MessageMapping("/session")
    @SendToUser(destinations = "/topic/replies", broadcast = false)
    @RateLimited(limit = "100/h")
    Mono<String> session() {
        return Mono.just(
                "session " + SimpAttributesContextHolder.currentAttributes().getSessionId());
    }

    @MessageMapping("/delayed")
    @SendToUser(destinations = "/topic/replies", broadcast = false)
    Mono<String> delayed() {
        return Mono.delay(Duration.ofMillis(5)).flatMap(tick -> greetings.listen());
    }

    @MessageMapping("/tenant")
    @SendToUser(destinations = "/topic/replies", broadcast = false)
    @RateLimited(limit = "1/h", key = "header('X-Tenant')", onMissingKey = "reject")
    String tenant() {
        return "heard";
    }

    @MessageMapping("/ping")
    @SendToUser(destinations = "/topic/replies", broadcast = false)
    String ping() {
        return "pong";
    }

    @SubscribeMapping("/history")
    @RateLimited(limit = "1/h")
    String history() {
        return "history";
    }

    @ControllerAdvice
    static class CatchAll {

        @MessageExceptionHandler
        @SendToUser(destinations = "/topic/replies", broadcast = false)
        String any(Exception failure) {
            return "broken";
        }

        @GraphQlExceptionHandler
        GraphQLError anyInAField(Exception failure) {
            return GraphQLError.newError().message("broken").build();
        }
    }
}
