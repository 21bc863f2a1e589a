package dev.ratelimit.benchmarks.integrations;

import dev.ratelimit.RateLimited;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.simp.config.MessageBrokerRegistry;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.handler.SimpleUrlHandlerMapping;
import org.springframework.web.reactive.socket.WebSocketHandler;
import org.springframework.web.socket.config.annotation.EnableWebSocket;
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker;
import org.springframework.web.socket.config.annotation.StompEndpointRegistry;
import org.springframework.web.socket.config.annotation.WebSocketConfigurer;
import org.springframework.web.socket.config.annotation.WebSocketHandlerRegistry;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;
import org.springframework.web.socket.handler.TextWebSocketHandler;

/** Every entry point, each under a limit that is never reached. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import(SuspendingController.class)
class Application {

    /** Without the limiter, none of its auto-configuration is there, so its fixed costs are measured too. */
    static ConfigurableApplicationContext start(WebApplicationType stack, boolean limited, String redisUrl) {
        List<String> excluded = new ArrayList<>();
        for (String name : ImportCandidates.load(AutoConfiguration.class, null)) {
            if (name.endsWith(".TomcatReactiveWebServerAutoConfiguration")
                    || (!limited && name.startsWith("dev.ratelimit."))) {
                excluded.add(name);
            }
        }
        return new SpringApplicationBuilder(Application.class)
                .web(stack)
                .bannerMode(Banner.Mode.OFF)
                .properties(
                        "spring.autoconfigure.exclude=" + String.join(",", excluded),
                        "logging.level.root=error",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "server.tomcat.max-keep-alive-requests=-1",
                        "ratelimit.redis.url=" + redisUrl,
                        "ratelimit.policies.calls.limit=1000000000/d",
                        "ratelimit.policies.tokens.key=global",
                        "ratelimit.policies.tokens.limit=1000000000/d",
                        "ratelimit.policies.sockets.paths=/socket",
                        "ratelimit.policies.sockets.limit=1000000000/d",
                        "ratelimit.policies.sockets.concurrency=1000")
                .run();
    }

    @RestController
    static class Greetings {

        @RateLimited("calls")
        @QueryMapping
        @MessageMapping("/greeting")
        String greeting() {
            return "hello";
        }

        @GetMapping("/unlimited")
        String unlimited() {
            return "hello";
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @EnableWebSocket
    @EnableWebSocketMessageBroker
    static class OnServlets implements WebSocketConfigurer, WebSocketMessageBrokerConfigurer {

        @Override
        public void registerWebSocketHandlers(WebSocketHandlerRegistry registry) {
            registry.addHandler(new TextWebSocketHandler(), "/socket");
        }

        @Override
        public void registerStompEndpoints(StompEndpointRegistry registry) {
            registry.setPreserveReceiveOrder(true).addEndpoint("/stomp");
        }

        @Override
        public void configureMessageBroker(MessageBrokerRegistry registry) {
            registry.setApplicationDestinationPrefixes("/app").enableSimpleBroker("/topic");
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class OnWebFlux {

        @Bean
        SimpleUrlHandlerMapping sockets() {
            WebSocketHandler silent = session -> session.receive().then();
            return new SimpleUrlHandlerMapping(Map.of("/socket", silent), -1);
        }
    }
}
