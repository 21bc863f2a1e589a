package dev.ratelimit.sample;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimited;
import java.util.Arrays;
import java.util.List;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Priced by the token, as a language model is. Here a token is a word, and a summary is the first sentence. */
@RestController
class SummaryController {

    record Summary(String text, int tokens) {}

    /** Reserves the most that the answer may cost, and settles at what it did. */
    @RateLimited(value = "tokens", cost = "#maxTokens")
    @PostMapping("/api/summary")
    Summary summarise(@RequestBody String text, @RequestParam(defaultValue = "100") int maxTokens, Decision decision) {
        String sentence = text.strip().split("(?<=[.!?])\\s", 2)[0];
        List<String> words =
                Arrays.stream(sentence.split("\\s+")).limit(maxTokens).toList();
        decision.settle(words.size());
        return new Summary(String.join(" ", words), words.size());
    }
}
