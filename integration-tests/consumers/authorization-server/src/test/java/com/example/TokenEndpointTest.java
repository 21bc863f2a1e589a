package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.http.HttpHeaders;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class TokenEndpointTest {

    @Value("${local.server.port}")
    int port;

    @Test
    void clientsAtOneAddressAreCountedApart() {
        assertThat(Stream.of("a", "a", "a", "b").map(client -> token(client, "secret-" + client, "203.0.113.1")))
                .containsExactly(200, 200, 429, 200);
    }

    @Test
    void oneClientIsCountedTogetherFromAnyAddress() {
        assertThat(IntStream.of(2, 3, 4).map(host -> token("posting", "secret-posting", "203.0.113." + host)))
                .containsExactly(200, 200, 429);
    }

    @Test
    void wrongSecretsAreCountedByAddress() {
        assertThat(IntStream.range(0, 3).map(guess -> token("b", "guess" + guess, "203.0.113.9")))
                .containsExactly(401, 401, 429);
    }

    private int token(String client, String secret, String address) {
        boolean posts = client.equals("posting");
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/oauth2/token"))
                .headers("Content-Type", "application/x-www-form-urlencoded", "X-Forwarded-For", address)
                .POST(HttpRequest.BodyPublishers.ofString(
                        "grant_type=client_credentials" + (posts ? "&client_id=posting&client_secret=" + secret : "")));
        if (!posts) {
            request.header("Authorization", "Basic " + HttpHeaders.encodeBasicAuth(client, secret, null));
        }
        return HttpClient.newHttpClient()
                .sendAsync(request.build(), HttpResponse.BodyHandlers.discarding())
                .join()
                .statusCode();
    }
}
