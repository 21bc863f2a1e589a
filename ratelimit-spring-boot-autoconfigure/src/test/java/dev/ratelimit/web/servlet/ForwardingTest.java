package dev.ratelimit.web.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.TestApp;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class ForwardingTest {

    private static TestApp start(String... settings) {
        return TestApp.of(Anything.class)
                .policy("api", "paths=/**", "key=ip", "limit=1/h")
                .with(settings)
                .start();
    }

    @Test
    void whereBootIsToldThatProxiesWriteTheStandardHeaderTheOtherIsNotBelieved() {
        try (TestApp app = start(
                "server.request.header.forwarded.strategy=framework",
                "server.request.header.forwarded.naming=rfc-7239")) {
            assertThat(Stream.of("1 1", "1 2", "2 2")
                            .map(pair -> app.get(
                                            "/",
                                            "Forwarded",
                                            "for=203.0.113." + pair.charAt(0),
                                            "X-Forwarded-For",
                                            "198.51.100." + pair.charAt(2))
                                    .statusCode()))
                    .containsExactly(200, 429, 200);
        }
    }

    @Test
    void aBalancerThatTomcatDoesNotTrustIsWarnedOfAndOneThatItTrustsIsNot(CapturedOutput output) {
        try (TestApp trusted = start("server.forward-headers-strategy=native")) {
            trusted.get("/", "X-Forwarded-For", "198.51.100.1, 203.0.113.1");
        }
        assertThat(output).doesNotContain("ratelimit.trusted-proxies");

        try (TestApp outside =
                start("server.forward-headers-strategy=native", "server.tomcat.remoteip.internal-proxies=10.0.0.0/8")) {
            outside.statuses(3, "/", "X-Forwarded-For", "203.0.113.1");
        }
        assertThat(output).containsOnlyOnce("ratelimit.trusted-proxies");
    }
}
