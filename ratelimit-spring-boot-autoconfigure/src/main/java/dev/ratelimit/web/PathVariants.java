package dev.ratelimit.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.UriUtils;

/**
 * What a path may mean to another application.
 *
 * <p>Back ends disagree on what a path means: some resolve {@code ..} and some route on it, some take {@code %2F} for a
 * slash, some ignore a slash at the end. With any single reading, a client could pick a spelling that this misses and
 * the back end serves. So a path has all of these variants, and a policy applies if it matches one.
 */
public final class PathVariants {

    private static final Pattern UNUSUAL = Pattern.compile("[%;\\\\]|/[./]|./$");
    private static final Pattern DISGUISED_SLASH = Pattern.compile("%2[fF]|%5[cC]|\\\\");

    private PathVariants() {}

    /** Whether it has just one. */
    public static boolean isPlain(String path) {
        return !UNUSUAL.matcher(path).find();
    }

    /** Throws {@link IllegalArgumentException} if it has a malformed escape. */
    public static List<PathContainer> of(String path) {
        if (isPlain(path)) {
            return List.of(PathContainer.parsePath(path));
        }
        Set<String> variants = new LinkedHashSet<>();
        for (String spelling : List.of(path, DISGUISED_SLASH.matcher(path).replaceAll("/"))) {
            addNormalised(spelling, variants);
        }
        variants.add(path);
        return variants.stream().map(PathContainer::parsePath).toList();
    }

    private static void addNormalised(String path, Set<String> variants) {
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
        variants.add(normal);
        if (endsInSlash && !segments.isEmpty()) {
            variants.add(normal + "/");
        }
    }
}
