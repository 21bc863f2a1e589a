package dev.ratelimit.web.servlet;

import dev.ratelimit.web.Destination;
import dev.ratelimit.web.Mappings;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.HandlerFunction;
import org.springframework.web.util.ServletRequestPathUtils;

/** Asks Spring MVC, ahead of the dispatcher, what it would do with a request. */
final class Handlers {

    record Match(Destination destination, @Nullable CorsConfiguration cors) {
        static final Match NONE = new Match(Destination.NOWHERE, null);
    }

    private final SingletonSupplier<List<HandlerMapping>> mappings;

    Handlers(ListableBeanFactory beans) {
        mappings = Mappings.of(HandlerMapping.class, beans);
    }

    Match find(HttpServletRequest original) {
        HttpServletRequest request = new Scratch(original);
        try {
            ServletRequestPathUtils.parseAndCache(request);
            for (HandlerMapping mapping : mappings.obtain()) {
                HandlerExecutionChain chain = mapping.getHandler(request);
                if (chain != null) {
                    return new Match(destination(request, chain.getHandler()), cors(chain, request));
                }
            }
            return Match.NONE;
        } catch (Exception unsupported) {
            // A wrong method or media type: the dispatcher will answer it, and no handler will run.
            return Match.NONE;
        }
    }

    /** From the attributes that a handler mapping leaves. */
    static Destination destination(HttpServletRequest request, Object handler) {
        return new Destination(
                handler,
                request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE),
                request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE));
    }

    /** Whether it is a controller method or function, rather than static resources or nothing. */
    static boolean isController(Destination destination) {
        return destination.handler() instanceof HandlerMethod || destination.handler() instanceof HandlerFunction<?>;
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
    private static final class Scratch extends HttpServletRequestWrapper {

        private final Map<String, @Nullable Object> attributes = new HashMap<>();

        Scratch(HttpServletRequest request) {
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
