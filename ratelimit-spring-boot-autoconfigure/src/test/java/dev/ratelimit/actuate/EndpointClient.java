package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import java.net.http.HttpResponse;
import java.util.stream.IntStream;

/** An application with the endpoint exposed, as its operator and its callers see it. */
record EndpointClient(TestApp app) implements AutoCloseable {

    static final String PATH = "/actuator/ratelimit";

    static EndpointClient start(TestApp.Builder builder) {
        return new EndpointClient(builder.with("management.endpoints.web.exposure.include=ratelimit")
                .start());
    }

    DocumentContext read(String path, String... headers) {
        HttpResponse<String> response = app.get(PATH + path, headers);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return JsonPath.parse(response.body());
    }

    /** The JSON may have single quotes for double. */
    HttpResponse<String> post(String policy, String json) {
        return app.send("POST", PATH + "/" + policy, json.replace('\'', '"'), "Content-Type", "application/json");
    }

    void change(String policy, String json) {
        HttpResponse<String> response = post(policy, json);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    }

    int delete(String path) {
        return app.send("DELETE", PATH + "/" + path, null).statusCode();
    }

    RateLimiter limiter() {
        return app.bean(RateLimiter.class);
    }

    /** How many of so many attempts pass. */
    long admitted(int attempts, String policy, String key) {
        return IntStream.range(0, attempts)
                .filter(i -> limiter().tryAcquire(policy, key).allowed())
                .count();
    }

    @Override
    public void close() {
        app.close();
    }
}
