package dev.ratelimit.web.reactive;

import dev.ratelimit.expression.Identities;
import dev.ratelimit.web.PasswordAttempts;
import dev.ratelimit.web.Probes;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/** Finishes a request's ledger when its response has been written, has failed, or is no longer wanted. */
final class RequestEnd {

    private final WebFluxExchange exchange;
    private final ServerHttpResponse response;
    private final Identities identities;
    private final AtomicBoolean ended = new AtomicBoolean();

    RequestEnd(WebFluxExchange exchange, ServerHttpResponse response, Identities identities) {
        this.exchange = exchange;
        this.response = response;
        this.identities = identities;
    }

    void completed() {
        Passage passage = exchange.passage;
        PasswordAttempts.Attempt attempt = passage.attempt;
        Probes.Probe probe = passage.probe;
        if (!passage.through && !exchange.reply.isRefusal()) {
            if (attempt != null) {
                attempt.resolve(null);
            }
            if (probe != null) {
                probe.failed();
            }
        }
        if (end()) {
            finish(status());
        }
    }

    void failed() {
        // The slots need not wait for the status, which an exception handler has yet to choose.
        breakOff(() -> response.beforeCommit(() -> Mono.fromRunnable(() -> {
            exchange.ledger().workBegan();
            finish(status());
        })));
    }

    /** A client earns no refund by leaving before there is a status to judge. */
    void cancelled() {
        breakOff(() -> {});
    }

    /** Finishes if the status has been sent; otherwise frees the slots, and leaves the rest to the caller. */
    private void breakOff(Runnable withoutStatus) {
        if (!end()) {
            return;
        }
        if (response.isCommitted()) {
            finish(status());
        } else {
            exchange.ledger().workEnded();
            withoutStatus.run();
        }
    }

    private boolean end() {
        exchange.passage.over = true;
        PasswordAttempts.Attempt attempt = exchange.passage.attempt;
        if (attempt != null) {
            attempt.abandon();
        }
        return !ended.getAndSet(true);
    }

    private int status() {
        return Objects.requireNonNullElse(response.getStatusCode(), HttpStatus.OK)
                .value();
    }

    private void finish(int status) {
        Passage passage = exchange.passage;
        exchange.ledger()
                .finish(
                        status,
                        () -> (passage.through && exchange.identity() != null)
                                || identities.of(passage.savedContext) != null);
    }
}
