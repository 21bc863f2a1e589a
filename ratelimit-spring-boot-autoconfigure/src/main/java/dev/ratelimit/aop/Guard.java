package dev.ratelimit.aop;

import dev.ratelimit.rule.Rule;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;

/**
 * What stands before one method.
 *
 * @param fallbacks the method to call instead, by the name of the policy that refuses
 */
public record Guard(Method method, List<Rule> rules, List<String> parameterNames, Map<String, Fallback> fallbacks) {}
