package dev.ratelimit.web.servlet;

import jakarta.servlet.ServletException;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.web.servlet.AbstractFilterRegistrationBean;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.DefaultCorsProcessor;
import org.springframework.web.filter.CorsFilter;

/**
 * Gives a refusal the CORS headers that the application would have given the answer, which a browser needs to read it.
 * They come from filters, Spring Security or the dispatcher, none of which a refused request may have reached.
 */
final class RefusalCors {

    private final SingletonSupplier<List<CorsFilter>> filters;
    private final SecurityChain security;
    private final HandlerLookup handlers;

    RefusalCors(ListableBeanFactory beans, SecurityChain security, HandlerLookup handlers) {
        this.security = security;
        this.handlers = handlers;
        this.filters = SingletonSupplier.of(() -> corsFilters(Stream.concat(
                beans.getBeanProvider(CorsFilter.class).stream(),
                beans.getBeanProvider(AbstractFilterRegistrationBean.class).stream()
                        .filter(registration -> registration.isEnabled())
                        .map(registration -> (Object) registration.getFilter()))));
    }

    private static List<CorsFilter> corsFilters(Stream<?> filters) {
        return filters.filter(CorsFilter.class::isInstance)
                .map(CorsFilter.class::cast)
                .toList();
    }

    void apply(HttpServletRequest request, HttpServletResponse response) throws IOException {
        HttpServletResponse headersOnly = new HeadersOnly(response);
        List<CorsFilter> candidates = new ArrayList<>(filters.obtain());
        candidates.addAll(corsFilters(security.filtersFor(request).stream()));
        try {
            for (CorsFilter filter : candidates) {
                if (!isAllowed(response)) {
                    filter.doFilter(request, headersOnly, (passed, answer) -> {});
                }
            }
        } catch (ServletException e) {
            throw new IOException(e);
        }
        CorsConfiguration ofHandler =
                isAllowed(response) ? null : handlers.find(request).cors();
        if (ofHandler != null) {
            new DefaultCorsProcessor().processRequest(ofHandler, request, headersOnly);
        }
    }

    private static boolean isAllowed(HttpServletResponse response) {
        return response.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN);
    }

    /** For an origin that is not allowed, Spring would write a 403 over the refusal. */
    private static final class HeadersOnly extends HttpServletResponseWrapper {

        HeadersOnly(HttpServletResponse response) {
            super(response);
        }

        @Override
        public void setStatus(int status) {}

        @Override
        public void flushBuffer() {}

        @Override
        public ServletOutputStream getOutputStream() {
            return new DiscardedBody();
        }
    }
}
