package dev.ratelimit.config;

import dev.ratelimit.rule.Rule;
import dev.ratelimit.web.Route;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Reads which requests the filter applies a declaration to. */
final class RouteReader {

    private static final Set<String> METHODS =
            Set.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY");
    private static final Pattern LINE_END = Pattern.compile("\\R");

    private RouteReader() {}

    /** Null if it has no paths. The web stack checks the patterns' syntax, with its own parser. */
    static @Nullable Route read(Declaration declared, Rule rule) {
        PolicyProperties written = declared.properties();
        if (written.paths() == null) {
            String cause = "It narrows paths, and there are none. Set paths, such as /**.";
            declared.refuseIf(written.methods() != null, "methods", Values.joined(written.methods()), cause);
            declared.refuseIf(
                    written.excludePaths() != null, "exclude-paths", Values.joined(written.excludePaths()), cause);
            return null;
        }
        List<String> paths = patterns(declared, "paths", written.paths());
        List<String> excluded = patterns(declared, "exclude-paths", written.excludePaths());
        declared.refuseIf(paths.isEmpty(), "paths", "", "It is empty. List patterns such as /api/**, or remove it.");
        declared.refuseIf(
                !paths.isEmpty() && (excluded.contains("/**") || excluded.containsAll(paths)),
                "exclude-paths",
                String.join(",", excluded),
                "It leaves none of the paths. Narrow it, or set mode to off.");
        return new Route(rule, paths, excluded, methods(declared));
    }

    private static List<String> patterns(Declaration declared, String property, @Nullable List<String> written) {
        List<String> patterns = new ArrayList<>();
        for (String pattern : items(written)) {
            declared.refuseIf(
                    pattern.contains("://") || pattern.matches("[A-Za-z]+\\s+/.*|.*\\s/.*|.*\\?.*=.*"),
                    property,
                    pattern,
                    "It is not one path. Leave out any host, method or query, and put commas between paths.");
            // As Spring MVC does for a mapping.
            patterns.add(pattern.startsWith("/") ? pattern : "/" + pattern);
        }
        return List.copyOf(patterns);
    }

    private static Set<String> methods(Declaration declared) {
        Set<String> methods = new LinkedHashSet<>();
        for (String item : items(declared.properties().methods())) {
            for (String method : StringUtils.tokenizeToStringArray(item, ", ")) {
                methods.add(method.toUpperCase(Locale.ROOT));
                declared.refuseIf(
                        !METHODS.contains(method.toUpperCase(Locale.ROOT)),
                        "methods",
                        method,
                        "It is not an HTTP method. Use one of " + new TreeSet<>(METHODS)
                                + ", or remove methods for all.");
            }
        }
        return methods;
    }

    /** A list's own items may hold commas and line ends too. Only commas before a slash count: a regex may have others. */
    private static List<String> items(@Nullable List<String> written) {
        return Stream.ofNullable(written)
                .flatMap(List::stream)
                .flatMap(LINE_END::splitAsStream)
                .flatMap(line -> Arrays.stream(line.split(",\\s*(?=/|$)")))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }
}
