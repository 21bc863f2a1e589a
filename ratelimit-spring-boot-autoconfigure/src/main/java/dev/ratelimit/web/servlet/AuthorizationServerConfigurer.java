package dev.ratelimit.web.servlet;

import org.springframework.context.ApplicationContext;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.web.access.intercept.AuthorizationFilter;
import org.springframework.util.ClassUtils;

/**
 * Spring Authorization Server answers from within Spring Security's filters, so the limiter's filter after them never
 * sees the client. This puts another just before the endpoints. Spring Security applies it to every chain, through
 * {@code spring.factories}.
 */
final class AuthorizationServerConfigurer extends AbstractHttpConfigurer<AuthorizationServerConfigurer, HttpSecurity> {

    private static final String TOKEN_ENDPOINT =
            "org.springframework.security.oauth2.server.authorization.web.OAuth2TokenEndpointFilter";

    @Override
    public void configure(HttpSecurity http) {
        ApplicationContext context = http.getSharedObject(ApplicationContext.class);
        if (context != null && ClassUtils.isPresent(TOKEN_ENDPOINT, context.getClassLoader())) {
            context.getBeanProvider(ServletLimiter.class)
                    .ifAvailable(limiter ->
                            http.addFilterAfter(new AfterAuthenticationFilter(limiter), AuthorizationFilter.class));
        }
    }
}
