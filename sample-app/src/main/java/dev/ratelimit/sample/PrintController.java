package dev.ratelimit.sample;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.Usage;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** A monthly quota in the database, which a customer can top up. */
@RestController
class PrintController {

    record Payment(String id, String apiKey, long prints) {}

    record Account(long credits, List<Usage> present, List<Usage> past) {}

    private final RateLimiter limiter;

    PrintController(RateLimiter limiter) {
        this.limiter = limiter;
    }

    @PostMapping("/api/print")
    String print() {
        return "Printed";
    }

    /** In a real shop, only the payment provider could call this. It may deliver the same payment twice. */
    @PostMapping("/payments")
    void paid(@RequestBody Payment payment) {
        limiter.grant("printing", payment.apiKey(), payment.prints(), payment.id());
    }

    @GetMapping("/account")
    Account account(@RequestHeader("X-API-Key") String apiKey) {
        return new Account(
                limiter.credits("printing", apiKey),
                limiter.usage("printing", apiKey),
                limiter.history("printing", apiKey));
    }
}
