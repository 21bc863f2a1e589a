package dev.ratelimit.sample;

import static dev.ratelimit.sample.Browser.eventually;
import static dev.ratelimit.sample.RunningBookshop.SHOP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.sample.Bookshop.Row;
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

    private static void block(String address) {
        SHOP.change("per-ip", Map.of("key", address, "block", "true"));
    }

    private void awaitRows(int count) {
        eventually(() -> assertThat(browser.all("#overrides tbody tr")).hasSize(count));
    }
}
