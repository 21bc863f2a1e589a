package dev.ratelimit.web.client;

import dev.ratelimit.engine.Reservation;
import dev.ratelimit.key.ClientKey;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Puts the calls of a {@code WebClient} through a {@link Pacer}. Each subscription is a call. */
record PacingFilter(Pacer pacer, Supplier<ScheduledWaiter> waiters, Function<ClientRequest, String> keyOf)
        implements ExchangeFilterFunction {

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        Mono<ClientResponse> call = Mono.defer(() -> pacer.isOff() ? next.exchange(request) : pace(request, next));
        return pacer.mayBlock() ? call.subscribeOn(Schedulers.boundedElastic()) : call;
    }

    private Mono<ClientResponse> pace(ClientRequest request, ExchangeFunction next) {
        ClientKey key = pacer.key(keyOf.apply(request));
        ScheduledWaiter waiter = waiters.get();
        return waiter.claim(pacer.turn(key, waiter)).flatMap(turn -> send(request, next, turn, waiter));
    }

    private Mono<ClientResponse> send(ClientRequest request, ExchangeFunction next, Pacer.Turn turn, Waiter waiter) {
        Mono<ClientResponse> answer = Mono.defer(() -> next.exchange(request)).delayUntil(response -> {
            CompletableFuture<Void> heeded = pacer.heed(
                    turn, response.statusCode().value(), response.headers().asHttpHeaders());
            return Mono.fromFuture(waiter.await(heeded), true);
        });
        return turn.reservation().awaitsEnd() ? keepingSlot(answer, turn.reservation()) : answer;
    }

    /** {@code WebClient} reads or drains every body, so the body's end is the call's. */
    private static Mono<ClientResponse> keepingSlot(Mono<ClientResponse> answer, Reservation turn) {
        return answer.map(response -> response.mutate()
                        .body(body -> body.doOnTerminate(turn::release).doOnCancel(turn::release))
                        .build())
                .switchIfEmpty(Mono.fromRunnable(turn::release))
                .doOnError(failure -> turn.release())
                .doOnCancel(turn::release);
    }
}
