package dev.ratelimit.actuate;

import dev.ratelimit.engine.Policy;
import dev.ratelimit.key.ClientKey;
import org.jspecify.annotations.Nullable;

/** How operators see a key. One that may be a secret is masked. */
final class KeyLabels {

    static final String MASK = "••••";

    /** Four characters tell API keys apart, and give away little of a key this long. */
    private static final int SHORTEST_HINTED = 20;

    private KeyLabels() {}

    static String label(ClientKey key, @Nullable Policy policy) {
        String text = key.abbreviated().text();
        if (key.isShown(policy != null && policy.definition().showsKeys())) {
            return text;
        }
        return key.isPlain() && text.codePointCount(0, text.length()) >= SHORTEST_HINTED
                ? MASK + text.substring(text.offsetByCodePoints(text.length(), -4))
                : MASK;
    }
}
