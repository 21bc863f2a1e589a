package dev.ratelimit.sample;

import static dev.ratelimit.sample.Browser.eventually;
import static dev.ratelimit.sample.RunningBookshop.SHOP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.sample.Bookshop.Row;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Alert;
import org.openqa.selenium.Keys;

/** What an operator changes from the live page. */
class LivePageChangesTest {

    @RegisterExtension
    final Browser browser = new Browser();

    @AfterEach
    void removeOverrides() {
        SHOP.overrides().forEach(SHOP::remove);
    }

    @Test
    void aCallerIsBlockedAndFreedWithoutItsSecretKeyReachingThePage() {
        SHOP.limiter().tryAcquire("search", "free-key");
        browser.open(SHOP.livePage("search"));

        browser.click(".key");
        browser.awaitText("#usage", "9 of 10 left");
        browser.click("button[value=block]");
        browser.awaitText("#overrides", "blocked", "anonymous");
        assertThat(SHOP.limiter().tryAcquire("search", "free-key").allowed()).isFalse();
        assertThat(browser.driver().getPageSource()).doesNotContain("free-key");

        browser.click("#overrides [data-setting=block]");
        browser.awaitText("#overrides", "None.");
        assertThat(SHOP.limiter().tryAcquire("search", "free-key").allowed()).isTrue();
    }

    @Test
    void aBadLimitIsExplainedAndStaysToBeCorrected() {
        browser.open(SHOP.livePage("per-ip"));

        browser.type("#change-policy [name=limit]", "900\n");
        browser.awaitText("#change-policy output", "not count/period");
        browser.type("#change-policy [name=limit]", "/m\n");

        browser.awaitText("#summary", "900/m", "configured as 600/m");
    }

    @Test
    void removingOneRowLeavesTheOtherSettingsOfThePolicyOrCaller() {
        SHOP.change("per-ip", Map.of("limit", "700/m", "mode", "shadow"));
        SHOP.change("members", Map.of("key", "reader", "limit", "9/h"));
        SHOP.change("members", Map.of("key", "reader", "block", "true"));
        browser.open(SHOP.livePage("per-ip"));

        browser.click("#overrides [data-setting=mode]");
        awaitRows(3);
        browser.click("#overrides [data-policy=members][data-setting=limit]");
        awaitRows(2);

        assertThat(SHOP.overrides())
                .extracting(Row::policy, Row::setting)
                .containsExactlyInAnyOrder(tuple("per-ip", "limit"), tuple("members", "block"));
    }

    @Test
    void aSecondChangeSendsOnlyWhatWasTypedForIt() {
        browser.open(SHOP.livePage("per-ip"));
        browser.type("#change-policy [name=mode]", "shadow");
        browser.type("#change-policy [name=for]", "5m\n");
        browser.click("#overrides [data-setting=mode]");
        awaitRows(0);

        browser.type("#change-policy [name=limit]", "800/m\n");

        browser.awaitText("#overrides", "800/m");
        assertThat(SHOP.overrides()).containsExactly(new Row("per-ip", null, "limit", "800/m", null));
    }

    @Test
    void whatWasTypedForOneCallerIsNotSentForTheNext() {
        browser.open(SHOP.livePage("per-ip"));
        browser.type("#look-up input", "192.0.2.1\n");
        browser.type("#change-caller [name=for]", "5m");

        browser.type("#look-up input", "0\n");
        browser.awaitText("#usage", "192.0.2.10");
        browser.click("button[value=block]");

        browser.awaitText("#overrides", "192.0.2.10", "until removed");
    }

    @Test
    void aDoubleClickRemovesOneRowThoughTheNextHasMovedUnderThePointer() {
        List.of("192.0.2.1", "192.0.2.2", "192.0.2.3").forEach(LivePageChangesTest::block);
        // Tall enough not to scroll, so that the second row takes the first one's place.
        browser.useScreen(1280, 1800, false);
        browser.open(SHOP.livePage("tokens"));
        awaitRows(3);
        Browser.Point button = browser.middleOf("#overrides .remove");

        browser.clickAt(button, 1);
        awaitRows(2);
        browser.clickAt(button, 2);

        // By the time that a later change shows, a second removal would too.
        browser.type("#change-policy [name=limit]", "9/h\n");
        browser.awaitText("#overrides", "9/h", "192.0.2.1", "192.0.2.2");
        assertThat(SHOP.overrides()).hasSize(3);
    }

    @Test
    void enterRemovesTheFocusedRowThoughTheListHasChanged() {
        block("192.0.2.1");
        browser.open(SHOP.livePage("per-ip"));
        browser.type("#overrides .remove", Keys.SHIFT.toString());

        block("192.0.2.2");
        awaitRows(2);
        browser.press(Keys.ENTER);

        awaitRows(1);
        assertThat(browser.text("#overrides")).contains("192.0.2.2");
    }

    @Test
    void blockingTheGlobalCallerFirstSaysThatEverybodyWouldBeRefused() {
        browser.open(SHOP.livePage("everyone"));
        browser.type("#look-up input", "global\n");

        browser.click("button[value=block]");
        Alert question = browser.driver().switchTo().alert();
        assertThat(question.getText()).contains("refuses every request to /api/**", "until the block is lifted");
        question.dismiss();
        assertThat(browser.text("#change-caller output")).isEmpty();
        assertThat(SHOP.overrides()).isEmpty();

        browser.click("button[value=block]");
        browser.driver().switchTo().alert().accept();
        browser.awaitText("#overrides", "global", "blocked");
    }

