package dev.ratelimit.web.stacks;

import static dev.ratelimit.support.TestApp.header;
import static dev.ratelimit.web.stacks.Job.eventually;
import static dev.ratelimit.web.stacks.Shop.KEY;
import static dev.ratelimit.web.stacks.Shop.ORIGIN;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a caller sees, which is the same on both stacks. Two instances share one Redis. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class HttpBehaviour {

    static final String REMAINING = "X-RateLimit-Remaining";
    private static final String FORWARDED = "X-Forwarded-For";
    private static final int MAX_WAITERS = 3;

    private final Stack stack;
    private final Class<?> ownControllers;

    TestApp app;

    /** Behind a proxy, under a base path, and with JDK proxies where it can. */
    private TestApp other;

    /** Each test's own work, and its own API key. */
    Job job;

    HttpBehaviour(Stack stack, Class<?> ownControllers) {
        this.stack = stack;
        this.ownControllers = ownControllers;
    }

    @BeforeAll
    void start() {
        String prefix = UUID.randomUUID().toString();
        app = shop(prefix).start();
        other = shop(prefix)
                .with("server.forward-headers-strategy=framework", stack.basePathProperty() + "=/base")
                .with("spring.aop.proxy-target-class=false")
                .start();
    }

    private TestApp.Builder shop(String prefix) {
        String byKey = "key=apiKey";
        return stack.application(Shop.class, ownControllers)
                .redis(RedisServer.shared().url(), prefix)
                .with("ratelimit.max-waiters=" + MAX_WAITERS)
                .policy("filter", "paths=/plain/filter,/cors,/own/**", "limit=2/h", byKey)
                .policy("reads", "paths=/plain/reads", "methods=GET", "limit=2/h", byKey)
                .policy("named", "paths=/both/**", "limit=2/h", byKey)
                .policy("outer", "paths=/named/**,/thrice", "limit=10/h", byKey)
                .policy("everything", "paths=/**", "limit=0/h", "when=header('X-Closed') != null")
                .policy("peer", "paths=/plain/peer", "limit=2/h", "key=ip")
                .policy("proxied", "paths=/plain/proxied", "limit=2/h", "key=ip")
                .policy("route", "paths=/users/*", "limit=2/h", "key=route")
                .policy("tenant", "paths=/tenants/**", "limit=2/h", "key=pathVariable('tenant')")
                .policy("form", "paths=/form", "limit=2/h", "key=param('email')")
                .policy("strict", "paths=/plain/strict", "limit=2/h", byKey, "on-missing-key=reject")
                .policy("plans", "paths=/plain/plans", "limit=2/h", byKey, "plan=@accounts.planOf(key)")
                .policy("plans", "plans.pro=4/h", "plans.enterprise=unlimited")
                .policy("cost", "paths=/plain/cost", "limit=10/h", byKey, "cost=param('n')")
                .policy("tokens", "paths=/tokens", "limit=100/h", byKey, "cost=60")
                .policy("guesses", "paths=/guess", "limit=2/h", byKey, "refund-when=status < 400")
                .policy("flaky", "paths=/flaky", "limit=2/h", byKey, "refund-when=status >= 500")
                .policy("stream", "paths=/slots/broken", "limit=1/h", byKey, "refund-when=status >= 500")
                .policy("monthly", "paths=/plain/monthly", "limit=5/month", byKey, "zone=Asia/Tokyo")
                .policy("soft", "paths=/plain/soft", "limit=4/h", byKey, "soft-limit=50%")
                .policy("shadow", "paths=/plain/shadow", "limit=1/h", byKey, "mode=shadow")
                .policy("paced", "paths=/plain/paced", "limit=1/300ms", byKey, "algorithm=leaky-bucket", "max-wait=10s")
                .policy("impatient", "paths=/plain/impatient", "limit=1/h", byKey, "max-wait=50s")
                .policy("queue", "paths=/queue", "concurrency=1", byKey, "max-wait=25s")
                .policy("slots", "paths=/slots/**", "concurrency=1", byKey)
                .policy("three", "paths=/three", "concurrency=3", byKey);
    }

    @BeforeEach
    void newJob() {
        job = new Job();
    }

    @AfterEach
    void endJob() {
        job.finish();
    }

    @AfterAll
    void stop() {
        app.close();
        other.close();
    }

    HttpResponse<String> get(String path) {
        return app.get(path, job.key());
    }

    List<Integer> statuses(String... paths) {
        return Stream.of(paths).map(path -> get(path).statusCode()).toList();
    }

    List<Integer> statuses(int times, String path) {
        return app.statuses(times, path, job.key());
    }

    List<CompletableFuture<HttpResponse<String>>> atOnce(int times, String path) {
        return IntStream.range(0, times)
                .mapToObj(i -> app.sendAsync("GET", path, null, job.key()))
                .toList();
    }

    static List<Integer> answered(List<CompletableFuture<HttpResponse<String>>> responses) {
        return responses.stream()
                .filter(CompletableFuture::isDone)
                .map(each -> each.join().statusCode())
                .sorted()
                .toList();
    }

    long left(String policy) {
        return app.bean(RateLimiter.class).peek(policy, job.name).remaining();
    }

    void awaitLeft(String policy, long expected) {
        eventually(() -> assertThat(left(policy)).isEqualTo(expected));
    }

    /** A client that can hang up. */
    Socket call(String path) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port());
        socket.getOutputStream()
                .write(("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n" + KEY + ": " + job.name + "\r\n\r\n")
                        .getBytes(US_ASCII));
        return socket;
    }

    @ParameterizedTest
    @CsvSource({
        "/plain/filter, filter",
        "/named/value, named",
        "/named/mono, named",
        "/named/flux, named",
        "/named/future, named",
        "/careless/value, named",
        "/careless/mono, named"
    })
    void filterAndAnnotationGiveTheSameResponseDespiteCatchAllHandlers(String path, String policy) {
        long now = Instant.now().getEpochSecond();
        HttpResponse<String> allowed = get(path);
        get(path);
        HttpResponse<String> refused = get(path);

        assertThat(allowed.statusCode()).isEqualTo(200);
        assertThat(allowed.headers().allValues("X-RateLimit-Limit")).containsExactly("2");
        assertThat(header(allowed, REMAINING)).isEqualTo("1");
        assertThat(Long.parseLong(header(allowed, "X-RateLimit-Reset"))).isBetween(now + 3600, now + 3660);
        assertThat(header(allowed, "Retry-After")).isNull();

        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(header(refused, REMAINING)).isEqualTo("0");
        assertThat(Long.parseLong(header(refused, "Retry-After"))).isBetween(3540L, 3600L);
        assertThat(header(refused, "Content-Type")).isEqualTo("application/problem+json");
        assertThat(refused.body()).contains("\"status\":429", "\"policy\":\"" + policy + "\"");
    }

    @Test
    void aControllerMappedByItsInterfaceIsLimitedUnderEitherKindOfProxy() {
        assertThat(statuses("/contract")).containsExactly(200);
        assertThat(other.statuses(2, "/base/contract", job.key())).containsExactly(200, 429);
    }

    @Test
    void aCatchAllHandlerStillGetsOtherExceptions() {
        assertThat(get("/careless/broken").body()).isEqualTo("careless");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/careful/value", "/careful/mono"})
    void aHandlerForOurExceptionWinsAndKeepsTheHeaders(String path) {
        assertThat(statuses(2, path)).containsOnly(200);
        HttpResponse<String> refused = get(path);

        assertThat(refused.statusCode()).isEqualTo(402);
        assertThat(refused.body()).isEqualTo("pay for named");
        assertThat(header(refused, "Retry-After")).isNotNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"value", "mono", "flux", "future"})
    void aPolicyThatIsBothMatchedAndNamedIsChargedOnce(String kind) {
        assertThat(statuses(3, "/both/" + kind)).containsExactly(200, 200, 429);
    }

    @ParameterizedTest
    @ValueSource(strings = {"value", "mono", "flux"})
    void theFiltersChargeIsGivenBackWhenTheAnnotationRefuses(String kind) {
        assertThat(statuses(4, "/named/" + kind)).containsExactly(200, 200, 429, 429);
        awaitLeft("outer", 8);
    }

    @Test
    void aRefusalInsideAHandlerGivesNothingBack() {
        assertThat(get("/named/inner").statusCode()).isEqualTo(429);

        awaitLeft("outer", 9);
        awaitLeft("named", 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStreamThatIsBrokenOffIsJudgedByTheStatusThatItWasSentWith(boolean byTheClient) throws IOException {
        try (Socket client = call("/slots/broken")) {
            client.setSoTimeout(30_000);
            assertThat(client.getInputStream().readNBytes(12))
                    .asString(StandardCharsets.US_ASCII)
                    .endsWith("200");
            if (!byTheClient) {
                job.finish();
                awaitLeft("slots", 1);
            }
        }

        // A slot is freed after any refund.
        awaitLeft("slots", 1);
        assertThat(app.bean(RateLimiter.class).peek("stream", job.name).remaining())
                .isZero();
    }

    @Test
    void everyCallToAnAnnotatedServiceIsChargedToTheRequestsCaller() {
        assertThat(get("/thrice").statusCode()).isEqualTo(429);
        assertThat(app.bean(Shop.Mailer.class).sent())
                .filteredOn(job.name::equals)
                .hasSize(2);

        job = new Job();
        get("/thrice");
        assertThat(app.bean(Shop.Mailer.class).sent())
                .filteredOn(job.name::equals)
                .hasSize(2);
    }

    @Test
    void aServicesRefusalPassesACatchAllHandlerUnlessTheControllerTranslatesIt() {
        assertThat(statuses(3, "/mail?translate=false")).containsExactly(202, 202, 429);
        assertThat(get("/mail?translate=true").body()).isEqualTo("caught");
    }

    @Test
    void aKeyCanComeFromTheBodyAndTheRequestTogether() {
        List<Integer> statuses = Stream.of("ann", "ann", "ann", "bob")
                .map(email -> app.send("POST", "/reset", email, "Content-Type", "text/plain")
                        .statusCode())
                .toList();

        assertThat(statuses).containsExactly(200, 200, 429, 200);
    }

    @Test
    void aKeyCanComeFromAFormThatTheHandlerStillReads() {
        List<HttpResponse<String>> responses = Stream.of("ann", "ann", "ann", "bob")
                .map(email -> app.send(
                        "POST", "/form", "email=" + email, "Content-Type", "application/x-www-form-urlencoded"))
                .toList();

        assertThat(responses).extracting(HttpResponse::statusCode).containsExactly(200, 200, 429, 200);
        assertThat(responses.get(3).body()).isEqualTo("bob");
    }

    @Test
    void everySpellingOfAPathIsChargedAlsoUnderABasePath() {
        assertThat(statuses("/plain/%66ilter")).containsExactly(200);
        assertThat(other.statuses(2, "/base/plain/filter;x=1", job.key())).containsExactly(200, 429);
    }

    @Test
    void headIsChargedAsGetAndOtherMethodsAreNot() {
        List<Integer> statuses = Stream.of("HEAD", "GET", "HEAD", "DELETE")
                .map(method -> app.send(method, "/plain/reads", null, job.key()).statusCode())
                .toList();

        assertThat(statuses).containsExactly(200, 200, 429, 200);
    }

    @Test
    void routeAndPathVariableAreTheHandlers() {
        assertThat(statuses("/users/1", "/users/2", "/users/3")).containsExactly(200, 200, 429);
        assertThat(app.bean(RateLimiter.class).peek("route", "/users/{id}").remaining())
                .isZero();
        assertThat(statuses("/tenants/a/1", "/tenants/a/2", "/tenants/a/3", "/tenants/b/1"))
                .containsExactly(200, 200, 429, 200);
    }

    @Test
    void actuatorIsNeverLimited() {
        assertThat(app.get("/plain/any", "X-Closed", "yes").statusCode()).isEqualTo(429);
        assertThat(app.get("/actuator/health", "X-Closed", "yes").statusCode()).isEqualTo(200);
        assertThat(other.get("/base/actuator/health", "X-Closed", "yes").statusCode())
                .isEqualTo(200);
    }

    @Test
    void withNoProxyDeclaredTheForwardingHeaderIsIgnored() {
        assertThat(IntStream.rangeClosed(1, 3)
                        .map(n -> app.get("/plain/peer", FORWARDED, "198.51.100." + n)
                                .statusCode()))
                .containsExactly(200, 200, 429);
    }

    @Test
    void underTheFrameworkStrategyTheClientCannotChooseItsAddress() {
        assertCountedByTheLastUntrustedHop(other, "/base/plain/proxied");
    }

    static void assertCountedByTheLastUntrustedHop(TestApp proxied, String path) {
        List<HttpResponse<String>> responses = List.of(
                proxied.get(path, FORWARDED, "198.51.100.1, 203.0.113.9"),
                proxied.get(path, FORWARDED, "198.51.100.2", FORWARDED, "203.0.113.9, 10.0.0.1"),
                proxied.get(path, FORWARDED, "203.0.113.9", "Forwarded", "for=198.51.100.3"),
                proxied.get(path, FORWARDED, "203.0.113.10"));

        assertThat(responses).extracting(HttpResponse::statusCode).containsExactly(200, 200, 429, 200);
    }

    @Test
    void aBrowserCanReadTheHeadersAndTheRefusalAndPreflightsAreFree() {
        app.send("OPTIONS", "/cors", null, KEY, job.name, "Origin", ORIGIN, "Access-Control-Request-Method", "GET");
        List<HttpResponse<String>> responses = IntStream.range(0, 3)
                .mapToObj(i -> app.get("/cors", KEY, job.name, "Origin", ORIGIN))
                .toList();
        HttpResponse<String> foreign = app.get("/cors", KEY, job.name, "Origin", "https://other.example");

        assertThat(responses).extracting(HttpResponse::statusCode).containsExactly(200, 200, 429);
        assertThat(responses).allSatisfy(response -> {
            assertThat(response.headers().allValues("Access-Control-Allow-Origin"))
                    .containsExactly(ORIGIN);
            assertThat(header(response, "Access-Control-Expose-Headers")).contains(REMAINING, "Retry-After");
        });
        assertThat(foreign.statusCode()).isEqualTo(429);
        assertThat(header(foreign, "Access-Control-Allow-Origin")).isNull();
    }

    @Test
    void aRequiredKeyThatIsMissingIsABadRequest() {
        assertThat(app.get("/plain/strict").statusCode()).isEqualTo(400);
        assertThat(get("/plain/strict").statusCode()).isEqualTo(200);
    }

    @Test
    void anUpgradeAppliesAtTheNextRequestAndKeepsTheUsage() {
        Map<String, String> plans = app.bean(Shop.Accounts.class).plans;
        plans.put(job.name, "no such plan");
        assertThat(statuses(3, "/plain/plans")).containsExactly(200, 200, 429);

        plans.put(job.name, "pro");
        assertThat(statuses(3, "/plain/plans")).containsExactly(200, 200, 429);

        plans.put(job.name, "enterprise");
        assertThat(statuses(5, "/plain/plans")).containsOnly(200);
        assertThat(header(get("/plain/plans"), REMAINING)).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/plain/cost", "/cost/value", "/cost/mono"})
    void aCostThatIsInvalidOrCanNeverFitSpendsNothing(String path) {
        assertThat(statuses(path + "?n=-1", path + "?n=1.5", path + "?n=many", path))
                .containsOnly(400);
        HttpResponse<String> tooDear = get(path + "?n=11");
        assertThat(tooDear.statusCode()).isEqualTo(429);
        assertThat(header(tooDear, "Retry-After")).isNull();

        assertThat(header(get(path + "?n=7"), REMAINING)).isEqualTo("3");
        assertThat(statuses(path + "?n=4", path + "?n=3", path + "?n=0")).containsExactly(429, 200, 200);
    }

    @Test
    void ofFiveReservationsAtOnceOnePassesAndSettlingGivesBackTheRest() {
        var responses = atOnce(5, "/tokens?used=20");
        eventually(() -> assertThat(answered(responses)).containsExactly(429, 429, 429, 429));
        job.finish();

        assertThat(responses).extracting(each -> each.join().body()).contains("reserved down to 40");
        awaitLeft("tokens", 80);
    }

    @Test
    void settlingAboveTheReservationDelaysLaterCalls() {
        job.finish();
        assertThat(get("/tokens?used=250").statusCode()).isEqualTo(200);
        awaitLeft("tokens", 0);

        assertThat(Long.parseLong(header(get("/tokens?used=1"), "Retry-After"))).isGreaterThan(3500);
    }

    @Test
    void onlyFailedGuessesCount() {
        job.finish();
        for (int i = 0; i < 4; i++) {
            assertThat(get("/guess?right=true").statusCode()).isEqualTo(200);
            awaitLeft("guesses", 2);
        }
        assertThat(statuses("/guess?right=false", "/guess?right=false", "/guess?right=true"))
                .containsExactly(401, 401, 429);
    }

    @Test
    void parallelGuessesCannotSlipPast() {
        var responses = atOnce(10, "/guess?right=false");
        eventually(() -> assertThat(answered(responses)).hasSize(8).containsOnly(429));
        job.finish();

        eventually(() -> assertThat(answered(responses)).hasSize(10).startsWith(401, 401, 429));
        assertThat(job.started).hasValue(2);
    }

    @Test
    void aRefundSeesTheStatusThatAnExceptionBecomes() {
        assertThat(get("/flaky?status=404").statusCode()).isEqualTo(404);
        assertThat(get("/flaky?status=503").statusCode()).isEqualTo(503);
        awaitLeft("flaky", 1);
    }

    @Test
    void aMonthlyQuotaResetsAtLocalMidnightOnTheFirst() {
        ZonedDateTime reset = Instant.ofEpochSecond(Long.parseLong(header(get("/plain/monthly"), "X-RateLimit-Reset")))
                .atZone(ZoneId.of("Asia/Tokyo"));

        assertThat(reset).isEqualTo(reset.toLocalDate().withDayOfMonth(1).atStartOfDay(reset.getZone()));
        assertThat(reset.toInstant())
                .isBetween(Instant.now().minusSeconds(60), Instant.now().plus(Duration.ofDays(31)));
    }

    @Test
    void aSoftLimitWarnsAndEachEpisodeIsOneEvent() {
        assertThat(IntStream.range(0, 7).mapToObj(i -> header(get("/plain/soft"), "X-RateLimit-Warning") != null))
                .containsExactly(false, false, true, true, false, false, false);
        // Events come in order, so this one is the last.
        statuses(3, "/plain/filter");

        eventually(() -> assertThat(app.bean(Shop.Accounts.class).events)
                .filteredOn(event -> event.key().equals(job.name))
                .extracting(event -> event.policy() + " " + event.type())
                .containsExactly("soft SOFT_LIMIT_PASSED", "soft REFUSED", "filter REFUSED"));
    }

    @Test
    void aShadowPolicyCountsButCallersSeeNothing() {
        for (int i = 0; i < 3; i++) {
            HttpResponse<String> response = get("/plain/shadow");
            assertThat(response.statusCode()).isEqualTo(200);
            assertThat(header(response, REMAINING)).isNull();
        }
        // The bean's own peek hides a shadow policy too.
        Policy policy = app.bean(ConfiguredPolicies.class).registry().get("shadow");
        eventually(() -> assertThat(app.bean(Engine.class)
                        .keys()
                        .peek(policy, policy.keyNamed(job.name, 64), null)
                        .remaining())
                .isZero());
    }

    @ParameterizedTest
    @ValueSource(strings = {"/fallback/value", "/fallback/mono"})
    void aFallbackAnswersInPlaceOfTheRefusal(String path) {
        assertThat(get(path).body()).isEqualTo("fresh");
        assertThat(get(path).body()).isEqualTo("stale of 1");
    }

    @Test
    void aRequestIsHeldForItsTurnAndGoesOnOutsideTheLimitersThreads() {
        long start = System.nanoTime();
        List<String> threads = atOnce(3, "/plain/paced").stream()
                .map(each -> each.join().body())
                .toList();

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(590));
        assertThat(threads).allMatch(name -> name.matches("(http-nio|reactor-http)-.*"));
    }

    @Test
    void aTurnBeyondMaxWaitIsRefusedWithoutWaiting() {
        assertThat(statuses(2, "/plain/impatient")).containsExactly(200, 429);
    }

    @Test
    void onlySoManyThreadsWait() {
        var responses = atOnce(1 + MAX_WAITERS + 4, "/held/queue");
        eventually(() -> assertThat(answered(responses))
                .hasSizeBetween(4, 3 + MAX_WAITERS)
                .containsOnly(429));
        assertThat(job.started).hasValue(1);
        job.finish();

        assertThat(responses)
                .extracting(each -> each.join().statusCode())
                .filteredOn(status -> status == 200)
                .hasSizeBetween(2, 1 + MAX_WAITERS);
    }

    @Test
    void ofTenSlowRequestsOverTwoInstancesExactlyThreeRun() {
        var responses = IntStream.range(0, 10)
                .mapToObj(i -> i % 2 == 0
                        ? app.sendAsync("GET", "/three", null, job.key())
                        : other.sendAsync("GET", "/base/three", null, job.key()))
                .toList();
        eventually(() -> assertThat(answered(responses)).hasSize(7).containsOnly(429));
        job.awaitStarts(3);
        job.finish();

        eventually(() -> assertThat(answered(responses)).hasSize(10).startsWith(200, 200, 200, 429));
        awaitLeft("three", 3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/slots/mono", "/slots/future", "/slots/flux", "/held/value", "/held/mono"})
    void aSlotIsHeldUntilTheWorkEnds(String path) {
        assertHoldsItsSlotUntil(job::finish, path, 200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/slots/mono", "/slots/future", "/held/value", "/held/mono"})
    void aSlotIsFreedWhenTheHandlerThrows(String path) {
        assertHoldsItsSlotUntil(() -> job.result.completeExceptionally(new IllegalStateException()), path, 500);
    }

    @Test
    void aSlotIsFreedWhenTheHandlerTimesOut() {
        assertHoldsItsSlotUntil(job::finish, "/slots/timeout", 500);
    }

    void assertHoldsItsSlotUntil(Runnable end, String path, int status) {
        var running = app.sendAsync("GET", path, null, job.key());
        job.awaitStarts(1);
        assertThat(get(path).statusCode()).isEqualTo(429);

        end.run();
        assertThat(running.join().statusCode()).isEqualTo(status);
        awaitLeft("slots", 1);
    }

    @Test
    void aSlotIsFreedWhenAStreamsClientDisconnects() throws IOException {
        assertFreedByHangingUp("/slots/flux");
    }

    void assertFreedByHangingUp(String path) throws IOException {
        try (Socket unused = call(path)) {
            job.awaitStarts(1);
            assertThat(left("slots")).isZero();
        }
        awaitLeft("slots", 1);
    }

    @Test
    void aSlotIsKeptWhileAThreadWorksForAClientThatHasLeft() throws IOException {
        try (Socket unused = call("/held/value")) {
            job.awaitStarts(1);
        }
        await().during(Duration.ofMillis(200)).until(() -> left("slots") == 0);

        job.finish();
        awaitLeft("slots", 1);
    }
}
