package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.context.ContextRegistry;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import kotlinx.coroutines.flow.Flow;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.NONE)
class ContextPropagationTest {

    /** The later calls wait for their turn, as every call waits for Redis, and so start on another thread. */
    @Test
    void aFlowThatWaitedLeavesNothingOfItsCallerOnAThread(@Autowired Prices prices) {
        Map<Thread, String> users = new ConcurrentHashMap<>();
        ContextRegistry.getInstance()
                .<String>registerThreadLocalAccessor(
                        "user",
                        () -> users.get(Thread.currentThread()),
                        user -> users.put(Thread.currentThread(), user),
                        () -> users.remove(Thread.currentThread()));
        ReactiveAdapter flows = ReactiveAdapterRegistry.getSharedInstance().getAdapter(Flow.class);
        try {
            Flux<Object> calls = Flux.range(0, 3).flatMap(call -> flows.toPublisher(prices.pacedFlow()));

            assertThat(calls.contextWrite(Context.of("user", "ann")).toIterable())
                    .hasSize(3);
            await().atMost(Duration.ofSeconds(5))
                    .untilAsserted(() -> assertThat(users).isEmpty());
        } finally {
            ContextRegistry.getInstance().removeThreadLocalAccessor("user");
        }
    }
}
