package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class AccountController {

    private final Accounts accounts;

    AccountController(Accounts accounts) {
        this.accounts = accounts;
    }

    /** The login policy counts only its failures. */
    @PostMapping("/login")
    ResponseEntity<Void> login(@RequestParam String username, @RequestParam String password) {
        return ResponseEntity.status(
                        accounts.signsIn(username, password) ? HttpStatus.NO_CONTENT : HttpStatus.UNAUTHORIZED)
                .build();
    }

    /** Counted by mailbox, so that nobody can flood one from many addresses. The sample sends no mail. */
    @RateLimited(limit = "5/15m", key = "#email.toLowerCase()")
    @PostMapping("/reset-password")
    @ResponseStatus(HttpStatus.ACCEPTED)
    Map<String, String> resetPassword(@RequestParam String email) {
        return Map.of("sentTo", email);
    }
}
