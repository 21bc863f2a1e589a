package dev.ratelimit.integration.kafka;

import dev.ratelimit.aop.ConsumerThread;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.engine.Engine;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;

/** Puts a {@link Redelivery} before each listener container's error handling, just before the containers start. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass(KafkaListenerEndpointRegistry.class)
public class RateLimitKafkaAutoConfiguration implements SmartLifecycle {

    private final ObjectProvider<KafkaListenerEndpointRegistry> registries;
    private final Engine engine;

    RateLimitKafkaAutoConfiguration(ObjectProvider<KafkaListenerEndpointRegistry> registries, Engine engine) {
        this.registries = registries;
        this.engine = engine;
    }

    @Override
    public void start() {
        registries.stream()
                .flatMap(registry -> registry.getListenerContainers().stream())
                .forEach(each -> {
                    if (engine.enabled() && each instanceof AbstractMessageListenerContainer<?, ?> container) {
                        Redelivery.install(container, engine.scheduler());
                    }
                });
    }

    /** A consumer publishes this on its own thread. */
    @EventListener(ConsumerStoppedEvent.class)
    void releaseThread() {
        ConsumerThread.release();
    }

    @Override
    public void stop() {}

    @Override
    public boolean isRunning() {
        return false;
    }

    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }
}
