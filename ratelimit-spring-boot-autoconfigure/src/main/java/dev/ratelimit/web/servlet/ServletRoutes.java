package dev.ratelimit.web.servlet;

import dev.ratelimit.rule.Rule;
import dev.ratelimit.web.Routes;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.springframework.http.server.PathContainer;
import org.springframework.web.cors.CorsUtils;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.UriUtils;
import org.springframework.web.util.UrlPathHelper;

/** Finds the rules for a servlet request, by the path that Spring MVC will match. */
public final class ServletRoutes {

    private final Routes routes;
    private final boolean empty;
    private final boolean antStyle;

    /** With {@code antStyle}, Spring MVC matches a decoded path from which doubled slashes are gone. */
    public ServletRoutes(Routes routes, boolean antStyle) {
        this.routes = routes;
        this.empty = routes.isEmpty();
        this.antStyle = antStyle;
    }

    List<Rule> match(HttpServletRequest request) {
        if (empty || CorsUtils.isPreFlightRequest(request)) {
            return List.of();
        }
        PathContainer path;
        try {
            path = path(request);
        } catch (IllegalArgumentException malformed) {
            // It will reach no handler, and the answer is the application's to give.
            return List.of();
        }
        return routes.match(request.getMethod(), path);
    }

    private PathContainer path(HttpServletRequest request) {
        if (antStyle) {
            String decoded = UrlPathHelper.defaultInstance.getLookupPathForRequest(request);
            return PathContainer.parsePath(UriUtils.encodePath(decoded, StandardCharsets.UTF_8));
        }
        return ServletRequestPathUtils.parse(request).pathWithinApplication();
    }
}
