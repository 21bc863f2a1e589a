package dev.ratelimit.web.reactive;

import dev.ratelimit.Refusal;
import dev.ratelimit.aop.ReactiveRequest;
import dev.ratelimit.web.HttpLimiter;
import java.util.Objects;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** The limiter's first WebFlux filter. It comes just before Spring Security's, and sees the request to its end. */
final class RateLimitWebFilter implements WebFilter, Ordered {

    static final int SECURITY_ORDER = -100;

    private final ReactiveLimiter limiter;
    private final HttpLimiter http;

    RateLimitWebFilter(ReactiveLimiter limiter) {
        this.limiter = limiter;
        this.http = limiter.http;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        if (limiter.managementContext(exchange) != null) {
            return chain.filter(exchange);
        }
        return Mono.deferContextual(context -> {
            RawRequest raw = context.getOrDefault(RawRequest.class, null);
            LimitedExchange request =
                    new LimitedExchange(limiter, exchange, raw != null ? raw : new RawRequest(exchange.getRequest()));
            ServerHttpResponse response = exchange.getResponse();
            return request.admit(HttpLimiter.Stage.BEFORE_AUTHENTICATION, exchange)
                    .flatMap(admitted -> admitted && http.awaitsIdentity(request)
                            ? request.admit(HttpLimiter.Stage.BEFORE_PASSWORD_CHECK, exchange)
                            : Mono.just(admitted))
                    .flatMap(admitted -> admitted ? proceed(request, chain) : Mono.empty())
                    .onErrorResume(failure -> answer(failure, request, exchange))
                    .doOnSuccess(none -> {
                        http.chainReturned(request);
                        complete(request, response);
                    })
                    .doOnError(failure -> {
                        // The slots need not wait for the status, which an exception handler has yet to choose.
                        if (!endEarly(request, response)) {
                            response.beforeCommit(() -> Mono.fromRunnable(() -> complete(request, response)));
                        }
                    })
                    .doOnCancel(() -> endEarly(request, response))
                    .contextWrite(downstream -> downstream.put(ReactiveRequest.class, request));
        });
    }

    private Mono<Void> proceed(LimitedExchange request, WebFilterChain chain) {
        ServerWebExchange exchange =
                http.awaitsLogin(request) ? new LoginDetector(request.exchange(), request) : request.exchange();
        if (!http.awaitsAnswer(request)) {
            return chain.filter(exchange);
        }
        AuthFailureResponse answer = new AuthFailureResponse(exchange, request);
        return chain.filter(exchange.mutate().response(answer).build())
                .onErrorResume(failure -> answer.ifAdmitted(() -> Mono.error(failure)))
                .then(Mono.defer(() -> answer.ifAdmitted(Mono::empty)));
    }

    /** Answers our exceptions from where no controller could, such as a later filter. */
    private Mono<Void> answer(Throwable failure, LimitedExchange request, ServerWebExchange exchange) {
        Refusal refusal = exchange.getResponse().isCommitted() ? null : limiter.exceptions.refusalFor(failure);
        return refusal == null ? Mono.error(failure) : request.refuse(refusal, exchange);
    }

    /** Tells whether there was a status to judge. A client earns no refund by leaving before there is one. */
    private boolean endEarly(LimitedExchange request, ServerHttpResponse response) {
        boolean committed = response.isCommitted();
        if (committed) {
            complete(request, response);
        } else {
            http.end(request);
        }
        return committed;
    }

    private void complete(LimitedExchange request, ServerHttpResponse response) {
        http.complete(
                request,
                Objects.requireNonNullElse(response.getStatusCode(), HttpStatus.OK)
                        .value());
    }

    @Override
    public int getOrder() {
        return SECURITY_ORDER - 1;
    }
}
