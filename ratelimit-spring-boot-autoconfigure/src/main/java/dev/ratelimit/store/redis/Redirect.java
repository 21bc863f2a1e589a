package dev.ratelimit.store.redis;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A cluster's answer that a slot's keys are elsewhere. The script has not run, so it is safe to send again.
 *
 * @param permanent whether the slot has moved, rather than being on its way
 */
record Redirect(boolean permanent, NodeAddress to) {

    private static final Pattern FORM = Pattern.compile("(MOVED|ASK) \\d+ (.*):(\\d+)");

    static @Nullable Redirect in(Throwable failure, String ownHost) {
        Matcher parts = FORM.matcher(FailureMessages.describe(failure));
        return parts.matches()
                ? new Redirect(
                        parts.group(1).equals("MOVED"),
                        NodeAddress.in(List.of(parts.group(2), parts.group(3)), ownHost))
                : null;
    }

    /** Whether a call's keys lie on both sides of a move. The script has not run then either. */
    static boolean straddles(Throwable failure) {
        return FailureMessages.describe(failure).startsWith("TRYAGAIN");
    }

    /** Whether a move explains it, so that it says nothing against the node. */
    static boolean explains(Throwable failure) {
        String message = FailureMessages.describe(failure);
        // The last is what a script is told when it deletes a key in a moving slot and then touches it again.
        return FORM.matcher(message).matches() || straddles(failure) || message.contains("a non local key");
    }
}
