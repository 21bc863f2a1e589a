package dev.ratelimit.web.reactive;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.UncountedDecision;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.MethodParameter;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.config.BlockingExecutionConfigurer;
import org.springframework.web.reactive.config.WebFluxConfigurationSupport;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.ArgumentResolverConfigurer;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Has WebFlux's adapter give controllers their {@link Decision}, and run {@link BlockingHandlers} off the event loop.
 */
final class ControllerAdapterCustomizer implements BeanPostProcessor, HandlerMethodArgumentResolver {

    private final ListableBeanFactory beans;

    ControllerAdapterCustomizer(ListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof RequestMappingHandlerAdapter adapter) {
            ArgumentResolverConfigurer resolvers = Objects.requireNonNullElseGet(
                    adapter.getArgumentResolverConfigurer(), ArgumentResolverConfigurer::new);
            resolvers.addCustomResolver(this);
            adapter.setArgumentResolverConfigurer(resolvers);
            if (!hasExecutorThatCannotBeRead()) {
                beans.getBean(ReactiveLimiter.class)
                        .blockingHandlers
                        .configure(
                                adapter,
                                beans.getBeanProvider(WebFluxConfigurer.class).orderedStream());
            }
        }
        return bean;
    }

    /** An application that overrides Spring's configuration class keeps its own blocking settings as they are. */
    private boolean hasExecutorThatCannotBeRead() {
        return Arrays.stream(beans.getBeanNamesForType(WebFluxConfigurationSupport.class))
                .flatMap(name -> Stream.ofNullable(beans.getType(name)))
                .map(type -> ReflectionUtils.findMethod(
                        type, "configureBlockingExecution", BlockingExecutionConfigurer.class))
                .anyMatch(method ->
                        method != null && !method.getDeclaringClass().getName().startsWith("org.springframework."));
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == Decision.class;
    }

    @Override
    public Mono<Object> resolveArgument(MethodParameter parameter, BindingContext binding, ServerWebExchange exchange) {
        LimitedExchange request = LimitedExchange.of(exchange);
        return Mono.just(request == null ? UncountedDecision.unlimited("") : request.reservation());
    }
}
