package dev.ratelimit.web;

import dev.ratelimit.rule.Rule;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rules that one request has matched, and the stage at which each is due. */
public final class MatchedRules {

    private List<Rule> matched = List.of();
    private List<Rule> deferred = List.of();

    /**
     * Takes the first match, and returns the rules that are due before authentication. Unless the application is
     * {@code secured}, they all go in one stage, and so in one call to the store.
     */
    public List<Rule> early(List<Rule> rules, boolean secured) {
        matched = rules;
        int waiting = 0;
        for (int i = 0; i < rules.size(); i++) {
            waiting += rules.get(i).mayNeedIdentity() ? 1 : 0;
        }
        if (waiting == 0) {
            return rules;
        }
        if (waiting == rules.size() || !secured) {
            deferred = rules;
            return List.of();
        }
        List<Rule> early = new ArrayList<>(rules.size() - waiting);
        deferred = new ArrayList<>(waiting);
        rules.forEach(rule -> (rule.mayNeedIdentity() ? deferred : early).add(rule));
        return early;
    }

    /** The rules that wait for authentication. */
    public List<Rule> deferred() {
        return deferred;
    }

    /** Takes a later match, defers its new rules too, and tells whether there were any. */
    public boolean defer(List<Rule> rules) {
        if (rules.isEmpty() || matched.containsAll(rules)) {
            return false;
        }
        List<Rule> fresh =
                rules.stream().filter(rule -> !matched.contains(rule)).toList();
        matched = Stream.concat(matched.stream(), fresh.stream()).toList();
        deferred = Stream.concat(deferred.stream(), fresh.stream()).toList();
        return true;
    }

    /** Takes a match from after authentication, and returns all that is still due. */
    public List<Rule> late(List<Rule> rules) {
        defer(rules);
        List<Rule> due = deferred;
        deferred = List.of();
        return due;
    }
}
