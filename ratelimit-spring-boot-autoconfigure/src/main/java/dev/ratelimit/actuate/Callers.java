package dev.ratelimit.actuate;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.address.Address;
import dev.ratelimit.engine.Caller;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.Purpose;
import dev.ratelimit.override.Overrides;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.store.Key;
import org.jspecify.annotations.Nullable;

/** Works out which caller an operator means, and puts names to the digests in overrides where this instance can. */
final class Callers {

    private final Activity activity;
    private final int ipv6Prefix;

    /** Callers with overrides, who may have gone quiet. */
    private final Cache<Key, Sighting> remembered = Caffeine.newBuilder()
            .maximumSize(2L * Overrides.MAX_OVERRIDES)
            .executor(Runnable::run)
            .build();

    Callers(Activity activity, int ipv6Prefix) {
        this.activity = activity;
        this.ipv6Prefix = ipv6Prefix;
    }

    /** Refuses text that no request could be counted under, rather than change a caller who does not exist. */
    Sighting named(@Nullable Rule rule, String text) {
        if (text.startsWith(Sighting.ID)) {
            try {
                return known(rule, Key.parse(text.substring(Sighting.ID.length())));
            } catch (IllegalArgumentException notAnId) {
                // Then it is a key that begins like one.
            }
        }
        if (rule == null) {
            throw new IllegalArgumentException("This instance does not have the policy, so give the key's id.");
        }
        if (text.startsWith(Sighting.MASK)) {
            throw new IllegalArgumentException("That key is masked. Give the id that is listed with it.");
        }
        return Sighting.of(typed(rule, text));
    }

    private Caller typed(Rule rule, String text) {
        Expression key = requireNonNull(rule.expressions().get(Purpose.KEY));
        if (key.is("global") && !text.equals(Caller.EVERYONE.text())) {
            throw new IllegalArgumentException("This policy counts everyone together. Its only key is global.");
        }
        if (key.toString().startsWith("{") && key.toString().contains(",")) {
            throw new IllegalArgumentException("This policy's key has several parts. Give the caller's id.");
        }
        Address address = address(text.strip());
        // A missing user or API key is counted by address too, and neither looks like one.
        if (address != null && (key.uses("ip") || key.uses("client") || key.is("user") || key.is("apiKey"))) {
            return Caller.of(Caller.Kind.ADDRESS, address.client(ipv6Prefix));
        }
        if (key.is("ip")) {
            throw new IllegalArgumentException("This policy counts by address. Give one address, or a caller's id.");
        }
        return requireNonNull(rule.callerNamed(text, ipv6Prefix));
    }

    /** An IPv6 caller is shown as its network, and may be typed so. */
    private @Nullable Address address(String text) {
        String network = "/" + ipv6Prefix;
        boolean asShown = text.contains(":") && text.endsWith(network);
        Address address = Address.parse(asShown ? text.substring(0, text.length() - network.length()) : text);
        if (address == null && text.contains("/") && Address.parse(text.substring(0, text.indexOf('/'))) != null) {
            throw new IllegalArgumentException("That is a range, and a key is one caller. Give one address.");
        }
        return address;
    }

    Sighting known(@Nullable Rule rule, Key key) {
        Sighting seen = rule == null ? null : activity.of(rule.policy()).find(key);
        if (seen != null) {
            remember(seen);
            return seen;
        }
        Sighting earlier = remembered.getIfPresent(key);
        return earlier != null ? earlier : Sighting.unknown(key);
    }

    void remember(Sighting caller) {
        remembered.put(caller.key(), caller);
    }
}
