package dev.ratelimit.benchmarks.contenders;

import dev.ratelimit.RateLimiter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Predicate;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.Assert;

/** An application, and the way that a request reaches its limiter. */
class SpringLimiter implements Limiter {

    private final ConfigurableApplicationContext context;
    private final Predicate<Caller> entryPoint;

    SpringLimiter(ConfigurableApplicationContext context, Predicate<Caller> entryPoint) {
        this.context = context;
        this.entryPoint = entryPoint;
    }

    @Override
    public boolean admit(Caller caller) {
        return entryPoint.test(caller);
    }

    @Override
    public long fallbacks() {
        MeterRegistry meters = context.getBean(MeterRegistry.class);
        Assert.state(
                context.getBeanNamesForType(RateLimiter.class).length == 0
                        || meters.find("ratelimit.decisions").meter() != null,
                "The limiter's metrics are off, so fallbacks would go unseen");
        return meters.find("ratelimit.fallbacks").meters().stream()
                .mapToLong(counter -> (long) counter.measure().iterator().next().getValue())
                .sum();
    }

    @Override
    public void close() {
        context.close();
    }
}
