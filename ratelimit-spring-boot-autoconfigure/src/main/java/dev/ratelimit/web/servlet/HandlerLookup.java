package dev.ratelimit.web.servlet;

import dev.ratelimit.web.HandlerMatch;
import dev.ratelimit.web.Mappings;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.HandlerFunction;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

/** Asks Spring MVC, ahead of the dispatcher, what it would do with a request. */
final class HandlerLookup {

    record Match(HandlerMatch handler, @Nullable CorsConfiguration cors) {
        static final Match NONE = new Match(HandlerMatch.NONE, null);
    }

    private final SingletonSupplier<List<HandlerMapping>> mappings;

    HandlerLookup(ListableBeanFactory beans) {
        mappings = Mappings.of(HandlerMapping.class, beans);
    }

    /** The mapping of annotated controllers. Actuator's of the same type has a negative order. */
    Optional<RequestMappingHandlerMapping> controllers() {
        return mappings.obtain().stream()
                .filter(RequestMappingHandlerMapping.class::isInstance)
                .map(RequestMappingHandlerMapping.class::cast)
                .filter(mapping -> mapping.getOrder() >= 0)
                .findFirst();
    }

    Match find(HttpServletRequest original) {
        HttpServletRequest request = new DryRunRequest(original);
        try {
            ServletRequestPathUtils.parseAndCache(request);
            for (HandlerMapping mapping : mappings.obtain()) {
                HandlerExecutionChain chain = mapping.getHandler(request);
                if (chain != null) {
                    return new Match(fromAttributes(request, chain.getHandler()), cors(chain, request));
                }
            }
            return Match.NONE;
        } catch (Exception unsupported) {
            // A wrong method or media type: the dispatcher will answer it, and no handler will run.
            return Match.NONE;
        }
    }

    static HandlerMatch fromAttributes(HttpServletRequest request, Object handler) {
        return new HandlerMatch(
                handler,
                request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE),
                request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE));
    }

    /** Whether it is a controller method or function, rather than static resources or nothing. */
    static boolean isController(HandlerMatch match) {
        return match.handler() instanceof HandlerMethod || match.handler() instanceof HandlerFunction<?>;
    }

    private static @Nullable CorsConfiguration cors(HandlerExecutionChain chain, HttpServletRequest request) {
        for (Object interceptor : chain.getInterceptorList()) {
            if (interceptor instanceof CorsConfigurationSource source) {
                return source.getCorsConfiguration(request);
            }
        }
        return null;
    }

    /** Keeps what the mappings write away from the real request. */
    private static final class DryRunRequest extends HttpServletRequestWrapper {

        private final Map<String, @Nullable Object> attributes = new HashMap<>();

        DryRunRequest(HttpServletRequest request) {
            super(request);
        }

        @Override
        public @Nullable Object getAttribute(String name) {
            return attributes.containsKey(name) ? attributes.get(name) : super.getAttribute(name);
        }

        @Override
        public void setAttribute(String name, @Nullable Object value) {
            attributes.put(name, value);
        }

        @Override
        public void removeAttribute(String name) {
            attributes.put(name, null);
        }
    }
}
