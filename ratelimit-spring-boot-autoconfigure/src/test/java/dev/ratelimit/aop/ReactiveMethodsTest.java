package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.springframework.boot.WebApplicationType;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** In an application with no web stack. */
class ReactiveMethodsTest {

    private static TestApp app;
    private static Feeds feeds;

    private final String key = UUID.randomUUID().toString();

    @BeforeAll
    static void start() {
        app = TestApp.of(Feeds.class, Audit.class)
                .type(WebApplicationType.NONE)
                .redis(RedisServer.shared().url(), UUID.randomUUID().toString())
                .with("ratelimit.redis.timeout=10s")
                .policy("twice", "limit=2/h", "key=#key")
                .policy("alone", "concurrency=1", "key=#key")
                .policy("queue", "concurrency=1", "key=#key", "max-wait=20s")
                .policy("failures", "limit=2/h", "key=#key", "refund-when=status < 400")
                .start();
        feeds = app.bean(Feeds.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private long left(String policy) {
        return app.bean(RateLimiter.class).peek(policy, key).remaining();
    }

    private void awaitLeft(String policy, long expected) {
        await().pollInterval(Duration.ofMillis(10)).until(() -> left(policy) == expected);
    }

    @Test
    void eachSubscriptionIsChargedAndOnlyThenRunsTheMethod() {
        AtomicInteger runs = new AtomicInteger();
        Mono<Integer> call = feeds.count(key, runs);
        assertThat(left("twice")).isEqualTo(2);

        assertThat(call.block()).isEqualTo(1);
        assertThat(call.block()).isEqualTo(2);
        assertThatThrownBy(call::block).isInstanceOf(RateLimitExceededException.class);
        assertThat(runs).hasValue(2);
    }

    @Test
    void aFluxIsOneCallAndFallsBackWhenRefused() {
        assertThat(feeds.letters(key).repeat(2).toIterable()).containsExactly("a", "b", "a", "b", "cached");
    }

    @Test
    void aSlotIsFreeByTheTimeTheResultOrTheErrorArrives() {
        Mono<String> failing =
                feeds.alone(key, Mono.error(new IOException())).onErrorReturn(IOException.class, "failed");

        assertThat(Flux.concat(
                                feeds.alone(key, Mono.just("one")),
                                failing,
                                feeds.stream(key, Flux.just("two")),
                                failing)
                        .toIterable())
                .containsExactly("one", "failed", "two", "failed");
    }

    @Test
    void aSlotIsHeldUntilTheSubscriberCancels() {
        for (Publisher<String> endless : List.of(feeds.alone(key, Mono.never()), feeds.stream(key, Flux.never()))) {
            Disposable running = Flux.from(endless).subscribe();
            awaitLeft("alone", 0);
            assertThatThrownBy(feeds.alone(key, Mono.just("second"))::block)
                    .isInstanceOf(RateLimitExceededException.class);

            running.dispose();
            awaitLeft("alone", 1);
        }
    }

    @Test
    void aSlotThatComesAfterItsSubscriberHasLeftIsFreed() {
        Disposable first = feeds.queued(key, Mono.never()).subscribe();
        awaitLeft("queue", 0);
        feeds.queued(key, Mono.never()).subscribe().dispose();
        first.dispose();

        await().atMost(Duration.ofSeconds(4)).during(Duration.ofMillis(300)).until(() -> left("queue") == 1);
    }

    @Test
    void aSuccessIsRefundedAndAFailureOrACancellationIsNot() {
        feeds.attempt(key, Mono.just("ok")).block();
        awaitLeft("failures", 2);

        feeds.attempt(key, Mono.error(new IOException())).onErrorComplete().block();
        feeds.attempt(key, Mono.never()).take(Duration.ofMillis(100)).block();
        awaitLeft("failures", 0);
    }

    @Test
    void theMethodRunsOnTheKindOfThreadThatSubscribed() {
        assertThat(feeds.thread().subscribeOn(Schedulers.single()).block()).matches("(parallel|single)-.*");
        assertThat(feeds.thread().block())
                .matches("boundedElastic-.*|" + Thread.currentThread().getName());
    }

    @Test
    void theUserComesFromTheSubscribersContext() {
        assertThat(Stream.of("ann", "ann", "bob")
                        .map(user -> feeds.mine()
                                .onErrorReturn(RateLimitExceededException.class, "refused")
                                .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                                        new TestingAuthenticationToken(user, "", "USER")))
                                .block()))
                .containsExactly("ok", "refused", "ok");
    }

    @Test
    void aMethodThatWouldBlockAnEventLoopFailsAndNamesTheFix() {
        Mono<String> call = Mono.fromSupplier(() -> feeds.plain(key));

        assertThatThrownBy(call.subscribeOn(Schedulers.parallel())::block)
                .hasMessageContainingAll("Feeds.plain", "boundedElastic");
        assertThat(call.subscribeOn(Schedulers.boundedElastic()).block()).isEqualTo("ok");
        assertThat(left("twice")).isEqualTo(1);
    }

    @Test
    void laterAspectsStillSeeTheirJoinPoint() {
        feeds.count(key, new AtomicInteger()).block();

        assertThat(app.bean(Audit.class).keys).contains(key);
    }

    @Aspect
    static class Audit {

        final List<Object> keys = new CopyOnWriteArrayList<>();

        @Before("execution(* dev.ratelimit.aop.ReactiveMethodsTest.Feeds.count(..))")
        void note(JoinPoint call) {
            keys.add(call.getArgs()[0]);
        }
    }

    static class Feeds {

        @RateLimited("twice")
        Mono<Integer> count(String key, AtomicInteger runs) {
            return Mono.just(runs.incrementAndGet());
        }

        @RateLimited(value = "twice", fallback = "cached")
        Flux<String> letters(String key) {
            return Flux.just("a", "b");
        }

        Flux<String> cached(String key) {
            return Flux.just("cached");
        }

        @RateLimited("alone")
        Mono<String> alone(String key, Mono<String> work) {
            return work;
        }

        @RateLimited("alone")
        Flux<String> stream(String key, Flux<String> work) {
            return work;
        }

        @RateLimited("queue")
        Mono<String> queued(String key, Mono<String> work) {
            return work;
        }

        @RateLimited("failures")
        Mono<String> attempt(String key, Mono<String> work) {
            return work;
        }

        @RateLimited(limit = "10/h")
        Mono<String> thread() {
            return Mono.just(Thread.currentThread().getName());
        }

        @RateLimited(limit = "1/h")
        Mono<String> mine() {
            return Mono.just("ok");
        }

        @RateLimited("twice")
        String plain(String key) {
            return "ok";
        }
    }
}
