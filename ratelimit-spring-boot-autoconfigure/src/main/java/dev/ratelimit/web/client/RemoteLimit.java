package dev.ratelimit.web.client;

import dev.ratelimit.policy.RatePeriod;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * What a response says of one of its server's own limits.
 *
 * @param limit 0 if it is not stated
 * @param countsCalls false if it counts tokens
 */
public record RemoteLimit(long limit, long remaining, Duration reset, boolean countsCalls) {

    private static final Pattern REMAINING = Pattern.compile("(?:[a-z]+-)*rate-?limit-[a-z_-]*remaining[a-z_-]*");
    private static final Pattern COUNT = Pattern.compile("[0-9]{1,15}(?:\\.0*)?");
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,15}(?:\\.[0-9]{1,9})?");
    private static final Pattern PART = Pattern.compile("(" + NUMBER + ")(ms|s|m|h|d)");
    private static final Pattern PARTS = Pattern.compile("(?:" + PART + "){1,5}");

    /** The IETF's {@code "name";r=0;t=5}, and the {@code remaining=0, reset=5} of its earlier drafts. */
    private static final Pattern IETF =
            Pattern.compile("\\br(?:emaining)?=([0-9]+)(?:;[^,]{0,200}?\\bt|,\\s*reset)=([0-9]+)");

    /** A larger number is a time since 1970, in seconds or, from a thousand times this, in milliseconds. */
    private static final double EPOCH_SECONDS = 1e9;

    private static final Duration LATEST_RESET = Duration.ofDays(366);

    /** Those that make sense. Most servers name them alike, with {@code remaining}, {@code reset} and {@code limit}. */
    static List<RemoteLimit> of(HttpHeaders headers, long nowMillis) {
        List<RemoteLimit> limits = new ArrayList<>(0);
        headers.forEach((written, values) -> {
            String name = written.toLowerCase(Locale.ROOT);
            if (name.equals("ratelimit")) {
                IETF.matcher(String.join(",", values))
                        .results()
                        .forEach(item -> add(limits, null, item.group(1), wait(item.group(2), nowMillis), true));
            } else if (name.contains("remaining") && REMAINING.matcher(name).matches()) {
                Duration reset =
                        wait(headers.getFirst(name.replace("remaining", "reset")), serversTime(headers, nowMillis));
                add(
                        limits,
                        headers.getFirst(name.replace("remaining", "limit")),
                        values.get(0),
                        reset,
                        !name.contains("token"));
            }
        });
        return limits;
    }

    private static void add(
            List<RemoteLimit> limits, @Nullable String limit, String remaining, Duration reset, boolean countsCalls) {
        if (count(remaining) >= 0 && reset.compareTo(Duration.ZERO) > 0 && reset.compareTo(LATEST_RESET) <= 0) {
            limits.add(new RemoteLimit(Math.max(0, count(limit)), count(remaining), reset, countsCalls));
        }
    }

    private static long count(@Nullable String text) {
        return text != null && COUNT.matcher(text.strip()).matches() ? (long) Double.parseDouble(text) : -1;
    }

    /** A response's date is in whole seconds, so this machine's clock is the better one wherever they agree. */
    private static long serversTime(HttpHeaders headers, long nowMillis) {
        long sent = RetryAfter.date(headers, HttpHeaders.DATE);
        return sent < 0 || (nowMillis >= sent && nowMillis < sent + 2_000) ? nowMillis : sent;
    }

    /** Zero if it cannot be read. */
    private static Duration wait(@Nullable String written, long nowMillis) {
        String text = written == null ? "" : written.strip();
        if (NUMBER.matcher(text).matches()) {
            double number = Double.parseDouble(text);
            double millis = number >= 1_000 * EPOCH_SECONDS ? number : 1_000 * number;
            return Duration.ofMillis((long) Math.ceil(millis) - (number < EPOCH_SECONDS ? 0 : nowMillis));
        }
        if (PARTS.matcher(text).matches()) {
            double micros = PART.matcher(text)
                    .results()
                    .mapToDouble(part -> Double.parseDouble(part.group(1))
                            * RatePeriod.parse(part.group(2)).micros())
                    .sum();
            return Duration.ofMillis((long) Math.ceil(micros / 1_000));
        }
        try {
            DateTimeFormatter format =
                    text.contains(",") ? DateTimeFormatter.RFC_1123_DATE_TIME : DateTimeFormatter.ISO_OFFSET_DATE_TIME;
            return Duration.between(Instant.ofEpochMilli(nowMillis), format.parse(text, Instant::from));
        } catch (DateTimeException unreadable) {
            return Duration.ZERO;
        }
    }

    /**
     * Whether nothing is left once the calls that were sent after this response's own have been counted. Other instances
     * are taken to have sent as many, up to a tenth of the limit.
     */
    boolean isSpent(long laterCalls, int instances) {
        long uncounted = Math.max(laterCalls, Math.min(laterCalls * instances, limit / 10));
        return remaining <= (countsCalls ? uncounted : 0);
    }
}
