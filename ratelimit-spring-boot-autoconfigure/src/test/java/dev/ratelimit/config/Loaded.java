package dev.ratelimit.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.web.servlet.RateLimitServletAutoConfiguration;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

/** Starts a context from configuration as it would be saved. */
final class Loaded {

    private Loaded() {}

    static WebApplicationContextRunner runner() {
        return new WebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        RateLimitAutoConfiguration.class, RateLimitServletAutoConfiguration.class))
                .withBean("accounts", Accounts.class);
    }

    static WebApplicationContextRunner yaml(String text) {
        return file(new YamlPropertySourceLoader(), text.getBytes(StandardCharsets.UTF_8));
    }

    static WebApplicationContextRunner properties(String text) {
        return file(new PropertiesPropertySourceLoader(), text.getBytes(StandardCharsets.UTF_8));
    }

    static WebApplicationContextRunner file(PropertySourceLoader loader, byte[] content) {
        try {
            List<PropertySource<?>> documents = loader.load("file", new ByteArrayResource(content));
            return runner().withInitializer(context ->
                    documents.forEach(context.getEnvironment().getPropertySources()::addLast));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static WebApplicationContextRunner withVariables(
            WebApplicationContextRunner runner, Map<String, Object> variables) {
        String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
        return runner.withInitializer(context -> context.getEnvironment()
                .getPropertySources()
                .replace(name, new SystemEnvironmentPropertySource(name, variables)));
    }

    /** The message that start-up fails with. */
    static String problems(WebApplicationContextRunner runner) {
        StringBuilder message = new StringBuilder();
        runner.run(context -> {
            assertThat(context).getFailure().isInstanceOf(InvalidConfigurationException.class);
            message.append(context.getStartupFailure().getMessage());
        });
        return message.toString();
    }

    /** All that is in force, by the policy's name. */
    static Map<String, List<Object>> meaning(WebApplicationContextRunner runner) {
        Map<String, List<Object>> meaning = new HashMap<>();
        runner.run(context -> {
            ConfiguredPolicies configured = context.getBean(ConfiguredPolicies.class);
            configured
                    .registry()
                    .all()
                    .forEach(policy -> meaning.put(
                            policy.name(),
                            new ArrayList<>(List.of(
                                    policy.definition(), policy.expressions().toString()))));
            configured
                    .routes()
                    .forEach(route -> meaning.get(route.policy().name())
                            .addAll(List.of(route.paths(), route.excludePaths(), route.methods())));
        });
        return meaning;
    }

    public static class Accounts {

        public String planOf(String key) {
            return key.startsWith("pro") ? "pro" : "free";
        }
    }
}
