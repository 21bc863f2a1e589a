package dev.ratelimit.web.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.TestApp;
import dev.ratelimit.test.RateLimitTester;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Every request comes from loopback; the other addresses are only header values. */
class ClientAddressTest {

    private static final String XFF = "X-Forwarded-For";

    private static TestApp proxied;

    @BeforeAll
    static void start() {
        proxied = application()
                .with("ratelimit.trusted-proxies=127.0.0.1, 10.0.0.0/8")
                .policy("outside", "paths=/office", "limit=2/h", "when=!ipIn('192.0.2.0/24', '2001:db8:7::1')")
                .start();
    }

    private static TestApp.Builder application() {
        return TestApp.of(Anything.class, RateLimitTester.class).policy("ip", "paths=/ip", "limit=2/h", "key=ip");
    }

    @BeforeEach
    void clear() {
        proxied.bean(RateLimitTester.class).clear();
    }

    @AfterAll
    static void stop() {
        proxied.close();
    }

    private static List<Integer> statuses(TestApp app, String header, String... values) {
        return Stream.of(values)
                .map(value -> app.get("/ip", header, value).statusCode())
                .toList();
    }

    /** Three requests, with 1, 2 and 3 in place of each N in the headers. */
    private static List<Integer> threeWith(TestApp app, String... headers) {
        return Stream.of("1", "2", "3")
                .map(n -> Stream.of(headers).map(text -> text.replace("N", n)).toArray(String[]::new))
                .map(each -> app.get("/ip", each).statusCode())
                .toList();
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void withNoTrustedProxyTheHeaderIsIgnoredAndOneLogLineNamesTheSetting(CapturedOutput log) {
        try (TestApp direct = application().start()) {
            assertThat(threeWith(direct, XFF, "198.51.100.N")).containsExactly(200, 200, 429);
        }
        assertThat(log.getAll()).containsOnlyOnce("ratelimit.trusted-proxies").doesNotContain("198.51.100");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "198.51.100.N, 203.0.113.9",
                "198.51.100.N,203.0.113.9,10.0.0.N",
                "203.0.113.9:500N",
                "2001:db8:1:1::N",
                "[2001:DB8:1:1:N::]:500N",
                "host-N.example",
                "198.51.100.N, unknown",
                "198.51.100.N,",
                "N"
            })
    void whatAClientCanVaryGivesItNoFreshBucket(String header) {
        assertThat(threeWith(proxied, XFF, header)).containsExactly(200, 200, 429);
        assertThat(statuses(proxied, XFF, "203.0.113.10", "2001:db8:1:2::1")).containsOnly(200);
    }

    @Test
    void twoHeaderLinesAreOneList() {
        assertThat(threeWith(proxied, XFF, "198.51.100.N", XFF, "203.0.113.9")).containsExactly(200, 200, 429);
        assertThat(statuses(proxied, XFF, "203.0.113.9", "203.0.113.10")).containsExactly(429, 200);
    }

    @Test
    void aMappedAddressIsItsIpv4Address() {
        assertThat(statuses(proxied, XFF, "::ffff:203.0.113.1", "::ffff:203.0.113.2", "203.0.113.1"))
                .containsOnly(200);
        assertThat(statuses(proxied, XFF, "203.0.113.1", "203.0.113.2")).containsExactly(429, 200);
    }

    @Test
    void aHeaderOfAThousandEntriesGivesNoFreshBucket() {
        assertThat(threeWith(proxied, XFF, "::N,".repeat(1_000) + "203.0.113.9"))
                .containsExactly(200, 200, 429);
    }

    @Test
    void otherForwardingHeadersAreNotRead() {
        assertThat(threeWith(proxied, "Forwarded", "for=198.51.100.N", "X-Real-IP", "198.51.100.N"))
                .containsExactly(200, 200, 429);
    }

    @Test
    void ipInExemptsRangesAndSeesTheWholeIpv6Address() {
        assertThat(proxied.statuses(3, "/office", XFF, "192.0.2.77")).containsOnly(200);
        assertThat(proxied.statuses(3, "/office", XFF, "2001:db8:7::1")).containsOnly(200);
        assertThat(proxied.statuses(3, "/office", XFF, "2001:db8:7::2")).containsExactly(200, 200, 429);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "server.forward-headers-strategy=native",
                "server.forward-headers-strategy=framework",
                "server.request.header.forwarded.strategy=web-server",
                "server.request.header.forwarded.strategy=framework",
                "spring.main.cloud-platform=kubernetes"
            })
    void theClientNeverChoosesItsBucketWhenSpringBootHandlesForwarding(String setting) {
        try (TestApp app = application().with(setting).start()) {
            assertThat(threeWith(app, XFF, "198.51.100.N, 203.0.113.1")).containsExactly(200, 200, 429);
            assertThat(threeWith(app, XFF, "198.51.100.N", XFF, "203.0.113.2")).containsExactly(200, 200, 429);
            assertThat(threeWith(app, XFF, "198.51.100.N, 203.0.113.3, 10.0.0.N"))
                    .containsExactly(200, 200, 429);
            assertThat(threeWith(app, XFF, "203.0.113.4", "Forwarded", "for=198.51.100.N"))
                    .containsExactly(200, 200, 429);
            assertThat(threeWith(app, XFF, "203.0.113.5:500N")).containsExactly(200, 200, 429);
            assertThat(threeWith(app, XFF, "host-N.example")).containsExactly(200, 200, 429);
        }
    }

    @Test
    void aNamedHeaderIsTheOnlyOneReadAndThePrefixLengthIsASetting() {
        try (TestApp app = application()
                .with("ratelimit.trusted-proxies=127.0.0.0/8", "ratelimit.forwarded-header=CF-Connecting-IP")
                .with("ratelimit.ipv6-prefix=48", "server.forward-headers-strategy=framework")
                .start()) {
            assertThat(threeWith(app, "CF-Connecting-IP", "2001:db8:1:N::1", XFF, "198.51.100.N"))
                    .containsExactly(200, 200, 429);
            assertThat(statuses(app, "CF-Connecting-IP", "2001:db8:2::1")).containsExactly(200);
        }
    }
}
