package dev.ratelimit.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.Decision;
import dev.ratelimit.Permits;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.support.Databases;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.sync.OverrideChange;
import dev.ratelimit.sync.OverrideSetting;
import dev.ratelimit.sync.OverrideTarget;
import dev.ratelimit.sync.Poller;
import dev.ratelimit.testservers.RedisServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Whole applications that count in their database. */
class JdbcApplicationTest {

    private final List<TestApp> running = new ArrayList<>();

    @AfterEach
    void stopAll() {
        running.forEach(TestApp::close);
        running.clear();
    }

    private TestApp start(TestApp.Builder app) {
        running.add(app.start());
        return running.get(running.size() - 1);
    }

    private RateLimiter limiter(TestApp.Builder app) {
        return start(app).bean(RateLimiter.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgresql", "mariadb"})
    void threeInstancesAdmitExactlyTheLimitAndTheCreditsAndARestartChangesNothing(String kind) {
        String url = Databases.create(kind);
        TestApp.Builder app = Shop.on(url).with("ratelimit.store=jdbc").policy("p", "limit=20/month");
        List<RateLimiter> fleet = Stream.generate(() -> limiter(app)).limit(3).toList();
        assertThat(fleet.parallelStream().filter(each -> each.grant("p", "k0", 7, "order")))
                .hasSize(1);
        fleet.get(0).grant("p", "idle", 9, "order");

        List<CompletableFuture<Decision>> asked = IntStream.range(0, 1_500)
                .mapToObj(i -> fleet.get(i % 3)
                        .tryAcquireAsync("p", "k" + i / 3 % 10, 1)
                        .toCompletableFuture())
                .toList();
        assertThat(asked.stream().map(CompletableFuture::join))
                .noneMatch(Decision::degraded)
                .filteredOn(Decision::allowed)
                .hasSize(207);

        stopAll();
        RateLimiter restarted = limiter(app);
        assertThat(restarted.tryAcquire("p", "k0").allowed()).isFalse();
        assertThat(restarted.credits("p", "idle")).isEqualTo(9);
        assertThat(Databases.sql(url).queryForObject("SELECT SUM(used) FROM ratelimit_usage", Long.class))
                .isEqualTo(207);
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgresql", "mariadb"})
    void theTableNamesACallerOnlyUnderShowKeyAndKeysStayText(String kind) {
        String url = Databases.create(kind);
        RateLimiter limiter = limiter(Shop.on(url)
                .with("ratelimit.store=jdbc")
                .policy("open", "limit=1/month", "show-key=true")
                .policy("secret", "limit=1/month"));
        List<String> readable = List.of("ann", "ANN", "ann ", "o'Brien\"; --", "müller 🙂");
        Stream.concat(readable.stream(), Stream.of("nul\0", "x".repeat(5_000)))
                .forEach(key -> assertThat(
                                limiter.tryAcquireAll(Permits.of("open", key, 1), Permits.of("secret", key, 1)))
                        .matches(decision -> decision.allowed() && !decision.degraded()));

        JdbcTemplate sql = Databases.sql(url);
        assertThat(sql.queryForList("SELECT caller FROM ratelimit_usage WHERE caller <> key_digest", String.class))
                .containsExactlyInAnyOrderElementsOf(readable);
        assertThat(sql.queryForObject(
                        "SELECT COUNT(*) FROM ratelimit_usage WHERE policy = 'secret' AND caller = key_digest AND application = 'shop'",
                        Long.class))
                .isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgresql", "mariadb"})
    void bansOverridesSlotsAndTheFleetAreShared(String kind) {
        TestApp.Builder app = Shop.on(Databases.create(kind))
                .type(WebApplicationType.SERVLET)
                .with("ratelimit.store=jdbc", "management.endpoints.web.exposure.include=ratelimit")
                .policy("login", "limit=1/h", "ban=5h")
                .policy("jobs", "concurrency=1");
        TestApp first = start(app);
        TestApp second = start(app);
        RateLimiter one = first.bean(RateLimiter.class);
        RateLimiter other = second.bean(RateLimiter.class);

        try (Decision slot = one.tryAcquire("jobs", "ann")) {
            assertThat(slot.allowed()).isTrue();
            assertThat(other.tryAcquire("jobs", "ann").allowed()).isFalse();
        }
        await().until(() -> other.tryAcquire("jobs", "ann").allowed());

        one.tryAcquire("login", "ann");
        one.tryAcquire("login", "ann");
        await().until(() ->
                other.peek("login", "ann").retryAfter().orElseThrow().toHours() == 4);
        assertThat(other.unblock("login", "ann")).isTrue();
        await().until(() -> one.peek("login", "ann").allowed());

        first.bean(Poller.class)
                .overrides()
                .apply(new OverrideChange(
                        new OverrideTarget("login", null),
                        List.of(new OverrideSetting.Limits(Rate.parseAll("9/h"))),
                        null,
                        List.of(),
                        "test"));
        await().until(() -> other.peek("login", "bob").limit() == 9);
        await().until(() ->
                JsonPath.<List<Object>>read(first.get("/actuator/ratelimit").body(), "$.fleet.instances")
                                .size()
                        == 2);
    }

    @ParameterizedTest
    @EnumSource(
            value = WebApplicationType.class,
            names = {"SERVLET", "REACTIVE"})
    void aRequestUnderBothStoresIsAllOrNothing(WebApplicationType type) {
        TestApp app = start(Shop.on(Databases.create("h2"))
                .type(type)
                .redis(RedisServer.shared().url(), UUID.randomUUID().toString())
                .policy("burst", "paths=/api", "limit=3/h", "key=header('Who')")
                .policy("quota", "paths=/api", "limit=4/month", "key=global", "store=jdbc"));
        RateLimiter limiter = app.bean(RateLimiter.class);

        assertThat(app.statuses(4, "/api", "Who", "ann")).containsExactly(200, 200, 200, 429);
        assertThat(app.statuses(2, "/api", "Who", "bob")).containsExactly(200, 429);
        assertThat(limiter.peek("burst", "bob").remaining()).isEqualTo(2);
        assertThatThrownBy(() -> limiter.grant("burst", "ann", 1, "a")).hasMessageContaining("Set its store to jdbc");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ratelimit.store=jdbc", "ratelimit.policies.p.store=jdbc"})
    void aMonthThatBeganInRedisGoesOnInTheDatabaseWithWhatOlderInstancesAddMeanwhile(String move) {
        String url = Databases.create("h2");
        TestApp.Builder app = Shop.on(url)
                .redis(RedisServer.shared().url(), UUID.randomUUID().toString())
                .policy("p", "limit=100/month");
        RateLimiter old = limiter(app);
        old.tryAcquire("p", "ann", 40);

        app.with(move);
        assertThat(limiter(app).tryAcquire("p", "ann", 1).remaining()).isEqualTo(59);
        old.tryAcquire("p", "ann", 9);
        assertThat(limiter(app).tryAcquire("p", "ann", 1).remaining()).isEqualTo(49);
        RateLimiter last = limiter(app);
        assertThat(last.tryAcquire("p", "ann", 1).remaining()).isEqualTo(48);
        old.tryAcquire("p", "ann", 30);
        await().untilAsserted(() ->
                assertThat(last.tryAcquire("p", "ann", 0).remaining()).isEqualTo(18));
        assertThat(Databases.sql(url).queryForList("SELECT used FROM ratelimit_usage", Long.class))
                .containsExactly(82L);
    }

    @Test
    void itNeitherJoinsTheCallersTransactionNorNeedsTheirPool() throws SQLException {
        TestApp app = start(
                Shop.on(Databases.create("h2")).with("ratelimit.store=jdbc").policy("p", "limit=5/month"));
        RateLimiter limiter = app.bean(RateLimiter.class);
        DataSource pool = app.bean(DataSource.class);

        try (Connection unused = pool.getConnection()) {
            new TransactionTemplate(new DataSourceTransactionManager(pool)).executeWithoutResult(transaction -> {
                assertThat(limiter.tryAcquire("p", "ann").degraded()).isFalse();
                transaction.setRollbackOnly();
            });
        }
        assertThat(limiter.usage("p", "ann").get(0).used()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgresql", "mariadb"})
    void aMissingTableStopsStartUpAndNamesTheScript(String kind) {
        TestApp.Builder app = Shop.on(Databases.create(kind))
                .with(
                        "ratelimit.store=jdbc",
                        "logging.level.root=off",
                        "ratelimit.jdbc.initialize-schema=" + (kind.equals("h2") ? "never" : "embedded"));
        assertThatThrownBy(app::start)
                .rootCause()
                .hasMessageContaining(
                        "classpath:dev/ratelimit/store/jdbc/schema-" + kind.replace("mariadb", "mysql") + ".sql");
    }

    @Test
    void anApplicationThatDoesNotAskGetsNoTableAndNoConnection() {
        TestApp app = start(Shop.on("jdbc:unusable").policy("p", "limit=5/month"));
        assertThat(app.bean(RateLimiter.class).tryAcquire("p", "ann").degraded())
                .isFalse();
        assertThat(app.context().getBeanFactory().containsSingleton("rateLimitDatabase"))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgresql", "mariadb"})
    void expiredRowsAndOldHistoryAreDeletedAndCreditsStay(String kind) {
        String url = Databases.create(kind);
        RateLimiter limiter = limiter(Shop.on(url)
                .with("ratelimit.store=jdbc", "spring.application.name=app")
                .policy("p", "limit=5/month"));
        IntStream.range(0, 250).forEach(i -> limiter.tryAcquire("p", "k" + i));
        limiter.grant("p", "ann", 3, "a");
        stopAll();
        JdbcTemplate sql = Databases.sql(url);

        for (int months : new int[] {24, 27}) {
            long then = ZonedDateTime.now(ZoneOffset.UTC).plusMonths(months).toEpochSecond() * RatePeriod.SECOND;
            try (JdbcStore later = Databases.store(url, () -> then)) {
                await().until(() -> sql.queryForObject("SELECT COUNT(*) FROM ratelimit_state", Long.class) < 10);
                await().until(() -> sql.queryForObject("SELECT COUNT(*) FROM ratelimit_usage", Long.class)
                        == (months == 24 ? 250 : 0));
                assertThat(later.accounts()
                                .credits(new Accounts.Id(
                                        "p",
                                        ClientKey.of(ClientKey.Kind.TEXT, "ann").digest())))
                        .isEqualTo(3);
            }
        }
    }
}
