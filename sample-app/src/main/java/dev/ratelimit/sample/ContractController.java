package dev.ratelimit.sample;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.Usage;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ContractController {

    record Contract(String limits) {}

    private final Contracts contracts;
    private final RateLimiter limiter;

    ContractController(Contracts contracts, RateLimiter limiter) {
        this.contracts = contracts;
        this.limiter = limiter;
    }

    /** The caller's own usage page. Looking spends nothing. */
    @GetMapping("/usage")
    List<Usage> usage() {
        return limiter.usage("search");
    }

    /** In a real shop, only its staff could call this. */
    @PutMapping("/contracts/{apiKey}")
    ResponseEntity<Void> change(@PathVariable String apiKey, @RequestBody Contract contract) {
        boolean found = contracts.change(apiKey, contract.limits());
        limiter.invalidate("search", apiKey);
        return ResponseEntity.status(found ? HttpStatus.NO_CONTENT : HttpStatus.NOT_FOUND)
                .build();
    }
}
