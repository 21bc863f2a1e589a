package dev.ratelimit.web.client;

import dev.ratelimit.aop.ConsumerThread;
import dev.ratelimit.client.OutgoingCallRefusedException;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.key.ClientKey;
import java.io.IOException;
import java.util.concurrent.CompletionException;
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
        Reservation turn = awaitTurn(key);
        try {
            ClientHttpResponse response = execution.execute(request, body);
            pacer.heed(key, response.getStatusCode(), response.getHeaders()).join();
            return turn.awaitsEnd() ? new SlotResponse(response, turn) : response;
        } catch (IOException | RuntimeException | Error failure) {
            turn.release();
            throw failure;
        }
    }

    private Reservation awaitTurn(ClientKey key) throws IOException {
        while (true) {
            try {
                return pacer.turn(key, waiter).join();
            } catch (CompletionException failed) {
                if (failed.getCause() instanceof IOException interrupted) {
                    throw interrupted;
                }
                if (!(failed.getCause() instanceof OutgoingCallRefusedException refused
                        && ConsumerThread.waitsOut(refused.getDecision()))) {
                    throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
                }
            }
        }
    }
}
