package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.client.ClientRateLimiter;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.web.client.RestClient;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class ShopTest {

    @Autowired
    ApplicationContext context;

    @LocalServerPort
    int port;

    @Test
    void theFilterLimits() {
        assertThat(statuses(3, "/api/books")).containsExactly(200, 200, 429);
    }

    @Test
    void theAnnotationLimits() {
        assertThat(statuses(3, "/reset?email=a")).containsExactly(200, 200, 429);
        assertThat(statuses(1, "/reset?email=b")).containsExactly(200);
    }

    @Test
    void theGatewayAnswers() {
        assertThat(statuses(2, "/ratelimit/check/remote")).containsExactly(200, 429);
    }

    @Test
    void theClientHoldsBackAfterARefusal() {
        RestClient paced = client().requestInterceptor(
                        context.getBean(ClientRateLimiter.class).interceptor("outgoing"))
                .build();

        // Another client takes the last permit, or its headers would warn this one off.
        assertThat(statuses(1, "/api/busy")).containsExactly(200);
        assertThat(status(paced, "/api/busy")).isEqualTo(429);
        assertThatThrownBy(() -> status(paced, "/api/busy")).isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void decisionsAreCounted() {
        statuses(3, "/api/metered");

        assertThat(json("/actuator/metrics/ratelimit.decisions?tag=policy:metered&tag=outcome:refused")
                        .read("measurements[0].value", Double.class))
                .isEqualTo(2);
    }

    @Test
    void theEndpointListsThePolicies() {
        assertThat(json("/actuator/ratelimit").jsonString()).contains("books", "2/h");
    }

    @Test
    void theEndpointChangesALimitAndServesItsPage() {
        RestClient client = client().build();
        client.post()
                .uri("/actuator/ratelimit/changed")
                .contentType(MediaType.APPLICATION_JSON)
                .body("{\"limit\": \"1/h\", \"for\": \"1h\"}")
                .retrieve()
                .toBodilessEntity();

        assertThat(statuses(2, "/api/changed")).containsExactly(200, 429);
        assertThat(client.get()
                        .uri("/actuator/ratelimit")
                        .accept(MediaType.TEXT_HTML)
                        .retrieve()
                        .body(String.class))
                .containsIgnoringCase("<!doctype html>");
    }

    @Test
    void healthIsUpOnRedisAndGainsNoOtherCheck() {
        DocumentContext health = json("/actuator/health");

        assertThat(health.read("status", String.class)).isEqualTo("UP");
        assertThat(health.<Map<String, Object>>read("components.rateLimit.details"))
                .containsEntry("store", "redis")
                .containsEntry("degraded", false);
        assertThat(health.<Map<String, Object>>read("components")).doesNotContainKey("redis");
    }

    @Test
    void theCacheManagerIsUnchanged() {
        assertThat(context.getBean(CacheManager.class)).isInstanceOf(ConcurrentMapCacheManager.class);
    }

    @Test
    void thereAreNoRedisBeansOrRepositories() {
        assertThat(context.getBeanDefinitionNames())
                .noneMatch(name -> name.matches("redis.*|.*RedisTemplate|.*Repositor(y|ies)AutoConfiguration"));
    }

    private List<Integer> statuses(int times, String path) {
        RestClient client = client().build();
        return IntStream.range(0, times).mapToObj(i -> status(client, path)).toList();
    }

    private static int status(RestClient client, String path) {
        return client.get()
                .uri(path)
                .exchange((request, response) -> response.getStatusCode().value());
    }

    private DocumentContext json(String path) {
        return JsonPath.parse(client().build().get().uri(path).retrieve().body(String.class));
    }

    private RestClient.Builder client() {
        return RestClient.builder().baseUrl("http://127.0.0.1:" + port);
    }
}
