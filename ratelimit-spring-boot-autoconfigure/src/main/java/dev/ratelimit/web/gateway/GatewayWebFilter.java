package dev.ratelimit.web.gateway;

import dev.ratelimit.key.Address;
import dev.ratelimit.web.reactive.RawRequest;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Answers checks on WebFlux, ahead of every other filter. */
final class GatewayWebFilter implements WebFilter, Ordered {

    private final Gateway gateway;
    private final Scheduler expressions;

    /** With {@code mayBlock}, some expression calls the application's code, which must stay off the event loop. */
    GatewayWebFilter(Gateway gateway, boolean mayBlock) {
        this.gateway = gateway;
        this.expressions = mayBlock ? Schedulers.boundedElastic() : Schedulers.immediate();
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ServerHttpRequest request = exchange.getRequest();
        String path = request.getPath().pathWithinApplication().value();
        if (!CheckRequest.isAt(path)) {
            return chain.filter(exchange);
        }
        CheckRequest check = new CheckRequest(
                request.getMethod().name(),
                path,
                request.getURI().getRawQuery(),
                address(request.getRemoteAddress()),
                name -> RawRequest.lines(request.getHeaders(), name));
        return Mono.fromFuture(() -> gateway.decideAsync(check))
                .subscribeOn(expressions)
                .publishOn(Schedulers.parallel())
                .map(Supplier::get)
                .flatMap(answer -> write(answer, exchange.getResponse()));
    }

    private static @Nullable Address address(@Nullable InetSocketAddress peer) {
        return peer == null || peer.isUnresolved()
                ? null
                : Address.parse(peer.getAddress().getHostAddress());
    }

    private static Mono<Void> write(CheckResponse answer, ServerHttpResponse response) {
        byte[] body = answer.body().getBytes(StandardCharsets.UTF_8);
        response.setStatusCode(HttpStatusCode.valueOf(answer.status()));
        answer.headers().forEach(response.getHeaders()::set);
        return response.writeWith(Mono.just(response.bufferFactory().wrap(body)));
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
