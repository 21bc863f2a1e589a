package dev.ratelimit.sample;

import dev.ratelimit.RateLimiter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.client.RestClient;

/** One instance of the sample in this JVM, with Actuator moved to another port, base path and name. */
final class Bookshop implements AutoCloseable {

    private static final List<String> SETTINGS = List.of(
            "--server.port=0",
            "--server.shutdown=immediate",
            "--management.server.port=0",
            "--management.server.address=127.0.0.1",
            "--management.endpoints.web.base-path=/manage",
            "--management.endpoints.web.path-mapping.ratelimit=limits",
            "--spring.main.banner-mode=off",
            "--logging.level.root=warn",
            "--ratelimit.policies.members.key=user",
            "--ratelimit.policies.members.limit=2/h",
            "--ratelimit.policies.members.ban=1h, 6h",
            "--ratelimit.policies.plans.key=apiKey",
            "--ratelimit.policies.plans.limit=10/h",
            "--ratelimit.policies.plans.plan=key.startsWith('paid') ? 'paid' : null",
            "--ratelimit.policies.plans.plans.paid=5000/h, unlimited/month");

    private final ConfigurableApplicationContext context;

    Bookshop(String... settings) {
        this(BookshopApplication.class, settings);
    }

    Bookshop(Class<?> configuration, String... settings) {
        context = new SpringApplication(BookshopApplication.class, configuration)
                .run(Stream.concat(
                                SETTINGS.stream()
                                        .filter(usual -> Stream.of(settings)
                                                .noneMatch(own ->
                                                        own.startsWith(usual.substring(0, usual.indexOf('=') + 1)))),
                                Stream.of(settings))
                        .toArray(String[]::new));
    }

    RateLimiter limiter() {
        return context.getBean(RateLimiter.class);
    }

    JdbcTemplate sql() {
        return context.getBean(JdbcTemplate.class);
    }

    String home() {
        return url("local.server.port", "/");
    }

    String actuator(String endpoint) {
        return url("local.management.port", "/manage/" + endpoint);
    }

    String livePage(String policy) {
        return actuator("limits#" + policy);
    }

    /** Makes a change as another operator would. */
    void change(String policy, Map<String, String> body) {
        RestClient.create()
                .post()
                .uri(actuator("limits/" + policy))
                .contentType(MediaType.APPLICATION_JSON)
                .body(body)
                .retrieve()
                .toBodilessEntity();
    }

    record Row(String policy, String id, String setting, String value, String until) {}

    private record Overview(List<Row> overrides) {}

    List<Row> overrides() {
        return RestClient.create()
                .get()
                .uri(actuator("limits"))
                .accept(MediaType.APPLICATION_JSON)
                .retrieve()
                .requiredBody(Overview.class)
                .overrides();
    }

    void remove(Row row) {
        String key = row.id() == null ? "" : "&key=" + row.id();
        RestClient.create()
                .delete()
                .uri(actuator("limits/" + row.policy() + "?setting=" + row.setting() + key))
                .retrieve()
                .toBodilessEntity();
    }

    private String url(String portProperty, String path) {
        return "http://127.0.0.1:" + context.getEnvironment().getRequiredProperty(portProperty) + path;
    }

    @Override
    public void close() {
        context.close();
    }
}
