package dev.ratelimit.web.reactive;

import dev.ratelimit.Refusal;
import dev.ratelimit.aop.Annotations;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodClassKey;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Stands before Spring's adapter for controller methods. It answers our exceptions ahead of any catch-all
 * {@code @ExceptionHandler}, and runs an annotated method that returns a plain value on a thread that may wait.
 */
public final class ControllerAdapter implements HandlerAdapter, DispatchExceptionHandler, Ordered {

    private static final String NAME = "requestMappingHandlerAdapter";

    private final ReactiveSupport support;
    private final RequestMappingHandlerAdapter usual;
    private final SingletonSupplier<RequestMappingHandlerAdapter> blocking;
    private final Map<MethodClassKey, Boolean> needingWorkers = new ConcurrentHashMap<>();

    public ControllerAdapter(ReactiveSupport support, RequestMappingHandlerAdapter usual, ApplicationContext context) {
        this.support = support;
        this.usual = usual;
        this.blocking = SingletonSupplier.of(() -> onWorkers(usual, support.workers, context));
    }

    /** The application's adapter has one executor for all its blocking methods, which is not ours to change. */
    private static RequestMappingHandlerAdapter onWorkers(
            RequestMappingHandlerAdapter usual, Workers workers, ApplicationContext context) {
        RequestMappingHandlerAdapter twin = new RequestMappingHandlerAdapter();
        twin.setMessageReaders(usual.getMessageReaders());
        twin.setWebBindingInitializer(usual.getWebBindingInitializer());
        twin.setArgumentResolverConfigurer(usual.getArgumentResolverConfigurer());
        twin.setContentTypeResolver(usual.getContentTypeResolver());
        twin.setReactiveAdapterRegistry(usual.getReactiveAdapterRegistry());
        twin.setBlockingExecutor(workers::execute);
        twin.setBlockingMethodPredicate(method -> true);
        twin.setApplicationContext(context);
        try {
            twin.afterPropertiesSet();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        return twin;
    }

    @Override
    public boolean supports(Object handler) {
        return usual.supports(handler);
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange web, Object handler) {
        WebFluxExchange exchange = WebFluxExchange.of(web);
        if (exchange == null) {
            ApplicationContext management = support.managementContext(web);
            return (management == null ? usual : management.getBean(NAME, HandlerAdapter.class)).handle(web, handler);
        }
        HandlerMethod method = (HandlerMethod) handler;
        boolean waits = needsWorker(method);
        Object bean = waits ? StandIns.bind(method.getBean(), exchange) : method.getBean();
        ShieldedMethod shielded = new ShieldedMethod(method, bean, exchange, support.failures);
        Mono<HandlerResult> result = waits
                ? exchange.identify().then(Mono.defer(() -> blocking.obtain().handle(web, shielded)))
                : usual.handle(web, shielded);
        return result.doOnNext(returned -> {
                    shielded.returned();
                    DispatchExceptionHandler application = returned.getExceptionHandler();
                    if (application != null) {
                        returned.setExceptionHandler((failed, failure) -> answer(failed, failure, method, application));
                    }
                })
                .onErrorResume(failure ->
                        answer(web, failure, method, (failed, other) -> shielded.passOn(failed, other, usual)));
    }

    private boolean needsWorker(HandlerMethod handler) {
        MethodClassKey key = new MethodClassKey(handler.getMethod(), handler.getBeanType());
        Boolean known = needingWorkers.get(key);
        if (known == null) {
            // Behind a JDK proxy, the handler's own method is only an interface's.
            Class<?> type = ClassUtils.getUserClass(AopUtils.getTargetClass(handler.getBean()));
            Method method = AopUtils.getMostSpecificMethod(handler.getMethod(), type);
            known = !Annotations.chargesAtSubscription(method)
                    && !Annotations.governing(method, type).isEmpty();
            needingWorkers.put(key, known);
        }
        return known;
    }

    /** Comes before the global exception handlers, for handlers of every kind. */
    @Override
    public Mono<HandlerResult> handleError(ServerWebExchange web, Throwable failure) {
        return answer(web, failure, null, (failed, other) -> Mono.error(other));
    }

    private Mono<HandlerResult> answer(
            ServerWebExchange web,
            Throwable failure,
            @Nullable HandlerMethod method,
            DispatchExceptionHandler application) {
        WebFluxExchange exchange = WebFluxExchange.of(web);
        Refusal refusal = web.getResponse().isCommitted() ? null : support.failures.refusalFor(failure);
        if (exchange == null || refusal == null) {
            return application.handleError(web, failure);
        }
        if (support.failures.applicationHandles(failure, method)) {
            exchange.reply.beginRefusal(refusal);
            return application.handleError(web, failure);
        }
        return exchange.reply.refuse(refusal, web).then(Mono.empty());
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
