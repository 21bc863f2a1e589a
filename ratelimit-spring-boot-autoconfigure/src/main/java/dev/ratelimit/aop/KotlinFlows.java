package dev.ratelimit.aop;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;

/** Converts between Kotlin's {@code Flow}, which the library is not compiled against, and Reactor's {@code Flux}. */
public final class KotlinFlows {

    /** Kotlin's {@code Channel.BUFFERED}, which keeps any capacity that the flow has chosen. */
    private static final int DEFAULT_CAPACITY = -2;

    private static final @Nullable KotlinFlows INSTANCE = load();

    private final ReactiveAdapter adapter;
    private final Method buffer;
    private final Object suspendWhenFull;

    private KotlinFlows(ReactiveAdapter adapter, Method buffer, Object suspendWhenFull) {
        this.adapter = adapter;
        this.buffer = buffer;
        this.suspendWhenFull = suspendWhenFull;
    }

    private static @Nullable KotlinFlows load() {
        try {
            Class<?> flow = Class.forName("kotlinx.coroutines.flow.Flow");
            Class<?> overflow = Class.forName("kotlinx.coroutines.channels.BufferOverflow");
            Method buffer =
                    Class.forName("kotlinx.coroutines.flow.FlowKt").getMethod("buffer", flow, int.class, overflow);
            ReactiveAdapter adapter =
                    ReactiveAdapterRegistry.getSharedInstance().getAdapter(flow);
            return adapter == null
                    ? null
                    : new KotlinFlows(
                            adapter, buffer, overflow.getField("SUSPEND").get(null));
        } catch (ReflectiveOperationException noCoroutines) {
            return null;
        }
    }

    public static boolean isFlow(Class<?> type) {
        return INSTANCE != null && INSTANCE.adapter.getReactiveType().isAssignableFrom(type);
    }

    /**
     * The buffer gives the flow a coroutine of its own. Without one, kotlinx.coroutines 1.11 leaves the thread-locals
     * that Spring sets on the thread where the flow first suspends, and later calls there count as the flow's caller.
     */
    public static Flux<Object> toFlux(Object flow) {
        KotlinFlows flows = requireNonNull(INSTANCE);
        Object buffered =
                ReflectionUtils.invokeMethod(flows.buffer, null, flow, DEFAULT_CAPACITY, flows.suspendWhenFull);
        return Flux.from(flows.adapter.toPublisher(buffered));
    }

    public static Object toFlow(Publisher<?> publisher) {
        return requireNonNull(requireNonNull(INSTANCE).adapter.fromPublisher(publisher));
    }
}
