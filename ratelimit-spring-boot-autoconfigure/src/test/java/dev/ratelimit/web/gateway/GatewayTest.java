package dev.ratelimit.web.gateway;

import static dev.ratelimit.support.TestApp.header;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.TestApp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;

/** The test plays the proxy. Spring Security guards every path, and a policy refuses all under /ratelimit. */
@ParameterizedClass
@EnumSource(names = {"SERVLET", "REACTIVE"})
class GatewayTest {

    /** As documented for Envoy. */
    private static final String RELAXED = "\",<,>,[,\\,],^,`,{,|,}";

    private static TestApp app;

    @Parameter
    WebApplicationType stack;

    @BeforeParameterizedClassInvocation
    static void start(WebApplicationType stack) {
        app = TestApp.of()
                .type(stack)
                .secured()
                .with("ratelimit.gateway.enabled=true", "ratelimit.trusted-proxies=127.0.0.1")
                .with("ratelimit.gateway.user-header=X-User")
                .with("server.tomcat.relaxed-path-chars=" + RELAXED, "server.tomcat.relaxed-query-chars=" + RELAXED)
                .policy("own-paths", "paths=/ratelimit/**", "key=global", "limit=0/h")
                .policy("plain", "paths=/plain", "limit=2/h")
                .policy("nginx", "paths=/nginx", "limit=1/h")
                .policy("users", "paths=/users", "limit=1/h")
                .policy("envoy", "paths=/envoy/**", "methods=POST", "key=param('k')", "limit=1/h")
                .policy("shut", "paths=/shut/**,/login", "exclude-paths=/shut/open/**", "limit=0/h")
                .policy("tenants", "paths=/tenants/{id}/**", "key=pathVariable('id')", "limit=1/h")
                .policy("keyed", "paths=/keyed", "key=apiKey", "on-missing-key=reject", "limit=1/h")
                .start();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    @Test
    void aCheckIsAllowedWithTheLimitsAndThenRefusedAsUsual() {
        HttpResponse<String> first = check("/plain?page=1");
        check("/plain");
        HttpResponse<String> third = check("/plain");

        assertThat(first.statusCode()).isEqualTo(200);
        assertThat(header(first, "X-RateLimit-Remaining")).isEqualTo("1");
        assertThat(third.statusCode()).isEqualTo(429);
        assertThat(header(third, "Retry-After")).isNotNull();
        assertThat(header(third, "Content-Type")).isEqualTo("application/problem+json");
        assertThat(third.body()).contains("\"policy\":\"plain\"");
    }

    @Test
    void nginxIsRefusedWith403AndTheRealAnswerInHeaders() {
        String[] headers = {"X-Forwarded-Method", "GET", "X-Forwarded-Uri", "/nginx"};
        assertThat(app.get("/ratelimit/nginx", headers).statusCode()).isEqualTo(200);

        HttpResponse<String> refused = app.get("/ratelimit/nginx", headers);

        assertThat(refused.statusCode()).isEqualTo(403);
        assertThat(header(refused, "X-RateLimit-Status")).isEqualTo("429");
        assertThat(header(refused, "X-RateLimit-Body")).contains("\"policy\":\"nginx\"");
        assertThat(header(refused, "Retry-After")).isNotNull();
    }

    @Test
    void theClientIsTheUserThatTheProxyNamesOrElseTheAddressThatItAppended() {
        assertThat(Stream.of(
                        check("/users", "X-User", "ann"),
                        check("/users", "X-User", "forged", "X-User", "ann"),
                        check("/users", "X-User", "bob"),
                        check("/users", "X-Forwarded-For", "198.51.100.1, 203.0.113.9"),
                        check("/users", "X-Forwarded-For", "198.51.100.2, 203.0.113.9"),
                        check("/users", "X-Forwarded-For", "203.0.113.10")))
                .map(HttpResponse::statusCode)
                .containsExactly(200, 429, 200, 200, 429, 200);
    }

    @Test
    void envoysFormTakesTheMethodPathAndQueryFromTheCheckAndIgnoresForgedHeaders() {
        String[] forged = {"X-Forwarded-Method", "GET", "X-Forwarded-Uri", "/free"};

        assertThat(Stream.of("/envoy/a?k=1", "/envoy/b?k=1", "/envoy/a?k=2"))
                .map(path -> app.send("POST", "/ratelimit/check" + path, null, forged)
                        .statusCode())
                .containsExactly(200, 429, 200);
        assertThat(app.get("/ratelimit/check/envoy/a?k=1").statusCode()).isEqualTo(200);
        assertThat(app.get("/ratelimit/check/", "X-Forwarded-Method", "GET", "X-Forwarded-Uri", "/login")
                        .statusCode())
                .isEqualTo(200);
    }

    @Test
    void envoysFormTakesWhatBrowsersLeaveUnescaped() throws IOException {
        // WebFlux itself refuses what java.net.URI does.
        List<String> targets = stack == WebApplicationType.REACTIVE
                ? List.of("/shut/a?ids[]=1")
                : List.of("/shut/a?ids[]=1", "/shut/a?q={a|b}^`\\", "/shut/a[1]", "/shut/a|b^");
        for (String target : targets) {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
                socket.setSoTimeout(15_000);
                String request = "GET /ratelimit/check" + target + " HTTP/1.1\r\nHost: a.example\r\n\r\n";
                socket.getOutputStream().write(request.getBytes(UTF_8));

                assertThat(new String(socket.getInputStream().readNBytes(12), UTF_8))
                        .as(target)
                        .isEqualTo("HTTP/1.1 429");
            }
        }
    }

