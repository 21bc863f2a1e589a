package dev.ratelimit.web.stacks;

import static dev.ratelimit.web.stacks.Shop.KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

class ServletHttpTest extends HttpBehaviour {

    ServletHttpTest() {
        super(Stack.SERVLET, Async.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"callable", "deferred", "events", "stream"})
    void aSlotIsHeldUntilAnAsyncResultEnds(String kind) {
        assertHoldsItsSlotUntil(job::finish, "/slots/" + kind, 200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"callable", "deferred", "events", "stream"})
    void aSlotIsFreedWhenAnAsyncResultFails(String kind) {
        assertHoldsItsSlotUntil(
                () -> job.result.completeExceptionally(new IllegalStateException()), "/slots/" + kind, 500);
    }

    @Test
    void aSlotIsFreedWhenADeferredResultTimesOut() {
        assertThat(get("/slots/never").statusCode()).isEqualTo(503);
        awaitLeft("slots", 1);
    }

    @Test
    void aCallableThatOutlastsItsRequestKeepsTheSlot() {
        assertThat(get("/slots/overdue").statusCode()).isEqualTo(503);
        await().during(Duration.ofMillis(200)).until(() -> left("slots") == 0);

        job.finish();
        awaitLeft("slots", 1);
    }

    @Test
    void aSlotIsFreedWhenTheClientOfAStreamingBodyDisconnects() throws IOException {
        assertFreedByHangingUp("/slots/endless");
    }

    @RestController
    static class Async {

        @GetMapping("/slots/callable")
        Callable<String> callable(@RequestHeader(KEY) String job) {
            return () -> Job.start(job).join();
        }

        @GetMapping("/slots/overdue")
        WebAsyncTask<String> overdue(@RequestHeader(KEY) String job) {
            return new WebAsyncTask<>(500, callable(job));
        }

        @GetMapping("/slots/deferred")
        DeferredResult<String> deferred(@RequestHeader(KEY) String job) {
            DeferredResult<String> result = new DeferredResult<>();
            var unused = Job.start(job)
                    .handle((done, failure) ->
                            failure == null ? result.setResult(done) : result.setErrorResult(failure));
            return result;
        }

        @GetMapping("/slots/never")
        DeferredResult<String> never() {
            return new DeferredResult<>(1L);
        }

        @GetMapping("/slots/events")
        SseEmitter events(@RequestHeader(KEY) String job) {
            SseEmitter emitter = new SseEmitter();
            var unused = Job.start(job).whenComplete((done, failure) -> {
                if (failure == null) {
                    emitter.complete();
                } else {
                    emitter.completeWithError(failure);
                }
            });
            return emitter;
        }

        @GetMapping("/slots/stream")
        StreamingResponseBody stream(@RequestHeader(KEY) String job) {
            return out -> out.write(Job.start(job).join().length());
        }

        @GetMapping("/slots/endless")
        StreamingResponseBody endless(@RequestHeader(KEY) String job) {
            return out -> {
                CompletableFuture<String> result = Job.start(job);
                while (!result.isDone()) {
                    out.write(new byte[8_192]);
                }
            };
        }
    }
}
