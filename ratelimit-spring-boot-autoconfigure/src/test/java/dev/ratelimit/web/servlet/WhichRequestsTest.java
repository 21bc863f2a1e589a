package dev.ratelimit.web.servlet;

import static dev.ratelimit.support.TestApp.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.test.RateLimitTester;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.PathMatchConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

class WhichRequestsTest {

    private static TestApp app;

    @BeforeAll
    static void start() {
        app = application()
                .with("spring.web.resources.static-locations=classpath:/site/static/")
                .with("management.endpoints.web.exposure.include=health,metrics,info")
                .with("management.endpoint.health.probes.enabled=true")
                .with("management.endpoint.health.probes.add-additional-paths=true")
                .policy("all", "paths=/**", "exclude-paths=/free", "limit=50/h")
                .policy("get", "paths=/get", "methods=get", "limit=2/h")
                .policy("route", "paths=/users/**", "limit=2/h", "key=route")
                .policy("files", "paths=/files/**", "limit=2/h")
                .policy("soap", "paths=/soap/orders", "limit=2/h")
                .policy("target", "paths=/target", "limit=2/h")
                .policy("info", "paths=/actuator/info", "limit=2/h")
                .start();
    }

    private static TestApp.Builder application(Class<?>... extras) {
        return TestApp.of(Stream.concat(
                                Stream.of(Api.class, OtherServlet.class, RateLimitTester.class), Stream.of(extras))
                        .toArray(Class<?>[]::new))
                .with("logging.level.org.apache.catalina=off")
                .policy("both", "paths=/both", "limit=2/h")
                .policy("login", "paths=/login", "limit=2/h");
    }

