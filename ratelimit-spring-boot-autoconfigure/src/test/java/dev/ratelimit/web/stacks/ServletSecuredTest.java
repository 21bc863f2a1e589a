package dev.ratelimit.web.stacks;

import static org.springframework.security.config.Customizer.withDefaults;

import dev.ratelimit.RateLimited;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ServletSecuredTest extends SecuredBehaviour {

    ServletSecuredTest() {
        super(Stack.SERVLET, Security.class);
    }

    /** The shared tests of wrong passwords pass through it, and it must not make them free. */
    @RestController
    static class ErrorPage {
        @RateLimited(limit = "1000/h", key = "global")
        // More specific than Boot's own mapping, whose interface differs between versions.
        @GetMapping(path = "/error", params = "!unlimited")
        String error() {
            return "error";
        }
    }

    @Import(ErrorPage.class)
    static class Security {

        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(paths -> paths.requestMatchers("/private/**")
                            .authenticated()
                            .requestMatchers("/forbidden")
                            .denyAll()
                            .anyRequest()
                            .permitAll())
                    .csrf(csrf -> csrf.disable())
                    .cors(cors -> cors.configurationSource(request -> cors()))
                    .httpBasic(withDefaults())
                    .formLogin(withDefaults())
                    .oauth2ResourceServer(server -> server.jwt(jwt -> jwt.decoder(SecuredBehaviour::decode)))
                    .build();
        }

        @Bean
        InMemoryUserDetailsManager userDetails() {
            return new InMemoryUserDetailsManager(users());
        }
    }
}
