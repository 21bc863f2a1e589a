package dev.ratelimit.config;

import dev.ratelimit.aop.LimitAnnotations;
import dev.ratelimit.aop.ListenerKind;
import dev.ratelimit.aop.ListenerWait;
import dev.ratelimit.engine.Policy;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/** How listeners and scheduled methods wait for their turn, as they have no caller to tell of a refusal. */
final class UnattendedMethods {

    private static final List<String> SCHEDULES =
            inSpring("scheduling.annotation.Scheduled", "integration.annotation.InboundChannelAdapter");

    private static final List<String> KAFKA =
            inSpring("kafka.annotation.KafkaListener", "kafka.annotation.KafkaHandler");

    private static final List<String> OTHER_BROKERS = inSpring(
            "amqp.rabbit.annotation.RabbitListener",
            "amqp.rabbit.annotation.RabbitHandler",
            "amqp.client.annotation.AmqpListener",
            "jms.annotation.JmsListener",
            "pulsar.annotation.PulsarListener",
            "pulsar.annotation.PulsarReader",
            "pulsar.reactive.config.annotation.ReactivePulsarListener");

    /** Redis's messages do not wait in a broker, so holding one would not slow the next. */
    static final List<String> ANNOTATIONS = Stream.of(
                    SCHEDULES, KAFKA, OTHER_BROKERS, inSpring("data.redis.annotation.RedisListener"))
            .flatMap(List::stream)
            .toList();

    /** Enough that a schedule at the very pace of its limit loses no run to jitter. */
    private static final Duration WAIT_OF_A_SCHEDULE = Duration.ofSeconds(2);

    private static final Duration WAIT_WITHOUT_A_THREAD = Duration.ofDays(366);

    private UnattendedMethods() {}

    private static List<String> inSpring(String... annotations) {
        return Stream.of(annotations).map("org.springframework."::concat).toList();
    }

    private static boolean hasAny(List<String> annotations, Method method) {
        return annotations.stream().anyMatch(MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY)::isPresent);
    }

    /** A listener that names an error handler is told of refusals, since that could swallow a message that is handed back. */
    static ListenerKind listenerKind(Method method) {
        if (namesErrorHandler(method)) {
            return ListenerKind.NONE;
        }
        if (hasAny(KAFKA, method)) {
            return ListenerKind.MUST_POLL;
        }
        return hasAny(OTHER_BROKERS, method) ? ListenerKind.MAY_BLOCK : ListenerKind.NONE;
    }

    private static boolean namesErrorHandler(Method method) {
        List<String> listeners =
                Stream.concat(KAFKA.stream(), OTHER_BROKERS.stream()).toList();
        return hasAny(listeners, method)
                && Stream.of(method, method.getDeclaringClass())
                        .flatMap(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).stream())
                        .filter(annotation ->
                                listeners.contains(annotation.getType().getName()))
                        .anyMatch(listener -> !listener.getValue("errorHandler", String.class)
                                .orElse("")
                                .isEmpty());
    }

    static void checkErrorHandler(Method method, Policy policy, boolean hasFallback, Declaration declared) {
        declared.refuseIf(
                namesErrorHandler(method)
                        && !hasFallback
                        && policy.definition().maxWait().isZero(),
                "max-wait",
                null,
                "This listener's errorHandler would be given each refused message, and could drop it. To have messages wait,"
                        + " move the handling to the container's error handler. Otherwise set a max-wait or a fallback.");
    }

    /** The policy as it applies to this method. Where no caller could be told to return later, the call waits. */
    static Policy waiting(Policy policy, Method method) {
        boolean isListener = listenerKind(method) != ListenerKind.NONE;
        if (isListener && !LimitAnnotations.chargesAtSubscription(method)) {
            return policy.waitingFor(ListenerWait.STEP);
        }
        if (!policy.definition().maxWait().isZero() || !(isListener || hasAny(SCHEDULES, method))) {
            return policy;
        }
        return policy.waitingFor(isListener ? WAIT_WITHOUT_A_THREAD : WAIT_OF_A_SCHEDULE);
    }
}
