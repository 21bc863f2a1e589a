package dev.ratelimit.web.servlet;

import static dev.ratelimit.support.TestApp.header;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.nimbusds.jose.jwk.source.ImmutableSecret;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.oauth2.jose.jws.MacAlgorithm;
import org.springframework.security.oauth2.jwt.JwsHeader;
import org.springframework.security.oauth2.jwt.JwtClaimsSet;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.JwtEncoderParameters;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.SimpleTransactionStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.filter.UrlHandlerFilter;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/** Each test is a client at an address of its own, named by a trusted proxy. A user's password is their name. */
class SpringSecurityTest {

    private static final SecretKey SIGNING_KEY = new SecretKeySpec(new byte[32], "HmacSHA256");
    private static final String FORM = "application/x-www-form-urlencoded";
    private static final AtomicInteger clients = new AtomicInteger();
    private static final AtomicInteger passwordChecks = new AtomicInteger();
    private static final AtomicInteger transactions = new AtomicInteger();

    private static TestApp app;

    private final String address = "203.0.113." + clients.incrementAndGet();
    private final String ann = "ann" + clients.get();
    private final String bob = "bob" + clients.get();

    @BeforeAll
    static void start() {
        app = TestApp.of(Api.class, Security.class)
                .secured()
                .redis(RedisServer.shared().url(), UUID.randomUUID().toString())
                .with("ratelimit.trusted-proxies=127.0.0.1", "ratelimit.redis.timeout=10s")
                .policy("user", "paths=/basic/user", "limit=2/h", "key=user")
                .policy("ip", "paths=/basic/ip", "limit=2/h", "key=ip")
                .policy("client", "paths=/basic/client, /open, /jwt/client, /jwt/function, /page, /slash", "limit=2/h")
                .policy("wide", "paths=/basic/both", "limit=3/h", "key=ip")
                .policy("narrow", "paths=/basic/both", "limit=1/h", "key=user")
                .policy("tenant", "paths=/jwt/tenant", "limit=2/h", "key=claim('tenant')")
                .policy("login", "paths=/login, /forwarding/login", "methods=POST", "limit=2/h")
                .policy(
                        "failures",
                        "paths=/staff/login, /forwarding/staff",
                        "limit=2/h",
                        "key=ip",
                        "refund-when=authenticated")
                .policy(
                        "nat",
                        "paths=/nat",
                        "limit=1/h",
                        "plan=user == null ? 'anonymous' : null",
                        "plans.anonymous=3/h")
                .start();
    }

