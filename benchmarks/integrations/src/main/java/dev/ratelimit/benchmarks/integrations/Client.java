package dev.ratelimit.benchmarks.integrations;

import dev.ratelimit.client.ChatRateLimiter;
import dev.ratelimit.client.WebClientRateLimiter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.web.reactive.function.client.WebClient;

/** Calls one {@link Application}, a call at a time. Each method throws unless it gets the greeting. */
final class Client implements WebSocket.Listener {

    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final HttpClient sockets = HttpClient.newHttpClient();
    private final String address;
    private final WebClient http;
    private final WebClient paced;
    private final ChatClient chat;
    private final StringBuilder received = new StringBuilder();
    private @Nullable WebSocket stomp;
    private volatile CompletableFuture<String> frame = new CompletableFuture<>();

    Client(ApplicationContext application) {
        address = "127.0.0.1:" + application.getEnvironment().getProperty("local.server.port");
        http = WebClient.create("http://" + address);
        WebClient.Builder builder = http.mutate();
        application
                .getBeanProvider(WebClientRateLimiter.class)
                .ifAvailable(limiter -> builder.filter(limiter.filter("calls")));
        paced = builder.build();
        ChatClient.Builder chats = ChatClient.builder(new InstantModel());
        application
                .getBeanProvider(ChatRateLimiter.class)
                .ifAvailable(limiter -> chats.defaultAdvisors(limiter.advisor("tokens")));
        chat = chats.build();
    }

    void modelCall(String prompt) {
        expectGreeting(chat.prompt(prompt).call().content());
    }

    void modelStream(String prompt) {
        expectGreeting(chat.prompt(prompt).stream().content().blockLast(TIMEOUT));
    }

    void suspendMethod() {
        send(http.get().uri("/suspend"));
    }

    void graphQlField() {
        send(http.post()
                .uri("/graphql")
                .contentType(MediaType.APPLICATION_JSON)
                .bodyValue("{\"query\":\"{greeting}\"}"));
    }

    void outgoingCall() {
        send(paced.get().uri("/unlimited"));
    }

    void handshake() {
        await(open("/socket").sendClose(WebSocket.NORMAL_CLOSURE, ""));
    }

    void stompMessage() {
        if (stomp == null) {
            stomp = open("/stomp");
            ask(stomp, "CONNECT\naccept-version:1.2\n\n\0");
            await(stomp.sendText("SUBSCRIBE\nid:1\ndestination:/topic/greeting\n\n\0", true));
        }
        expectGreeting(ask(stomp, "SEND\ndestination:/app/greeting\n\n\0"));
    }

    private static void send(WebClient.RequestHeadersSpec<?> request) {
        expectGreeting(request.retrieve().bodyToMono(String.class).block(TIMEOUT));
    }

    private static void expectGreeting(@Nullable String answer) {
        if (answer == null || !answer.contains("hello")) {
            throw new IllegalStateException("The answer was " + answer);
        }
    }

    private WebSocket open(String path) {
        return await(sockets.newWebSocketBuilder().buildAsync(URI.create("ws://" + address + path), this));
    }

    private String ask(WebSocket socket, String text) {
        frame = new CompletableFuture<>();
        await(socket.sendText(text, true));
        return await(frame);
    }

    @Override
    public @Nullable CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
        socket.request(1);
        received.append(text);
        if (last) {
            frame.complete(received.toString());
            received.setLength(0);
        }
        return null;
    }

    private static <T> T await(CompletableFuture<T> result) {
        return result.orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
    }
}
