package dev.ratelimit.engine;

import dev.ratelimit.RateLimitEvent;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Hands events to the application on a thread of its own. While too many bytes of them wait, new ones are dropped. */
final class EventQueue implements AutoCloseable {

    private static final int BYTES_BESIDE_THE_KEY = 200;

    private final Consumer<RateLimitEvent> listener;
    private final long maxBytes;
    private final AtomicLong bytes = new AtomicLong();
    private final ExecutorService thread;

    EventQueue(Consumer<RateLimitEvent> listener, long maxBytes, ThreadFactory threads) {
        this.listener = listener;
        this.maxBytes = maxBytes;
        this.thread = new ThreadPoolExecutor(
                0,
                1,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                threads,
                new ThreadPoolExecutor.DiscardPolicy());
    }

    void add(RateLimitEvent event) {
        long size = BYTES_BESIDE_THE_KEY + (long) Character.BYTES * event.key().length();
        if (bytes.getAndUpdate(waiting -> waiting < maxBytes ? waiting + size : waiting) < maxBytes) {
            thread.execute(() -> {
                bytes.addAndGet(-size);
                listener.accept(event);
            });
        }
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
