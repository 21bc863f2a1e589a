package dev.ratelimit.web;

import com.github.benmanes.caffeine.cache.Cache;
import dev.ratelimit.expression.RequestFacts;
import dev.ratelimit.store.Key;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Actuator's exemption from being a place to guess passwords for free. An address that has lately failed one
 * there loses the exemption, but only for passwords that are not known to be right.
 */
public final class Probes {

    private final PasswordAttempts passwords;
    private final Cache<Key, Boolean> accepted = PasswordAttempts.forgettingAfter(Duration.ofHours(1));
    private final Cache<String, Boolean> suspects = PasswordAttempts.forgettingAfter(Duration.ofHours(1));

    public Probes(PasswordAttempts passwords) {
        this.passwords = passwords;
    }

    /** Null if the request, which is for an exempt path, carries no password. */
    public @Nullable Probe begin(RequestFacts request) {
        Key credentials = PasswordAttempts.isInHeaderOf(request) ? passwords.credentials(request) : null;
        return credentials == null ? null : new Probe(credentials, request.ip());
    }

    /** One request with a password. */
    public final class Probe {

        private final Key credentials;
        private final String ip;

        private Probe(Key credentials, String ip) {
            this.credentials = credentials;
            this.ip = ip;
        }

        public boolean isExempt() {
            return suspects.getIfPresent(ip) == null || accepted.getIfPresent(credentials) != null;
        }

        /** Authentication let it through. */
        public void passed() {
            accepted.put(credentials, true);
        }

        /** Authentication answered it. */
        public void failed() {
            accepted.invalidate(credentials);
            suspects.put(ip, true);
        }
    }
}
