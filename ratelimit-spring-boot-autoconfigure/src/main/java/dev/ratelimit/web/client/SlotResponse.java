package dev.ratelimit.web.client;

import dev.ratelimit.Decision;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** A response that keeps its call's concurrency slot until it, or its body, is closed. */
record SlotResponse(ClientHttpResponse response, Decision slot) implements ClientHttpResponse {

    @Override
    public HttpStatusCode getStatusCode() throws IOException {
        return response.getStatusCode();
    }

    @Override
    public String getStatusText() throws IOException {
        return response.getStatusText();
    }

    @Override
    public HttpHeaders getHeaders() {
        return response.getHeaders();
    }

    /** A caller that streams the body is given only that to close. */
    @Override
    public InputStream getBody() throws IOException {
        return new FilterInputStream(response.getBody()) {
            @Override
            public void close() throws IOException {
                try (slot) {
                    super.close();
                }
            }
        };
    }

    @Override
    public void close() {
        try (slot) {
            response.close();
        }
    }
}