    @BeforeEach
    void forgetChecks() {
        passwordChecks.set(0);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private CompletableFuture<HttpResponse<String>> send(String method, String path, String body, String... headers) {
        String[] all = Stream.concat(Stream.of("X-Forwarded-For", address), Stream.of(headers))
                .toArray(String[]::new);
        return app.sendAsync(method, path, body, all);
    }

    private int get(String path, String... headers) {
        return send("GET", path, null, headers).join().statusCode();
    }

    private List<Integer> thrice(String path, String... headers) {
        return List.of(get(path, headers), get(path, headers), get(path, headers));
    }

    private HttpResponse<String> logIn(String path, String user, String password, String session) {
        return send("POST", path, "username=" + user + "&password=" + password, "Content-Type", FORM, "Cookie", session)
                .join();
    }

    private List<Integer> guesses(int count, String path, String session) {
        return IntStream.range(0, count)
                .mapToObj(i -> logIn(path, bob, "guess" + i, session).statusCode())
                .toList();
    }

    /** From another address, so that it spends nothing here. */
    private String sessionOf(String user) {
        HttpResponse<String> response = app.send(
                "POST",
                "/staff/login",
                "username=" + user + "&password=" + user,
                "Content-Type",
                FORM,
                "X-Forwarded-For",
                "198.51.100." + clients.get());
        passwordChecks.set(0);
        return header(response, "Set-Cookie").split(";", 2)[0];
    }

    private static String[] basic(String user, String password) {
        byte[] pair = (user + ":" + password).getBytes(StandardCharsets.UTF_8);
        return new String[] {"Authorization", "Basic " + Base64.getEncoder().encodeToString(pair)};
    }

    private static String[] bearer(String user, String tenant) {
        JwtClaimsSet claims =
                JwtClaimsSet.builder().subject(user).claim("tenant", tenant).build();
        String token = new NimbusJwtEncoder(new ImmutableSecret<>(SIGNING_KEY))
                .encode(JwtEncoderParameters.from(
                        JwsHeader.with(MacAlgorithm.HS256).build(), claims))
                .getTokenValue();
        return new String[] {"Authorization", "Bearer " + token};
    }

    private static List<Integer> atOnce(int count, IntFunction<CompletableFuture<HttpResponse<String>>> request) {
        return IntStream.range(0, count).mapToObj(request).toList().stream()
                .map(each -> each.join().statusCode())
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/basic/user", "/basic/client"})
    void eachUserHasAnAllowanceAndTheirAddressKeepsItsOwn(String path) {
        assertThat(thrice(path, basic(ann, ann))).containsExactly(200, 200, 429);
        assertThat(get(path, basic(bob, bob))).isEqualTo(200);
        assertThat(thrice(path)).containsExactly(401, 401, 429);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/basic/ip", "/basic/client", "/basic/user"})
    void theThirdWrongBasicPasswordIsRefusedUnchecked(String path) {
        assertThat(Stream.of("a", "b", "c").map(guess -> get(path, basic(ann, guess))))
                .containsExactly(401, 401, 429);
        assertThat(get(path, basic(ann, ann)))
                .as("a right guess looks the same")
                .isEqualTo(429);
        assertThat(passwordChecks).hasValue(2);
    }

    @ParameterizedTest
    @CsvSource({"/login,302", "/forwarding/login,200"})
    void theThirdWrongFormPasswordIsRefusedUnchecked(String path, int failure) {
        assertThat(guesses(3, path, "none=1")).containsExactly(failure, failure, 429);
        assertThat(logIn(path, bob, bob, "none=1").statusCode()).isEqualTo(429);
        assertThat(passwordChecks).hasValue(2);
    }

    @Test
    void aLoginIsOneWhateverItsContentTypeAndOtherHeaders() {
        String path = "/login?username=" + bob + "&password=";

        assertThat(Stream.of("a", "b", bob)
                        .map(guess -> send(
                                "POST",
                                path + guess,
                                "{}",
                                "Content-Type",
                                "application/json",
                                "Authorization",
                                "Bearer " + guess))
                        .map(response -> response.join().statusCode()))
                .containsExactly(302, 302, 429);
        assertThat(passwordChecks).hasValue(2);
    }

    @Test
    void usersWhoAreSignedInAreUnaffectedByGuessesFromTheirAddress() {
        String session = sessionOf(ann);
        assertThat(get("/basic/client", basic(bob, bob))).isEqualTo(200);

        assertThat(thrice("/basic/client", basic("eve", "guess"))).containsExactly(401, 401, 429);

        assertThat(get("/page", "Cookie", session)).isEqualTo(200);
        assertThat(get("/basic/client", basic(bob, bob))).isEqualTo(200);
        for (String path : List.of("/jwt/client", "/jwt/function")) {
            String[] token = bearer("cy" + address, "t");
            assertThat(send("POST", path, "a=b", "Content-Type", FORM, token[0], token[1])
                            .join()
                            .statusCode())
                    .isEqualTo(200);
        }
    }

    @Test
    void wrongPasswordsSentAtOnceGetNoMoreChecksThanTheLimit() {
        assertThat(atOnce(20, i -> send("GET", "/basic/client", null, basic(ann, "guess" + i))))
                .filteredOn(status -> status != 429)
                .containsExactly(401, 401);
        assertThat(atOnce(20, i -> send("POST", "/login", "username=a&password=" + i, "Content-Type", FORM)))
                .filteredOn(status -> status != 429)
                .containsExactly(302, 302);
        assertThat(passwordChecks).hasValue(4);
    }

    @Test
    void usersBehindOneAddressWhoArriveAtOnceAllGetIn() {
        assertThat(atOnce(8, i -> send("GET", "/basic/client", null, basic(ann + "-" + i, ann + "-" + i))))
                .containsOnly(200);
        assertThat(thrice("/basic/client")).containsExactly(401, 401, 429);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/login", "/staff/login", "/forwarding/login", "/forwarding/staff"})
    void someoneWhoIsSignedInGetsNoMoreGuessesAtAnothersPassword(String path) {
        assertThat(guesses(4, path, sessionOf(ann))).endsWith(429, 429);
        assertThat(passwordChecks).hasValue(2);
    }

    @Test
    void refundWhenAuthenticatedCountsOnlyFailedLogins() {
        assertThat(IntStream.range(0, 4).mapToObj(i -> {
                    HttpResponse<String> response = logIn("/staff/login", ann, ann, "none=1");
                    // The refund follows the response.
                    await().pollDelay(Duration.ZERO)
                            .until(() -> app.bean(RateLimiter.class)
                                            .peek("failures", address)
                                            .remaining()
                                    == 2);
                    return header(response, "Location");
                }))
                .allSatisfy(location -> assertThat(location).endsWith("/"));
        assertThat(guesses(3, "/staff/login", "none=1")).containsExactly(302, 302, 429);
    }

    @Test
    void anAnonymousTokenIsNotAUser() {
        assertThat(thrice("/open")).containsExactly(200, 200, 429);
        assertThat(app.get("/open", "X-Forwarded-For", "192.0.2.1").statusCode())
                .isEqualTo(200);
    }

    @Test
    void redirectsToTheLoginPageCountAgainstTheAddress() {
        assertThat(thrice("/page")).containsExactly(302, 302, 429);
    }

    @Test
    void anEntryPointThatWritesItsOwnBodyIsReplacedByTheRefusal() {
        assertThat(thrice("/jwt/client")).containsExactly(401, 401, 429);

        HttpResponse<String> refused = send("GET", "/jwt/client", null).join();
        assertThat(header(refused, "Content-Type")).isEqualTo("application/problem+json");
        assertThat(refused.body()).endsWith("\"policy\":\"client\",\"period\":\"h\"}");
    }

    @Test
    void badTokensCountAgainstTheAddressAndGoodOnesAgainstTheirSubject() {
        assertThat(thrice("/jwt/client", "Authorization", "Bearer bad")).containsExactly(401, 401, 429);
        assertThat(thrice("/jwt/client", bearer(ann, "t"))).containsExactly(200, 200, 429);
    }

    @Test
    void aClaimIsAKey() {
        assertThat(Stream.of(bearer(ann, "acme"), bearer(bob, "acme"), bearer("cy", "acme"), bearer(ann, "other"))
                        .map(token -> get("/jwt/tenant", token)))
                .containsExactly(200, 200, 429, 200);
    }

    @Test
    void aRefusalAfterAuthenticationGivesBackWhatWasChargedBeforeIt() {
        assertThat(thrice("/basic/both", basic(ann, ann))).containsExactly(200, 429, 429);

        await().pollDelay(Duration.ZERO)
                .until(() -> app.bean(RateLimiter.class).peek("wide", address).remaining() == 2);
        assertThat(get("/basic/both", basic(bob, bob))).isEqualTo(200);
    }

    @Test
    void anonymousCallersCanHaveAPlanOfTheirOwn() {
        assertThat(thrice("/nat", "Cookie", sessionOf(ann))).containsExactly(200, 429, 429);
        assertThat(thrice("/nat")).containsOnly(200);
        assertThat(get("/nat")).isEqualTo(429);
    }

    @Test
    void aPathThatALaterFilterRewritesIsCharged() {
        assertThat(thrice("/slash/")).containsExactly(200, 200, 429);
    }

    @Test
    void theAspectRunsAfterMethodAuthorisationAndBeforeTheTransaction() {
        assertThat(thrice("/basic/transfer", basic(ann, ann))).containsOnly(403);
        assertThat(thrice("/basic/transfer", basic("admin", "admin"))).containsExactly(200, 200, 429);
        assertThat(transactions).hasValue(2);
    }

    @Test
    void aRefusalBeforeAuthenticationHasTheChainsCorsHeaders() {
        thrice("/basic/ip");

        HttpResponse<String> refused =
                send("GET", "/basic/ip", null, "Origin", CorsTest.ORIGIN).join();
        assertThat(refused.statusCode()).isEqualTo(429);
        CorsTest.assertReadable(refused);
    }

    @Test
    void soHaveAnAllowedResponseAndARefusalAfterIt() {
        String[] user = basic(ann, ann);
        for (int expected : new int[] {200, 200, 429}) {
            HttpResponse<String> response = send(
                            "GET", "/basic/user", null, "Origin", CorsTest.ORIGIN, user[0], user[1])
                    .join();
            assertThat(response.statusCode()).isEqualTo(expected);
            CorsTest.assertReadable(response);
        }
    }

    @RestController
    static class Api {

        /** Login pages are often mapped for every method. */
        @RequestMapping({
            "/basic/*",
            "/jwt/client",
            "/jwt/tenant",
            "/open",
            "/nat",
            "/page",
            "/slash",
            "/login",
            "/forwarding/failed"
        })
        String ok() {
            return "ok";
        }

        @PreAuthorize("authentication.name == 'admin'")
        @RateLimited(limit = "2/h", key = "global")
        @Transactional
        @GetMapping("/basic/transfer")
        public void transfer() {}
    }

    @Configuration(proxyBeanMethods = false)
    @EnableMethodSecurity
    @EnableTransactionManagement
    static class Security {

        private static HttpSecurity signedIn(HttpSecurity http, String... paths) {
            return http.securityMatcher(paths)
                    .csrf(csrf -> csrf.disable())
                    .authorizeHttpRequests(requests -> requests.requestMatchers(
                                    "/open", "/nat", "/slash/", "/error", "/forwarding/failed")
                            .permitAll()
                            .anyRequest()
                            .authenticated());
        }

        @Bean
        @Order(1)
        SecurityFilterChain basic(HttpSecurity http) {
            return signedIn(http, "/basic/**")
                    .cors(cors -> cors.configurationSource(CorsTest.allowing("/**")))
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }

        @Bean
        @Order(2)
        SecurityFilterChain jwt(HttpSecurity http) {
            return signedIn(http, "/jwt/**")
                    .oauth2ResourceServer(server -> server.jwt(Customizer.withDefaults()))
                    .exceptionHandling(handling -> handling.authenticationEntryPoint((request, response, failure) -> {
                        response.setStatus(401);
                        response.setContentType("application/json");
                        response.getWriter().append("{\"error\":\"no token\"}").close();
                    }))
                    .build();
        }

        @Bean
        @Order(3)
        SecurityFilterChain staff(HttpSecurity http) {
            return signedIn(http, "/staff/**")
                    .formLogin(form -> form.loginProcessingUrl("/staff/login"))
                    .build();
        }

        @Bean
        @Order(4)
        SecurityFilterChain forwardingLogin(HttpSecurity http) {
            return forwarding(http, "/forwarding/login");
        }

        @Bean
        @Order(5)
        SecurityFilterChain forwardingStaff(HttpSecurity http) {
            return forwarding(http, "/forwarding/staff");
        }

        private static SecurityFilterChain forwarding(HttpSecurity http, String path) {
            return signedIn(http, path)
                    .formLogin(form -> form.loginProcessingUrl(path).failureForwardUrl("/forwarding/failed"))
                    .build();
        }

        @Bean
        SecurityFilterChain form(HttpSecurity http) {
            return signedIn(http, "/**").formLogin(Customizer.withDefaults()).build();
        }

        @Bean
        UserDetailsService users() {
            return name -> User.withUsername(name).password(name).roles("USER").build();
        }

        @Bean
        PasswordEncoder countingEncoder() {
            return new PasswordEncoder() {
                @Override
                public String encode(CharSequence password) {
                    return password.toString();
                }

                @Override
                public boolean matches(CharSequence given, String stored) {
                    passwordChecks.incrementAndGet();
                    // As slow as a real hash, so that checks overlap.
                    LockSupport.parkNanos(20_000_000);
                    return stored.contentEquals(given);
                }
            };
        }

        @Bean
        JwtDecoder tokens() {
            return NimbusJwtDecoder.withSecretKey(SIGNING_KEY).build();
        }

        @Bean
        RouterFunction<ServerResponse> function() {
            return RouterFunctions.route()
                    .POST("/jwt/function", request -> ServerResponse.ok().build())
                    .build();
        }

        @Bean
        UrlHandlerFilter trailingSlashes() {
            return UrlHandlerFilter.trailingSlashHandler("/slash").wrapRequest().build();
        }

        @Bean
        PlatformTransactionManager countingTransactions() {
            return new PlatformTransactionManager() {
                @Override
                public TransactionStatus getTransaction(TransactionDefinition definition) {
                    transactions.incrementAndGet();
                    return new SimpleTransactionStatus();
                }

                @Override
                public void commit(TransactionStatus status) {}

                @Override
                public void rollback(TransactionStatus status) {}
            };
        }
    }
}
