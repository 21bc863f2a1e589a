package dev.ratelimit.web.stacks;

import static org.springframework.security.config.Customizer.withDefaults;

import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

class ServletSecuredTest extends SecuredBehaviour {

    ServletSecuredTest() {
        super(Stack.SERVLET, Security.class);
    }

    static class Security {

        @Bean
        SecurityFilterChain chain(HttpSecurity http) {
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
