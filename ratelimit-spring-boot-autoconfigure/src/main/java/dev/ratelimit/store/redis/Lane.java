package dev.ratelimit.store.redis;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Sharing;
import dev.ratelimit.policy.Span;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Key;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Store;
import io.lettuce.core.RedisConnectionException;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * The way to one primary, and its circuit breaker. While it has no working pipeline, decisions go to the fallback
 * without waiting, and only {@link #repair} touches the network.
 */
final class Lane implements Store {

    /** No policy's name begins with an underscore. */
    private static final Limit PROBE = Limit.of(
            "_probe", Algorithm.FIXED_WINDOW, new Rate(1, Span.of(Span.SECOND)), 1, ZoneOffset.UTC, Sharing.DEFAULT);

    /** The first loads the script; the quickest of the rest measures the link. */
    private static final int PROBES = 8;

    /** The first may also have to connect to a cluster's node. */
    private static final int DEADLINES_FOR_A_PROBE = 4;

    private final String address;
    private final Supplier<Pipeline> opener;
    private final Store fallback;

    private volatile @Nullable Pipeline pipeline;
    private volatile String lastAttempt = "Not connected yet";

    Lane(String address, Supplier<Pipeline> opener, Store fallback) {
        this.address = address;
        this.opener = opener;
        this.fallback = fallback;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        Pipeline current = working();
        return current == null
                ? fallback.apply(charges)
                : current.submit(charges).exceptionallyCompose(failure -> fallback.apply(charges));
    }

    CompletableFuture<List<String>> run(Errand errand) {
        Pipeline current = working();
        return current == null ? unusable(trouble()) : current.run(errand);
    }

    static <T> CompletableFuture<T> unusable(@Nullable String trouble) {
        return CompletableFuture.failedFuture(new RedisConnectionException("Redis is unusable: " + trouble));
    }

    private @Nullable Pipeline working() {
        Pipeline current = pipeline;
        return current == null || current.broken() != null ? null : current;
    }

    /** Connects if need be, and proves it by writing to these slots: a full or read-only server fails nothing else. */
    void repair(int... slots) {
        if (working() != null) {
            return;
        }
        Pipeline fresh = null;
        try {
            fresh = opener.get();
            for (int i = 0; i < PROBES; i++) {
                fresh.submit(probe(slots), DEADLINES_FOR_A_PROBE).join();
            }
            pipeline = fresh;
        } catch (RuntimeException failure) {
            lastAttempt = describe(failure);
            pipeline = null;
            if (fresh != null) {
                fresh.close();
            }
        }
    }

    private static List<Charge> probe(int... slots) {
        return Arrays.stream(slots)
                .mapToObj(slot -> Charge.of(Action.SETTLE, PROBE, new Key(0, slot), 1))
                .toList();
    }

    static String describe(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName())
                .replaceAll("\\p{Cntrl}", " ");
    }

    /** Null while it works. */
    @Nullable
    String trouble() {
        Pipeline current = pipeline;
        if (current == null) {
            return address + ": " + lastAttempt;
        }
        Throwable cause = current.broken();
        return cause == null ? null : address + ": " + describe(cause);
    }

    int queued() {
        Pipeline current = pipeline;
        return current == null ? 0 : current.queued();
    }

    /** Lets what was sent before arrive, such as the refunds of a shutdown, and then disconnects. */
    void close(int slot) {
        Pipeline current = working();
        if (current != null) {
            current.submit(probe(slot)).handle((outcomes, failure) -> outcomes).join();
            current.close();
        }
    }
}
