package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.testservers.Installed;
import dev.ratelimit.testservers.Workspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.client.RestClient;

class MonitoringTest {

    private static final Path MONITORING = Path.of("../docs/monitoring").toAbsolutePath();

    @Test
    void theAlertsFireWhenTheyShouldAndOnlyThen() {
        assertThat(promtool("test", MONITORING.resolve("alerts-test.yml"))).contains("SUCCESS");
    }

    @Test
    void everyQueryOfTheDashboardIsValidPromQl() throws IOException {
        List<String> queries =
                JsonPath.read(MONITORING.resolve("dashboard.json").toFile(), "$..expr");
        String rules = IntStream.range(0, queries.size())
                .mapToObj(i -> "  - alert: Panel" + i + "\n    expr: '"
                        + queries.get(i).replace("$__rate_interval", "5m") + "'\n")
                .collect(Collectors.joining("", "groups:\n- name: dashboard\n  rules:\n", ""));

        try (Workspace workspace = new Workspace()) {
            assertThat(promtool("check", workspace.write("rules.yml", rules)))
                    .contains(queries.size() + " rules found");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"alerts.yml", "dashboard.json", "../operations.md"})
    void everyMetricAndOutcomeThatIsNamedIsExported(String file) throws IOException {
        String text = Files.readString(MONITORING.resolve(file)).replace("\\\"", "\"");
        String scraped = RestClient.create()
                .get()
                .uri(RunningBookshop.actuator("prometheus"))
                .retrieve()
                .body(String.class);

        assertThat(names(text)).isNotEmpty().isSubsetOf(names(scraped));
    }

    private static List<String> names(String text) {
        return Pattern.compile("\\bratelimit_[a-z_]+|outcome=\"[a-z_]+\"")
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();
    }

    private static String promtool(String command, Path rules) {
        try (Workspace workspace = new Workspace()) {
            return workspace.run(List.of(Installed.program("promtool").toString(), command, "rules", rules.toString()));
        }
    }
}
