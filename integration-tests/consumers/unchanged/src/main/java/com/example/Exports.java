package com.example;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** It names nothing of the starter's, and so runs without it. */
@SpringBootApplication
@EnableCaching
@RestController
public class Exports {

    private final Queue<CompletableFuture<String>> running = new ConcurrentLinkedQueue<>();
    private final AtomicInteger delivered = new AtomicInteger();

    public static void main(String[] arguments) {
        SpringApplication.run(Exports.class, arguments);
    }

    /** It lasts until {@link #finish}. */
    @GetMapping("/export")
    CompletableFuture<String> export() {
        CompletableFuture<String> work = new CompletableFuture<>();
        running.add(work);
        return work.thenApply(result -> result + delivered.incrementAndGet());
    }

    /** Returns how many exports have run their last stage. */
    @GetMapping("/finish")
    int finish() {
        for (CompletableFuture<String> work; (work = running.poll()) != null; ) {
            work.complete("export");
        }
        return delivered.get();
    }
}
