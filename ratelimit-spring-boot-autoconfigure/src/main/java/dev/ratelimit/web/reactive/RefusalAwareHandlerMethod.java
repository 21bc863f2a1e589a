package dev.ratelimit.web.reactive;

import dev.ratelimit.Refusal;
import dev.ratelimit.web.RefusalExceptions;
import java.util.concurrent.Callable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Keeps catch-all exception handlers from a refusal that comes while Spring is calling a controller method. Its adapter
 * gives such an exception straight to the controller's own handlers and then to the global ones, with no hook before
 * them. So once the request has met a refusal, this names another controller, whose only handler lets exceptions out.
 */
final class RefusalAwareHandlerMethod extends HandlerMethod {

    private static final Rethrower RETHROWER = new Rethrower();

    private final HandlerMethod real;
    private final LimitedExchange exchange;
    private final RefusalExceptions exceptions;
    private volatile boolean decided;
    private volatile boolean bypassing;

    RefusalAwareHandlerMethod(HandlerMethod real, Object bean, LimitedExchange exchange, RefusalExceptions exceptions) {
        super(real, bean, false);
        this.real = real;
        this.exchange = exchange;
        this.exceptions = exceptions;
    }

    /** The method has returned, and its result's errors can be intercepted in the usual way. */
    void returned() {
        decided = true;
    }

    private boolean bypassesHandlers() {
        Throwable refused = exchange.refusedCall();
        if (refused != null && !decided) {
            decided = true;
            bypassing = !exceptions.applicationHandles(refused, real);
            Refusal forApplication = bypassing ? null : exceptions.refusalFor(refused);
            if (forApplication != null) {
                exchange.beginRefusal(forApplication);
            }
        }
        return bypassing;
    }

    @Override
    public Class<?> getBeanType() {
        return bypassesHandlers() ? Rethrower.class : super.getBeanType();
    }

    @Override
    public Object getBean() {
        return bypassesHandlers() ? RETHROWER : super.getBean();
    }

    /**
     * If the method turned the refusal into an exception of its own, that still belongs to the controller's handlers.
     */
    Mono<HandlerResult> passOn(ServerWebExchange web, Throwable failure, HandlerAdapter adapter) {
        return bypassing ? adapter.handle(web, new Replay(real, failure)) : Mono.error(failure);
    }

    static final class Rethrower {

        @ExceptionHandler
        public void rethrow(Throwable failure) throws Throwable {
            throw failure;
        }
    }

    /** Throws again in the controller's name. */
    private static final class Replay extends HandlerMethod {

        private static final HandlerMethod CALL =
                new HandlerMethod((Callable<?>) () -> "", ClassUtils.getMethod(Callable.class, "call"));

        private final HandlerMethod real;

        Replay(HandlerMethod real, Throwable failure) {
            super(
                    CALL,
                    (Callable<?>) () -> {
                        ReflectionUtils.rethrowException(failure);
                        return "";
                    },
                    false);
            this.real = real;
        }

        @Override
        public Class<?> getBeanType() {
            return real.getBeanType();
        }

        @Override
        public Object getBean() {
            return real.getBean();
        }
    }
}
