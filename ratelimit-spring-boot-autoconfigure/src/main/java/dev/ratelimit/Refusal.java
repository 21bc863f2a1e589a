package dev.ratelimit;

import java.util.LinkedHashMap;
import java.util.Map;

/** The HTTP response to a refused request. */
public record Refusal(int status, Map<String, String> headers, String contentType, String body) {

    public Refusal withStatus(int status) {
        return new Refusal(status, headers, contentType, body);
    }

    public Refusal withHeader(String name, String value) {
        Map<String, String> changed = new LinkedHashMap<>(headers);
        changed.put(name, value);
        return new Refusal(status, changed, contentType, body);
    }

    public Refusal withBody(String contentType, String body) {
        return new Refusal(status, headers, contentType, body);
    }
}