    @BeforeEach
    void clear() {
        app.bean(RateLimitTester.class).clear();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    /** What the policy on every path has been charged. */
    private static long charged() {
        HttpResponse<String> probe = app.get("/plain");
        return 49 - Long.parseLong(header(probe, "X-RateLimit-Remaining"));
    }

    /** The JDK's client refuses to send a malformed path. */
    private static int status(TestApp target, String path) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), target.port())) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write(("GET " + path + " HTTP/1.0\r\n\r\n").getBytes(StandardCharsets.US_ASCII));
            String response = new String(socket.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1);
            return Integer.parseInt(response.substring(9, 12));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Spends the allowance, then tries other spellings: none may get the answer that the plain one got. */
    private static void noSpellingGetsThrough(TestApp target, String path, int leastThatReach) {
        List<String> spellings =
                new ArrayList<>(List.of(path + ";x=1", path + "/", path + "?a=b", path.toUpperCase(Locale.ROOT)));
        for (int at = path.indexOf('/'); at >= 0; at = path.indexOf('/', at + 1)) {
            String before = path.substring(0, at);
            String after = path.substring(at + 1);
            spellings.add(before + "/%" + Integer.toHexString(after.charAt(0)) + after.substring(1));
            Stream.of(
                            "//",
                            "///",
                            "/./",
                            "/%2e/",
                            "/x/../",
                            "/x/%2E%2E/",
                            ";x=1/",
                            "/;x=1/",
                            "/.;x/",
                            "/%20",
                            "/%252e/",
                            "%252F")
                    .filter(between -> !before.isEmpty() || between.startsWith("/"))
                    .forEach(between -> spellings.add(before + between + after));
        }
        RateLimitTester tester = target.bean(RateLimitTester.class);
        tester.switchOff();
        List<String> reaching =
                spellings.stream().filter(each -> status(target, each) == 200).toList();
        tester.clear();

        assertThat(target.statuses(2, path)).containsExactly(200, 200);
        assertThat(reaching).hasSizeGreaterThanOrEqualTo(leastThatReach);
        assertThat(reaching)
                .as("reach the handler and are not refused")
                .filteredOn(each -> status(target, each) != 429)
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/login", "/files/report.txt", "/soap/orders"})
    void everySpellingThatReachesAControllerAFileOrAnotherServletIsCharged(String path) {
        noSpellingGetsThrough(app, path, 3);
    }

    @Test
    void soIsEverySpellingUnderAContextPathAndAServletPrefix() {
        try (TestApp nested = application()
                .with("server.servlet.context-path=/shop", "spring.mvc.servlet.path=/mvc")
                .start()) {
            noSpellingGetsThrough(nested, "/shop/mvc/login", 4);
        }
    }

    @Test
    void soIsEverySpellingThatTheAntMatcherAccepts() {
        try (TestApp ant = application(AntMatcher.class).start()) {
            noSpellingGetsThrough(ant, "/login", 5);
        }
    }

    @Test
    void aGetPolicyChargesHeadAndNothingElse() {
        assertThat(Stream.of("HEAD", "POST", "GET", "HEAD", "POST")
                        .map(method -> app.send(method, "/get", null).statusCode()))
                .containsExactly(200, 200, 200, 429, 200);
    }

    @Test
    void routeIsTheHandlersPattern() {
        assertThat(Stream.of("/users/1", "/users/2", "/users/3", "/users/3/orders")
                        .map(path -> app.get(path).statusCode()))
                .containsExactly(200, 200, 429, 200);
        assertThat(Stream.of("/users/1/a", "/users/1/b", "/users/1/c")
                        .map(path -> app.get(path).statusCode()))
                .containsExactly(404, 404, 429);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"/users/%zz", "/users/%", "/users/1;a=%zz", "/users/1;%", "/users/%ff", "/users/%00", "/soap/x;%"
            })
    void aMalformedEscapeGetsTheAnswerThatItWouldWithoutTheLimiter(String path) {
        int limited = status(app, path);
        app.bean(RateLimitTester.class).switchOff();

        assertThat(limited).isEqualTo(status(app, path));
    }

    @Test
    void aPreflightIsFreeAndAPlainOptionsIsNot() {
        app.send("OPTIONS", "/plain", null, "Origin", "https://app.example", "Access-Control-Request-Method", "GET");
        assertThat(charged()).isZero();

        app.send("OPTIONS", "/plain", null);
        assertThat(charged()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({
        "/deferred,200",
        "/callable,200",
        "/future,200",
        "/events,200",
        "/forward,200",
        "/fails,500",
        "/gone,410",
        "/nowhere,404"
    })
    void aRequestThatIsDispatchedAgainIsChargedOnce(String path, int status) {
        assertThat(app.get(path).statusCode()).isEqualTo(status);

        assertThat(charged()).isEqualTo(1);
    }

    @Test
    void aForwardIsChargedToItsTargetsPolicy() {
        assertThat(app.statuses(3, "/forward")).containsExactly(200, 200, 429);
        assertThat(charged()).as("the handler that forwards has run each time").isEqualTo(3);
    }

    @Test
    void aPolicyThatMatchesThePathAndIsNamedOnTheMethodIsChargedOnce() {
        assertThat(app.statuses(3, "/both")).containsExactly(200, 200, 429);
    }

    @Test
    void whenTheAnnotationRefusesTheFiltersChargeIsGivenBack() {
        assertThat(app.statuses(4, "/strict")).containsExactly(200, 429, 429, 429);

        assertThat(charged()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/actuator/health",
                "/actuator/health/liveness",
                "/actuator/metrics",
                "/actuator/metrics/jvm.threads.live",
                "/livez",
                "/free"
            })
    void probesMetricsAndExcludedPathsAreNeverLimited(String path) {
        assertThat(app.statuses(51, "/plain")).endsWith(429);

        assertThat(app.get(path).statusCode()).isEqualTo(200);
    }

    @Test
    void aPolicyThatSpellsOutAnEndpointLimitsIt() {
        assertThat(app.statuses(3, "/actuator/info")).containsExactly(200, 200, 429);
    }

    @RestController
    static class Api {

        @RequestMapping({"/plain", "/free", "/login", "/get", "/target", "/users/{id}", "/users/{id}/orders"})
        String plain() {
            return "ok";
        }

        @RateLimited("both")
        @GetMapping("/both")
        void both() {}

        @RateLimited(limit = "1/h")
        @GetMapping("/strict")
        void strict() {}

        @GetMapping("/deferred")
        DeferredResult<String> deferred() {
            DeferredResult<String> result = new DeferredResult<>();
            var unused = CompletableFuture.runAsync(() -> result.setResult("ok"));
            return result;
        }

        @GetMapping("/callable")
        Callable<String> callable() {
            return () -> "ok";
        }

        @GetMapping("/future")
        CompletableFuture<String> future() {
            return CompletableFuture.supplyAsync(() -> "ok");
        }

        @GetMapping("/events")
        SseEmitter events() throws IOException {
            SseEmitter emitter = new SseEmitter();
            emitter.send("one");
            emitter.send("two");
            var unused = CompletableFuture.runAsync(emitter::complete);
            return emitter;
        }

        @GetMapping("/forward")
        ModelAndView forward() {
            return new ModelAndView("forward:/target");
        }

        @GetMapping("/fails")
        void fails() {
            throw new IllegalStateException("Broken on purpose");
        }

        @GetMapping("/gone")
        void gone(HttpServletResponse response) throws IOException {
            response.sendError(410);
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class AntMatcher implements WebMvcConfigurer {

        @Override
        @SuppressWarnings({"removal", "deprecation"})
        public void configurePathMatch(PathMatchConfigurer configurer) {
            configurer.setPatternParser(null);
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class OtherServlet {

        @Bean
        ServletRegistrationBean<HttpServlet> soap() {
            return new ServletRegistrationBean<>(
                    new HttpServlet() {
                        @Override
                        protected void doGet(HttpServletRequest request, HttpServletResponse response) {
                            response.setStatus("/orders".equals(request.getPathInfo()) ? 200 : 404);
                        }
                    },
                    "/soap/*");
        }
    }
}
