package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.integration.kafka.RateLimitKafkaAutoConfiguration;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import reactor.core.publisher.Mono;

/** One topic or queue, and what its listeners have handled. */
final class Inbox {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    final String name = "inbox-" + UUID.randomUUID();
    final List<Integer> handled = Collections.synchronizedList(new ArrayList<>());
    final List<Long> times = Collections.synchronizedList(new ArrayList<>());
    final AtomicInteger assignments = new AtomicInteger();

    void add(int message) {
        times.add(System.nanoTime());
        handled.add(message);
    }

    void awaitExactly(int count) {
        await().atMost(PATIENCE).until(() -> handled.size() >= count);
        // Time for a message that comes twice.
        LockSupport.parkNanos(300_000_000);
        assertThat(List.copyOf(handled))
                .isEqualTo(IntStream.range(0, count).boxed().toList());
    }

    double secondsBetween(int first, int last) {
        return (times.get(last) - times.get(first)) / 1e9;
    }

    /** An instance with the policy {@code inbox}. */
    AnnotationConfigApplicationContext start(Class<?> listener, Object factory, String... settings) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of(Stream.of(settings).map("ratelimit.policies.inbox."::concat))
                .and("inbox=" + name, "ratelimit.policies.inbox.key=global", "ratelimit.redis.timeout=10s")
                .and("ratelimit.redis.url=" + RedisServer.shared().url(), "ratelimit.redis.key-prefix=" + name)
                .applyTo(context);
        context.getBeanFactory().registerSingleton("inbox", this);
        context.getBeanFactory().registerSingleton("containers", factory);
        context.register(
                listener, Mailer.class, RateLimitAutoConfiguration.class, RateLimitKafkaAutoConfiguration.class);
        context.refresh();
        return context;
    }
    /** A spent quota holds the next message for as long as it takes, and through a restart. */
    void assertOutlastsASpentQuota(Function<String, AnnotationConfigApplicationContext> instances, Duration spentFor) {
        long stopping;
        try (var unused = instances.apply("limit=3/d")) {
            awaitExactly(3);
            await().during(spentFor).atMost(PATIENCE).until(() -> handled.size() == 3);
            stopping = System.nanoTime();
        }
        // A container gives up on its listener after five seconds at the soonest.
        assertThat(Duration.ofNanos(System.nanoTime() - stopping)).isLessThan(Duration.ofSeconds(5));
        try (var restarted = instances.apply("limit=3/d")) {
            restarted.getBean(RateLimiter.class).reset("inbox", null);
            awaitExactly(6);
        }
    }

    static class Mailer {
        @RateLimited("inbox")
        void send() {}

        @RateLimited("inbox")
        Mono<Void> sendLater() {
            return Mono.empty();
        }
    }
}
