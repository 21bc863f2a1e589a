package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.client.OutgoingCallRefusedException;
import dev.ratelimit.client.WebClientRateLimiter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "server.address=127.0.0.1")
class LibraryTest {

    @Value("http://127.0.0.1:${local.server.port}")
    String url;

    @Test
    void theDocumentHidesTheDecisionAndDescribesTheRefusalWhereThereIsOne() {
        DocumentContext document = JsonPath.parse(
                RestClient.create(url).get().uri("/v3/api-docs").retrieve().body(String.class));

        assertThat(document.jsonString()).doesNotContainIgnoringCase("decision");
        assertThat(document.<Map<String, Object>>read("$.paths./search.get.responses.429.headers"))
                .containsOnlyKeys("Retry-After", "X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset");
        assertThat(document.<String>read("$.paths./search.get.responses.429.headers.Retry-After.schema.type"))
                .isEqualTo("integer");
        assertThat(document.<List<String>>read("$.paths.*[?(@.get.responses.429)].get.operationId"))
                .containsExactlyInAnyOrder("search", "book");
        assertThat(document.<List<Object>>read("$..429")).hasSize(2);
    }

    @Test
    void aWebClientHoldsBackAfterATooManyRequestsAnswer(@Autowired WebClientRateLimiter limiter) {
        Mono<String> search = WebClient.builder()
                .filter(limiter.filter("vendor"))
                .build()
                .get()
                .uri(url + "/search")
                .retrieve()
                .bodyToMono(String.class);

        // Another client takes the last permit, or its headers would warn this one off.
        assertThat(RestClient.create(url).get().uri("/search").retrieve().body(String.class))
                .isEqualTo("allowed: true");
        assertThatThrownBy(search::block).isInstanceOf(WebClientResponseException.TooManyRequests.class);
        assertThatThrownBy(search::block).isInstanceOf(OutgoingCallRefusedException.class);
    }
}
