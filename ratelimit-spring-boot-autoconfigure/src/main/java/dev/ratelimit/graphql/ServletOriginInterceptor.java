package dev.ratelimit.graphql;

import dev.ratelimit.aop.CallOrigin;
import dev.ratelimit.aop.CurrentRequest;
import dev.ratelimit.aop.CurrentRequestProvider;
import org.springframework.core.Ordered;
import org.springframework.graphql.server.WebGraphQlInterceptor;
import org.springframework.graphql.server.WebGraphQlRequest;
import org.springframework.graphql.server.WebGraphQlResponse;
import reactor.core.publisher.Mono;

/** Puts a servlet request's caller, or a socket's, in the context that Spring gives to every field. */
final class ServletOriginInterceptor implements WebGraphQlInterceptor, Ordered {

    private final CurrentRequestProvider requests;

    ServletOriginInterceptor(CurrentRequestProvider requests) {
        this.requests = requests;
    }

    @Override
    public Mono<WebGraphQlResponse> intercept(WebGraphQlRequest request, Chain chain) {
        CurrentRequest current = requests.current();
        Object origin = current != null
                ? CallOrigin.of(current)
                : request.getAttributes().get(CallOrigin.SESSION_ATTRIBUTE);
        return origin == null
                ? chain.next(request)
                : chain.next(request).contextWrite(context -> context.put(CallOrigin.class, origin));
    }

    /** First, because another interceptor may leave the request's thread. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
