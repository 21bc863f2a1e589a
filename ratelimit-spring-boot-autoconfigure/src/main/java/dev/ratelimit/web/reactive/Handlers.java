package dev.ratelimit.web.reactive;

import dev.ratelimit.web.Destination;
import dev.ratelimit.web.Mappings;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Asks WebFlux, ahead of the dispatcher, what it would do with a request. */
final class Handlers {

    /** Spring Cloud Gateway keeps its route's pattern and variables under names of its own. */
    private static final String GATEWAY = "org.springframework.cloud.gateway.support.ServerWebExchangeUtils.";

    private final SingletonSupplier<List<HandlerMapping>> mappings;

    Handlers(ListableBeanFactory beans) {
        mappings = Mappings.of(HandlerMapping.class, beans);
    }

    /** On the way, the mapping that takes it sets its CORS headers. */
    Mono<Destination> find(Rehearsal request) {
        return Flux.fromIterable(mappings.obtain())
                .concatMap(mapping -> mapping.getHandler(request))
                .next()
                .map(handler -> destination(request, handler))
                .defaultIfEmpty(Destination.NOWHERE)
                // A wrong method or media type: the dispatcher will answer it, and no handler will run.
                .onErrorReturn(Destination.NOWHERE);
    }

    /** From the attributes that a handler mapping leaves. */
    static Destination destination(ServerWebExchange exchange, @Nullable Object handler) {
        Map<String, Object> attributes = exchange.getAttributes();
        boolean routed = attributes.containsKey(GATEWAY + "gatewayRoute");
        return new Destination(
                handler,
                attributes.get(
                        routed
                                ? GATEWAY + "gatewayPredicateMatchedPathAttr"
                                : HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE),
                attributes.get(
                        routed ? GATEWAY + "uriTemplateVariables" : HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE));
    }
}
