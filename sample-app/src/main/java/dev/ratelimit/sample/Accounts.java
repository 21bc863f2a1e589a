package dev.ratelimit.sample;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

/** Stands in for a customer database. */
@Service
public class Accounts {

    private final Map<String, String> plansByApiKey =
            Map.of("free-key", "free", "pro-key", "pro", "enterprise-key", "enterprise");

    /** Runs on every request to a policy with plans, so a real one would cache. */
    public @Nullable String planOf(String apiKey) {
        return plansByApiKey.get(apiKey);
    }

    boolean signsIn(String username, String password) {
        return username.equals("demo") && password.equals("demo");
    }
}
