package dev.ratelimit.aop;

import dev.ratelimit.expression.Purpose;
import dev.ratelimit.rule.Rule;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;

/**
 * What stands before one method.
 *
 * @param fallbacks the method to call instead, by the name of the policy that refuses
 */
public record Guard(Method method, List<Rule> rules, List<String> parameterNames, Map<String, Fallback> fallbacks) {

    boolean isReactive() {
        return Annotations.chargesAtSubscription(method);
    }

    /** Whether any of its expressions may ask who is calling. */
    boolean needsUser() {
        for (int i = 0; i < rules.size(); i++) {
            if (rules.get(i).mayNeedIdentity() || rules.get(i).expressions().containsKey(Purpose.REFUND_WHEN)) {
                return true;
            }
        }
        return false;
    }
}
