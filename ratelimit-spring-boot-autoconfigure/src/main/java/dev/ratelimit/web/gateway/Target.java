package dev.ratelimit.web.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriUtils;

/**
 * The path and query that a client asked for.
 *
 * <p>Back ends disagree on what a path means: some resolve {@code ..} and some route on it, some take {@code %2F} for a
 * slash, some ignore a slash at the end. With any single reading, a client could pick a spelling that this misses and
 * the back end serves. So a path has all of these readings, and a policy applies if it matches one.
 */
record Target(List<PathContainer> readings, String query) {

    private static final Pattern PARTS = Pattern.compile("(/[^?#]*|\\*?)(?:\\?([^#]*))?(?:#.*)?", Pattern.DOTALL);
    private static final Pattern UNUSUAL = Pattern.compile("[%;\\\\]|/[./]|./$");
    private static final Pattern DISGUISED_SLASH = Pattern.compile("%2[fF]|%5[cC]|\\\\");

    /** Throws {@link IllegalArgumentException} if it is not a path, or has a malformed escape. */
    static Target parse(String sent) {
        // Servers hand over a header's bytes one to a character.
        Matcher parts = PARTS.matcher(new String(sent.getBytes(ISO_8859_1), UTF_8));
        if (!parts.matches()) {
            throw new IllegalArgumentException("Not a path");
        }
        String path = parts.group(1).startsWith("/") ? parts.group(1) : "/";
        return new Target(readings(path), parts.group(2) == null ? "" : parts.group(2));
    }

    private static List<PathContainer> readings(String path) {
        if (!UNUSUAL.matcher(path).find()) {
            return List.of(PathContainer.parsePath(path));
        }
        Set<String> readings = new LinkedHashSet<>();
        for (String spelling : List.of(path, DISGUISED_SLASH.matcher(path).replaceAll("/"))) {
            addNormalised(spelling, readings);
        }
        readings.add(path);
        return readings.stream().map(PathContainer::parsePath).toList();
    }

    private static void addNormalised(String path, Set<String> readings) {
        Deque<String> segments = new ArrayDeque<>();
        boolean endsInSlash = false;
        for (PathContainer.Element element : PathContainer.parsePath(path).elements()) {
            String name = element instanceof PathContainer.PathSegment segment ? segment.valueToMatch() : "";
            endsInSlash = name.isEmpty() || name.equals(".") || name.equals("..");
            if (name.equals("..")) {
                segments.pollLast();
            } else if (!endsInSlash) {
                segments.add(UriUtils.encode(name, UTF_8));
            }
        }
        String normal = "/" + String.join("/", segments);
        readings.add(normal);
        if (endsInSlash && !segments.isEmpty()) {
            readings.add(normal + "/");
        }
    }

    /** The first value of a query parameter. As in a servlet container, a malformed pair is passed over. */
    @Nullable
    String param(String name) {
        for (String pair : StringUtils.delimitedListToStringArray(query, "&")) {
            String[] sides = pair.split("=", 2);
            if (name.equals(decoded(sides[0]))) {
                String value = sides.length == 1 ? "" : decoded(sides[1]);
                if (value != null) {
                    return value;
                }
            }
        }
        return null;
    }

    private static @Nullable String decoded(String text) {
        try {
            return URLDecoder.decode(text, UTF_8);
        } catch (IllegalArgumentException malformed) {
            return null;
        }
    }
}
