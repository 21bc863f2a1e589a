package dev.ratelimit.web.gateway;

import static dev.ratelimit.support.TestApp.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.FreePort;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;

/** The test plays the proxy, and the service's Redis is down. */
@Tag("alone")
class GatewayOutageTest {

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aClosedPolicyRefusesEnvoyWithAStatusThatIsNoFailureOfTheService(WebApplicationType stack) {
        String[] original = {"X-Forwarded-Method", "GET", "X-Forwarded-Uri", "/pay"};
        try (TestApp app = TestApp.of()
                .type(stack)
                .redis("redis://127.0.0.1:" + FreePort.reserve(), "gateway")
                .with("ratelimit.gateway.enabled=true", "ratelimit.trusted-proxies=127.0.0.1")
                .policy("pay", "paths=/pay", "limit=100/h", "on-failure=closed")
                .start()) {
            assertThat(app.get("/ratelimit/check", original).statusCode()).isEqualTo(503);
            assertThat(List.of(app.get("/ratelimit/check/pay"), app.get("/ratelimit/envoy", original)))
                    .allSatisfy(refused -> {
                        assertThat(refused.statusCode()).isEqualTo(429);
                        assertThat(header(refused, "X-RateLimit-Status")).isEqualTo("503");
                        assertThat(header(refused, "Retry-After")).isNotNull();
                        assertThat(refused.body()).contains("\"status\":503");
                    });
        }
    }
}
