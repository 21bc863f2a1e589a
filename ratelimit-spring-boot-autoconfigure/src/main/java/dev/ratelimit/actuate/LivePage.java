package dev.ratelimit.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.util.MimeType;

/**
 * The page's files. It asks for them at its own address, as {@code ?file=page.js}, so they follow any base path, proxy
 * and security policy, and none is inline for an application's content security policy to forbid.
 */
final class LivePage {

    static final String HTML = "text/html;charset=UTF-8";

    private static final Pattern IMPORT = Pattern.compile("(?m)^import \\{[^}]*} from '\\./([a-z-]+\\.js)';$");

    private LivePage() {}

    static WebEndpointResponse<Object> file(String name) {
        return switch (name) {
            case "page.html" -> found(resource(name), HTML);
            case "page.css" -> found(resource(name), "text/css;charset=UTF-8");
            case "page.js" ->
                found(
                        new ByteArrayResource(withImports(name, new HashSet<>()).getBytes(UTF_8)),
                        "text/javascript;charset=UTF-8");
            default -> new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
        };
    }

    /**
     * A module with each import replaced, once, by the module that it names. A browser could not follow the imports,
     * since they cannot be relative to a query. So the modules share one scope, and their top-level names must differ.
     */
    private static String withImports(String module, Set<String> included) {
        if (!included.add(module)) {
            return "";
        }
        try {
            return IMPORT.matcher(resource(module).getContentAsString(UTF_8))
                    .replaceAll(imported -> Matcher.quoteReplacement(withImports(imported.group(1), included)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Resource resource(String name) {
        return new ClassPathResource("page/" + name, LivePage.class);
    }

    private static WebEndpointResponse<Object> found(Resource content, String type) {
        return new WebEndpointResponse<>(content, MimeType.valueOf(type));
    }
}
