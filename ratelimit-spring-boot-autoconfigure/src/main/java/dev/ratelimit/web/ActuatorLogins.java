package dev.ratelimit.web;

import com.github.benmanes.caffeine.cache.Cache;
import dev.ratelimit.expression.RequestFacts;
import dev.ratelimit.key.KeyDigest;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Actuator's exemption from being a place to guess passwords for free. An address that has lately failed one
 * there loses the exemption, but only for passwords that are not known to be right.
 */
final class ActuatorLogins {

    private final PasswordAttempts passwords;
    private final Cache<KeyDigest, Boolean> accepted = PasswordAttempts.forgettingAfter(Duration.ofHours(1));
    private final Cache<String, Boolean> suspects = PasswordAttempts.forgettingAfter(Duration.ofHours(1));

    ActuatorLogins(PasswordAttempts passwords) {
        this.passwords = passwords;
    }

    /** Null if the request, which is for an exempt path, carries no password. */
    @Nullable
    Login begin(RequestFacts request) {
        KeyDigest credentials = PasswordAttempts.isInHeaderOf(request) ? passwords.credentials(request) : null;
        return credentials == null ? null : new Login(credentials, request.ip());
    }

    /** One request with a password. */
    final class Login {

        private final KeyDigest credentials;
        private final String ip;

        private Login(KeyDigest credentials, String ip) {
            this.credentials = credentials;
            this.ip = ip;
        }

        boolean isExempt() {
            return suspects.getIfPresent(ip) == null || accepted.getIfPresent(credentials) != null;
        }

        /** Notes whether authentication let the request through. */
        void ended(boolean passed) {
            if (passed) {
                accepted.put(credentials, true);
            } else {
                accepted.invalidate(credentials);
                suspects.put(ip, true);
            }
        }
    }
}