    @Test
    void aFixedConcurrencyCanBeChanged() {
        browser.open(SHOP.livePage("ReportController.booksByCentury"));

        browser.type("#change-policy [name=concurrency]", "7\n");

        browser.awaitText("#summary", "7 at once", "configured as 3 at once", "In flight");
    }

    @Test
    void anAdaptivePolicyTakesAConcurrencyAndNoRate() {
        browser.open(SHOP.livePage("Stockroom.checkWithShedding"));
        browser.awaitText("#summary", "adaptive", "Shed with 503");
        assertThat(browser.find("#change-policy [name=limit]").isDisplayed()).isFalse();

        browser.type("#change-policy [name=concurrency]", "12\n");

        browser.awaitText("#summary", "Limit in flight\n12");
        browser.click("#overrides [data-setting=concurrency]");
        browser.awaitText("#summary", "Limit in flight\nnone");
    }

    @Test
    void aCallerThatHasNotBeenSeenIsNotSaidToHaveRoom() {
        SHOP.limiter().tryAcquire("members", "dave@example.com");
        browser.open(SHOP.livePage("members"));
        browser.type("#look-up input", "Dave@Example.com\n");
        browser.awaitText("#usage", "not seen", "No such caller has been seen lately: Dave@Example.com");
        browser.click("button[value=block]");
        browser.awaitText("#usage", "or this block stops nobody");

        browser.find("#look-up input").clear();
        browser.type("#look-up input", "dave@example.com\n");
        browser.awaitText("#usage", "has room", "1 of 2 left");
    }

    @Test
    void nothingThatIsTypedForACallerIsDroppedAndNoBlockIsLiftedUnsaid() {
        SHOP.limiter().tryAcquire("members", "typist");
        browser.open(SHOP.livePage("members"));
        browser.type("#look-up input", "typist\n");
        browser.type("#change-caller [name=for]", "ever\n");
        browser.awaitText("#change-caller output", "Fill in a limit, or press Block");

        browser.type("#change-caller [name=limit]", "7/h");
        browser.click("button[value=block]");
        browser.awaitText("#change-caller output", "A blocked caller has no limit");
        browser.click("#reset-usage");
        browser.awaitText("#usage", "7 of 7 left");
        browser.awaitText("#overrides", "7/h", "until removed");

        browser.click("button[value=block]");
        browser.awaitText("#usage", "blocked");
        browser.type("#change-caller [name=limit]", "8/h\n");
        browser.driver().switchTo().alert().dismiss();
        assertThat(SHOP.overrides()).extracting(Row::value).containsExactlyInAnyOrder("7/h", "true");
    }

    @Test
    void afterALiftByKeyboardTheFocusIsOnTheNextRow() {
        List.of("192.0.2.1", "192.0.2.2").forEach(LivePageChangesTest::block);
        browser.open(SHOP.livePage("per-ip"));
        awaitRows(2);
        browser.type("#overrides .remove", Keys.ENTER.toString());
        awaitRows(1);
        browser.press(Keys.ENTER);
        awaitRows(0);
        assertThat(browser.driver().switchTo().activeElement().getDomAttribute("id"))
                .isEqualTo("overrides");
    }

    @Test
    void backReturnsToTheEarlierPolicyAndCaller() {
        browser.open(SHOP.actuator("limits"));
        eventually(() -> assertThat(browser.text("#summary h2")).isNotEmpty());
        String first = browser.text("#summary h2");
        String second = first.equals("login") ? "per-ip" : "login";
        browser.click(".policy[href='#" + second + "']");
        browser.awaitText("#summary h2", second);
        browser.type("#look-up input", "192.0.2.9\n");
        browser.awaitText("#usage", "192.0.2.9");
        browser.click(".policy[href='#tokens']");
        browser.awaitText("#summary h2", "tokens");

        browser.driver().navigate().back();
        browser.awaitText("#usage", "192.0.2.9");
        browser.driver().navigate().back();
        browser.driver().navigate().back();
        browser.awaitText("#summary h2", first);
    }

    @Test
    void theConfiguredModeLeavesNoOverrideAndAProvidersCallersAreSaidToKeepTheirLimits() {
        SHOP.change("search", Map.of("mode", "shadow"));
        browser.open(SHOP.livePage("search"));
        browser.awaitText("#summary", "overridden");
        assertThat(browser.text("#unaffected")).contains("does not affect callers who have a contract");

        browser.type("#change-policy [name=mode]", "enforce");
        browser.click("#change-policy button");
        browser.awaitText("#overrides", "None.");
    }

    @Test
    void aCallersCreditsAndPastMonthsAreShown() {
        LocalDate ended = LocalDate.now(ZoneOffset.UTC).withDayOfMonth(1);
        SHOP.limiter().grant("printing", "regular", 4, "order");
        SHOP.limiter().tryAcquire("printing", "regular", 5);
        SHOP.sql().update("UPDATE ratelimit_usage SET period_end = ? WHERE used = 5", ended.atStartOfDay());
        browser.open(SHOP.livePage("printing"));
        browser.type("#look-up input", "regular\n");
        browser.awaitText("#usage", "0 of 3 left", "2 credits left", "The month to " + ended, "5 of 3, 2 from credits");
    }

    private static void block(String address) {
        SHOP.change("per-ip", Map.of("key", address, "block", "true"));
    }

    private void awaitRows(int count) {
        eventually(() -> assertThat(browser.all("#overrides tbody tr")).hasSize(count));
    }
}
