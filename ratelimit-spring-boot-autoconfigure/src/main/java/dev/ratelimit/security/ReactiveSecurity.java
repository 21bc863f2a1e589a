package dev.ratelimit.security;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.WebFilterChainProxy;
import org.springframework.security.web.server.header.HttpHeaderWriterWebFilter;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Spring Security's reactive side. Every method is safe to call without it. */
public final class ReactiveSecurity {

    private static final boolean CORE =
            Identities.isPresent("org.springframework.security.core.context.ReactiveSecurityContextHolder");
    private static final boolean WEB =
            Identities.isPresent("org.springframework.security.web.server.SecurityWebFilterChain");

    private ReactiveSecurity() {}

    /** The subscriber's security context, if it has one. */
    public static Mono<Object> context() {
        return CORE ? Present.context() : Mono.empty();
    }

    /** Whether its filters authenticate the application's requests. */
    public static boolean isActive(ListableBeanFactory beans) {
        return WEB && Present.isActive(beans);
    }

    /** The filters that it would run for a request. */
    public static Flux<WebFilter> filtersFor(ServerWebExchange exchange, ListableBeanFactory beans) {
        return WEB ? Present.filtersFor(exchange, beans) : Flux.empty();
    }

    /** Those of them that write its security headers. */
    public static Flux<WebFilter> headerFiltersFor(ServerWebExchange exchange, ListableBeanFactory beans) {
        return filtersFor(exchange, beans).filter(filter -> Present.writesHeaders(filter));
    }

    /** A class of its own, so that it is loaded only with Spring Security. */
    private static final class Present {

        static Mono<Object> context() {
            return ReactiveSecurityContextHolder.getContext().cast(Object.class);
        }

        static boolean writesHeaders(WebFilter filter) {
            return filter instanceof HttpHeaderWriterWebFilter;
        }

        static boolean isActive(ListableBeanFactory beans) {
            return beans.getBeanNamesForType(SecurityWebFilterChain.class).length > 0
                    || beans.getBeanNamesForType(WebFilterChainProxy.class).length > 0;
        }

        static Flux<WebFilter> filtersFor(ServerWebExchange exchange, ListableBeanFactory beans) {
            return Flux.fromStream(
                            beans.getBeanProvider(SecurityWebFilterChain.class).orderedStream())
                    .filterWhen(chain -> chain.matches(exchange))
                    .next()
                    .flatMapMany(SecurityWebFilterChain::getWebFilters);
        }
    }
}
