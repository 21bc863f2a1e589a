package dev.ratelimit.actuate;

import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import reactor.core.publisher.Mono;

/**
 * Keeps forms away from the endpoint under WebFlux. There the hidden-method filter can turn another site's form into a
 * DELETE, and the operation is not shown the form's fields, so it cannot tell.
 */
final class ReactiveFormGuard implements WebFilter {

    private final Supplier<PathPattern> endpoint;

    ReactiveFormGuard(Supplier<PathMappedEndpoints> endpoints) {
        this.endpoint = SingletonSupplier.of(() -> PathPatternParser.defaultInstance.parse(
                endpoints.get().getPath(EndpointId.of(RateLimitEndpoint.ID)) + "/**"));
    }

    /** The hidden-method filter may come before or after this one, so it goes by the content type. */
    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ServerHttpRequest request = exchange.getRequest();
        String type = request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE);
        if (type != null && endpoint.get().matches(request.getPath().pathWithinApplication()) && !isJson(type)) {
            exchange.getResponse().setStatusCode(HttpStatus.UNSUPPORTED_MEDIA_TYPE);
            return exchange.getResponse().setComplete();
        }
        return chain.filter(exchange);
    }

    private static boolean isJson(String type) {
        return StringUtils.endsWithIgnoreCase(type.split(";", 2)[0].strip(), "json");
    }
}
