package dev.ratelimit.integration.kafka;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.aop.ConsumerThread;
import dev.ratelimit.aop.MessagePostponedException;
import dev.ratelimit.store.Scheduler;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Keeps messages that are waiting for a limit from a container's error handling, which would try them ten times and then
 * drop them. The consumer meets them again after its next poll instead.
 */
final class Redelivery implements MethodInterceptor {

    private static final int MAX_DEPTH = 16;

    /** Whether the application has no handler of its own that could want to hear of a refusal. */
    private final boolean takesRefusals;

    private final Scheduler scheduler;

    /** The policies whose refusals the listener has let through to the container, and so does not catch. */
    private final Set<String> uncaught = ConcurrentHashMap.newKeySet();

    private final ThreadLocal<BatchRestarts> restarts = ThreadLocal.withInitial(BatchRestarts::new);

    private Redelivery(boolean takesRefusals, Scheduler scheduler) {
        this.takesRefusals = takesRefusals;
        this.scheduler = scheduler;
    }

    @SuppressWarnings("unchecked") // A proxy has the type of its target.
    static <K, V> void install(AbstractMessageListenerContainer<K, V> container, Scheduler scheduler) {
        CommonErrorHandler own = container.getCommonErrorHandler();
        Redelivery redelivery = new Redelivery(own == null, scheduler);
        boolean transactional = container.getContainerProperties().getKafkaAwareTransactionManager() != null;
        if (transactional) {
            container.setAfterRollbackProcessor((AfterRollbackProcessor<K, V>)
                    redelivery.before(container.getAfterRollbackProcessor(), AfterRollbackProcessor.class));
        }
        if (own != null || !transactional) {
            container.setCommonErrorHandler((CommonErrorHandler)
                    redelivery.before(own != null ? own : new DefaultErrorHandler(), CommonErrorHandler.class));
        }
    }

    private Object before(Object handler, Class<?> type) {
        ProxyFactory proxy = new ProxyFactory(type, this);
        proxy.setTarget(handler);
        return proxy.getProxy();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Exception failure = argument(call, Exception.class);
        if (failure == null) {
            // A container that awaits asynchronous acknowledgements stays paused after a seek, so it keeps the records.
            boolean keepsRecords = call.getMethod().getName().equals("seeksAfterHandling")
                    && MessagePostponedException.wasJustThrown();
            return keepsRecords ? false : call.proceed();
        }
        if (!isWaiting(failure, call)) {
            Object[] arguments = call.getArguments();
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = arguments[i] instanceof Runnable retry ? untilAdmitted(retry, call) : arguments[i];
            }
            return call.proceed();
        }
        RateLimitExceededException refused = causeOf(failure, RateLimitExceededException.class);
        if (refused != null && call.getMethod().getName().contains("Batch")) {
            restarts.get().note(requireNonNull(argument(call, Iterable.class)), refused.getDecision(), waitOf(call));
        }
        return switch (call.getMethod().getName()) {
            // With these two the container keeps the records.
            case "handleOne" -> false;
            case "handleBatchAndReturnRemaining" -> argument(call, Iterable.class);
            case "process", "processBatch" -> {
                goBack(call);
                yield null;
            }
            case "handleRemaining", "handleBatch" -> {
                goBack(call);
                // If it returned, the container would commit them.
                throw new KafkaException("Waiting for a rate limit", KafkaException.Level.DEBUG, failure);
            }
            default -> call.proceed();
        };
    }

    /** Whether the failure only says that a limit has no room yet. */
    private boolean isWaiting(Throwable failure, MethodInvocation call) {
        RateLimitExceededException refused = causeOf(failure, RateLimitExceededException.class);
        if (refused == null || !takesRefusals || !PollingWait.mayPass(refused.getDecision())) {
            return causeOf(failure, MessagePostponedException.class) != null;
        }
        // Begun again each time, a listener that makes several calls might never get past the one that is refused.
        PollingWait wait = waitOf(call);
        uncaught.add(refused.getDecision().policy());
        ConsumerThread.waitWith(refusal -> uncaught.contains(refusal.policy()) && wait.waitsOut(refusal));
        wait.sleepOneStep(refused.getDecision());
        return true;
    }

    private PollingWait waitOf(MethodInvocation call) {
        return new PollingWait(
                requireNonNull(argument(call, Consumer.class)),
                requireNonNull(argument(call, MessageListenerContainer.class)),
                scheduler);
    }

    private static <T> @Nullable T causeOf(Throwable failure, Class<T> type) {
        return first(
                Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_DEPTH), type);
    }

    /** A handler tries a failed batch again by itself, with the consumer paused. Waiting must not use up its tries. */
    private Runnable untilAdmitted(Runnable retry, MethodInvocation call) {
        PollingWait wait = waitOf(call);
        return () -> {
            while (true) {
                try {
                    retry.run();
                    return;
                } catch (RuntimeException failure) {
                    // Left set, the mark would be taken for that of the next failure.
                    MessagePostponedException.wasJustThrown();
                    if (!isWaiting(failure, call) || !wait.mayGoOn()) {
                        throw failure;
                    }
                }
                wait.poll();
            }
        };
    }

    private static void goBack(MethodInvocation call) {
        Consumer<?, ?> consumer = requireNonNull(argument(call, Consumer.class));
        Iterable<?> unhandled = requireNonNull(argument(call, Iterable.class));
        Map<TopicPartition, Long> firstOffsets = new HashMap<>();
        for (Object each : unhandled) {
            ConsumerRecord<?, ?> message = (ConsumerRecord<?, ?>) each;
            firstOffsets.putIfAbsent(new TopicPartition(message.topic(), message.partition()), message.offset());
        }
        // A partition may have gone to another consumer during a wait.
        firstOffsets.keySet().retainAll(consumer.assignment());
        firstOffsets.forEach(consumer::seek);
    }

    private static <T> @Nullable T argument(MethodInvocation call, Class<T> type) {
        return first(Stream.of(call.getArguments()), type);
    }

    private static <T> @Nullable T first(Stream<?> candidates, Class<T> type) {
        return candidates.filter(type::isInstance).map(type::cast).findFirst().orElse(null);
    }
}
