package dev.ratelimit.web.client;

import dev.ratelimit.engine.Reservation;
import dev.ratelimit.key.ClientKey;
import java.io.IOException;
import java.util.function.Function;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;

/** Puts the calls of a {@code RestClient} or {@code RestTemplate} through a {@link Pacer}. */
record PacingInterceptor(Pacer pacer, BlockingWaiter waiter, Function<HttpRequest, String> keyOf)
        implements ClientHttpRequestInterceptor {

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        if (pacer.isOff()) {
            return execution.execute(request, body);
        }
        ClientKey key = pacer.key(keyOf.apply(request));
        Pacer.Turn turn = waiter.awaitTurn(() -> pacer.turn(key, waiter));
        Reservation reservation = turn.reservation();
        try {
            ClientHttpResponse response = execution.execute(request, body);
            pacer.heed(turn, response.getStatusCode().value(), response.getHeaders())
                    .join();
            return reservation.awaitsEnd() ? new SlotResponse(response, reservation) : response;
        } catch (IOException | RuntimeException | Error failure) {
            reservation.release();
            throw failure;
        }
    }
}
