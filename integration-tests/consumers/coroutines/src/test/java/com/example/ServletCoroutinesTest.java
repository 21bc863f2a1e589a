package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.config.RateLimitAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "server.address=127.0.0.1")
class ServletCoroutinesTest extends CoroutinesContract {

    @Test
    void startUpSpeaksOfMethodsAsTheyAreWritten() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                .withBean(Mistakes.class)
                .run(context -> assertThat(context.getStartupFailure().getMessage())
                        .contains("Use #symbol.", "missing(String)", "Make it open")
                        .doesNotContain("Continuation", "completion"));
    }

    @Test
    void startUpAsksForTheLibraryThatSpringNeeds() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                .withClassLoader(new FilteredClassLoader("kotlinx.coroutines.reactor"))
                .withUserConfiguration(Gate.class, Prices.class)
                .run(context -> assertThat(context.getStartupFailure())
                        .hasMessageContainingAll("Prices.slow:", "Prices.slowFlow:", "kotlinx-coroutines-reactor"));
    }
}
