package dev.ratelimit.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.store.MemoryUsageServer;
import dev.ratelimit.store.redis.RedisUsageServer;
import dev.ratelimit.support.Databases;
import dev.ratelimit.testservers.RedisServer;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Whole engines on a simulated clock, under random policies, traffic and faults, against a plain {@link Ledger}. Set
 * {@code -Dledger.seeds} to run more, and {@code -Dledger.from} to start elsewhere.
 */
class LedgerTest {

    private static final long FROM = Long.getLong("ledger.from", 0);
    private static final long SEEDS = Long.getLong("ledger.seeds", 600);
    private static final Logger LOG = (Logger) LoggerFactory.getLogger("dev.ratelimit");

    @BeforeAll
    static void silenceTheOutages() {
        LOG.setLevel(Level.OFF);
    }

    @AfterAll
    static void logAgain() {
        LOG.setLevel(null);
    }

    @Test
    void everyPromiseHoldsWhereFeaturesAndFaultsMeet() {
        List<Long> failing = LongStream.range(FROM, FROM + SEEDS)
                .parallel()
                .filter(seed -> failureOf(Scenario.of(seed)) != null)
                .boxed()
                .toList();

        assertThat(failing)
                .as(() -> failing.stream()
                        .limit(Long.getLong("ledger.shown", 1))
                        .map(LedgerTest::explain)
                        .collect(Collectors.joining("\n")))
                .isEmpty();
    }

    @Test
    void theScriptAndTheDatabaseGiveTheSameAnswersAsTheirTwin() {
        try (RedisServer server = RedisServer.start();
                RedisUsageServer lua = new RedisUsageServer(server);
                JdbcUsageServer tables = new JdbcUsageServer()) {
            for (long seed = FROM; seed < FROM + Math.min(SEEDS / 10, 1_000); seed++) {
                lua.clear();
                tables.clear();
                List<String> expected =
                        new Run(Scenario.of(seed), new MemoryUsageServer(), new MemoryUsageServer()).play();

                assertThat(new Run(Scenario.of(seed), lua, tables).play())
                        .as("seed %d", seed)
                        .isEqualTo(expected);
            }
        }
    }

    @Test
    void itDrawsTheCombinationsThatStartUpAcceptsAndNoOthers() {
        Random random = new Random(1);
        for (int i = 0; i < 40; i++) {
            Options options = Options.drawAny("p", random);
            new ApplicationContextRunner()
                    .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                    .withBean(DataSource.class, () -> new DriverManagerDataSource(Databases.create("h2")))
                    .withPropertyValues(options.properties().entrySet().stream()
                            .map(each -> "ratelimit.policies.p." + each)
                            .toArray(String[]::new))
                    .run(context -> assertThat(context.getStartupFailure() == null)
                            .as("%s", options)
                            .isEqualTo(options.isValid()));
        }
    }

    private static Throwable failureOf(Scenario scenario) {
        try {
            new Run(scenario, new MemoryUsageServer(), new MemoryUsageServer()).play();
            return null;
        } catch (AssertionError | RuntimeException failure) {
            return failure;
        }
    }

    /** Leaves out every step without which the same promise is still broken. Even traffic must stay even. */
    private static String explain(long seed) {
        Scenario shortest = Scenario.of(seed);
        String promise = promiseIn(failureOf(shortest));
        for (int size = shortest.steady() ? 0 : shortest.steps().size() / 2; size > 0; size /= 2) {
            for (int from = 0; from < shortest.steps().size(); ) {
                Scenario shorter = shortest.without(from, from + size);
                if (promise.equals(promiseIn(failureOf(shorter)))) {
                    shortest = shorter;
                } else {
                    from += size;
                }
            }
        }
        return "Seed " + seed + ": " + failureOf(shortest) + "\n" + shortest;
    }

    private static String promiseIn(Throwable failure) {
        return failure == null ? "" : failure.toString().replaceAll("(?s)(?<=\\w) \\[.*|Request\\[.*", "");
    }
}
