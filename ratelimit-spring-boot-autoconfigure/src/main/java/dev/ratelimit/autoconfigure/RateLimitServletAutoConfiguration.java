package dev.ratelimit.autoconfigure;

import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.ConfigurationCheck;
import dev.ratelimit.config.PathChecks;
import dev.ratelimit.expression.Identities;
import dev.ratelimit.rule.Surroundings;
import dev.ratelimit.web.Routes;
import dev.ratelimit.web.WebSettings;
import dev.ratelimit.web.servlet.MvcIntegration;
import dev.ratelimit.web.servlet.RateLimitFilters;
import dev.ratelimit.web.servlet.RefusalResolver;
import dev.ratelimit.web.servlet.ServletRoutes;
import dev.ratelimit.web.servlet.ServletSupport;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.pattern.PathPatternParser;

/** The filter, and what the annotation needs to answer through Spring MVC. */
@AutoConfiguration(before = RateLimitAutoConfiguration.class)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnClass(DispatcherServlet.class)
public class RateLimitServletAutoConfiguration {

    private static final String MAPPING = "requestMappingHandlerMapping";

    @Bean
    @ConditionalOnMissingBean
    ServletSupport rateLimitServletSupport(WebSettings web, Identities identities, ApplicationContext context) {
        return new ServletSupport(web, identities, context);
    }

    @Bean
    @ConditionalOnMissingBean
    Surroundings rateLimitSurroundings(ServletSupport support, Identities identities) {
        return new Surroundings(support::current, identities::current);
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimitFilters rateLimitFilters(ServletSupport support, Catalogue catalogue, ApplicationContext context) {
        SingletonSupplier<ServletRoutes> routes = SingletonSupplier.of(() -> {
            boolean antStyle = mapping(context)
                    .filter(mapping -> !mapping.usesPathPatterns())
                    .isPresent();
            return new ServletRoutes(
                    new Routes(catalogue.routes(), ExemptPaths.of(context), parser(context)), antStyle);
        });
        return new RateLimitFilters(support, routes::obtain);
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitBeforeAuthentication")
    FilterRegistrationBean<Filter> rateLimitBeforeAuthentication(RateLimitFilters filters, Environment environment) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(filters::beforeAuthentication);
        registration.setOrder(Math.max(securityOrder(environment), Ordered.HIGHEST_PRECEDENCE + 1) - 1);
        return registration;
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitAfterAuthentication")
    FilterRegistrationBean<Filter> rateLimitAfterAuthentication(
            RateLimitFilters filters, ServletSupport support, Environment environment) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(filters::afterAuthentication);
        int security = securityOrder(environment);
        registration.setEnabled(support.isSecured() && security < Ordered.LOWEST_PRECEDENCE);
        registration.setOrder(security + 1);
        return registration;
    }

    /** After any filter of the application's own that names the user or rewrites the path. */
    @Bean
    @ConditionalOnMissingBean(name = "rateLimitAfterAllFilters")
    FilterRegistrationBean<Filter> rateLimitAfterAllFilters(RateLimitFilters filters) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(filters::afterAuthentication);
        registration.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.FORWARD);
        registration.setMatchAfter(true);
        return registration;
    }

    @Bean
    @ConditionalOnMissingBean
    RefusalResolver rateLimitRefusalResolver(ServletSupport support) {
        return new RefusalResolver(support);
    }

    @Bean
    @ConditionalOnMissingBean
    MvcIntegration rateLimitMvcIntegration(ServletSupport support) {
        return new MvcIntegration(support);
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitPathCheck")
    ConfigurationCheck rateLimitPathCheck(Catalogue catalogue, ApplicationContext context) {
        return problems -> {
            Binder binder = Binder.get(context.getEnvironment());
            List<String> prefixes = Stream.of("server.servlet.context-path", "spring.mvc.servlet.path")
                    .map(property -> binder.bind(property, String.class).orElse(""))
                    .toList();
            List<String> handlers = mapping(context).stream()
                    .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                    .flatMap(info -> info.getPatternValues().stream())
                    .toList();
            PathChecks.check(catalogue.routes(), parser(context), prefixes, handlers, problems);
        };
    }

    private static int securityOrder(Environment environment) {
        return Binder.get(environment)
                .bind("spring.security.filter.order", Integer.class)
                .orElse(-100);
    }

    private static Optional<RequestMappingHandlerMapping> mapping(ApplicationContext context) {
        return context.containsBean(MAPPING)
                ? Optional.of(context.getBean(MAPPING, RequestMappingHandlerMapping.class))
                : Optional.empty();
    }

    private static PathPatternParser parser(ApplicationContext context) {
        return mapping(context)
                .map(RequestMappingHandlerMapping::getPatternParser)
                .orElse(PathPatternParser.defaultInstance);
    }
}
