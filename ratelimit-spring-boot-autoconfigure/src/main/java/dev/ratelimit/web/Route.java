package dev.ratelimit.web;

import dev.ratelimit.rule.Rule;
import java.util.List;
import java.util.Set;

/**
 * The requests that the filter applies a rule to.
 *
 * @param methods in upper case; none means all
 */
public record Route(Rule rule, List<String> paths, List<String> excludePaths, Set<String> methods) {

    /** {@code HEAD} reaches {@code GET} handlers. */
    boolean covers(String method) {
        return methods.isEmpty() || methods.contains(method) || (method.equals("HEAD") && methods.contains("GET"));
    }
}
