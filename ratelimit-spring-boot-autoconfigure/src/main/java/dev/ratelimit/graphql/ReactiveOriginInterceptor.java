package dev.ratelimit.graphql;

import dev.ratelimit.aop.CallOrigin;
import dev.ratelimit.aop.ReactiveRequest;
import dev.ratelimit.security.Identities;
import dev.ratelimit.security.ReactiveSecurity;
import org.springframework.core.Ordered;
import org.springframework.graphql.server.WebGraphQlInterceptor;
import org.springframework.graphql.server.WebGraphQlRequest;
import org.springframework.graphql.server.WebGraphQlResponse;
import reactor.core.publisher.Mono;

/** Finds a WebFlux request's caller beforehand, for the fields that return a plain value and so cannot subscribe. */
final class ReactiveOriginInterceptor implements WebGraphQlInterceptor, Ordered {

    @Override
    public Mono<WebGraphQlResponse> intercept(WebGraphQlRequest request, Chain chain) {
        return Mono.deferContextual(context -> {
            ReactiveRequest current = context.getOrDefault(ReactiveRequest.class, null);
            if (current == null) {
                return chain.next(request);
            }
            return current.identify()
                    .then(ReactiveSecurity.context().mapNotNull(Identities::of).singleOptional())
                    .map(user -> CallOrigin.of(current).signedInAs(user.orElse(null)))
                    .flatMap(origin ->
                            chain.next(request).contextWrite(downstream -> downstream.put(CallOrigin.class, origin)));
        });
    }

    /** Last, because another interceptor may authenticate a socket's first message. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}
