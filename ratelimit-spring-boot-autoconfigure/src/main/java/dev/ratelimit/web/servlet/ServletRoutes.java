package dev.ratelimit.web.servlet;

import dev.ratelimit.engine.Policy;
import dev.ratelimit.web.Routes;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ClassUtils;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.UriUtils;
import org.springframework.web.util.UrlPathHelper;

/** Finds the policies for a servlet request, by the path that Spring MVC, or whichever servlet takes it, will see. */
final class ServletRoutes {

    private final Routes routes;

    private final boolean antStyle;

    /** For each of the application's servlets, whether it is other than Spring MVC's. */
    private final Map<String, Boolean> foreign = new ConcurrentHashMap<>();

    /** With {@code antStyle}, Spring MVC matches a decoded path from which doubled slashes are gone. */
    ServletRoutes(Routes routes, boolean antStyle) {
        this.routes = routes;

        this.antStyle = antStyle;
    }

    List<Policy> match(HttpServletRequest request, BooleanSupplier mayBeExempt) {

        PathContainer path;
        try {
            path = path(request);
        } catch (IllegalArgumentException malformed) {
            // It will reach no handler, and the answer is the application's to give.
            return List.of();
        }
        return routes.match(request.getMethod(), path, mayBeExempt);
    }

    private PathContainer path(HttpServletRequest request) {
        if (isForAnotherServlet(request)) {
            return decoded(request.getServletPath() + Objects.requireNonNullElse(request.getPathInfo(), ""));
        }
        return antStyle
                ? decoded(UrlPathHelper.defaultInstance.getLookupPathForRequest(request))
                : ServletRequestPathUtils.parse(request).pathWithinApplication();
    }

    private static PathContainer decoded(String path) {
        return PathContainer.parsePath(
                UriUtils.encodePath(path, StandardCharsets.UTF_8).replace(";", "%3B"));
    }

    private boolean isForAnotherServlet(HttpServletRequest request) {
        String name = Objects.requireNonNullElse(request.getHttpServletMapping().getServletName(), "");
        Boolean known = foreign.get(name);
        return known != null
                ? known
                : foreign.computeIfAbsent(name, servlet -> isForeign(servlet, request.getServletContext()));
    }

    private static boolean isForeign(String servlet, ServletContext context) {
        // MockMvc's has no name.
        ServletRegistration registration = servlet.isEmpty() ? null : context.getServletRegistration(servlet);
        return registration != null
                && ClassUtils.isPresent(registration.getClassName(), context.getClassLoader())
                && !DispatcherServlet.class.isAssignableFrom(
                        ClassUtils.resolveClassName(registration.getClassName(), context.getClassLoader()));
    }
}
