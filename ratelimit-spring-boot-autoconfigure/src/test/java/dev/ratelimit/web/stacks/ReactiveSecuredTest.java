package dev.ratelimit.web.stacks;

import static org.springframework.security.config.Customizer.withDefaults;

import org.springframework.context.annotation.Bean;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.web.server.SecurityWebFilterChain;
import reactor.core.publisher.Mono;

class ReactiveSecuredTest extends SecuredBehaviour {

    ReactiveSecuredTest() {
        super(Stack.REACTIVE, Security.class);
    }

    static class Security {

        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.authorizeExchange(paths -> paths.pathMatchers("/private/**")
                            .authenticated()
                            .pathMatchers("/forbidden")
                            .denyAll()
                            .anyExchange()
                            .permitAll())
                    .csrf(csrf -> csrf.disable())
                    .cors(cors -> cors.configurationSource(request -> cors()))
                    .httpBasic(withDefaults())
                    .formLogin(withDefaults())
                    .oauth2ResourceServer(server ->
                            server.jwt(jwt -> jwt.jwtDecoder(token -> Mono.fromSupplier(() -> decode(token)))))
                    .build();
        }

        @Bean
        MapReactiveUserDetailsService userDetails() {
            return new MapReactiveUserDetailsService(users());
        }
    }
}
