package dev.ratelimit.support;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;

/** An auto-configured application on a real server, and a client for it. */
public final class TestApp implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final ConfigurableApplicationContext context;

    private TestApp(ConfigurableApplicationContext context) {
        this.context = context;
    }

    /** An application with these controllers and configurations, and without Spring Security. */
    public static Builder of(Class<?>... sources) {
        return new Builder(sources);
    }

    public static final class Builder {

        private final Class<?>[] sources;
        private final Map<String, String> properties = new LinkedHashMap<>();
        private WebApplicationType type = WebApplicationType.SERVLET;
        private boolean secured;

        private Builder(Class<?>[] sources) {
            this.sources = sources;
            with("server.port=0", "server.address=127.0.0.1", "server.shutdown=immediate");
            with("spring.main.banner-mode=off", "logging.level.root=warn");
        }

        /** Each is {@code name=value}. */
        public Builder with(String... pairs) {
            for (String pair : pairs) {
                String[] parts = pair.split("=", 2);
                properties.put(parts[0], parts[1]);
            }
            return this;
        }

        /** Each is {@code property=value}, under the policy. */
        public Builder policy(String name, String... pairs) {
            Arrays.stream(pairs).forEach(pair -> with("ratelimit.policies." + name + "." + pair));
            return this;
        }

        /** Applications share counts when their prefixes are equal. */
        public Builder redis(String url, String prefix) {
            return with("ratelimit.redis.url=" + url, "ratelimit.redis.key-prefix=" + prefix);
        }

        public Builder secured() {
            secured = true;
            return this;
        }

        public Builder type(WebApplicationType type) {
            this.type = type;
            return this;
        }

        public TestApp start() {
            String excluded = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                    .filter(name -> !secured && name.contains(".security."))
                    .collect(Collectors.joining(","));
            properties.merge("spring.autoconfigure.exclude", excluded, (own, added) -> own + "," + added);
            String[] arguments =
                    properties.entrySet().stream().map(pair -> "--" + pair).toArray(String[]::new);
            return new TestApp(new SpringApplicationBuilder(AutoConfigured.class)
                    .sources(sources)
                    .web(type)
                    .run(arguments));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class AutoConfigured {}

    public ConfigurableApplicationContext context() {
        return context;
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    /** The headers are names and values in turn. */
    public HttpResponse<String> get(String path, String... headers) {
        return send("GET", path, null, headers);
    }

    public HttpResponse<String> send(String method, String path, String body, String... headers) {
        return sendAsync(method, path, body, headers).join();
    }

    public CompletableFuture<HttpResponse<String>> sendAsync(
            String method, String path, String body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + path))
                .timeout(Duration.ofSeconds(30))
                .method(
                        method,
                        body == null ? HttpRequest.BodyPublishers.noBody() : HttpRequest.BodyPublishers.ofString(body));
        if (headers.length > 0) {
            request.headers(headers);
        }
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    /** The statuses of so many requests, one after another. */
    public List<Integer> statuses(int times, String path, String... headers) {
        return IntStream.range(0, times)
                .mapToObj(i -> get(path, headers).statusCode())
                .toList();
    }

    /** A header's value, or null. */
    public static String header(HttpResponse<?> response, String name) {
        return response.headers().firstValue(name).orElse(null);
    }

    @Override
    public void close() {
        context.close();
    }
}
