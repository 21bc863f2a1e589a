package dev.ratelimit.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.ConfigDataApplicationContextInitializer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class HiddenFileTest {

    @TempDir
    Path main;

    @TempDir
    Path tests;

    static class Search {
        @RateLimited("search")
        public void find() {}
    }

    @Test
    void aMissingPolicyIsTracedToTheTestsOwnFileAndTheAdviceWorks() throws IOException {
        Files.writeString(main.resolve("application.yml"), "ratelimit.policies.search.limit: 1/s");
        Path hiding = Files.writeString(tests.resolve("application.yml"), "greeting: hello");
        URL[] path = {tests.toUri().toURL(), main.toUri().toURL()};
        try (URLClassLoader loader = new URLClassLoader(path, getClass().getClassLoader())) {
            ApplicationContextRunner empty = new ApplicationContextRunner()
                    .withClassLoader(loader)
                    .withInitializer(new ConfigDataApplicationContextInitializer())
                    .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class));
            ApplicationContextRunner limited = empty.withBean(Search.class);

            empty.run(context -> assertThat(context).hasNotFailed());
            limited.run(context -> assertThat(context)
                    .getFailure()
                    .hasMessageContainingAll("no policy named 'search'", "src/test/resources/config/application.yml"));

            Files.move(hiding, Files.createDirectory(tests.resolve("config")).resolve("application.yml"));
            limited.run(context -> assertThat(context).hasNotFailed());
        }
    }
}
