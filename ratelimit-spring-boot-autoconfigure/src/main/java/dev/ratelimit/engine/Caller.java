package dev.ratelimit.engine;

import dev.ratelimit.store.Key;
import java.util.List;
import java.util.StringJoiner;

/**
 * Who is counted.
 *
 * @param text the key as it was given, for events and operators; it never reaches a store, a log or a metric
 */
public record Caller(Kind kind, String text, Key key) {

    /** The one caller of a policy keyed by {@code global}. */
    public static final Caller EVERYONE = of(Kind.NAME, "global");

    /** Stands in for the address outside a request. */
    public static final Caller NOWHERE = of(Kind.ADDRESS, "no address");

    /** Addresses and composites have namespaces of their own, so that no text can name their buckets. */
    public enum Kind {
        ADDRESS('a'),
        /** A user's name or a route: text that is safe to show. */
        NAME('t'),
        /** Any other text, which may be a secret. */
        TEXT('t'),
        COMPOSITE('c');

        private final char namespace;

        Kind(char namespace) {
            this.namespace = namespace;
        }
    }

    public static Caller of(Kind kind, String text) {
        return new Caller(kind, text, Key.of(kind.namespace, text));
    }

    public static Caller of(List<Caller> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        StringJoiner text = new StringJoiner(", ");
        StringBuilder digests = new StringBuilder();
        for (Caller part : parts) {
            text.add(part.text);
            digests.append(part.key);
        }
        return new Caller(Kind.COMPOSITE, text.toString(), Key.of(Kind.COMPOSITE.namespace, digests.toString()));
    }

    @Override
    public String toString() {
        return key.toString();
    }
}
