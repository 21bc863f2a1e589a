package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testservers.Installed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.logging.Level;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** The live page and the playground in a real browser. Each test leaves a picture in target/screenshots. */
class PagesTest {

    private static ChromeDriver browser;
    private static RateLimiter limiter;

    @BeforeAll
    static void open() {
        ChromeDriverService driver = new ChromeDriverService.Builder()
                .usingDriverExecutable(Installed.program("chromedriver").toFile())
                .build();
        ChromeOptions options = new ChromeOptions()
                .setBinary(Installed.program("chromium", "chromium-browser", "google-chrome")
                        .toFile())
                // Chromium's sandbox does not start in a container or as root.
                .addArguments("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1400,1200")
                .addArguments("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        browser = new ChromeDriver(driver, options);
        limiter = RunningBookshop.CONTEXT.getBean(RateLimiter.class);
    }

    @AfterAll
    static void close() {
        if (browser != null) {
            browser.quit();
        }
    }

    /** A script's error, a breach of the page's security policy and a request to another host would all be logged. */
    @AfterEach
    void theConsoleHoldsOnlyExpectedStatuses(TestInfo test) throws IOException {
        Path screenshots = Files.createDirectories(Path.of("target/screenshots"));
        Files.write(
                screenshots.resolve(test.getTestMethod().orElseThrow().getName() + ".png"),
                browser.getScreenshotAs(OutputType.BYTES));
        browser.get("about:blank");
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll())
                .filteredOn(entry -> entry.getLevel().equals(Level.SEVERE))
                .extracting(LogEntry::getMessage)
                .allMatch(message -> message.contains("status of 429") || message.contains("status of 400"));
    }

    @Test
    void theLivePageShowsTrafficAndAUsersNameAsText() {
        String name = "<img src=x onerror=alert(1)>";
        browser.get(RunningBookshop.actuator("limits#members"));
        eventually(() -> assertThat(text("#store")).contains("Redis", "up for"));

        for (int i = 0; i < 5; i++) {
            limiter.tryAcquire("members", name);
        }

        eventually(() -> assertThat(text("#top-keys")).contains(name));
        eventually(() ->
                assertThat(find(".chart path.refused").getDomAttribute("d")).isNotEmpty());
        assertThat(all("img")).isEmpty();
    }

    @Test
    void anOperatorBlocksACallerAndLiftsTheBlockFromTheLivePage() {
        limiter.tryAcquire("search", "free-key");
        browser.get(RunningBookshop.actuator("limits#search"));

        eventually(() -> find(".key").click());
        eventually(() -> assertThat(text("#usage")).contains("9 of 10 left"));
        find("button[value=block]").click();
        eventually(() -> assertThat(text("#overrides")).contains("blocked", "anonymous"));
        assertThat(limiter.tryAcquire("search", "free-key").allowed()).isFalse();
        assertThat(browser.getPageSource()).doesNotContain("free-key");

        find("#overrides button[data-policy=search]").click();
        eventually(() -> assertThat(text("#overrides")).doesNotContain("blocked"));
        assertThat(limiter.tryAcquire("search", "free-key").allowed()).isTrue();
    }

    @Test
    void theLivePageSaysWhatIsWrongWithALimitAndTakesAGoodOne() {
        browser.get(RunningBookshop.actuator("limits#per-ip"));

        eventually(() -> find("#change-policy [name=limit]").sendKeys("900\n"));
        eventually(() -> assertThat(text("#change-policy output")).contains("not count/period"));
        find("#change-policy [name=limit]").sendKeys("/m\n");

        eventually(() -> assertThat(text("#summary")).contains("900/m", "configured as 600/m"));
    }

    @Test
    void thePlaygroundDrawsABurstAndShowsItsHeaders() {
        browser.get(RunningBookshop.home());
        find("#algorithm").sendKeys("sliding-log");

        find("#burst").click();

        eventually(() -> assertThat(text("[data-algorithm=sliding-log] .score")).contains("5 allowed", "3 refused"));
        eventually(() -> assertThat(all("svg circle.allowed")).hasSize(5));
        eventually(() -> assertThat(all("svg path.refused")).hasSize(3));
        assertThat(text("#response")).contains("POST /playground/sliding-log", "X-RateLimit-Limit: 5");
    }

    @Test
    void thePlaygroundStreamsToAllSixAlgorithms() {
        browser.get(RunningBookshop.home());

        find("#stream").click();

        eventually(() -> assertThat(all(".score .allowed"))
                .hasSize(6)
                .allSatisfy(score -> assertThat(score.getText()).doesNotMatch("[01] allowed")));
        find("#stream").click();
        assertThat(text("#stream")).startsWith("Start");
    }

    private static WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private static List<WebElement> all(String selector) {
        return browser.findElements(By.cssSelector(selector));
    }

    private static String text(String selector) {
        return find(selector).getText();
    }

    private static void eventually(ThrowingRunnable step) {
        await().atMost(Duration.ofSeconds(30)).ignoreExceptions().untilAsserted(step);
    }
}
