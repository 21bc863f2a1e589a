package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ConfigurableApplicationContext;

class WorkerTest {

    private final List<String> jars = Stream.of(
                    System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Path.of(entry).getFileName().toString())
            .toList();

    @Test
    void theAnnotationLimitsWithNoSettingAtAll() {
        try (ConfigurableApplicationContext context = SpringApplication.run(Worker.class)) {
            Worker worker = context.getBean(Worker.class);
            worker.mail("ann");
            worker.mail("bob");

            assertThatThrownBy(() -> worker.mail("ann")).isInstanceOf(RateLimitExceededException.class);
        }
    }

    @Test
    void twoWorkersShareALimitThroughRedis() {
        String[] settings = {
            "--ratelimit.redis.url=redis://127.0.0.1:" + System.getProperty("redis.port"),
            "--ratelimit.redis.key-prefix=worker-" + SpringBootVersion.getVersion(),
            "--ratelimit.redis.timeout=10s",
            "--ratelimit.policies.jobs.limit=1/h"
        };
        try (ConfigurableApplicationContext one = SpringApplication.run(Worker.class, settings);
                ConfigurableApplicationContext other = SpringApplication.run(Worker.class, settings)) {
            assertThat(Stream.of(one, other))
                    .map(worker -> worker.getBean(RateLimiter.class)
                            .tryAcquire("jobs", "import")
                            .allowed())
                    .containsExactly(true, false);
        }
    }

    @Test
    void everyBootJarIsOfTheApplicationsOwnVersion() {
        assertThat(jars)
                .filteredOn(jar -> jar.startsWith("spring-boot"))
                .isNotEmpty()
                .allMatch(jar -> jar.endsWith("-" + System.getProperty("boot.version") + ".jar"));
    }

    @Test
    void theStarterBringsNothingThatBootWouldConfigure() {
        assertThat(jars)
                .anyMatch(jar -> jar.startsWith("ratelimit"))
                .noneMatch(jar -> jar.matches("(lettuce|jedis|redis|netty|reactor|reactive-streams).*"))
                .noneMatch(jar -> jar.matches("(commons-pool2|gson|json-\\d).*"))
                .noneMatch(jar -> jar.matches("(spring-web|.*servlet|tomcat|.*actuator|jackson).*"))
                .noneMatch(jar -> jar.matches("(spring-(data|security|tx)|caffeine|aspectj).*"));
    }
}
