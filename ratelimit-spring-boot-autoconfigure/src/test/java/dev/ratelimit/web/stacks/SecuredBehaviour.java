package dev.ratelimit.web.stacks;

import static dev.ratelimit.support.TestApp.header;
import static dev.ratelimit.web.stacks.Job.eventually;
import static dev.ratelimit.web.stacks.Shop.ORIGIN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.test.RateLimitTester;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpHeaders;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.oauth2.jwt.BadJwtException;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.CorsConfiguration;
import reactor.core.publisher.Mono;

/**
 * What a caller sees with Spring Security, which is the same on both stacks. The server resolves forwarding headers.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SecuredBehaviour {

    private static final String AUTHORIZATION = "Authorization";
    private static final String RIGHT = "right";

    /** Begins a password whose check lasts as long as the job that the rest names. */
    private static final String SLOW = "slow-";

    private final Stack stack;
    private final Class<?> security;
    private TestApp app;
    private Passwords passwords;

    SecuredBehaviour(Stack stack, Class<?> security) {
        this.stack = stack;
        this.security = security;
    }

    @BeforeAll
    void start() {
        app = stack.application(Api.class, Shop.Slow.class, Passwords.class, RateLimitTester.class, security)
                .secured()
                .with("server.forward-headers-strategy=native", "ratelimit.store=memory")
                .policy("client", "paths=/private/client,/open/client,/forbidden", "limit=2/h")
                .policy("address", "paths=/private/address,/open/address", "limit=2/h", "key=ip")
                .policy("tenant", "paths=/private/tenant", "limit=2/h", "key=claim('tenant')")
                .policy("everyone", "paths=/private/client", "limit=10/h", "key=global")
                .policy("login", "paths=/login", "methods=POST", "limit=2/h", "when=header('X-Lockout') == null")
                .policy("lockout", "paths=/login", "limit=2/h", "when=header('X-Lockout') != null")
                .policy("lockout", "key=param('username')", "refund-when=authenticated")
                .policy("slots", "paths=/slots/**", "concurrency=1", "key=apiKey")
                .policy("queue", "concurrency=1")
                .policy("proxied", "paths=/open/proxied", "limit=2/h")
                .with(
                        "management.endpoint.health.probes.enabled=true",
                        "management.endpoint.health.probes.add-additional-paths=true")
                .with("management.server.port=0", "management.server.address=127.0.0.1")
                .policy("everything", "paths=/**", "limit=0/h", "when=param('closed') != null")
                .start();
        passwords = app.bean(Passwords.class);
    }

    @BeforeEach
    void clear() {
        app.bean(RateLimitTester.class).clear();
        passwords.checks.set(0);
    }

    @AfterAll
    void stop() {
        app.close();
    }

    private static String[] basic(String user, String password) {
        return new String[] {AUTHORIZATION, "Basic " + HttpHeaders.encodeBasicAuth(user, password, null)};
    }

    private static String[] bearer(String token) {
        return new String[] {AUTHORIZATION, "Bearer " + token};
    }

    private HttpResponse<String> logIn(String user, String password, String... headers) {
        String[] all = Stream.concat(Stream.of("Content-Type", "application/x-www-form-urlencoded"), Stream.of(headers))
                .toArray(String[]::new);
        return app.send("POST", "/login", "username=" + user + "&password=" + password, all);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/private/client", "/private/value", "/private/mono"})
    void usersAtOneAddressAreCountedApart(String path) {
        assertThat(app.statuses(3, path, basic("ann", RIGHT))).containsExactly(200, 200, 429);
        assertThat(app.statuses(1, path, basic("bob", RIGHT))).containsExactly(200);
        assertThat(app.statuses(1, path, bearer("ann"))).containsExactly(429);
    }

    @Test
    void aClaimOfTheTokenCanBeTheKey() {
        assertThat(Stream.of("ann", "amy", "ada", "bob")
                        .map(user -> app.get("/private/tenant", bearer(user)).statusCode()))
                .containsExactly(200, 200, 429, 200);
    }

    @Test
    void anEarlyChargeIsGivenBackWhenALaterStageRefuses() {
        assertThat(app.statuses(5, "/private/client", bearer("ann"))).containsExactly(200, 200, 429, 429, 429);
        assertThat(app.bean(RateLimiter.class).peek("everyone", null).remaining())
                .isEqualTo(8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/private/address", "/private/client"})
    void theThirdWrongBasicPasswordIsRefusedUnchecked(String path) {
        assertThat(app.statuses(3, path, basic("ann", "wrong"))).containsExactly(401, 401, 429);
        assertThat(passwords.checks).hasValue(2);
    }

    @Test
    void theThirdWrongFormPasswordIsRefusedUncheckedAndSignedInUsersGoOn() {
        String cookie =
                header(logIn("bob", RIGHT, "X-Lockout", "on"), "Set-Cookie").split(";", 2)[0];
        assertThat(IntStream.range(0, 3).map(i -> logIn("ann", "wrong").statusCode()))
                .containsExactly(302, 302, 429);
        assertThat(passwords.checks).hasValue(3);

        assertThat(app.statuses(3, "/private/client")).endsWith(429);
        assertThat(app.get("/private/client", "Cookie", cookie).body()).isEqualTo("bob");
    }

    @Test
    void aLockoutByUserNameCountsOnlyFailedLogins() {
        for (int i = 0; i < 3; i++) {
            assertThat(header(logIn("ann", RIGHT, "X-Lockout", "on"), "Location"))
                    .doesNotContain("error");
            eventually(() -> assertThat(
                            app.bean(RateLimiter.class).peek("lockout", "ann").remaining())
                    .isEqualTo(2));
        }
        assertThat(Stream.of("ann", "ann", "ann", "bob")
                        .map(user -> logIn(user, "wrong", "X-Lockout", "on").statusCode()))
                .containsExactly(302, 302, 429, 302);
    }

    @Test
    void requestsThatSecurityAnswersItselfCountAgainstTheAddress() {
        assertThat(app.statuses(2, "/private/client", bearer("forged"))).containsExactly(401, 401);
        HttpResponse<String> refused = app.get("/private/client", "Accept", "text/html");

        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.body()).contains("\"policy\":\"client\"");
        assertThat(app.statuses(1, "/open/client")).containsExactly(429);
        assertThat(app.statuses(1, "/private/client", bearer("ann"))).containsExactly(200);
    }

    @Test
    void aPreflightThatCarriesAPasswordIsCharged() {
        String[] headers = {
            "Origin", ORIGIN, "Access-Control-Request-Method", "GET", AUTHORIZATION, basic("ann", "wrong")[1]
        };

        assertThat(IntStream.range(0, 3)
                        .map(i -> app.send("OPTIONS", "/private/address", null, headers)
                                .statusCode()))
                .endsWith(429);
    }

    @Test
    void anAddressThatGuessesAtAProbeLosesTheExemptionForUnknownPasswordsOnly() {
        String probe = "/livez?closed=yes";
        assertThat(app.statuses(2, probe, basic("ann", RIGHT))).containsOnly(200);
        assertThat(app.statuses(1, probe, basic("ann", "wrong"))).containsExactly(401);

        eventually(() ->
                assertThat(app.get(probe, basic("ann", "another")).body()).contains("\"policy\":\"everything\""));
        assertThat(app.statuses(2, probe, basic("ann", RIGHT))).containsOnly(200);
        assertThat(app.statuses(2, probe)).containsOnly(200);
    }

    private String session(String user) {
        return header(logIn(user, RIGHT, "X-Lockout", "on"), "Set-Cookie").split(";", 2)[0];
    }

    @Test
    void aGuessIsNotRefundedBecauseAnotherLoginSucceededOnItsSession() {
        String cookie = session("bob");
        Job check = new Job();
        var guess = app.sendAsync(
                "POST",
                "/login",
                "username=ann&password=" + SLOW + check.name,
                "Content-Type",
                "application/x-www-form-urlencoded",
                "X-Lockout",
                "on",
                "Cookie",
                cookie);
        check.awaitStarts(1);
        logIn("bob", RIGHT, "X-Lockout", "on", "Cookie", cookie);
        check.finish();
        guess.join();

        assertThat(IntStream.range(0, 2)
                        .map(i -> logIn("ann", "wrong", "X-Lockout", "on").statusCode()))
                .containsExactly(302, 429);
    }

    @Test
    void aHeaderThatEveryoneSendsDoesNotChargeOneUserAsAnother() {
        String[] ann = {"Cookie", session("ann"), AUTHORIZATION, "Staging shared"};
        String[] bob = {"Cookie", session("bob"), AUTHORIZATION, "Staging shared"};

        assertThat(app.statuses(3, "/open/proxied", ann)).containsExactly(200, 200, 429);
        assertThat(app.statuses(1, "/open/proxied", bob)).containsExactly(200);
    }

    @Test
    void aQueryDoesNotGetAGuessPastItsAccountsLockout() {
        logIn("ann", "wrong", "X-Lockout", "on");
        logIn("ann", "wrong", "X-Lockout", "on");

        HttpResponse<String> response = app.send(
                "POST",
                "/login?username=other",
                "username=ann&password=" + RIGHT,
                "Content-Type",
                "application/x-www-form-urlencoded",
                "X-Lockout",
                "on");

        // A servlet takes the query's name for the login too.
        assertThat(response.statusCode() + " " + header(response, "Location"))
                .matches(stack == Stack.SERVLET ? "302 .*error" : "400 null");
    }

    @Test
    void anonymousRequestsThatSpendAnAddressDoNotLockOutAUserWhoIsNewToThisInstance() {
        assertThat(app.statuses(3, "/private/client")).endsWith(429);

        assertThat(app.get("/private/client", basic("newcomer", RIGHT)).body()).isEqualTo("newcomer");
    }

    @Test
    void aLoginThatOthersInFlightMayMakeRoomForIsToldToRetryInASecond() {
        Job check = new Job();
        var inFlight = Stream.generate(() -> app.sendAsync(
                        "POST",
                        "/login",
                        "username=ann&password=" + SLOW + check.name,
                        "Content-Type",
                        "application/x-www-form-urlencoded",
                        "X-Lockout",
                        "on"))
                .limit(2)
                .toList();
        check.awaitStarts(2);

        assertThat(header(logIn("ann", RIGHT, "X-Lockout", "on"), "Retry-After"))
                .isEqualTo("1");

        check.finish();
        inFlight.forEach(CompletableFuture::join);
        eventually(() -> assertThat(header(logIn("ann", RIGHT, "X-Lockout", "on"), "Retry-After"))
                .hasSize(4));
    }

    @Test
    void aForbiddenRequestIsCounted() {
        assertThat(app.statuses(3, "/forbidden", bearer("ann"))).containsExactly(403, 403, 429);
    }

    @Test
    void aRefusalBeforeSecurityCarriesItsCorsHeaders() {
        app.statuses(2, "/open/address");
        HttpResponse<String> refused = app.get("/open/address", "Origin", ORIGIN);

        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(header(refused, "Access-Control-Allow-Origin")).isEqualTo(ORIGIN);
    }

    @Test
    void underTheNativeStrategyTheClientCannotChooseItsAddress() {
        HttpBehaviour.assertCountedByTheLastUntrustedHop(app, "/open/address");
    }

    @Test
    void actuatorsOwnPortIsNeverLimited() throws IOException {
        String port = app.context().getEnvironment().getRequiredProperty("local.management.port");

        assertThat(app.get("/open/any?closed=yes").statusCode()).isEqualTo(429);
        try (var health = URI.create("http://127.0.0.1:" + port + "/actuator/health?closed=yes")
                .toURL()
                .openStream()) {
            assertThat(health).asString(StandardCharsets.UTF_8).contains("UP");
        }
    }

    @Test
    void aRequestThatRunsForFiveMinutesKeepsItsSlot() {
        Job job = new Job();
        var running = app.sendAsync("GET", "/slots/mono", null, job.key());
        job.awaitStarts(1);
        for (int i = 0; i < 60; i++) {
            app.bean(RateLimitTester.class).advance(Duration.ofSeconds(5));
        }
        assertThat(app.get("/slots/mono", job.key()).statusCode()).isEqualTo(429);

        job.finish();
        assertThat(running.join().statusCode()).isEqualTo(200);
    }

    static List<UserDetails> users() {
        return Stream.of("ann", "bob", "newcomer")
                .map(name -> User.withUsername(name).password(RIGHT).build())
                .toList();
    }

    /** The token is its user's name, and users with one initial share a tenant. */
    static Jwt decode(String token) {
        if (token.equals("forged")) {
            throw new BadJwtException("forged");
        }
        return Jwt.withTokenValue(token)
                .header("alg", "none")
                .subject(token)
                .claim("tenant", token.substring(0, 1))
                .build();
    }

    static CorsConfiguration cors() {
        return new CorsConfiguration().setAllowedOriginPatterns(List.of(ORIGIN));
    }

    static class Passwords implements PasswordEncoder {

        final AtomicInteger checks = new AtomicInteger();

        @Override
        public String encode(CharSequence raw) {
            return raw.toString();
        }

        @Override
        public boolean matches(CharSequence raw, String encoded) {
            checks.incrementAndGet();
            if (raw.toString().startsWith(SLOW)) {
                Job.start(raw.toString().substring(SLOW.length())).join();
            }
            return encoded.contentEquals(raw);
        }
    }

    @RestController
    static class Api {

        @GetMapping("/open/*")
        String open() {
            return "ok";
        }

        @GetMapping("/private/*")
        String name(Principal user) {
            return user.getName();
        }

        @RateLimited("client")
        @GetMapping("/private/value")
        String value() {
            return "ok";
        }

        @RateLimited("client")
        @GetMapping("/private/mono")
        Mono<String> mono() {
            return Mono.just("ok");
        }
    }
}
