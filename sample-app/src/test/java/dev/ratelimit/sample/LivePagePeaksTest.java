package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** Choosing a limit from what callers have used. */
class LivePagePeaksTest {

    @RegisterExtension
    final Browser browser = new Browser();

    @Test
    void aLineIsMovedOverTheCallersAndThenApplied() throws IOException {
        try (Bookshop shop = new Bookshop(
                "--ratelimit.admin.enabled=true",
                "--ratelimit.policies.fresh.limit=unlimited/h, 9000/month",
                "--ratelimit.policies.fresh.mode=shadow")) {
            IntStream.rangeClosed(1, 20)
                    .forEach(caller -> shop.limiter().tryAcquire("fresh", "caller" + caller, (long) caller * caller));
            browser.open(shop.livePage("fresh"));
            browser.awaitText("#peak-figures", "Callers\n20", "Median\n100", "p90\n324", "Highest\n400");
            assertThat(browser.text("#peak-notes")).isEmpty();

            browser.type("#peak-line", Keys.ARROW_LEFT.toString());
            browser.awaitText("#peak-effect", "300/h would have refused 3 of 20 callers");
            assertThat(browser.text("#peak-yaml")).contains("fresh:", "limit: 300/h, 9000/month");

            browser.click("#use-peak [value=apply]");
            browser.awaitText("#overrides", "300/h");
            browser.awaitText("#peak-notes", "Demand above 300/h is unknown");
            browser.assertLegible();
            browser.usePhone();
            browser.middleOf("#peak-line");
            browser.assertLegible();
        }
    }
}
