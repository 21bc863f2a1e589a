package dev.ratelimit.web;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.engine.Caller;
import dev.ratelimit.engine.Claim;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.RequestFacts;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.Exchange;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.store.Key;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * A request that may carry a password must be refused before the password is checked, when nobody knows yet who it is
 * from. So it is charged on a guess: as the user that its session or its credentials were last seen to be, else as its
 * address. Someone always pays, so no guess is free; and a right guess needs no second call to the store.
 */
public final class PasswordAttempts {

    private static final String AUTHORIZATION = "Authorization";
    private static final int MAX_REMEMBERED = 50_000;

    /** By a digest of the header, salted so that it is of no use outside this process. */
    private final Cache<Key, Identity> recognised = forgettingAfter(Duration.ofHours(1));

    private final String salt = UUID.randomUUID().toString();

    /** How many requests from each address are being authenticated, and may yet turn out to be a user's. */
    private final Map<String, Integer> unresolved = new ConcurrentHashMap<>();

    /** The addresses that have just had a charge given back, which a refusal on its way may not have seen. */
    private final Cache<String, Boolean> justFreed = forgettingAfter(Duration.ofSeconds(1));

    static <K, V> Cache<K, V> forgettingAfter(Duration time) {
        return Caffeine.newBuilder()
                .maximumSize(MAX_REMEMBERED)
                .expireAfterWrite(time)
                .executor(Runnable::run)
                .build();
    }

    /** Whether it has credentials other than a bearer token, such as Basic or Digest. */
    public static boolean isInHeaderOf(RequestFacts request) {
        String credentials = request.header(AUTHORIZATION);
        return credentials != null && !StringUtils.startsWithIgnoreCase(credentials, "Bearer");
    }

    /** Starts an attempt by a request whose session says that it is from {@code signedIn}. */
    public Attempt begin(Exchange exchange, @Nullable Identity signedIn) {
        return new Attempt(exchange, credentials(exchange), signedIn);
    }

    @Nullable
    Key credentials(RequestFacts request) {
        String credentials = request.header(AUTHORIZATION);
        return credentials == null ? null : Key.of('p', salt + credentials);
    }

    /** One such request, from its charge until it is known who sent it. */
    public final class Attempt {

        private final Exchange exchange;
        private final @Nullable Key credentials;
        private final @Nullable Identity signedIn;
        private final @Nullable Identity guess;

        /** Whether it is among the {@link #unresolved}. */
        private final AtomicBoolean pending = new AtomicBoolean();

        private Attempt(Exchange exchange, @Nullable Key credentials, @Nullable Identity signedIn) {
            Identity known = credentials == null ? null : recognised.getIfPresent(credentials);
            this.exchange = exchange;
            this.credentials = credentials;
            this.signedIn = signedIn;
            // The header may be one that a proxy asks of everyone.
            this.guess = signedIn != null ? signedIn : known;
        }

        /** Blocks, as {@code Ledger.admitProvisionally} does. */
        public Verdict charge(List<Rule> rules) {
            Scope scope = new Scope(exchange, () -> guess);
            if (!borrowsAddress()) {
                return exchange.ledger().admitProvisionally(rules, scope, claim -> false);
            }
            setPending(true);
            Verdict verdict = exchange.ledger().admitProvisionally(rules, scope, this::isContested);
            setPending(verdict.allowed());
            return verdict;
        }

        /** Whether its address pays for what may turn out to be a user's request. */
        private boolean borrowsAddress() {
            return guess == null && credentials != null;
        }

        /** Users who share an address must not refuse each other with charges that are about to be given back. */
        private boolean isContested(Claim refused) {
            setPending(false);
            return refused.caller().kind() == Caller.Kind.ADDRESS
                    && (unresolved.containsKey(exchange.ip()) || justFreed.getIfPresent(exchange.ip()) != null);
        }

        private void setPending(boolean now) {
            if (pending.getAndSet(now) != now) {
                unresolved.merge(
                        exchange.ip(), now ? 1 : -1, (count, change) -> count + change == 0 ? null : count + change);
            }
        }

        /** Notes who authentication found it to be from, if anyone. */
        public void resolve(@Nullable Identity identity) {
            if (credentials != null && identity == null) {
                recognised.invalidate(credentials);
            } else if (credentials != null && identity != null && !isFromSession(identity)) {
                recognised.put(credentials, identity);
                if (borrowsAddress()) {
                    justFreed.put(exchange.ip(), true);
                }
            }
            setPending(false);
        }

        private boolean isFromSession(Identity identity) {
            return signedIn != null && signedIn.name().equals(identity.name());
        }

        /** It was refused or failed, and says nothing of its credentials. */
        public void abandon() {
            setPending(false);
        }
    }
}
