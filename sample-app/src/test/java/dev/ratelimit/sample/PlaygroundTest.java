package dev.ratelimit.sample;

import static dev.ratelimit.sample.Browser.eventually;
import static dev.ratelimit.sample.RunningBookshop.SHOP;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;
import org.springframework.web.client.RestClient;

/** The sample's home page. */
class PlaygroundTest {

    @RegisterExtension
    final Browser browser = new Browser();

    @Test
    void aBurstIsDrawnAndItsResponseIsInView() throws IOException {
        browser.open(SHOP.home());

        browser.click("#burst");

        browser.awaitText("[data-algorithm=sliding-log] .score", "5 allowed", "3 refused");
        eventually(() -> assertThat(browser.all("[data-algorithm=sliding-log] circle.allowed"))
                .hasSize(5));
        eventually(() -> assertThat(browser.all("[data-algorithm=sliding-log] path.refused"))
                .hasSize(3));
        assertThat(browser.text("#response")).contains("POST /playground/", "X-RateLimit-Limit: 5");
        assertThat(List.of("#response", "#lanes")).allMatch(browser::isInView);
        browser.assertLegible();
    }

    @Test
    void aStreamReachesAllSixAlgorithmsAndStartingOverEndsIt() {
        browser.open(SHOP.home());
        browser.click("#stream");
        eventually(() -> assertThat(browser.text("#lanes")).doesNotContainPattern("\\b[01] allowed"));

        browser.click("#clear");

        assertThat(browser.text("#stream")).startsWith("Start");
        assertThat(browser.text("#response")).startsWith("Send something");
        assertThat(browser.all("#lanes circle")).isEmpty();
    }

    @Test
    void afterBackTheControlsShowTheirRealState() {
        browser.open(SHOP.home());
        browser.type("#algorithm", "token-bucket");
        browser.type("#rate", Keys.END.toString());
        browser.click("#stream");

        browser.open(SHOP.actuator("health"));
        browser.driver().navigate().back();

        eventually(() -> assertThat(browser.text("#stream")).startsWith("Start"));
        assertThat(browser.text("#rate-text")).isEqualTo(browser.find("#rate").getDomProperty("value") + "/s");
        assertThat(browser.all(".lane:not(.idle)"))
                .hasSize(browser.find("#algorithm").getDomProperty("value").isEmpty() ? 6 : 1);
    }

    @Test
    void whenTheApplicationIsDownTheErrorIsInViewAndTheStreamStops() throws IOException {
        try (AlternatingProxy proxy = new AlternatingProxy(SHOP.home())) {
            browser.open(proxy.url("/"));
            browser.click("#stream");
            browser.awaitText("#response", "200 OK");
        }

        browser.awaitText("#error", "did not answer");
        assertThat(browser.isInView("#error")).isTrue();
        assertThat(browser.text("#response")).doesNotContain("200 OK");
        assertThat(browser.text("#stream")).startsWith("Start");
        browser.click("#run");
        browser.awaitText("#run-error", "did not answer");
        assertThat(browser.isInView("#run-error")).isTrue();
        assertThat(browser.text("#run")).isEqualTo("Run");
    }

    @Test
    void onAPhoneEveryMarkIsReachedByTouchAndByKeyboard() throws IOException {
        browser.usePhone();
        browser.open(SHOP.home());
        browser.assertEveryControlIsReachedByTab();
        browser.type("#algorithm", "sliding-log");
        browser.tap("#burst");
        browser.awaitText("[data-algorithm=sliding-log] .score", "5 allowed", "3 refused");

        browser.tap("[data-algorithm=sliding-log] circle.allowed");
        browser.awaitText("#response", "200 OK");
        browser.tap("[data-algorithm=sliding-log] path.refused");
        browser.awaitText("#response", "429 Too Many Requests", "Retry-After");
        assertThat(browser.isInView("#response")).isTrue();

        StringBuilder responses = new StringBuilder();
        browser.press(Keys.HOME);
        for (int i = 0; i < 8; i++) {
            responses.append(browser.text("#response"));
            browser.press(Keys.ARROW_RIGHT);
        }
        assertThat(responses).contains("Remaining: 4", "Remaining: 3", "Remaining: 2", "Remaining: 1", "429");
        browser.assertLegible();
    }

