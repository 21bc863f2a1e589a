package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The starter adds its own beans to an application, and changes nothing else. */
class UnchangedTest {

    private static final String WITH = "target/classpath";
    private static final String WITHOUT = "../without-starter/target/classpath";
    private static final String REDIS = "--ratelimit.redis.url=redis://127.0.0.1:" + System.getProperty("redis.port");

    private static RunningExports with;
    private static RunningExports without;

    @BeforeAll
    static void start() throws IOException {
        with = new RunningExports(WITH, REDIS);
        without = new RunningExports(WITHOUT);
    }

    @AfterAll
    static void stop() {
        with.close();
        without.close();
    }

    @Test
    void theOnlyNewBeansAreTheStartersOwn() {
        assertThat(with.body("/actuator/beans")).contains("dev.ratelimit");
        assertThat(without.body("/actuator/beans")).doesNotContain("dev.ratelimit");
        assertThat(otherBeans(with)).containsExactlyInAnyOrderEntriesOf(otherBeans(without));
    }

    @Test
    void bootAppliesTheSameAutoConfigurations() {
        for (String outcome : List.of("positiveMatches", "negativeMatches")) {
            assertThat(otherConditions(with, outcome))
                    .isNotEmpty()
                    .containsExactlyInAnyOrderElementsOf(otherConditions(without, outcome));
        }
    }

    @Test
    void aFutureThatOutlastsTheAsyncTimeoutStillRunsItsLastStage() {
        for (RunningExports application : List.of(without, with)) {
            assertThat(application.status("/export")).isEqualTo(503);
            assertThat(application.body("/finish")).isEqualTo("1");
        }
    }

    /** Each bean's type, by its name. */
    private static Map<String, String> otherBeans(RunningExports application) {
        Map<String, String> types = new TreeMap<>();
        JsonPath.<List<Map<String, Map<String, Object>>>>read(application.body("/actuator/beans"), "contexts.*.beans")
                .get(0)
                .forEach((name, bean) -> {
                    if (!(name + bean.get("type") + bean.get("resource")).matches("rateLimit.*|.*dev[./]ratelimit.*")) {
                        // A generated class has a different suffix in each run.
                        types.put(name, bean.get("type").toString().replaceAll("\\$\\$.*", ""));
                    }
                });
        return types;
    }

    private static List<String> otherConditions(RunningExports application, String outcome) {
        return JsonPath.<List<Map<String, Object>>>read(
                        application.body("/actuator/conditions"), "contexts.*." + outcome)
                .get(0)
                .keySet()
                .stream()
                .filter(name -> !name.startsWith("RateLimit"))
                .toList();
    }
}
