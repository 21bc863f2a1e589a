package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.policy.Limit;
import java.util.LinkedHashMap;
import java.util.Map;

/** Why a call was refused, for a trace or a log line. */
public final class RefusalDetails {

    private static final int LONGEST_TEXT = 100;

    private RefusalDetails() {}

    /** Empty unless the decision is a refusal by a policy. */
    public static Map<String, String> of(Decision decision) {
        PolicyCharge decisive = decision instanceof Reservation refusal && !refusal.allowed()
                ? PolicyCharge.decisive(refusal.figures())
                : null;
        return decisive == null ? Map.of() : of(decisive);
    }

    static Map<String, String> of(PolicyCharge refused) {
        Limit limit = refused.limit();
        Map<String, String> details = new LinkedHashMap<>();
        details.put("ratelimit.policy", refused.policy().name());
        details.put(
                "ratelimit.limit",
                limit.isBan() ? "ban" : refused.hasFigures() || limit.isAdaptive() ? limit.toString() : "unavailable");
        String plan = refused.policy().planOf(refused);
        if (!plan.isEmpty()) {
            details.put("ratelimit.plan", plan);
        }
        details.put("ratelimit.caller", refused.key().id());
        if (refused.policy().definition().showsKeys()) {
            details.put("ratelimit.key", printable(refused.key().text()));
        }
        return details;
    }

    /** Text from a caller, short and on one line. */
    public static String printable(String text) {
        return (text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "…" : text)
                .replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }
}
