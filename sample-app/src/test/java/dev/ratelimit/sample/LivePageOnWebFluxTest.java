package dev.ratelimit.sample;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.web.server.SecurityWebFilterChain;

/** The live page of a WebFlux application, behind Spring Security and on a management port. */
class LivePageOnWebFluxTest {

    @RegisterExtension
    final Browser browser = new Browser();

    /** Not a component, so that the sample does not find it. */
    @EnableAutoConfiguration
    @EnableWebFluxSecurity
    static class Application {

        @Bean
        SecurityWebFilterChain operatorsOnly(ServerHttpSecurity http) {
            return http.authorizeExchange(exchanges -> exchanges.anyExchange().hasRole("OPS"))
                    .formLogin(Customizer.withDefaults())
                    .csrf(csrf -> csrf.disable())
                    .build();
        }

        @Bean
        MapReactiveUserDetailsService operators() {
            return new MapReactiveUserDetailsService(User.withUsername("on-call")
                    .password("{noop}secret")
                    .roles("OPS")
                    .build());
        }
    }

    @Test
    void anOperatorSignsInMakesAChangeAndIsToldWhenSignedOut() {
        try (ConfigurableApplicationContext app = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.REACTIVE)
                .run(
                        "--spring.config.name=none",
                        "--spring.main.banner-mode=off",
                        "--logging.level.root=warn",
                        "--server.address=127.0.0.1",
                        "--server.port=0",
                        "--server.shutdown=immediate",
                        "--management.server.address=127.0.0.1",
                        "--management.server.port=0",
                        "--management.endpoints.web.exposure.include=ratelimit",
                        "--ratelimit.admin.enabled=true",
                        "--ratelimit.policies.api.limit=5/m")) {
            browser.open("http://127.0.0.1:" + app.getEnvironment().getProperty("local.management.port")
                    + "/actuator/ratelimit");
            browser.type("#username", "on-call");
            browser.type("#password", "secret\n");

            browser.type("#change-policy [name=limit]", "900/m\n");
            browser.awaitText("#overrides", "900/m", "on-call");

            browser.driver().manage().deleteAllCookies();
            browser.awaitText("#alarm", "not signed in", "Reload");
        }
    }
}
