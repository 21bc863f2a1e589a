package dev.ratelimit.web.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.web.PathVariants;
import java.net.URLDecoder;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;

/**
 * The path and query that a client asked for.
 */
record RequestTarget(List<PathContainer> variants, String query) {

    private static final Pattern PARTS = Pattern.compile("(/[^?#]*|\\*?)(?:\\?([^#]*))?(?:#.*)?", Pattern.DOTALL);

    /** Throws {@link IllegalArgumentException} if it is not a path, or has a malformed escape. */
    static RequestTarget parse(String sent) {
        // Servers hand over a header's bytes one to a character.
        Matcher parts = PARTS.matcher(new String(sent.getBytes(ISO_8859_1), UTF_8));
        if (!parts.matches()) {
            throw new IllegalArgumentException("Not a path");
        }
        String path = parts.group(1).startsWith("/") ? parts.group(1) : "/";
        return new RequestTarget(PathVariants.of(path), parts.group(2) == null ? "" : parts.group(2));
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
