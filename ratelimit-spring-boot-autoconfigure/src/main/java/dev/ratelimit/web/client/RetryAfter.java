package dev.ratelimit.web.client;

import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;

/** Reads how long a response asks its client to stay away. */
final class RetryAfter {

    /** One mistaken header must not silence every instance for good; a server that means it will say so again. */
    static final Duration LONGEST = Duration.ofHours(1);

    static final Duration UNSTATED = Duration.ofSeconds(1);

    /** Some servers send a fraction, though the standard has none. */
    private static final Pattern SECONDS = Pattern.compile("[0-9]+(\\.[0-9]+)?");

    private RetryAfter() {}

    /** Empty if it does not say, or that cannot be read. */
    static Optional<Duration> of(HttpHeaders headers, long nowMillis) {
        return stated(headers, nowMillis).map(RetryAfter::capped);
    }

    static Duration capped(Duration wait) {
        return wait.compareTo(LONGEST) > 0 ? LONGEST : wait;
    }

    private static Optional<Duration> stated(HttpHeaders headers, long nowMillis) {
        String millis = headers.getFirst("retry-after-ms");
        if (millis != null && SECONDS.matcher(millis).matches()) {
            return Optional.of(Duration.ofMillis((long) Math.ceil(Double.parseDouble(millis))));
        }
        String text = headers.getFirst(HttpHeaders.RETRY_AFTER);
        return text != null && SECONDS.matcher(text).matches()
                ? Optional.of(Duration.ofSeconds((long) Math.ceil(Double.parseDouble(text))))
                : untilDate(headers, nowMillis);
    }

    /** Counted from the response's own date where it has one, since the server's clock is not ours. */
    private static Optional<Duration> untilDate(HttpHeaders headers, long nowMillis) {
        long until = date(headers, HttpHeaders.RETRY_AFTER);
        long sent = date(headers, HttpHeaders.DATE);
        return until < 0
                ? Optional.empty()
                : Optional.of(Duration.ofMillis(Math.max(0, until - (sent < 0 ? nowMillis : sent))));
    }

    static long date(HttpHeaders headers, String name) {
        try {
            return headers.getFirstDate(name);
        } catch (IllegalArgumentException notADate) {
            return -1;
        }
    }
}