    @Test
    void aSlowedServiceAnswersMoreInTimeWithSheddingThanWithout() {
        browser.open(SHOP.home());

        browser.click("#run");
        browser.awaitText("#run", "Stop");
        assertThat(RestClient.create()
                        .post()
                        .uri(SHOP.home() + "playground/overload")
                        .body(Map.of("workMillis", 40))
                        .<Integer>exchange(
                                (request, response) -> response.getStatusCode().value()))
                .as("A second run at the same time")
                .isEqualTo(409);

        eventually(() -> {
            assertThat(figure("#withShedding dd.shed")).isPositive();
            assertThat(figure("#withShedding dd.allowed")).isGreaterThan(figure("#withoutShedding dd.allowed") + 20);
            assertThat(figure("#withShedding dd.late")).isLessThan(figure("#withoutShedding dd.late"));
        });
        assertThat(figure("#withoutShedding dd.shed")).isZero();
        eventually(() -> assertThat(figure("#withoutShedding dd.timed-out")).isPositive());
        browser.click("#run");
        browser.awaitText("#run", "Run");
    }

    @Test
    void theErrorOfAnApplicationThatStopsGracefullyStaysUntilItIsBack() {
        String port;
        try (Bookshop stopping = new Bookshop("--server.shutdown=graceful")) {
            port = "--server.port=" + URI.create(stopping.home()).getPort();
            browser.open(stopping.home());
            browser.type("#algorithm", "leaky-bucket");
            browser.click("#burst");
            browser.awaitText("[data-algorithm=leaky-bucket] .score", "4 refused");
            browser.click("#stream");
        }
        browser.awaitText("[data-algorithm=leaky-bucket] .score", "allowed");
        browser.click("#run");
        browser.awaitText("#run-error", "did not answer");
        browser.awaitText("#error", "did not answer");

        try (Bookshop unused = new Bookshop(port)) {
            browser.click("#one");
            eventually(() -> assertThat(browser.text("#error") + browser.text("#run-error"))
                    .isEmpty());
        }
    }

    @Test
    void aShortHoldIsDrawn() {
        browser.open(SHOP.home());
        browser.type("#algorithm", "leaky-bucket");
        browser.driver().executeScript("document.getElementById('rate').value = 1.5;");
        browser.click("#stream");

        // The second request comes a third of a second before its turn.
        browser.awaitText("[data-algorithm=leaky-bucket] .score", "2 allowed");
        eventually(() -> assertThat(browser.all("path.held")).hasSize(1));
        assertThat(browser.text("#response")).containsPattern("after being held for 0\\.\\d s");
    }

    @Test
    void aDoubleClickStartsOneRunAndStopSaysThatItWasCutShort() {
        browser.open(SHOP.home());
        Browser.Point run = browser.middleOf("#run");
        browser.clickAt(run, 1);
        browser.awaitText("#run", "Stop");
        browser.clickAt(browser.middleOf("#run"), 2);
        eventually(() -> assertThat(figure("#withShedding dd.allowed")).isGreaterThan(100));
        assertThat(browser.text("#cut-short")).isEmpty();

        browser.click("#run");
        browser.awaitText("#cut-short", "cut short");
        browser.awaitText("#run", "Run");
    }

    @ParameterizedTest
    @CsvSource({"320, 568", "740, 360"})
    void onASmallScreenTheMarksOfABurstAreInView(int width, int height) {
        browser.useScreen(width, height, true);
        browser.open(SHOP.home());
        browser.tap("#burst");
        browser.awaitText("[data-algorithm=sliding-window] .score", "5 allowed", "3 refused");

        assertThat(browser.isInView(".lane svg")).isTrue();
        assertThat(browser.driver().executeScript("""
      const { x, bottom } = document.querySelector('.lane svg').getBoundingClientRect();
      return document.elementFromPoint(x + 5, bottom - 5).closest('.lane') !== null;""")).isEqualTo(true);
    }

    private int figure(String selector) {
        return Integer.parseInt((String)
                browser.driver().executeScript("return document.querySelector(arguments[0]).textContent;", selector));
    }
}
