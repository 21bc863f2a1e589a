package dev.ratelimit.web.async;

import dev.ratelimit.aop.CallOrigin;
import dev.ratelimit.aop.CurrentRequest;
import dev.ratelimit.aop.CurrentRequestProvider;
import dev.ratelimit.aop.KotlinFlows;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.ResponseEntity;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.AsyncHandlerMethodReturnValueHandler;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.ModelAndViewContainer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Puts the caller in the context of a controller's publisher or Kotlin {@code Flow}. A publisher is also how Spring MVC
 * runs a {@code suspend} method. It then leaves the result to the handler that would have had it.
 */
final class OriginReturnValueHandler implements AsyncHandlerMethodReturnValueHandler {

    private final CurrentRequestProvider requests;
    private final Supplier<List<HandlerMethodReturnValueHandler>> handlers;

    OriginReturnValueHandler(
            CurrentRequestProvider requests, Supplier<List<HandlerMethodReturnValueHandler>> handlers) {
        this.requests = requests;
        this.handlers = handlers;
    }

    private static boolean hasContext(Class<?> type) {
        return Mono.class.isAssignableFrom(type) || Flux.class.isAssignableFrom(type) || KotlinFlows.isFlow(type);
    }

    /** Only a handler of asynchronous values is asked before Spring's own. The application's keeps its turn. */
    @Override
    public boolean isAsyncReturnValue(@Nullable Object value, MethodParameter type) {
        Object body = value instanceof ResponseEntity<?> entity ? entity.getBody() : value;
        return body != null
                && hasContext(body.getClass())
                && supportsReturnType(type)
                && handlers.get().stream()
                        .noneMatch(other -> !(other instanceof OriginReturnValueHandler)
                                && other instanceof AsyncHandlerMethodReturnValueHandler rival
                                && rival.isAsyncReturnValue(value, type));
    }

    @Override
    public boolean supportsReturnType(MethodParameter type) {
        Class<?> returned = type.getParameterType();
        return (hasContext(returned) || returned == ResponseEntity.class) && next(type) != null;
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
        if (next == null) {
            return;
        }
        CurrentRequest request = requests.current();
        Object result = request == null ? value : with(Context.of(CallOrigin.class, CallOrigin.of(request)), value);
        next.handleReturnValue(result, type, container, web);
    }

    private static @Nullable Object with(Context origin, @Nullable Object value) {
        if (value instanceof ResponseEntity<?> entity) {
            return ResponseEntity.status(entity.getStatusCode())
                    .headers(entity.getHeaders())
                    .body(with(origin, entity.getBody()));
        }
        if (value instanceof Mono<?> mono) {
            return mono.contextWrite(origin);
        }
        if (value != null && KotlinFlows.isFlow(value.getClass())) {
            return KotlinFlows.toFlow(KotlinFlows.toFlux(value).contextWrite(origin));
        }
        return value instanceof Flux<?> flux ? flux.contextWrite(origin) : value;
    }
}
