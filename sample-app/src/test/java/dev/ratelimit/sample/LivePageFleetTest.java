package dev.ratelimit.sample;

import static dev.ratelimit.sample.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testservers.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.WebElement;

/** The live page of two instances on one Redis, of which only the first takes changes. */
class LivePageFleetTest {

    private static RedisServer redis;
    private static Bookshop first;
    private static Bookshop second;

    @RegisterExtension
    final Browser browser = new Browser();

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        first = instance("first", true);
        second = instance("second", false);
    }

    private static Bookshop instance(String name, boolean admin) {
        return new Bookshop(
                "--HOSTNAME=" + name,
                "--ratelimit.admin.enabled=" + admin,
                "--ratelimit.redis.url=" + redis.url(),
                "--ratelimit.redis.timeout=2s");
    }

    @AfterAll
    static void stop() {
        first.close();
        second.close();
        redis.close();
    }

    @Test
    void theFiguresAreTheFleetsUnlessOneInstancesAreChosen() {
        first.limiter().tryAcquire("members", "seen-by-first");
        for (int i = 0; i < 5; i++) {
            second.limiter().tryAcquire("members", "refused-by-second");
        }
        browser.open(first.livePage("members"));

        browser.awaitText("#summary", "Allowed since start\n3", "Refused since start\n3");
        browser.awaitText("#top-keys", "seen-by-first", "refused-by-second");
        browser.awaitText("#instances", "first", "second");
        assertThat(browser.text("#source")).isEqualTo("2 instances");
        assertThat(browser.text("#fleet-note")).isEmpty();

        browser.type("#scope", "The one");
        browser.awaitText("#summary", "Allowed since start\n1", "Refused since start\n0");
        assertThat(browser.text("#source")).startsWith("bookshop on first");
    }

    @Test
    void whileInstancesAlternateAQuietCallerKeepsItsPlanAndNothingJumps() throws IOException {
        second.limiter().tryAcquire("plans", "another-key");
        first.change("per-ip", Map.of("key", "203.0.113.5", "block", "true"));
        try (AlternatingProxy proxy = new AlternatingProxy(first.actuator(""), second.actuator(""))) {
            browser.open(proxy.url("/manage/limits#plans"));
            browser.type("#look-up input", "paid-and-quiet\n");
            browser.awaitText("#usage", "5,000 of 5,000 left");
            browser.awaitText("#summary", "Allowed since start\n1");
            browser.awaitText("#overrides", "203.0.113.5");

            Set<List<Boolean>> seen = new HashSet<>();
            int before = proxy.requested().size();
            eventually(() -> {
                seen.add(List.of(
                        browser.text("#usage").contains("5,000 of 5,000 left"),
                        browser.text("#summary").contains("Allowed since start\n1"),
                        browser.text("#overrides").contains("203.0.113.5")));
                assertThat(proxy.requested()).hasSizeGreaterThan(before + 10);
            });

            assertThat(seen).containsExactly(List.of(true, true, true));
            assertThat(proxy.requested())
                    .filteredOn(url -> url.contains("paid-and-quiet"))
                    .as("The key is not put in a URL at each refresh")
                    .hasSizeLessThanOrEqualTo(2);
        }
    }

    @Test
    void aMaskedKeyThatOneInstanceHasServedHasItsContractsFiguresAndIsResetWhicheverAnswers() throws IOException {
        first.limiter().tryAcquire("search", "pro-key", 30);
        try (AlternatingProxy proxy = new AlternatingProxy(first.actuator(""), second.actuator(""))) {
            browser.open(proxy.url("/manage/limits#search"));
            for (int look = 0; look < 3; look++) {
                browser.click(".key");
                browser.awaitText("#usage", "70 of 100 left");
            }
            browser.click("#reset-usage");
            browser.awaitText("#change-caller output", "Done.");
            browser.awaitText("#usage", "100 of 100 left");
        }
    }

    @Test
    void anAddressThatTheOtherInstanceBannedIsShownAsAnAddress() {
        second.limiter().block("login", "203.0.113.77", Duration.ofMinutes(1));
        browser.open(first.livePage("tokens"));
        browser.awaitText("#overrides", "203.0.113.77");
    }

    @Test
    void aReadOnlyInstanceSaysHowToEnableChangesWhileAnOverrideExists() {
        first.change("tokens", Map.of("limit", "2000/h"));

        browser.open(second.livePage("tokens"));

        browser.awaitText("#overrides", "2000/h");
        assertThat(browser.text("#read-only")).contains("ratelimit.admin.enabled=true");
        assertThat(browser.all(".admin")).isNotEmpty().noneMatch(WebElement::isDisplayed);
    }

    @Test
    void anOutageOfRedisIsShownAndNothingOfItRemainsAfterwards() throws IOException {
        browser.open(first.livePage("login"));
        browser.awaitText("#source", "2 instances");

        redis.kill();
        try {
            eventually(() -> {
                first.limiter().tryAcquire("tokens", "any");
                assertThat(browser.text("#store")).contains("down for");
            });
            browser.awaitText("#alarm", "Limits are not shared");
            browser.awaitText("#fleet-note", "this instance's figures alone");
            browser.awaitText("#instances", "degraded");
            browser.type("#change-policy [name=limit]", "9/m\n");
            browser.awaitText("#change-policy output.bad", "Redis");
            browser.assertLegible();
        } finally {
            redis.restart();
        }

        browser.awaitText("#store .good", "up for");
        browser.awaitText("#change-policy output.warning", "was not confirmed");
        eventually(() -> assertThat(browser.text("body"))
                .contains("2 instances")
                .doesNotContain("degraded", "silent", "not shared", "unusable", "leave out"));
    }

    @Test
    void onceTheApplicationStopsNoBadgeSaysThatItIsUp() throws IOException {
        first.change("search", Map.of("limit", "20/m", "for", "4s"));
        try (AlternatingProxy proxy = new AlternatingProxy(first.actuator(""))) {
            browser.open(proxy.url("/manage/limits#search"));
            browser.awaitText("#overrides", "20/m", "ends in");
            browser.awaitText("#store .good", "up for");
        }

        browser.awaitText("#alarm", "out of date", "not answering");
        assertThat(browser.all("header .good, #instances .good")).isEmpty();
        browser.awaitText("#overrides", "ended");
        browser.assertLegible();
    }
}
