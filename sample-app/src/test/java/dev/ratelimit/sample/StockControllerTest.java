package dev.ratelimit.sample;

import static dev.ratelimit.sample.RunningBookshop.SHOP;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpMethod;
import org.springframework.web.client.RestClient;

class StockControllerTest {

    @AfterEach
    void recover() {
        status(HttpMethod.PUT, "work-time?millis=20");
        SHOP.overrides().forEach(SHOP::remove);
    }

    @Test
    void theServiceCanBeSlowedByUpToHalfASecond() {
        assertThat(status(HttpMethod.PUT, "work-time?millis=501")).isEqualTo(400);
        assertThat(status(HttpMethod.PUT, "work-time?millis=300")).isEqualTo(200);

        long sent = System.nanoTime();
        assertThat(status(HttpMethod.GET, "with-shedding")).isEqualTo(200);

        assertThat(Duration.ofNanos(System.nanoTime() - sent)).isGreaterThanOrEqualTo(Duration.ofMillis(300));
    }

    @Test
    void onlyTheHalfWithSheddingAnswers503() {
        SHOP.change("Stockroom.checkWithShedding", Map.of("concurrency", "0"));

        Browser.eventually(
                () -> assertThat(status(HttpMethod.GET, "with-shedding")).isEqualTo(503));
        assertThat(status(HttpMethod.GET, "without-shedding")).isEqualTo(200);
    }

    private static int status(HttpMethod method, String path) {
        return RestClient.create()
                .method(method)
                .uri(SHOP.home() + "stock/" + path)
                .exchangeForRequiredValue(
                        (request, response) -> response.getStatusCode().value());
    }
}
