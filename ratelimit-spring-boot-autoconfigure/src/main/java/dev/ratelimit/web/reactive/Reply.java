package dev.ratelimit.web.reactive;

import dev.ratelimit.Refusal;
import dev.ratelimit.engine.Standing;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.rule.InvalidRequestException;
import dev.ratelimit.rule.Ledger;
import dev.ratelimit.web.Responses;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Our part of one response: its headers, set once as it is committed, or the whole of a refusal. */
final class Reply {

    private final ReactiveSupport support;
    private final ServerWebExchange original;
    private final Ledger ledger;
    private volatile @Nullable Refusal refusal;

    Reply(ReactiveSupport support, ServerWebExchange exchange, Ledger ledger) {
        this.support = support;
        this.original = exchange;
        this.ledger = ledger;
        exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(this::setHeaders));
    }

    private void setHeaders() {
        HttpHeaders headers = original.getResponse().getHeaders();
        Responses responses = support.web.responses();
        Refusal refused = refusal;
        if (refused != null) {
            // The application's own exception handler has the last word.
            refused.headers().forEach((name, value) -> {
                if (headers.getFirst(name) == null) {
                    headers.set(name, value);
                }
            });
        } else {
            List<Standing> standings = ledger.standings();
            if (standings.isEmpty()) {
                return;
            }
            responses.describe(standings, headers::set);
        }
        if (original.getRequest().getHeaders().getOrigin() != null) {
            headers.add(Responses.EXPOSE_HEADERS, responses.exposedHeaders());
        }
    }

    boolean isRefusal() {
        return refusal != null;
    }

    /** Gives back what earlier stages charged, and makes the headers the refusal's. */
    void beginRefusal(Refusal refused) {
        refusal = refused;
        ledger.giveBack();
    }

    /** Answers with the refusal, through the response as the refusing stage has it. */
    Mono<Void> refuse(Refusal refused, ServerWebExchange through) {
        beginRefusal(refused);
        ServerHttpResponse response = through.getResponse();
        return support.cors.apply(through).then(Mono.defer(() -> {
            byte[] body = refused.body().getBytes(StandardCharsets.UTF_8);
            HttpHeaders headers = response.getHeaders();
            headers.clearContentHeaders();
            headers.setLocation(null);
            headers.set(HttpHeaders.CONTENT_TYPE, refused.contentType());
            headers.setContentLength(body.length);
            response.setStatusCode(HttpStatusCode.valueOf(refused.status()));
            return response.writeWith(
                    Mono.fromSupplier(() -> response.bufferFactory().wrap(body)));
        }));
    }

    /** Tells whether the verdict lets the request go on, having answered it if not. */
    Mono<Boolean> admit(Mono<Verdict> verdict, ServerWebExchange through) {
        Responses responses = support.web.responses();
        return verdict.mapNotNull(decided -> decided.allowed() ? null : responses.refusal(decided))
                .onErrorResume(InvalidRequestException.class, invalid -> Mono.just(responses.refusal(invalid)))
                .flatMap(refused -> refuse(refused, through).thenReturn(false))
                .defaultIfEmpty(true);
    }
}
