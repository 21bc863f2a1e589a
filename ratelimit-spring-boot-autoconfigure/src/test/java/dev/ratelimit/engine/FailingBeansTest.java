package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A failure of the application's own bean is not charged to the caller. */
class FailingBeansTest {

    private static TestApp app;
    private static RateLimiter limiter;
    private static Database database;

    @BeforeAll
    static void start() {
        app = TestApp.of(Database.class, Api.class)
                .with("logging.level.org.apache.catalina=off")
                .policy("quota", "limit=1000/month", "plan=@database.find(key)", "plans.pro=5000/month")
                .policy("priced", "paths=/priced", "limit=10/h", "cost=@database.find('1')")
                .policy("parsed", "paths=/parsed", "limit=10/h", "cost=T(Integer).parseInt(param('n'))")
                .policy("strict", "paths=/strict", "limit=10/h", "key=@database.find('a')", "on-missing-key=reject")
                .policy("exempt", "paths=/exempt", "limit=1/month", "when=@database.find('no') == 'yes'")
                .start();
        limiter = app.bean(RateLimiter.class);
        database = app.bean(Database.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void startDatabase() {
        database.down = false;
    }

    @Test
    void aCallerKeepsItsLastKnownPlan() {
        limiter.tryAcquire("quota", "pro", 1_500);
        limiter.tryAcquire("quota", "free", 1_000);

        database.down = true;

        assertThat(limiter.tryAcquire("quota", "pro").remaining()).isEqualTo(3_499);
        assertThat(limiter.tryAcquire("quota", "free").allowed()).isFalse();
    }

    @Test
    void withNoPlanKnownOnlyWhatEveryPlanRefusesIsRefusedBrieflyAndUnannounced() {
        database.down = true;

        assertThat(limiter.tryAcquire("quota", "unknown", 4_000).allowed()).isTrue();
        assertThat(limiter.tryAcquire("quota", "unknown", 4_000).retryAfter()).contains(Duration.ofSeconds(5));

        database.down = false;
        assertThat(limiter.tryAcquire("quota", "unknown").allowed()).isFalse();
        await().untilAsserted(() -> assertThat(database.events)
                .filteredOn(event -> event.key().equals("unknown"))
                .extracting(RateLimitEvent::limit)
                .containsExactly(1_000L));
    }

    @Test
    void aCostOrARequiredKeyThatABeanCannotGiveIsAServerErrorWhileBadInputIsStillTheCallers() {
        database.down = true;

        assertThat(Stream.of("/priced", "/strict", "/parsed?n=x")
                        .map(path -> app.get(path).statusCode()))
                .containsExactly(500, 500, 400);
    }

    @Test
    void aCallerWhoMayBeExemptIsSentAwayOnlyBriefly() {
        database.down = true;
        app.get("/exempt");

        assertThat(TestApp.header(app.get("/exempt"), "Retry-After")).isEqualTo("5");
    }

    @Component("database")
    public static class Database {
        final List<RateLimitEvent> events = new CopyOnWriteArrayList<>();
        volatile boolean down;

        public String find(String key) {
            Assert.state(!down, "The database is down");
            return key;
        }

        @EventListener
        void on(RateLimitEvent event) {
            events.add(event);
        }
    }

    @RestController
    static class Api {
        @GetMapping("/*")
        String answer() {
            return "ok";
        }
    }
}
