package dev.ratelimit.sample;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/** The live page behind Spring Security, on a management port and base path of its own. */
class LivePageSecurityTest {

    private static Bookshop shop;

    @RegisterExtension
    final Browser browser = new Browser();

    /** Not a component, so that the other tests' instances do not find it. */
    @EnableWebSecurity
    static class Operators {

        @Bean
        SecurityFilterChain operatorsOnly(HttpSecurity http) {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().hasRole("OPS"))
                    .formLogin(Customizer.withDefaults())
                    .csrf(csrf -> csrf.spa())
                    .headers(headers -> headers.contentSecurityPolicy(
                            policy -> policy.policyDirectives("default-src 'self'; img-src data:")))
                    .build();
        }

        @Bean
        UserDetailsService operators() {
            return new InMemoryUserDetailsManager(User.withUsername("on-call")
                    .password("{noop}secret")
                    .roles("OPS")
                    .build());
        }
    }

    @BeforeAll
    static void start() {
        shop = new Bookshop(Operators.class, "--ratelimit.admin.enabled=true", "--ratelimit.store=memory");
    }

    @AfterAll
    static void stop() {
        shop.close();
    }

    @Test
    void anOperatorSignsInMakesChangesUnderThatNameAndIsToldWhenSignedOut() {
        browser.open(shop.livePage("per-ip"));
        browser.type("#username", "on-call");
        browser.type("#password", "secret\n");

        browser.awaitText("#fleet-note", "kept in memory");
        browser.click(".policy[href='#per-ip']");
        browser.awaitText("#summary h2", "per-ip");
        browser.type("#change-policy [name=limit]", "900/m\n");
        browser.awaitText("#overrides", "900/m", "on-call");
        browser.click("#overrides .remove");
        browser.awaitText("#overrides", "None.");

        browser.driver().manage().deleteAllCookies();
        browser.awaitText("#alarm", "not signed in", "Reload");
    }
}
