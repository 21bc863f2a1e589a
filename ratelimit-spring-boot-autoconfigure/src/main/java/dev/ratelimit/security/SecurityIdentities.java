package dev.ratelimit.security;

import dev.ratelimit.expression.Identities;
import dev.ratelimit.expression.Identity;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.security.oauth2.core.OAuth2AuthenticatedPrincipal;
import org.springframework.util.ClassUtils;

/** Reads the user from Spring Security. An anonymous token is not a user. */
public final class SecurityIdentities implements Identities {

    private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();
    private static final boolean OAUTH2 = ClassUtils.isPresent(
            "org.springframework.security.oauth2.core.ClaimAccessor", SecurityIdentities.class.getClassLoader());

    @Override
    public @Nullable Identity current() {
        return of(SecurityContextHolder.getContext());
    }

    @Override
    public @Nullable Identity of(@Nullable Object source) {
        Object held = source instanceof SecurityContext context ? context.getAuthentication() : source;
        if (!(held instanceof Authentication authentication)) {
            return Identities.NONE.of(held);
        }
        Object principal = authentication.getPrincipal();
        if (!TRUST.isAuthenticated(authentication) || principal == null || authentication.getName() == null) {
            return null;
        }
        return new Identity(authentication.getName(), principal, OAUTH2 ? Tokens.claims(principal) : Map.of());
    }

    /** Apart, so that it is loaded only with the OAuth 2 classes. */
    private static final class Tokens {
        static Map<String, Object> claims(Object principal) {
            if (principal instanceof ClaimAccessor token) {
                return token.getClaims();
            }
            return principal instanceof OAuth2AuthenticatedPrincipal user ? user.getAttributes() : Map.of();
        }
    }
}
