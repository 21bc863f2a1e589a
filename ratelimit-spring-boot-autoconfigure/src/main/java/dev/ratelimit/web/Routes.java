package dev.ratelimit.web;

import dev.ratelimit.rule.Rule;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * Finds the rules for a request, with the patterns and parser that Spring matches handlers by. A tree of the patterns'
 * leading literal segments picks the few worth trying, so the number of policies hardly matters.
 */
public final class Routes {

    private static final Pattern LITERAL = Pattern.compile("[^*?{}]+");
    private static final Comparator<Candidate> AS_DECLARED = Comparator.comparingInt(Candidate::order);

    private final Node root = new Node();
    private final List<PathPattern> exempt;

    /** Requests at or below the {@code exemptPaths} are limited only by patterns that spell out such a path, or {@code /actuator}. */
    public Routes(List<Route> routes, List<String> exemptPaths, PathPatternParser parser) {
        exempt = exemptPaths.stream().map(path -> parser.parse(path + "/**")).toList();
        for (int order = 0; order < routes.size(); order++) {
            Route route = routes.get(order);
            List<PathPattern> excluded =
                    route.excludePaths().stream().map(parser::parse).toList();
            for (String path : route.paths()) {
                boolean deliberate = Stream.concat(Stream.of("/actuator"), exemptPaths.stream())
                        .anyMatch(each -> (path + "/").startsWith(each + "/"));
                nodeFor(path).candidates.add(new Candidate(order, route, parser.parse(path), excluded, deliberate));
            }
        }
        exemptPaths.forEach(path -> nodeFor(path).mayBeExempt = true);
    }

    private Node nodeFor(String pattern) {
        Node node = root;
        for (String segment : StringUtils.tokenizeToStringArray(pattern, "/", false, true)) {
            if (!LITERAL.matcher(segment).matches()) {
                break;
            }
            node = node.children.computeIfAbsent(segment.toLowerCase(Locale.ROOT), name -> new Node());
        }
        return node;
    }

    public boolean isEmpty() {
        return root.candidates.isEmpty() && root.children.values().stream().allMatch(Node::isEmpty);
    }

    /** In the order that they were declared. */
    public List<Rule> match(String method, PathContainer path) {
        List<Candidate> found = new ArrayList<>(4);
        Node node = root;
        node.collect(method, path, found);
        boolean mayBeExempt = false;
        for (PathContainer.Element element : path.elements()) {
            if (element instanceof PathContainer.PathSegment segment) {
                node = node.children.get(segment.valueToMatch().toLowerCase(Locale.ROOT));
                if (node == null) {
                    break;
                }
                node.collect(method, path, found);
                mayBeExempt |= node.mayBeExempt;
            }
        }
        if (mayBeExempt && matchesAny(exempt, path)) {
            found.removeIf(candidate -> !candidate.deliberate);
        }
        found.sort(AS_DECLARED);
        List<Rule> rules = new ArrayList<>(found.size());
        for (int i = 0; i < found.size(); i++) {
            if (i == 0 || found.get(i).order != found.get(i - 1).order) {
                rules.add(found.get(i).route.rule());
            }
        }
        return rules;
    }

    private static boolean matchesAny(List<PathPattern> patterns, PathContainer path) {
        for (int i = 0; i < patterns.size(); i++) {
            if (patterns.get(i).matches(path)) {
                return true;
            }
        }
        return false;
    }

    private record Candidate(
            int order, Route route, PathPattern pattern, List<PathPattern> excluded, boolean deliberate) {}

    private static final class Node {

        final Map<String, Node> children = new HashMap<>();
        final List<Candidate> candidates = new ArrayList<>();
        boolean mayBeExempt;

        void collect(String method, PathContainer path, List<Candidate> found) {
            for (int i = 0; i < candidates.size(); i++) {
                Candidate each = candidates.get(i);
                if (each.route.covers(method) && each.pattern.matches(path) && !matchesAny(each.excluded, path)) {
                    found.add(each);
                }
            }
        }

        boolean isEmpty() {
            return candidates.isEmpty() && children.values().stream().allMatch(Node::isEmpty);
        }
    }
}
