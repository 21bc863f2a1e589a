package dev.ratelimit.expression;

import java.security.Principal;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Knows who is authenticated. */
public interface Identities {

    /** The session attribute in which Spring Security keeps who is signed in. */
    String SESSION_CONTEXT = "SPRING_SECURITY_CONTEXT";

    /** Without Spring Security, only a request can tell. */
    Identities NONE = new Identities() {
        @Override
        public @Nullable Identity current() {
            return null;
        }

        @Override
        public @Nullable Identity of(@Nullable Object source) {
            return source instanceof Principal principal && principal.getName() != null
                    ? new Identity(principal.getName(), principal, Map.of())
                    : null;
        }
    };

    /** The user of the calling thread. */
    @Nullable
    Identity current();

    /** The user that a principal or a security context stands for. */
    @Nullable
    Identity of(@Nullable Object source);
}
