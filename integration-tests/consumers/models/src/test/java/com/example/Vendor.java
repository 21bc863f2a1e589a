package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Speaks OpenAI's chat protocol on loopback. A question is the asker's name, and then words that choose the answer. */
final class Vendor implements AutoCloseable {

    static final int OUTPUT = 30;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server =
            HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
    private final Map<String, Long> input = new ConcurrentHashMap<>();
    private final Map<String, Long> calls = new ConcurrentHashMap<>();

    Vendor() throws IOException {
        server.setExecutor(threads);
        server.createContext("/", exchange -> {
            try (exchange) {
                answer(
                        exchange,
                        JsonPath.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
            }
        });
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    long calls(String asker) {
        return calls.getOrDefault(asker, 0L);
    }

    long input(String asker) {
        return input.getOrDefault(asker, 0L);
    }

    long tokens(String asker) {
        return input(asker) + OUTPUT * calls(asker);
    }

    private void answer(HttpExchange exchange, DocumentContext request) throws IOException {
        List<String> words = List.of(request.<List<String>>read("$.messages[?(@.role == 'user')].content")
                .get(0)
                .split(" "));
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        if (words.contains("invalid") || words.contains("busy")) {
            exchange.getResponseHeaders().set("retry-after-ms", "600000");
            exchange.sendResponseHeaders(words.contains("busy") ? 429 : 400, 0);
            write(exchange, "{'error': {'message': 'No'}}");
            return;
        }
        if (words.contains("last")) {
            Map.of(
                            "limit-tokens",
                            "9000",
                            "remaining-tokens",
                            "0",
                            "reset-tokens",
                            "6m0s",
                            "limit-requests",
                            "60",
                            "remaining-requests",
                            "59",
                            "reset-requests",
                            "1s")
                    .forEach((name, value) -> exchange.getResponseHeaders().set("x-ratelimit-" + name, value));
        }
        long prompt = 100 + 7 * calls.merge(words.get(0), 1L, Long::sum);
        input.merge(words.get(0), prompt, Long::sum);
        String usage = "'usage': {'prompt_tokens': %d, 'completion_tokens': %d, 'total_tokens': %d}"
                .formatted(prompt, OUTPUT, prompt + OUTPUT);

        List<String> results = request.read("$.messages[?(@.role == 'tool')].content");
        boolean callsTool = words.contains("weather") && results.isEmpty();
        String message = callsTool
                ? "{'role': 'assistant', 'tool_calls': [{'index': 0, 'id': 'c', 'type': 'function', 'function': {'name': 'forecast', 'arguments': '{}'}}]}"
                : "{'role': 'assistant', 'content': '%s'}"
                        .formatted(
                                results.isEmpty()
                                        ? "one two three four five "
                                        : results.get(0).replaceAll("['\"]", ""));
        String reason = callsTool ? "'tool_calls'" : "'stop'";
        String head = "{'id': 'a" + prompt + "', 'created': 1, 'model': 'small-2027', 'object': 'chat.completion";
        if (request.<List<?>>read("$[?(@.stream == true)]").isEmpty()) {
            exchange.sendResponseHeaders(200, 0);
            write(
                    exchange,
                    head + "', 'choices': [{'index': 0, 'message': " + message + ", 'finish_reason': " + reason + "}], "
                            + usage + "}");
            return;
        }
        exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
        exchange.sendResponseHeaders(200, 0);
        String chunk = "data: " + head + ".chunk', 'choices': [";
        for (int part = 0; part < (words.contains("slowly") ? 100 : 1); part++) {
            write(exchange, chunk + "{'index': 0, 'delta': " + message + ", 'finish_reason': null}]}\n\n");
            LockSupport.parkNanos(50_000_000);
        }
        write(exchange, chunk + "{'index': 0, 'delta': {}, 'finish_reason': " + reason + "}]}\n\n");
        if (!words.contains("uncounted")
                && !request.<List<?>>read("$[?(@.stream_options.include_usage == true)]")
                        .isEmpty()) {
            write(exchange, chunk + "], " + usage + "}\n\n");
        }
        write(exchange, "data: [DONE]\n\n");
    }

    private static void write(HttpExchange exchange, String json) throws IOException {
        exchange.getResponseBody().write(json.replace('\'', '"').getBytes(UTF_8));
        exchange.getResponseBody().flush();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
