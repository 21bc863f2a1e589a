package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.ClientCalls;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.messaging.rsocket.RSocketRequester;

/** What start-up asks for in each layer does work there. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = "server.address=127.0.0.1")
class BackOfficeTest {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @Value("${local.server.port}")
    private int port;

    @Test
    void aScheduledMethodIsLimitedAsAWhole() {
        await().until(() -> Sweeper.SKIPPED.get() > 0);

        assertThat(Sweeper.SWEPT).hasValue(2);
    }

    @Test
    void aJerseyResourceIsCountedByItsRequest() {
        assertThat(Stream.of("a", "a", "b"))
                .map(tenant -> send(request("/rest/reports", tenant)).statusCode())
                .containsExactly(200, 429, 200);
    }

    @Test
    void aSoapEndpointIsCountedByItsRequest() {
        String order = "<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/'>"
                + "<s:Body><order xmlns='urn:orders'/></s:Body></s:Envelope>";

        assertThat(Stream.of("a", "a", "b"))
                .map(tenant -> send(request("/services", tenant)
                        .header("Content-Type", "text/xml")
                        .POST(HttpRequest.BodyPublishers.ofString(order))))
                .map(response -> response.body().contains("Wait ") ? "fault" : "" + response.statusCode())
                .containsExactly("202", "fault", "202");
    }

    @Test
    void anRSocketHandlerIsCountedByAnArgument(
            @Autowired RSocketRequester.Builder builder, @Value("${local.rsocket.server.port}") int rsocketPort) {
        RSocketRequester requester = builder.tcp("127.0.0.1", rsocketPort);
        try {
            assertThat(Stream.of("a", "a", "b"))
                    .map(shop -> requester
                            .route("stock")
                            .data(shop)
                            .retrieveMono(String.class)
                            .block(Duration.ofSeconds(20))
                            .startsWith("Wait "))
                    .containsExactly(false, true, false);
        } finally {
            requester.dispose();
        }
    }

    @Test
    void aGrpcMethodIsCountedByAnArgument(@Autowired Greeter greeter) throws Exception {
        Server server = InProcessServerBuilder.forName("greeter")
                .addService(greeter)
                .build()
                .start();
        ManagedChannel channel = InProcessChannelBuilder.forName("greeter").build();
        UnaryOperator<String> greet =
                name -> ClientCalls.blockingUnaryCall(channel, Greeter.GREET, CallOptions.DEFAULT, name);
        try {
            assertThat(Stream.of("a", "b")).map(greet).containsOnly("Hello");
            assertThatThrownBy(() -> greet.apply("a")).hasMessageStartingWith("RESOURCE_EXHAUSTED: Wait ");
        } finally {
            channel.shutdownNow();
            server.shutdownNow();
        }
    }

    private HttpRequest.Builder request(String path, String tenant) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("X-Tenant", tenant)
                .timeout(Duration.ofSeconds(30));
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) {
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }
}
