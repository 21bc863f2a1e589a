package dev.ratelimit.web.servlet;

import static dev.ratelimit.support.TestApp.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.test.RateLimitTester;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletResponse;
import java.net.http.HttpResponse;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.UrlBasedCorsConfigurationSource;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Each first path segment has CORS configured in another way. */
class CorsTest {

    static final String ORIGIN = "https://app.example";

    private static TestApp app;

    @BeforeAll
    static void start() {
        app = TestApp.of(Api.class, Ways.class, RateLimitTester.class)
                .policy("early", "paths=/*/early", "limit=1/h", "key=ip")
                .policy("late", "paths=/*/late", "limit=1/h")
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    static UrlBasedCorsConfigurationSource allowing(String pattern) {
        CorsConfiguration configuration = new CorsConfiguration();
        configuration.addAllowedOrigin(ORIGIN);
        configuration.addExposedHeader("X-Own");
        UrlBasedCorsConfigurationSource source = new UrlBasedCorsConfigurationSource();
        source.registerCorsConfiguration(pattern, configuration);
        return source;
    }

    /** A browser refuses a response that names the origin twice. */
    static void assertReadable(HttpResponse<?> response) {
        assertThat(response.headers().allValues("Access-Control-Allow-Origin")).containsExactly(ORIGIN);
        assertThat(String.join(", ", response.headers().allValues("Access-Control-Expose-Headers")))
                .contains("X-Own", "X-RateLimit-Limit", "X-RateLimit-Reset", "Retry-After")
                .containsOnlyOnce("X-RateLimit-Remaining");
    }

    static Stream<String> paths() {
        return Stream.of("annotation", "configurer", "bean", "registration", "handwritten")
                .flatMap(routing -> Stream.of("early", "late", "aspect").map(stage -> "/" + routing + "/" + stage));
    }

    @BeforeEach
    void clear() {
        app.bean(RateLimitTester.class).clear();
    }

    @ParameterizedTest
    @MethodSource("paths")
    void anAllowedOriginCanReadTheAnswerTheRefusalAndTheirHeaders(String path) {
        for (int expected : new int[] {200, 429}) {
            HttpResponse<String> response = app.get(path, "Origin", ORIGIN);

            assertThat(response.statusCode()).isEqualTo(expected);
            assertReadable(response);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/annotation/early", "/configurer/late", "/bean/early", "/none/early"})
    void anotherOriginGetsTheRefusalAndNoLeaveToReadIt(String path) {
        app.get(path);

        HttpResponse<String> refused = app.get(path, "Origin", "https://other.example");
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.body()).startsWith("{");
        assertThat(header(refused, "Access-Control-Allow-Origin")).isNull();
    }

    @RestController
    static class Api {

        @GetMapping({"/{way}/early", "/{way}/late"})
        void plain() {}

        @RateLimited(limit = "1/h")
        @GetMapping("/{way}/aspect")
        void limited() {}

        @CrossOrigin(origins = ORIGIN, exposedHeaders = "X-Own")
        @GetMapping({"/annotation/early", "/annotation/late"})
        void annotated() {}

        @CrossOrigin(origins = ORIGIN, exposedHeaders = "X-Own")
        @RateLimited(limit = "1/h")
        @GetMapping("/annotation/aspect")
        void annotatedAndLimited() {}
    }

    @Configuration(proxyBeanMethods = false)
    static class Ways implements WebMvcConfigurer {

        @Override
        public void addCorsMappings(CorsRegistry registry) {
            registry.addMapping("/configurer/**").allowedOrigins(ORIGIN).exposedHeaders("X-Own");
        }

        @Bean
        CorsFilter corsFilter() {
            return new CorsFilter(allowing("/bean/**"));
        }

        @Bean
        FilterRegistrationBean<CorsFilter> registered() {
            FilterRegistrationBean<CorsFilter> registration =
                    new FilterRegistrationBean<>(new CorsFilter(allowing("/registration/**")));
            registration.setOrder(0);
            return registration;
        }

        @Bean
        FilterRegistrationBean<Filter> handwritten() {
            FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>((request, response, chain) -> {
                ((HttpServletResponse) response).setHeader("Access-Control-Allow-Origin", ORIGIN);
                ((HttpServletResponse) response).setHeader("Access-Control-Expose-Headers", "X-Own");
                chain.doFilter(request, response);
            });
            registration.addUrlPatterns("/handwritten/*");
            registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
            return registration;
        }
    }
}
