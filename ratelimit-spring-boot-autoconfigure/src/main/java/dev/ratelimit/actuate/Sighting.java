package dev.ratelimit.actuate;

import dev.ratelimit.engine.Caller;
import dev.ratelimit.store.Key;

/**
 * A caller as operators may see it, small enough to keep.
 *
 * @param whole whether the caller's text is all there; it is not if it was long, or if only its id is known
 */
record Sighting(Caller caller, boolean whole) {

    static final String ID = "id:";
    static final String MASK = "••••";

    private static final int LONGEST_TEXT = 128;

    /** Four characters tell API keys apart, and give away little of one this long. */
    private static final int SHORTEST_HINTED = 20;

    static Sighting of(Caller caller) {
        if (caller.text().length() <= LONGEST_TEXT) {
            return new Sighting(caller, true);
        }
        return new Sighting(new Caller(caller.kind(), caller.text().substring(0, LONGEST_TEXT), caller.key()), false);
    }

    static Sighting unknown(Key key) {
        return new Sighting(new Caller(Caller.Kind.TEXT, "", key), false);
    }

    Key key() {
        return caller.key();
    }

    String id() {
        return ID + key();
    }

    String label() {
        String text = caller.text();
        return switch (caller.kind()) {
            case ADDRESS, NAME -> whole ? text : text + "…";
            case TEXT ->
                whole && text.codePointCount(0, text.length()) >= SHORTEST_HINTED
                        ? MASK + text.substring(text.offsetByCodePoints(text.length(), -4))
                        : MASK;
            case COMPOSITE -> MASK;
        };
    }
}
