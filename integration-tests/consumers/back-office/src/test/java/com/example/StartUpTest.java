package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import io.grpc.stub.StreamObserver;
import jakarta.ws.rs.GET;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.rsocket.annotation.support.RSocketMessageHandler;
import org.springframework.pulsar.annotation.PulsarListener;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.ws.server.endpoint.annotation.PayloadRoot;

class StartUpTest {

    private final ApplicationContextRunner runner =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class));

    @Test
    void aKeyThatNeedsACallerStopsStartUpWhereThereIsNone() {
        runner.withBean(Listeners.class)
                .run(context -> assertThat(context.getStartupFailure())
                        .hasMessageContainingAll(
                                "Listeners.kafka, key = \"client\": A method with @KafkaListener runs with no request or user",
                                "Listeners.rabbit, key = \"user\"",
                                "Listeners.jms, key = \"ip\"",
                                "Listeners.pulsar, key",
                                "Listeners.twice, key",
                                "Listeners.later, key",
                                "#argument, or set key = \"global\"")
                        .hasMessageNotContaining("Listeners.fine"));
    }

    @Test
    void aLayerWithNoRefusalOfItsOwnNeedsAFallback() {
        runner.withBean(Endpoints.class)
                .withBean(RSocketMessageHandler.class)
                .run(context -> assertThat(context.getStartupFailure())
                        .hasMessageContainingAll(
                                "Endpoints.jersey, fallback: A Jersey resource",
                                "Endpoints.soap, fallback: A SOAP endpoint",
                                "Endpoints.grpc, fallback: A gRPC method",
                                "Endpoints.grpc, key",
                                "Endpoints.rsocket, fallback: An RSocket handler",
                                "Endpoints.rsocket, key",
                                "Make it return a Mono or Flux")
                        .hasMessageNotContainingAny("Endpoints.jersey, key", "Endpoints.soap, key"));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aServiceThatIsCalledWithNoCallerWarnsOnce(CapturedOutput output) {
        runner.withBean(Mailer.class).run(context -> {
            Mailer mailer = context.getBean(Mailer.class);
            mailer.toAnyone();
            mailer.toAnyone();
            mailer.to("ann");

            assertThat(output).containsOnlyOnce("was called outside a request").contains("Mailer.toAnyone was called");
        });
    }

    static class Mailer {

        @RateLimited(limit = "5/s")
        void toAnyone() {}

        @RateLimited(limit = "5/s", key = "#name")
        void to(String name) {}
    }

    static class Listeners {

        @KafkaListener(topics = "a")
        @RateLimited(limit = "1/s")
        void kafka() {}

        @RabbitListener(queues = "a")
        @RateLimited(limit = "1/s", key = "user")
        void rabbit() {}

        @JmsListener(destination = "a")
        @RateLimited(limit = "1/s", key = "ip")
        void jms() {}

        @PulsarListener(topics = "a")
        @RateLimited(limit = "1/s")
        void pulsar() {}

        @Scheduled(fixedRate = 1)
        @Scheduled(fixedRate = 2)
        @RateLimited(limit = "1/s")
        void twice() {}

        @Async
        @RateLimited(limit = "1/s")
        void later() {}

        @KafkaListener(topics = "a")
        @RateLimited(limit = "1/s", key = "global")
        @RateLimited(limit = "1/s", key = "#tenant")
        @RateLimited(concurrency = "adaptive")
        void fine(String tenant) {}
    }

    static class Endpoints extends Greeter {

        @GET
        @RateLimited(limit = "1/s")
        public void jersey() {}

        @PayloadRoot(localPart = "a")
        @RateLimited(limit = "1/s")
        public void soap() {}

        @RateLimited(limit = "1/s")
        public void grpc(String request, StreamObserver<String> reply) {}

        @MessageMapping("a")
        @RateLimited(limit = "1/s")
        public void rsocket() {}
    }
}
