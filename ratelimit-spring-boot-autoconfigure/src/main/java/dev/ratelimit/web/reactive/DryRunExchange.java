package dev.ratelimit.web.reactive;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A request for mappings and CORS filters to look at, with no body to consume and no response to spoil. */
final class DryRunExchange extends ServerWebExchangeDecorator {

    private final Map<String, Object> attributes;
    private final ServerHttpRequest request;
    private final ServerHttpResponse response;

    /** The response headers that they set go to {@code headers}. */
    DryRunExchange(ServerWebExchange exchange, HttpHeaders headers) {
        super(exchange);
        attributes = new ConcurrentHashMap<>(exchange.getAttributes());
        request = new ServerHttpRequestDecorator(exchange.getRequest()) {
            @Override
            public Flux<DataBuffer> getBody() {
                return Flux.empty();
            }
        };
        response = new ServerHttpResponseDecorator(exchange.getResponse()) {
            @Override
            public HttpHeaders getHeaders() {
                return headers;
            }

            @Override
            public boolean setStatusCode(@Nullable HttpStatusCode status) {
                return false;
            }

            @Override
            public Mono<Void> setComplete() {
                return Mono.empty();
            }
        };
    }

    @Override
    public Map<String, Object> getAttributes() {
        return attributes;
    }

    @Override
    public ServerHttpRequest getRequest() {
        return request;
    }

    @Override
    public ServerHttpResponse getResponse() {
        return response;
    }
}
