package com.example;

import dev.ratelimit.client.ChatRateLimiter;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;

@SpringBootApplication
@RestController
public class Assistant {

    private final ChatClient chat;
    private final ChatRateLimiter limiter;

    Assistant(ChatClient.Builder builder, ChatRateLimiter limiter, Weather weather) {
        this.chat = builder.defaultTools(weather).build();
        this.limiter = limiter;
    }

    @PostMapping("/ask")
    String ask(@RequestBody String question, @RequestParam(defaultValue = "vendor") String vendor) {
        return chat.prompt(question)
                .advisors(limiter.advisor("tokens", "spend", vendor))
                .call()
                .content();
    }

    @PostMapping(path = "/stream", produces = "text/plain")
    Flux<String> stream(@RequestBody String question, @RequestParam(defaultValue = "vendor") String vendor) {
        return chat.prompt(question).advisors(limiter.advisor("tokens", "spend", vendor)).stream()
                .content();
    }

    @PostMapping(path = "/unmetered", produces = "text/plain")
    Flux<String> unmetered(@RequestBody String question) {
        return chat.prompt(question).stream().content();
    }

    /** Every name is a user's, with the password "secret". */
    static UserDetails user(String name) {
        return User.withUsername(name).password("{noop}secret").build();
    }
}
