package dev.ratelimit.actuate;

import dev.ratelimit.key.ClientKey;

/** How operators see a key. Addresses and users' names are shown; any other text may be a secret, and is masked. */
final class KeyLabels {

    static final String ID = "id:";
    static final String MASK = "••••";

    /** Four characters tell API keys apart, and give away little of a key this long. */
    private static final int SHORTEST_HINTED = 20;

    private KeyLabels() {}

    static String id(ClientKey key) {
        return ID + key.digest();
    }

    static String label(ClientKey key) {
        String text = key.abbreviated().text();
        return switch (key.kind()) {
            case ADDRESS, NAME -> text;
            case TEXT ->
                key.isPlain() && text.codePointCount(0, text.length()) >= SHORTEST_HINTED
                        ? MASK + text.substring(text.offsetByCodePoints(text.length(), -4))
                        : MASK;
            case COMPOSITE, DIGEST -> MASK;
        };
    }
}
