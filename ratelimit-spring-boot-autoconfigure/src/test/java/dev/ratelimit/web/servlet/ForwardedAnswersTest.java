package dev.ratelimit.web.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.support.TestApp;
import jakarta.servlet.http.HttpServletRequest;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.LoginUrlAuthenticationEntryPoint;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ResponseBody;

/** Refusals in requests that are answered by a forward. */
class ForwardedAnswersTest {

    @Test
    void aRefusalInPlaceOfAForwardToTheLoginPageHasItsBody() {
        try (TestApp app = TestApp.of(Pages.class, ForwardToLogin.class)
                .secured()
                .policy("private", "paths=/private", "limit=1/h")
                .start()) {
            assertThat(app.get("/private").body()).isEqualTo("sign in");
            assertThat(app.get("/private").body()).contains("\"policy\":\"private\"");
        }
    }

    @Test
    void aRefusalStaysOneOnThePageThatShowsIt() {
        try (TestApp app = TestApp.of(Pages.class).start()) {
            app.get("/once");

            assertThat(app.get("/once").body()).isEqualTo("allowed false, limit 1");
        }
    }

    @Controller
    static class Pages {
        @ResponseBody
        @GetMapping("/sign-in")
        String signIn() {
            return "sign in";
        }

        @ResponseBody
        @RateLimited(limit = "1/h")
        @GetMapping("/once")
        String once() {
            return "ok";
        }

        @ExceptionHandler
        String refused(RateLimitExceededException refused, HttpServletRequest request) {
            request.setAttribute("refusal", refused.getDecision());
            return "forward:/sorry";
        }

        @ResponseBody
        @GetMapping("/sorry")
        String sorry(HttpServletRequest request) {
            Decision refusal = (Decision) request.getAttribute("refusal");
            return "allowed " + refusal.allowed() + ", limit " + refusal.limit();
        }
    }

    static class ForwardToLogin {
        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            var entryPoint = new LoginUrlAuthenticationEntryPoint("/sign-in");
            entryPoint.setUseForward(true);
            return http.authorizeHttpRequests(paths -> paths.requestMatchers("/private")
                            .authenticated()
                            .anyRequest()
                            .permitAll())
                    .exceptionHandling(handling -> handling.authenticationEntryPoint(entryPoint))
                    .build();
        }
    }
}
