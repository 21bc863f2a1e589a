package dev.ratelimit.test;

import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Joins {@code @WebMvcTest} and {@code @WebFluxTest}, so that controllers get their {@code Decision} and beans. Limits
 * are off unless the test asks for them, since a policy may call beans that the slice leaves out.
 */
@Import(LimiterImports.class)
final class WebSliceConfiguration {

    private static final Log log = LogFactory.getLog(WebSliceConfiguration.class);
    private static final String ENABLED = "ratelimit.enabled";

    private WebSliceConfiguration() {}

    @Bean
    static BeanFactoryPostProcessor rateLimitSliceSettings() {
        return beans -> {
            ConfigurableEnvironment environment = beans.getBean(ConfigurableEnvironment.class);
            environment
                    .getPropertySources()
                    .addFirst(new MapPropertySource("rateLimitSliceStore", Map.of("ratelimit.store", "memory")));
            if (beans.getBeanNamesForType(RateLimitTester.class, true, false).length == 0
                    && !environment.containsProperty(ENABLED)) {
                environment
                        .getPropertySources()
                        .addLast(new MapPropertySource("rateLimitSlice", Map.of(ENABLED, false)));
                log.info(
                        "Nothing is limited in this test slice. To apply the limits, add @Import(RateLimitTester.class).");
            }
        };
    }
}
