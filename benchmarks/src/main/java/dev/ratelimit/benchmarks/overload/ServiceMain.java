package dev.ratelimit.benchmarks.overload;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limit.FixedLimit;
import com.netflix.concurrency.limits.limit.Gradient2Limit;
import com.netflix.concurrency.limits.limiter.SimpleLimiter;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.Scanner;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * The service under load, on Tomcat's defaults. Ours guards the paths under /ours. Each line of standard input sets the
 * peer that guards the rest: none, gradient2, or a fixed limit. It exits when that input ends.
 */
@RestController
@EnableAutoConfiguration
class ServiceMain {

    static final String READY = "ready";

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static volatile @Nullable Limiter<Void> peer;

    private final Semaphore connections = new Semaphore(10, true);

    public static void main(String[] args) {
        SpringApplication.run(
                ServiceMain.class,
                "--server.address=127.0.0.1",
                "--server.port=" + args[0],
                "--ratelimit.policies.capacity.paths=/ours/**",
                "--ratelimit.policies.capacity.concurrency=adaptive",
                "--ratelimit.policies.capacity.key=header('X-Caller')",
                "--ratelimit.policies.capacity.priority=header('X-Priority')");
        System.out.println(READY);
        new Scanner(System.in, StandardCharsets.UTF_8).forEachRemaining(name -> {
            Limit limit = name.equals("gradient2")
                    ? Gradient2Limit.newDefault()
                    : name.equals("none") ? null : FixedLimit.of(Integer.parseInt(name));
            peer = limit == null
                    ? null
                    : SimpleLimiter.newBuilder().limit(limit).build();
            System.out.println(READY);
        });
        System.exit(0);
    }

    @Bean
    Filter peerFilter() {
        return (request, response, chain) -> {
            Limiter<Void> limiter = peer;
            Optional<Limiter.Listener> permit = limiter == null ? Optional.empty() : limiter.acquire(null);
            if (limiter != null && permit.isEmpty()) {
                ((HttpServletResponse) response).setStatus(503);
                return;
            }
            try {
                chain.doFilter(request, response);
            } finally {
                permit.ifPresent(Limiter.Listener::onSuccess);
            }
        };
    }

    /** Ten connections, each held for 20 ms. */
    @GetMapping({"/ours/pool", "/peer/pool"})
    String pool() throws InterruptedException {
        connections.acquire();
        try {
            Thread.sleep(20);
            return "ok";
        } finally {
            connections.release();
        }
    }

    /** 20 ms of the processor. */
    @GetMapping({"/ours/cpu", "/peer/cpu"})
    String cpu() {
        long end = THREADS.getCurrentThreadCpuTime() + 20_000_000;
        double sum = 0;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int i = 1; i < 20_000; i++) {
                sum += Math.sqrt(i);
            }
        }
        return sum > 0 ? "ok" : "";
    }
}
