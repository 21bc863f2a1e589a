package dev.ratelimit.web.client;

import com.sun.net.httpserver.Headers;
import java.util.ArrayList;
import java.util.List;

/** A server's own limit. A window ends a moment after most of it is used, so a slow machine does not change the result. */
final class OwnLimit {

    static final int COUNT = 300;
    private static final long LAST_NANOS = 1_000_000_000;

    private final List<Integer> ended = new ArrayList<>();
    private int admitted;
    private long endsAt;

    synchronized boolean admits(Headers answer) {
        long now = System.nanoTime();
        if (admitted < 0.8 * COUNT) {
            endsAt = now + LAST_NANOS;
        } else if (now - endsAt >= 0) {
            ended.add(admitted);
            admitted = 0;
            endsAt = now + LAST_NANOS;
        }
        boolean fits = admitted < COUNT;
        admitted += fits ? 1 : 0;
        answer.set("x-ratelimit-limit-requests", "" + COUNT);
        answer.set("x-ratelimit-remaining-requests", "" + (COUNT - admitted));
        answer.set("x-ratelimit-reset-requests", (1 + (endsAt - now) / 1_000_000) + "ms");
        return fits;
    }

    synchronized List<Integer> admittedInEachWindow() {
        return List.copyOf(ended);
    }
}
