package dev.ratelimit.sample;

import static dev.ratelimit.sample.Browser.eventually;
import static dev.ratelimit.sample.RunningBookshop.SHOP;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.sample.Bookshop.Row;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the live page shows. */
class LivePageTest {

    @RegisterExtension
    final Browser browser = new Browser();

    @AfterEach
    void removeOverrides() {
        SHOP.overrides().forEach(SHOP::remove);
    }

    @Test
    void trafficIsShownAndAUsersNameIsOnlyEverText() {
        String name = "<img src=x onerror=alert(1)>";
        for (int i = 0; i < 5; i++) {
            SHOP.limiter().tryAcquire("members", name);
        }
        browser.open(SHOP.livePage("members"));

        browser.awaitText("#store", "Redis", "up for");
        browser.awaitText("#top-keys", name);
        browser.awaitText("#overrides", name);
        browser.type("#look-up input", name + "\n");
        browser.awaitText("#usage", name);
        eventually(() -> assertThat(browser.find(".chart path.refused").getDomAttribute("d"))
                .isNotEmpty());
        assertThat(browser.all("img")).isEmpty();
    }

    @Test
    void aQuietAddressStaysReadableInItsUsageAndInTheOverrides() {
        browser.open(SHOP.livePage("per-ip"));

        browser.type("#look-up input", "203.0.113.77\n");
        browser.click("button[value=block]");

        browser.awaitText("#usage", "203.0.113.77", "blocked");
        browser.driver().navigate().refresh();
        browser.awaitText("#overrides", "203.0.113.77", "blocked");
    }

    @Test
    void aLimitThatOnlyCountsShowsWhatIsUsed() {
        SHOP.limiter().tryAcquire("plans", "paid-and-counted", 1234);
        browser.open(SHOP.livePage("plans"));

        browser.type("#look-up input", "paid-and-counted\n");

        browser.awaitText("#usage", "3,766 of 5,000 left", "unlimited/month", "1,234 used");
        assertThat(browser.text("#usage")).doesNotContain("000,000");
    }

    @Test
    void aCallerThatIsLookedUpComesIntoView() {
        callFromTenAddresses();
        browser.open(SHOP.livePage("per-ip"));
        eventually(() -> assertThat(browser.all(".key")).hasSizeGreaterThanOrEqualTo(10));

        browser.type("#look-up input", "198.51.100.1\n");

        browser.awaitText("#usage", "198.51.100.1");
        assertThat(browser.isInView("#caller")).isTrue();
    }

    @Test
    void onAPhoneATappedCallerComesIntoViewAndEverythingCanBeReadAndReached() throws IOException {
        callFromTenAddresses();
        SHOP.change("per-ip", Map.of("limit", "700/m", "mode", "shadow", "for", "2h"));
        SHOP.change("members", Map.of("key", "a-very-long-name-".repeat(6), "block", "true"));
        SHOP.change("PlaygroundController.slidingCounter", Map.of("key", "masked", "limit", "9/5s"));
        browser.usePhone();
        browser.open(SHOP.livePage("per-ip"));
        eventually(() -> assertThat(browser.all(".key")).hasSizeGreaterThanOrEqualTo(10));

        browser.tap(".key");

        browser.awaitText("#usage", "of 700 left");
        assertThat(browser.isInView("#caller")).isTrue();
        browser.assertLegible();
        browser.assertEveryControlIsReachedByTab();
        browser.tap("#overrides [data-setting=block]");
        eventually(() -> assertThat(SHOP.overrides()).extracting(Row::setting).containsOnly("limit", "mode"));
    }

    @Test
    void endTimesAreTrueInABrowserWhoseClockIsSevenMinutesFast() {
        SHOP.change("per-ip", Map.of("limit", "700/m", "for", "10m"));
        Map<String, Object> fastClock = browser.driver()
                .executeCdpCommand(
                        "Page.addScriptToEvaluateOnNewDocument",
                        Map.of("source", "{ const now = Date.now; Date.now = () => now() + 7 * 60_000; }"));
        try {
            browser.open(SHOP.livePage("per-ip"));

            browser.awaitText("#overrides", " s ago", "ends in 10 min");
        } finally {
            browser.driver().executeCdpCommand("Page.removeScriptToEvaluateOnNewDocument", fastClock);
        }
    }

    @Test
    void bansBeyondTheHundredListedAreCountedAndCanBeLiftedByLookingThemUp() {
        for (int i = 0; i < 3 * 103; i++) {
            SHOP.limiter().tryAcquire("members", "member-" + i / 3);
        }
        browser.open(SHOP.livePage("members"));

        browser.awaitText("#summary", "1 h, 6 h");
        browser.awaitText("#unlisted", "3 more bans are in force");
        assertThat(browser.text("#overrides")).contains("banned", "offence 1").doesNotContain("member-0");
        browser.type("#look-up input", "member-0\n");
        browser.awaitText("#usage", "banned", "ends in");
        browser.click("#usage .remove");
        browser.awaitText("#unlisted", "2 more bans");
        browser.click("#overrides [data-setting=ban]");
        browser.awaitText("#unlisted", "1 more ban is");
        SHOP.overrides().forEach(SHOP::remove);
    }

    private static void callFromTenAddresses() {
        for (int i = 1; i <= 10; i++) {
            SHOP.limiter().tryAcquire("per-ip", "198.51.100." + i);
        }
    }
}
