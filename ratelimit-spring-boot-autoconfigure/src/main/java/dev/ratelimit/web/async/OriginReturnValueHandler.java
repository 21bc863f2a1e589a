package dev.ratelimit.web.async;

import dev.ratelimit.aop.CallOrigin;
import dev.ratelimit.aop.CurrentRequest;
import dev.ratelimit.aop.CurrentRequestProvider;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.AsyncHandlerMethodReturnValueHandler;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.ModelAndViewContainer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Puts the caller in the context of a controller's publisher, which is also how Spring MVC runs a {@code suspend}
 * method. It then leaves the result to the handler that would have had it.
 */
final class OriginReturnValueHandler implements AsyncHandlerMethodReturnValueHandler {

    private final CurrentRequestProvider requests;
    private final Supplier<List<HandlerMethodReturnValueHandler>> handlers;

    OriginReturnValueHandler(
            CurrentRequestProvider requests, Supplier<List<HandlerMethodReturnValueHandler>> handlers) {
        this.requests = requests;
        this.handlers = handlers;
    }

    /** Only a handler of asynchronous values is asked before Spring's own. The application's keeps its turn. */
    @Override
    public boolean isAsyncReturnValue(@Nullable Object value, MethodParameter type) {
        return (value instanceof Mono<?> || value instanceof Flux<?>)
                && supportsReturnType(type)
                && handlers.get().stream()
                        .noneMatch(other -> !(other instanceof OriginReturnValueHandler)
                                && other instanceof AsyncHandlerMethodReturnValueHandler rival
                                && rival.isAsyncReturnValue(value, type));
    }

    @Override
    public boolean supportsReturnType(MethodParameter type) {
        Class<?> returned = type.getParameterType();
        return (Mono.class.isAssignableFrom(returned) || Flux.class.isAssignableFrom(returned)) && next(type) != null;
    }

    private @Nullable HandlerMethodReturnValueHandler next(MethodParameter type) {
        for (HandlerMethodReturnValueHandler handler : handlers.get()) {
            if (!(handler instanceof OriginReturnValueHandler) && handler.supportsReturnType(type)) {
                return handler;
            }
        }
        return null;
    }

    @Override
    public void handleReturnValue(
            @Nullable Object value, MethodParameter type, ModelAndViewContainer container, NativeWebRequest web)
            throws Exception {
        HandlerMethodReturnValueHandler next = next(type);
        if (next != null) {
            next.handleReturnValue(withOrigin(value), type, container, web);
        }
    }

    private @Nullable Object withOrigin(@Nullable Object value) {
        CurrentRequest request = requests.current();
        if (request == null) {
            return value;
        }
        Context origin = Context.of(CallOrigin.class, CallOrigin.of(request));
        if (value instanceof Mono<?> mono) {
            return mono.contextWrite(origin);
        }
        return value instanceof Flux<?> flux ? flux.contextWrite(origin) : value;
    }
}
