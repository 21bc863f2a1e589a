package dev.ratelimit.web.client;

import static dev.ratelimit.support.TestApp.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.client.OutgoingCallRefusedException;
import dev.ratelimit.client.WebClientRateLimiter;
import dev.ratelimit.support.TestApp;
import java.net.http.HttpResponse;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.env.Environment;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** The application is its own vendor, and allows itself one call an hour. */
class OutgoingRefusalTest {

    @RestController
    static class Maps {

        private final WebClient vendor;
        private final Environment environment;

        Maps(WebClientRateLimiter limiter, Environment environment) {
            this.vendor = WebClient.builder().filter(limiter.filter("geocoder")).build();
            this.environment = environment;
        }

        @GetMapping("/vendor")
        String vendor() {
            return "here";
        }

        @GetMapping("/map")
        Mono<String> map() {
            return vendor.get()
                    .uri("http://127.0.0.1:{port}/vendor", environment.getProperty("local.server.port"))
                    .retrieve()
                    .bodyToMono(String.class);
        }

        @ExceptionHandler
        ResponseEntity<String> anything(Exception failure) {
            return ResponseEntity.internalServerError().build();
        }
    }

    @RestController
    static class CachedMaps {

        private final Maps maps;

        CachedMaps(Maps maps) {
            this.maps = maps;
        }

        @GetMapping("/cached")
        Mono<String> map() {
            return maps.map();
        }

        @ExceptionHandler
        String stale(OutgoingCallRefusedException refused) {
            return "stale";
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void theCallerGets503AndTheWaitUnlessTheApplicationAnswers(WebApplicationType stack) {
        try (TestApp app = TestApp.of(Maps.class, CachedMaps.class)
                .type(stack)
                .with("ratelimit.headers=x-ratelimit,ietf")
                .policy("geocoder", "limit=1/h", "algorithm=token-bucket")
                .policy("callers", "paths=/map", "limit=100/h")
                .start()) {
            assertThat(app.get("/map").body()).isEqualTo("here");

            HttpResponse<String> refused = app.get("/map");

            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(Long.parseLong(header(refused, "Retry-After"))).isBetween(3_500L, 3_600L);
            assertThat(refused.headers().map().keySet()).noneMatch(name -> name.contains("ratelimit"));
            assertThat(refused.body()).contains("\"status\":503").doesNotContain("geocoder", "policy");
            assertThat(app.get("/cached").body()).isEqualTo("stale");
        }
    }
}
