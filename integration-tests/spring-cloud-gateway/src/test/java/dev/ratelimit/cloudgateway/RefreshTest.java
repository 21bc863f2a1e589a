package dev.ratelimit.cloudgateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.context.ConfigurableApplicationContext;

/** What {@code /actuator/refresh} does. */
@ExtendWith(OutputCaptureExtension.class)
class RefreshTest {

    @TempDir
    Path directory;

    private Path write(String api, String other) throws IOException {
        return Files.writeString(
                directory.resolve("limits.yml"),
                "ratelimit.policies: { api: { " + api + " }, other: { " + other + " } }");
    }

    @Test
    void aChangedLimitAppliesAndKeepsUsageAndABadChangeIsRefusedWhole(CapturedOutput output) throws IOException {
        Path file = write("limit: 5/h", "limit: 1/h");
        try (ConfigurableApplicationContext context = SpringApplication.run(
                Application.class,
                "--server.port=0",
                "--server.address=127.0.0.1",
                "--spring.config.location=file:" + file)) {
            RateLimiter limiter = context.getBean(RateLimiter.class);
            limiter.tryAcquire("api", "ann", 4);

            write("limit: 10/h", "limit: 1/h");
            context.getBean(ContextRefresher.class).refresh();
            assertThat(limiter.peek("api", "ann").remaining()).isEqualTo(6);

            for (String bad : new String[] {"limit: lots", "limit: 1/h, paths: /x", "limit: 1/h, limt: 2/h"}) {
                write("limit: 99/h", bad);
                context.getBean(ContextRefresher.class).refresh();
                assertThat(limiter.peek("api", "ann").remaining()).isEqualTo(6);
            }
            assertThat(output).doesNotContain("at the next restart");
            Files.writeString(
                    write("limit: 10/h", "limit: 1/h"), "\nratelimit.ipv6-prefix: 56", StandardOpenOption.APPEND);
            context.getBean(ContextRefresher.class).refresh();
            assertThat(output)
                    .contains(
                            "The refresh changed no rate limit",
                            "other.limit = \"lots\"",
                            "takes a restart",
                            "at the next restart",
                            "other.limt");
        }
    }

    @EnableAutoConfiguration
    static class Application {}
}
