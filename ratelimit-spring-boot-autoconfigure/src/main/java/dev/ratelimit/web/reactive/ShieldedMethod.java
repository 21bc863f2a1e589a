package dev.ratelimit.web.reactive;

import dev.ratelimit.Refusal;
import dev.ratelimit.web.Failures;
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
final class ShieldedMethod extends HandlerMethod {

    private static final Outlet OUTLET = new Outlet();

    private final HandlerMethod real;
    private final WebFluxExchange exchange;
    private final Failures failures;
    private volatile boolean settled;
    private volatile boolean shielding;

    ShieldedMethod(HandlerMethod real, Object bean, WebFluxExchange exchange, Failures failures) {
        super(real, bean, false);
        this.real = real;
        this.exchange = exchange;
        this.failures = failures;
    }

    /** The method has returned, and its result's errors can be intercepted in the usual way. */
    void returned() {
        settled = true;
    }

    private boolean isShielding() {
        Throwable refused = exchange.refusedCall();
        if (refused != null && !settled) {
            settled = true;
            shielding = !failures.applicationHandles(refused, real);
            Refusal forApplication = shielding ? null : failures.refusalFor(refused);
            if (forApplication != null) {
                exchange.reply.beginRefusal(forApplication);
            }
        }
        return shielding;
    }

    @Override
    public Class<?> getBeanType() {
        return isShielding() ? Outlet.class : super.getBeanType();
    }

    @Override
    public Object getBean() {
        return isShielding() ? OUTLET : super.getBean();
    }

    /** If the method turned the refusal into an exception of its own, that still belongs to the controller's handlers. */
    Mono<HandlerResult> passOn(ServerWebExchange web, Throwable failure, HandlerAdapter adapter) {
        return shielding ? adapter.handle(web, new Replay(real, failure)) : Mono.error(failure);
    }

    static final class Outlet {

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