    @Test
    void dotSegmentsInEnvoysFormDoNotLeadOutOfTheCheck() {
        HttpResponse<String> response = app.get("/ratelimit/check/../../login");

        assertThat(response.statusCode()).isEqualTo(429);
        assertThat(response.body()).contains("\"policy\":\"shut\"");
    }

    @Test
    void everySpellingOfALimitedPathIsCharged() {
        assertThat(List.of(
                        "//login",
                        "/./login",
                        "/x/../login",
                        "/x/%2e%2e/login",
                        "/x%2F..%2Flogin",
                        "/%6cogin",
                        "/login;x=1",
                        "/login/",
                        "/login#x",
                        "/LOGIN",
                        "/shut/open/../secret",
                        "/shut/secret/../open/x"))
                .allSatisfy(
                        path -> assertThat(check(path).statusCode()).as(path).isEqualTo(429));
        assertThat(List.of("/shut/open/x", "/logins", "/free?next=/../login"))
                .allSatisfy(
                        path -> assertThat(check(path).statusCode()).as(path).isEqualTo(200));
    }

    @Test
    void aPathVariableComesFromThePolicysOwnPattern() {
        assertThat(Stream.of("/tenants/Aa/x", "//tenants/%41a/y", "/tenants/b/x"))
                .map(path -> check(path).statusCode())
                .containsExactly(200, 429, 200);
    }

    @Test
    void aPreflightIsNotChargedButAPlainOptionsIs() {
        String path = "/ratelimit/check/login";

        assertThat(app.send(
                                "OPTIONS",
                                path,
                                null,
                                "Origin",
                                "https://a.example",
                                "Access-Control-Request-Method",
                                "PUT")
                        .statusCode())
                .isEqualTo(200);
        assertThat(app.send("OPTIONS", path, null).statusCode()).isEqualTo(429);
    }

    @Test
    void aCheckThatCannotBeDecidedIsABadRequest() {
        assertThat(app.get("/ratelimit/check").statusCode()).isEqualTo(400);
        assertThat(check("/login%zz").statusCode()).isEqualTo(400);
        assertThat(check("/keyed").statusCode()).isEqualTo(400);
        assertThat(check("/keyed", "X-API-Key", "k").statusCode()).isEqualTo(200);
    }

    private static HttpResponse<String> check(String uri, String... headers) {
        return app.get(
                "/ratelimit/check",
                Stream.concat(Stream.of("X-Forwarded-Method", "GET", "X-Forwarded-Uri", uri), Stream.of(headers))
                        .toArray(String[]::new));
    }
}
