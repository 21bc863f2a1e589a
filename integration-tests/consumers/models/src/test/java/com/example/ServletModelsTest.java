package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.net.http.HttpResponse;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;

class ServletModelsTest extends ModelsContract {

    @Override
    WebApplicationType stack() {
        return WebApplicationType.SERVLET;
    }

    @Test
    void aCallPaysForEveryRoundAndItsToolCountsItsCaller() {
        assertThat(post(one, "/ask", "max", "weather").body()).contains("sunny");
        assertThat(post(other, "/ask", "max", "weather").body()).contains("Try again in");

        assertThat(vendor.calls("max")).isEqualTo(4);
        await().untilAsserted(() -> assertThat(used("tokens", "max")).isEqualTo(vendor.tokens("max")));
    }

    @Test
    void anAnswerThatSaysNothingIsLeftHoldsBackTheOtherInstance() {
        assertThat(post(one, "/ask?vendor=spent", "ned", "last").statusCode()).isEqualTo(200);

        HttpResponse<String> refusal = post(other, "/ask?vendor=spent", "ned", "hello");

        assertThat(refusal.statusCode()).isEqualTo(503);
        assertThat(refusal.headers().firstValueAsLong("Retry-After").orElseThrow())
                .isBetween(300L, 360L);
    }

    @Test
    void anMcpToolCountsItsCallerAndRefusesWithAToolError() {
        assertThat(forecast(one, "ola").isError()).isFalse();
        assertThat(forecast(one, "pam").isError()).isFalse();

        McpSchema.CallToolResult refusal = forecast(other, "ola");

        assertThat(refusal.isError()).isTrue();
        assertThat(refusal.content().toString()).containsPattern("Try again in 3\\d{3} seconds");
    }

    private static McpSchema.CallToolResult forecast(ConfigurableApplicationContext app, String user) {
        var transport = HttpClientStreamableHttpTransport.builder(url(app))
                .httpRequestCustomizer(
                        (request, method, uri, body, context) -> request.header("Authorization", basic(user)))
                .build();
        try (McpSyncClient client = McpClient.sync(transport).build()) {
            client.initialize();
            return client.callTool(McpSchema.CallToolRequest.builder()
                    .name("forecast")
                    .arguments(Map.of())
                    .build());
        }
    }
}
