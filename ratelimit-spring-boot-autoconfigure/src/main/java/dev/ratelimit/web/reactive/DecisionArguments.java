package dev.ratelimit.web.reactive;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.rule.LedgerDecision;
import org.springframework.core.MethodParameter;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.ArgumentResolverConfigurer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Gives controllers their request's {@link Decision}. */
public final class DecisionArguments implements WebFluxConfigurer, HandlerMethodArgumentResolver {

    @Override
    public void configureArgumentResolvers(ArgumentResolverConfigurer configurer) {
        configurer.addCustomResolver(this);
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == Decision.class;
    }

    @Override
    public Mono<Object> resolveArgument(MethodParameter parameter, BindingContext binding, ServerWebExchange web) {
        WebFluxExchange exchange = WebFluxExchange.of(web);
        return Mono.just(exchange == null ? Verdict.unlimited("") : new LedgerDecision(exchange.ledger()));
    }
}
