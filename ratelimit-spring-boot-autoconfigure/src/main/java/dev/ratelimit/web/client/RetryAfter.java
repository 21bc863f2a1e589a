package dev.ratelimit.web.client;

import java.time.Duration;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;

/** Reads how long a 429 asks its client to stay away. */
final class RetryAfter {

    /** One mistaken header must not silence every instance for good; a server that means it will say so again. */
    static final Duration LONGEST = Duration.ofHours(1);

    private static final Duration UNSTATED = Duration.ofSeconds(1);

    /** Some servers send a fraction, though the standard has none. */
    private static final Pattern SECONDS = Pattern.compile("[0-9]+(\\.[0-9]+)?");

    private RetryAfter() {}

    static Duration of(HttpHeaders headers, long nowMillis) {
        String text = headers.getFirst(HttpHeaders.RETRY_AFTER);
        Duration wait = text != null && SECONDS.matcher(text).matches()
                ? Duration.ofSeconds((long) Math.ceil(Double.parseDouble(text)))
                : untilDate(headers, nowMillis);
        return wait.compareTo(LONGEST) > 0 ? LONGEST : wait;
    }

    /** Counted from the response's own date where it has one, since the server's clock is not ours. */
    private static Duration untilDate(HttpHeaders headers, long nowMillis) {
        long until = date(headers, HttpHeaders.RETRY_AFTER);
        long sent = date(headers, HttpHeaders.DATE);
        return until < 0 ? UNSTATED : Duration.ofMillis(Math.max(0, until - (sent < 0 ? nowMillis : sent)));
    }

    private static long date(HttpHeaders headers, String name) {
        try {
            return headers.getFirstDate(name);
        } catch (IllegalArgumentException notADate) {
            return -1;
        }
    }
}
