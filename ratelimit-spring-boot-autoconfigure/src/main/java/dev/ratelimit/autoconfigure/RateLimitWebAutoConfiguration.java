package dev.ratelimit.autoconfigure;

import dev.ratelimit.RefusalCustomizer;
import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.ConfigurationCheck;
import dev.ratelimit.config.NativeForwardingCheck;
import dev.ratelimit.config.RateLimitProperties;
import dev.ratelimit.config.Settings;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.web.Responses;
import dev.ratelimit.web.WebSettings;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** What the web stacks share. */
@AutoConfiguration
@ConditionalOnWebApplication
public class RateLimitWebAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    WebSettings rateLimitWebSettings(Engine engine, Settings settings, ObjectProvider<RefusalCustomizer> customizers) {
        RateLimitProperties properties = settings.properties();
        Responses responses =
                new Responses(properties.headers(), customizers.orderedStream().toList());
        return new WebSettings(
                engine,
                settings.clientAddresses(),
                responses,
                properties.apiKeyHeader().strip());
    }

    @Bean
    @ConditionalOnMissingBean
    NativeForwardingCheck rateLimitForwardingCheck(Settings settings, Catalogue catalogue, ApplicationContext context) {
        return new NativeForwardingCheck(settings, catalogue, context);
    }

    /** A servlet application on another framework, such as Jersey, gets no filter. */
    @Bean
    @ConditionalOnMissingBean(name = "rateLimitSpringMvcCheck")
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnMissingClass("org.springframework.web.servlet.DispatcherServlet")
    ConfigurationCheck rateLimitSpringMvcCheck(Catalogue catalogue) {
        return problems -> catalogue
                .routes()
                .forEach(route -> problems.add(
                        "ratelimit.policies." + route.rule().policy().name() + ".paths",
                        String.join(",", route.paths()),
                        "The filter needs Spring MVC, so no request would be limited. Add spring-webmvc."));
    }
}
