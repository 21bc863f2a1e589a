package dev.ratelimit.web.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.support.TestApp;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Test;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class OlderContainerTest {

    @Test
    void aRefusalDropsAnEarlierStagesHeadersWhereANullValueIsIgnored() {
        try (TestApp app = TestApp.of(Older.class)
                .with("ratelimit.store=memory")
                .policy("outer", "paths=/a", "limit=5/h", "key=ip")
                .start()) {
            HttpResponse<String> refused = app.get("/a");

            assertThat(refused.statusCode()).isEqualTo(400);
            assertThat(TestApp.header(refused, "X-RateLimit-Remaining")).isNull();
            assertThat(refused.headers().allValues("X-Own")).containsExactly("kept");
        }
    }

    @RestController
    static class Older {

        @RateLimited(limit = "1/h", key = "apiKey", onMissingKey = "reject")
        @GetMapping("/a")
        String get() {
            return "ok";
        }

        /** As Tomcat 10.1 does. */
        @Bean
        static FilterRegistrationBean<Filter> ignoringNulls() {
            FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>((request, response, chain) -> {
                HttpServletResponse http = (HttpServletResponse) response;
                http.setHeader("X-Own", "kept");
                chain.doFilter(request, new HttpServletResponseWrapper(http) {
                    @Override
                    public void setHeader(String name, String value) {
                        if (value != null) {
                            super.setHeader(name, value);
                        }
                    }
                });
            });
            registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
            return registration;
        }
    }
}
