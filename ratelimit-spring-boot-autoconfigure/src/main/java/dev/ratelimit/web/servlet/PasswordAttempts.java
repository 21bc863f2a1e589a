package dev.ratelimit.web.servlet;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.engine.Caller;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.store.Key;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;

/**
 * A request that may carry a password must be refused before the password is checked, when nobody knows yet who it is
 * from. So it is charged on a guess: as the user that its session or its credentials were last seen to be, else as its
 * address. Someone always pays, so no guess is free; and a right guess needs no second call to the store.
 */
final class PasswordAttempts {

    private static final int MAX_REMEMBERED = 50_000;

    /** By a digest of the header, salted so that it is of no use outside this process. */
    private final Cache<Key, Identity> recognised = Caffeine.newBuilder()
            .maximumSize(MAX_REMEMBERED)
            .expireAfterWrite(Duration.ofHours(1))
            .executor(Runnable::run)
            .build();

    private final String salt = UUID.randomUUID().toString();

    /** How many requests from each address are being authenticated, and may yet turn out to be a user's. */
    private final Map<String, Integer> unresolved = new ConcurrentHashMap<>();

    /** The addresses that have just had a charge given back, which a refusal on its way may not have seen. */
    private final Cache<String, Boolean> justFreed = Caffeine.newBuilder()
            .maximumSize(MAX_REMEMBERED)
            .expireAfterWrite(Duration.ofMillis(100))
            .executor(Runnable::run)
            .build();

    /** Basic and Digest credentials, forms, and posts that only a filter could answer. */
    static boolean mayBeOne(ServletExchange exchange) {
        if (credentials(exchange) != null) {
            return true;
        }
        if (!exchange.method().equals("POST")) {
            return false;
        }
        String type = exchange.request().getContentType();
        return StringUtils.startsWithIgnoreCase(type, MediaType.APPLICATION_FORM_URLENCODED_VALUE)
                || !exchange.handler().isController();
    }

    private static @Nullable String credentials(ServletExchange exchange) {
        String header = exchange.header(HttpHeaders.AUTHORIZATION);
        return header == null || StringUtils.startsWithIgnoreCase(header.strip(), "Bearer") ? null : header;
    }

    Verdict charge(ServletExchange exchange) {
        Identity guess = guess(exchange);
        Scope scope = new Scope(exchange, () -> guess);
        if (guess != null || credentials(exchange) == null) {
            return exchange.ledger().admitProvisionally(exchange.passage.deferred, scope, claim -> false);
        }
        // Users who share an address must not refuse each other with charges that are about to be given back.
        String ip = exchange.ip();
        AtomicBoolean counted = new AtomicBoolean(true);
        Runnable resolve = () -> {
            if (counted.getAndSet(false)) {
                unresolved.computeIfPresent(ip, (address, count) -> count == 1 ? null : count - 1);
            }
        };
        exchange.passage.onResolved = resolve;
        unresolved.merge(ip, 1, Integer::sum);
        Verdict verdict = exchange.ledger().admitProvisionally(exchange.passage.deferred, scope, claim -> {
            resolve.run();
            return claim.caller().kind() == Caller.Kind.ADDRESS
                    && (unresolved.containsKey(ip) || justFreed.getIfPresent(ip) != null);
        });
        if (verdict.allowed() && !counted.getAndSet(true)) {
            unresolved.merge(ip, 1, Integer::sum);
        }
        return verdict;
    }

    private @Nullable Identity guess(ServletExchange exchange) {
        String credentials = credentials(exchange);
        Identity known = credentials == null ? null : recognised.getIfPresent(digest(credentials));
        return known != null ? known : exchange.sessionIdentity();
    }

    /** Notes who the request turned out to be. */
    void resolved(ServletExchange exchange, @Nullable Identity identity) {
        String credentials = credentials(exchange);
        if (credentials != null && identity != null) {
            if (recognised.asMap().put(digest(credentials), identity) == null
                    || unresolved.containsKey(exchange.ip())) {
                justFreed.put(exchange.ip(), true);
            }
        } else if (credentials != null) {
            recognised.invalidate(digest(credentials));
        }
    }

    private Key digest(String credentials) {
        return Key.of('p', salt + credentials);
    }
}
