package dev.ratelimit.actuate;

import java.util.Map;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.MimeType;

/**
 * The page's files. It asks for them at its own address, as {@code ?file=page.js}, so they follow any base path, proxy
 * and security policy, and none is inline for an application's content security policy to forbid.
 */
final class LivePage {

    static final String HTML = "text/html;charset=UTF-8";

    private static final Map<String, String> TYPES =
            Map.of("page.html", HTML, "page.css", "text/css;charset=UTF-8", "page.js", "text/javascript;charset=UTF-8");

    private LivePage() {}

    static WebEndpointResponse<Object> file(String name) {
        String type = TYPES.get(name);
        return type == null
                ? new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND)
                : new WebEndpointResponse<>(new ClassPathResource(name, LivePage.class), MimeType.valueOf(type));
    }
}
