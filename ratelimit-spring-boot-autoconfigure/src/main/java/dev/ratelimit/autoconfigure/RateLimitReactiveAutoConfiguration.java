package dev.ratelimit.autoconfigure;

import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.ConfigurationCheck;
import dev.ratelimit.config.PathChecks;
import dev.ratelimit.config.Settings;
import dev.ratelimit.expression.Identities;
import dev.ratelimit.rule.Surroundings;
import dev.ratelimit.security.ReactiveSecurity;
import dev.ratelimit.web.ClientAddresses;
import dev.ratelimit.web.Routes;
import dev.ratelimit.web.WebSettings;
import dev.ratelimit.web.reactive.Arrival;
import dev.ratelimit.web.reactive.ControllerAdapter;
import dev.ratelimit.web.reactive.DecisionArguments;
import dev.ratelimit.web.reactive.PlacedFilter;
import dev.ratelimit.web.reactive.RateLimitWebFilters;
import dev.ratelimit.web.reactive.ReactiveSupport;
import dev.ratelimit.web.reactive.StandIns;
import dev.ratelimit.web.reactive.Workers;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.pattern.PathPatternParser;

/** The filters, and what the annotation needs to answer through WebFlux. */
@AutoConfiguration(before = RateLimitAutoConfiguration.class)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(DispatcherHandler.class)
public class RateLimitReactiveAutoConfiguration {

    private static final String MAPPING = "requestMappingHandlerMapping";
    private static final String TASK_EXECUTOR = "applicationTaskExecutor";
    private static final int SECURITY_ORDER = -100;

    /** Boot's executor is of this type when virtual threads are on. */
    @Bean
    @ConditionalOnMissingBean
    Workers rateLimitWorkers(Settings settings, BeanFactory beans) {
        boolean virtual =
                beans.containsBean(TASK_EXECUTOR) && beans.isTypeMatch(TASK_EXECUTOR, SimpleAsyncTaskExecutor.class);
        return new Workers(virtual ? beans.getBean(TASK_EXECUTOR, Executor.class) : null, settings.maxWaiters());
    }

    @Bean
    @ConditionalOnMissingBean
    ReactiveSupport rateLimitReactiveSupport(
            WebSettings web, Settings settings, Identities identities, Workers workers, ApplicationContext context) {
        ClientAddresses behindNetty =
                Objects.requireNonNullElse(settings.addressesBehindCredulousServer(), web.addresses());
        return new ReactiveSupport(web, behindNetty, identities, workers, context);
    }

    @Bean
    @ConditionalOnMissingBean
    Surroundings rateLimitSurroundings(Identities identities) {
        return new Surroundings(StandIns::current, identities::current);
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitArrivals")
    HttpHandlerDecoratorFactory rateLimitArrivals() {
        return Arrival::recordFor;
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimitWebFilters rateLimitWebFilters(ReactiveSupport support, Catalogue catalogue, ApplicationContext context) {
        SingletonSupplier<Routes> routes =
                SingletonSupplier.of(() -> new Routes(catalogue.routes(), ExemptPaths.of(context), parser(context)));
        return new RateLimitWebFilters(support, catalogue.routes(), routes::obtain);
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitBeforeAuthentication")
    PlacedFilter rateLimitBeforeAuthentication(RateLimitWebFilters filters) {
        return new PlacedFilter(SECURITY_ORDER - 1, filters::beforeAuthentication);
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitAfterAuthentication")
    PlacedFilter rateLimitAfterAuthentication(RateLimitWebFilters filters, ListableBeanFactory beans) {
        return new PlacedFilter(
                SECURITY_ORDER + 1,
                ReactiveSecurity.guards(beans)
                        ? filters::afterAuthentication
                        : (exchange, chain) -> chain.filter(exchange));
    }

    /** After any filter of the application's own that names the user or rewrites the path. */
    @Bean
    @ConditionalOnMissingBean(name = "rateLimitAfterAllFilters")
    PlacedFilter rateLimitAfterAllFilters(RateLimitWebFilters filters) {
        return new PlacedFilter(Ordered.LOWEST_PRECEDENCE, filters::afterAuthentication);
    }

    @Bean
    @ConditionalOnMissingBean
    ControllerAdapter rateLimitControllerAdapter(
            ReactiveSupport support,
            RequestMappingHandlerAdapter requestMappingHandlerAdapter,
            ApplicationContext context) {
        return new ControllerAdapter(support, requestMappingHandlerAdapter, context);
    }

    @Bean
    @ConditionalOnMissingBean
    DecisionArguments rateLimitDecisionArguments() {
        return new DecisionArguments();
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitPathCheck")
    ConfigurationCheck rateLimitPathCheck(Catalogue catalogue, ApplicationContext context) {
        return problems -> {
            String basePath = Binder.get(context.getEnvironment())
                    .bind("spring.webflux.base-path", String.class)
                    .orElse("");
            List<String> handlers = mapping(context).stream()
                    .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                    .flatMap(info -> info.getPatternsCondition().getPatterns().stream())
                    .map(Object::toString)
                    .toList();
            PathChecks.check(catalogue.routes(), parser(context), List.of(basePath), handlers, problems);
        };
    }

    private static Optional<RequestMappingHandlerMapping> mapping(ApplicationContext context) {
        return context.containsBean(MAPPING)
                ? Optional.of(context.getBean(MAPPING, RequestMappingHandlerMapping.class))
                : Optional.empty();
    }

    private static PathPatternParser parser(ApplicationContext context) {
        return mapping(context)
                .map(RequestMappingHandlerMapping::getPathPatternParser)
                .orElse(PathPatternParser.defaultInstance);
    }
}
